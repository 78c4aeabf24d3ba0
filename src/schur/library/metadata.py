"""Reads the YAML of front matter and catalogues, within limits. Every value stays text."""

from collections.abc import Mapping
from typing import Any

import yaml

from schur.errors import SourceError

MAX_ALIASES = 16
MAX_DEPTH = 20
_NULLS = ("", "~", "null")


def load_mapping(text: str, path: str, first_line: int = 1) -> dict[str, Any]:
    try:
        _check_limits(text)
        loaded = yaml.load(text, _Loader) or {}
    except yaml.MarkedYAMLError as error:
        line, column = error.problem_mark.line, error.problem_mark.column  # type: ignore[union-attr]
        shown = "".join(text.split("\n")[line : line + 1])
        message = f"bad YAML: {error.problem}"
        raise SourceError(message, first_line + line, column + 1, shown, path) from None
    except yaml.reader.ReaderError as error:
        raise SourceError(f"bad YAML: {error.reason}", first_line, path=path) from None
    if not isinstance(loaded, dict):
        raise SourceError("expected YAML lines of the form `key: value`", first_line, path=path)
    return loaded


class _Loader(yaml.CBaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """Refuses a repeated key, of which YAML would keep the last value in silence."""
        mapping = super().construct_mapping(node, deep)
        seen = set()
        for key, _ in node.value:
            if key.value in seen:
                raise _fault(f"the key `{key.value}` is given twice", key.start_mark)
            seen.add(key.value)
        return mapping


def _check_limits(text: str) -> None:
    """Works on the stream of events, before anything is built from them."""
    aliases = depth = 0
    for event in yaml.parse(text, yaml.CBaseLoader):
        aliases += isinstance(event, yaml.AliasEvent)
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if aliases > MAX_ALIASES:
            raise _fault(f"more than {MAX_ALIASES} aliases (`*name`)", event.start_mark)
        if depth > MAX_DEPTH:
            raise _fault(f"nested more than {MAX_DEPTH} deep", event.start_mark)


def _fault(problem: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


class Fields:
    """A YAML mapping whose values are asked for by type. An absent or null value is empty."""

    def __init__(self, values: Mapping[str, Any], path: str) -> None:
        self.values = values
        self.path = path

    def text(self, key: str) -> str:
        return " ".join(self._get(key, str, "text; put it in quotes").split())

    def fields(self, key: str) -> "Fields":
        return Fields(self._get(key, dict, "`key: value` pairs"), self.path)

    def items(self, key: str) -> list[Any]:
        value = self.values.get(key, "")
        return value if isinstance(value, list) else [] if value in _NULLS else [value]

    def ids(self, key: str) -> tuple[str, ...]:
        items = self.items(key)
        if not all(isinstance(item, str) for item in items):
            raise SourceError(f"`{key}` must be a list of ids", path=self.path)
        names = (name.strip() for item in items for name in item.split(","))
        return tuple(dict.fromkeys(filter(None, names)))

    def _get(self, key: str, kind: type, expected: str) -> Any:
        value = self.values.get(key, "")
        if value in _NULLS:
            return kind()
        if not isinstance(value, kind):
            raise SourceError(f"`{key}` must be {expected}", path=self.path)
        return value
