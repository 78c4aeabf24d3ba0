"""Reads a page: YAML front matter, then sections that hold text, labelled facts and steps."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from schur.errors import SourceError
from schur.library import markup
from schur.library.folder import MAX_PAGE_BYTES
from schur.library.ids import checked_id, kind_from_id, title_from_id
from schur.library.markup import FACT_LABEL, STEP_LABEL, Formula
from schur.library.metadata import Fields, load_mapping

Kind = Literal["text", "fact", "step"]
Role = Literal["statement", "facts", "proof", "other"]

_ROLES: dict[Role, str] = {
    "statement": r"(statement|definition|example|remark|theorem|lemma|corollary|proposition)?$",
    "facts": r"facts?\b|assumptions?\b",
    "proof": r"(proof|verification|refutation|counterexample|derivation|solution)\b",
}
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(r"^ {0,3}(#{1,2})[^\S\n]+(.*)", re.MULTILINE)
_LABEL = re.compile(
    rf"^[^\S\n]*+(?P<bullet>[-*+][^\S\n]+)?(?P<bold>\*\*)?"
    rf"(?:\[(?P<fact>{FACT_LABEL})\]|(?P<step>{STEP_LABEL}))[.:]?(?(bold)\*\*[.:]?)(?:[^\S\n]+|$)",
    re.MULTILINE,
)
_TAGS = re.compile(
    r"(?<!\S)\[(?P<tags>[^\[\]]++)\]\.?"
    r"(?:\s*+(?P<end>[∎□■])|(?=\s*+\Z|[^\S\n]*+\n[^\S\n]*+\n))"
)


@dataclass(frozen=True)
class Passage:
    """A fact, a step, or the text between them. `text` has no label and no trailing tags."""

    kind: Kind
    label: str
    text: str
    line: int
    column: int
    tags: tuple[str, ...] = ()

    @property
    def formulas(self) -> tuple[Formula, ...]:
        return tuple(found[0] for found in markup.find_formulas(self.text, self.line, self.column))

    @property
    def links(self) -> tuple[str, ...]:
        found = markup.LINK.finditer(markup.prose_only(self.text))
        return tuple(dict.fromkeys(link["target"].strip() for link in found))


@dataclass(frozen=True)
class Section:
    heading: str
    role: Role
    line: int
    passages: tuple[Passage, ...]


@dataclass(frozen=True)
class Page:
    id: str
    kind: str
    title: str
    short: str
    """A shorter title, or ""."""
    deps: tuple[str, ...]
    aliases: tuple[str, ...]
    provenance: Mapping[str, str]
    """Where the "statement" and the "proof" came from."""
    reviews: Mapping[str, str]
    """What the page records of its own reviews. None of it is our evidence."""
    sources: tuple[tuple[str, str], ...]
    """A title and an address each; either may be empty."""
    sections: tuple[Section, ...]
    path: str

    @property
    def passages(self) -> tuple[Passage, ...]:
        return tuple(passage for section in self.sections for passage in section.passages)

    @property
    def facts(self) -> tuple[Passage, ...]:
        return tuple(passage for passage in self.passages if passage.kind == "fact")

    @property
    def steps(self) -> tuple[Passage, ...]:
        return tuple(passage for passage in self.passages if passage.kind == "step")


def read_page(path: Path) -> Page:
    return parse_page(read_text(path), str(path))


def read_text(path: Path, limit: int = MAX_PAGE_BYTES) -> str:
    if path.stat().st_size > limit:
        raise SourceError(f"the file is larger than {limit:,} bytes", path=str(path))
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SourceError("not UTF-8 text: save it as UTF-8", line, path=str(path)) from None


def parse_page(text: str, path: str = "") -> Page:
    front = _FRONT_MATTER.match(text)
    if not front and re.match(r"\s*---[ \t]*\n", text):
        raise SourceError("the front matter has no closing `---` line", 1, path=path)
    values = load_mapping(front[1], path, text.count("\n", 0, front.start(1)) + 1) if front else {}
    fields = Fields(values, path)
    name = checked_id(fields.text("id") or Path(path).stem or "page", path)
    body = _Body(text, front.end() if front else 0)
    provenance, reviews = fields.fields("provenance"), fields.fields("verification")
    return Page(
        id=name,
        kind=fields.text("kind").lower() or kind_from_id(name),
        title=fields.text("title") or body.title or title_from_id(name),
        short=fields.text("short"),
        deps=fields.ids("deps"),
        aliases=fields.ids("aliases"),
        provenance={key: provenance.text(key) for key in provenance.values},
        reviews={key: _in_words(value) for key, value in reviews.values.items()},
        sources=tuple(_sources(fields)),
        sections=tuple(body.sections()),
        path=path,
    )


def _in_words(value: object) -> str:
    if isinstance(value, dict):
        shown = {key: item for key, item in value.items() if not key.endswith("sha256")}
        return "; ".join(f"{key}: {_in_words(item)}" for key, item in shown.items())
    return ", ".join(map(_in_words, value)) if isinstance(value, list) else str(value)


def _sources(fields: Fields) -> Iterator[tuple[str, str]]:
    grouped = isinstance(fields.values.get("sources"), dict)
    for item in (
        fields.fields("sources").items("references") if grouped else fields.items("sources")
    ):
        source = Fields(item if isinstance(item, dict) else {"title": item}, fields.path)
        yield source.text("title"), source.text("url")


class _Body:
    """Cuts the text at headings and labels. It looks for them outside code and formulas."""

    def __init__(self, text: str, start: int) -> None:
        self._text = text
        self._prose = "\n" * start + markup.prose_only(text[start:])
        self._headings = list(_HEADING.finditer(self._prose, start))
        self._labels: set[str] = set()
        self._counted, self._line = 0, 1
        self._start, self.title = start, ""
        if self._headings and self._headings[0][1] == "#":
            title = self._heading(self._headings[0])
            if _role(title) == "other" and not text[start : self._headings[0].start()].strip():
                self._start, self.title = self._headings.pop(0).end(), title

    def sections(self) -> Iterator[Section]:
        starts = [("", self._start), *((self._heading(h), h.end()) for h in self._headings)]
        ends = [*(heading.start() for heading in self._headings), len(self._text)]
        for (heading, start), end in zip(starts, ends, strict=True):
            line, role = self._line_at(start), _role(heading)
            passages = tuple(p for p in self._passages(role, start, end) if p.text or p.label)
            if heading or passages:
                yield Section(heading, role, line, passages)

    def _heading(self, match: re.Match[str]) -> str:
        return self._text[slice(*match.span(2))].rstrip("#").strip()

    def _passages(self, role: Role, start: int, end: int) -> Iterator[Passage]:
        found = _LABEL.finditer(self._prose, start, end) if role in ("facts", "proof") else ()
        labels = [match for match in found if self._opens_passage(match, role)]
        stops = [*(match.start() for match in labels), end]
        yield self._passage("text", "", start, self._text[start : stops[0]])
        for match, stop in zip(labels, stops[1:], strict=True):
            if match["fact"]:
                yield self._passage(
                    "fact", match["fact"], match.end(), self._text[match.end() : stop]
                )
            else:
                yield from self._step(match["step"], match.end(), stop)

    def _opens_passage(self, match: re.Match[str], role: Role) -> bool:
        """Tells a label from a mention or a number that the wrapping put first on its line."""
        label = match["fact"] or match["step"]
        above = self._prose[self._prose.rfind("\n", 0, match.start() - 1) + 1 : match.start()]
        above = above.strip()
        after_break = not above or above.startswith("#") or bool(match["bullet"])
        if label in self._labels:
            return after_break and (role == "facts" or bool(match["step"]))
        if after_break or above.endswith((".", "]")):
            self._labels.add(label)
        return label in self._labels

    def _step(self, label: str, start: int, end: int) -> Iterator[Passage]:
        """Tags close a paragraph of the step. What follows the proof's end mark is plain text."""
        tags: list[str] = []
        kept, position, stop = [], start, end
        for match in _TAGS.finditer(self._prose, start, end):
            tags += re.split(r"[,;]", self._text[slice(*match.span("tags"))])
            kept += [self._text[position : match.start()], re.sub(".", " ", match[0])]
            position = match.end()
            if match["end"]:
                stop = position
                break
        named = tuple(dict.fromkeys(" ".join(tag.split()) for tag in tags if tag.strip()))
        text = "".join(kept) + self._text[position:stop]
        yield replace(self._passage("step", label, start, text), tags=named)
        yield self._passage("text", "", stop, self._text[stop:end])

    def _passage(self, kind: Kind, label: str, start: int, text: str) -> Passage:
        start += len(text) - len(text.lstrip())
        column = start - self._text.rfind("\n", 0, start)
        return Passage(kind, label, text.strip(), self._line_at(start), column)

    def _line_at(self, offset: int) -> int:
        """Offsets come in order, so each stretch of the text is counted once."""
        self._line += self._text.count("\n", self._counted, offset)
        self._counted = offset
        return self._line


def _role(heading: str) -> Role:
    words = heading.lower().strip(" .:*")
    return next((role for role, pattern in _ROLES.items() if re.match(pattern, words)), "other")
