"""Where a result can stand, and how the terminal and the site both say so."""

from typing import Literal

from schur.results import Verdict

Status = Verdict | Literal["grounded", "cited", "missing"]
STATUS_WORDS: dict[Status, str] = {
    "grounded": "proved, with everything beneath it",
    "proved": "proved",
    "unknown": "unknown",
    "refuted": "refuted",
    "error": "error",
    "cited": "cited only",
    "missing": "missing",
}
STATUS_MARKS: dict[Status, str] = {
    "grounded": "✓✓",
    "proved": "✓",
    "unknown": "?",
    "refuted": "✗",
    "error": "!",
    "cited": "○",
    "missing": "∅",
}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
