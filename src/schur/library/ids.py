"""The ids of results: which are allowed, and what one says where nothing else does."""

import re

from schur.errors import SourceError

MAX_ID_BYTES = 200
_ID = re.compile(r"\w[\w.+ -]*")
_KINDS = {
    "alg": "algorithm",
    "cex": "counterexample",
    "cor": "corollary",
    "def": "definition",
    "ex": "example",
    "fs": "false-statement",
    "lem": "lemma",
    "prop": "proposition",
    "rem": "remark",
    "thm": "theorem",
}


def checked_id(name: str, path: str) -> str:
    """An id names a file of the site, so it cannot hold a path."""
    if not _ID.fullmatch(name) or len(name.encode()) > MAX_ID_BYTES:
        raise SourceError(
            f"{name[:80]!r} cannot be an id: use up to {MAX_ID_BYTES} letters, digits and hyphens",
            path=path,
        )
    return name


def kind_from_id(name: str) -> str:
    return _KINDS.get(name.partition("-")[0], "result")


def title_from_id(name: str) -> str:
    prefix, _, rest = name.partition("-")
    words = (rest if rest and prefix in _KINDS else name).replace("-", " ").replace("_", " ")
    return words[:1].upper() + words[1:]
