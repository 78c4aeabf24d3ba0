"""Suggestions for words that were probably mistyped. They only ever go into messages."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection

_LONGEST_WORD = 40
SYMBOL_ADVICE = {
    "%": "; a comment starts with `#`",
    "\\": "; put LaTeX between `$` signs",
    "‖": "; write `v' v` for a squared norm",
    "∈": "; a declaration reads `matrix A : n x p`",
}
_FOREIGN_WORDS = {
    "and": "; state one relation on each line",
    "np": "; write `inv(A)` or `det(A)` without the module",
}


def did_you_mean(word: str, choices: Collection[str]) -> str:
    """The end of a message that names the nearest choice, or "" if none is near."""
    from difflib import get_close_matches

    folded = {_fold(choice): choice for choice in sorted(choices)}
    nearest = get_close_matches(_fold(word[:_LONGEST_WORD]), folded, n=1)
    return f"; did you mean `{folded[nearest[0]]}`?" if nearest else ""


def unknown_name(word: str, names: Collection[str]) -> str:
    """The message for a name that is not declared. It may be a product without its spaces."""
    factors = _split(word, {*names, "I"}) if len(word) <= _LONGEST_WORD else None
    if word in _FOREIGN_WORDS:
        advice = _FOREIGN_WORDS[word]
    elif factors and _fold(word) not in map(_fold, names):
        advice = f"; did you mean the product `{' '.join(factors)}`?"
    else:
        advice = did_you_mean(word, names) or "; declare it on a line above"
    return f"unknown name `{word[:_LONGEST_WORD]}`{advice}"


def _split(word: str, names: Collection[str]) -> list[str] | None:
    splits: dict[int, list[str]] = {0: []}
    for end in range(1, len(word) + 1):
        start = next((start for start in splits if word[start:end] in names), None)
        if start is not None:
            splits[end] = [*splits[start], word[start:end]]
    return splits.get(len(word))


def _fold(word: str) -> str:
    """In lower case, and with Greek letters spelt out."""
    return "".join(
        unicodedata.name(letter).split()[-1].lower() if "α" <= letter <= "ω" else letter
        for letter in word.lower()
    )
