"""One-edit mutants of a file: the slips that turn a theorem into a near miss."""

import re

from schur.errors import SourceError
from schur.language import parse

NAME = r"[A-Za-z]\w*"
EDITS = [
    (r"\bpd\b", "psd"),
    (r"\bpsd\b", "symmetric"),
    (r"\bpositive\b", "nonnegative"),
    (r"\bfull_(column|row)_rank\b", "nonzero"),
    (r", (symmetric|psd|pd|invertible|orthogonal|idempotent|full_\w+|nonzero)\b", ""),
    (r" : (positive|nonnegative|nonzero)\b", ""),
    (r"\bNormal\b", "Moments"),
    (r" \+ ", " - "),
    (r" - ", " + "),
    (r" / ", " "),
    (r"'", ""),
    (rf"\b({NAME})(?= )", r"\1'"),
    (r"\^-1", ""),
    (r"\^-1", "^+"),
    (r"\^\+", "^-1"),
    (rf"\b({NAME}(?:'|\^-1)?) (?=({NAME}))", r"\1 \2 "),
    (rf"\b({NAME}'?) ({NAME}'?)", r"\2 \1"),
    (r"([<>])=", r"\1"),
    (r">=", "<="),
    (r"<=", ">="),
    (r" = ", " >= "),
    (r"\b0\b", "I"),
    (r"\b(\d+)\b", r"(\1 + 1)"),
    (r" \| [\w, ]+(?=\]| ~|$)", ""),
    (r"\bobserve\b", "let"),
    (r"\bis (psd|symmetric)\b", "is pd"),
]


def mutant(text, rng, path=""):
    """Text and tree of a file that differs from `text` by one edit, and still parses."""
    lines = [code for line in text.splitlines() if (code := line.partition("#")[0].rstrip())]
    original = parse(text, path)
    while True:
        edited = "\n".join(_edit(lines, rng)) + "\n"
        try:
            program = parse(edited, path)
        except SourceError:
            continue
        if program != original:
            return edited, program


def _edit(lines, rng):
    i = rng.randrange(len(lines))
    above, line, below = lines[:i], lines[i], lines[i + 1 :]
    names = sorted(set(re.findall(NAME, " ".join(lines))))
    how = rng.random()
    if how < 0.06:
        return above + below
    if how < 0.1:
        return [*above[:-1], line, *above[-1:], *below]
    if how < 0.4:
        pattern, replacement = rf"\b{NAME}\b", rng.choice(names)
    elif how < 0.5:
        pattern, replacement = "from history", f"from history, {rng.choice(names)}"
    else:
        pattern, replacement = rng.choice(EDITS)
    if matches := list(re.finditer(pattern, line)):
        match = rng.choice(matches)
        line = line[: match.start()] + match.expand(replacement) + line[match.end() :]
    return [*above, line, *below]
