"""Misprints and harmless respellings of a formula, and a way to put them into its page."""

import re

from schur.language.latex.atoms import atoms, rows_within
from schur.language.latex.vocabulary import ACCENTS, FUNCTIONS

MISPRINTS = [
    (r"(?<![\^{])-(?!p\b)", "+"),
    (r"\+", "-"),
    (r"(?<![:|])=(?!y)", "=-"),
    (r"\^(T|\\top|\{\\top\})|(?<=[AV])\^\*", ""),
    (r"\^\{-1\}", ""),
    (r"\\succ", r"\\prec"),
    (r"\\ge", r"\\le"),
    (r"\\le(?!ft)", r"\\ge"),
    (">", "<"),
]
RESPELLINGS = [
    (r"\^T", r"^{\\top}"),
    (r"\^T", r"^{\\mathsf T}"),
    (r"\^T", "'"),
    (r"(?<!\\left)\(([^()]*)(?<!\\right)\)", r"\\left(\1\\right)"),
    (r"(?<!\\left)\(([^()]*)(?<!\\right)\)", r"\\bigl( \1 \\bigr)"),
    (r"(?<![\^{:])([=+-])", r" \\,\1\\; "),
    (r"\\operatorname\{Cov\}", r"\\mathrm{Cov}"),
    (r"\\mathbb E", r"\\mathbb{E}"),
    (r"\\widehat", r"\\hat"),
    (r"\\varepsilon", r"\\epsilon"),
    (r"\\ge\b|\\ge(?=\d)", r"\\geq "),
    (r"\\mid", r"\\,|\\,"),
    (r"pmatrix", "bmatrix"),
    (r"\\sim N", r"\\sim\\mathcal N"),
    (r"_([A-Za-z])", r"_{\1}"),
    (r"^(.*)$", r"\\displaystyle{\1}"),
]


def misprints(latex):
    for pattern, wrong in MISPRINTS:
        for match in re.finditer(pattern, latex):
            yield latex[: match.start()] + match.expand(wrong) + latex[match.end() :]
    for row in rows_within(atoms(latex)):
        for first, second in zip(row, row[1:], strict=False):
            if _is_factor(first) and _is_factor(second) and first != second:
                a, b = latex[first.start : first.end], latex[second.start : second.end]
                yield f"{latex[: first.start]} {b} {a} {latex[second.end :]}"


def _is_factor(atom):
    is_function = atom.text in FUNCTIONS or atom.text == "N" or atom.font
    return (atom.is_word and not is_function) or atom.text in ("(", r"\begin", *ACCENTS)


def replaced(text, changes):
    """The page's text with new LaTeX for some of its formulas."""
    starts = [0, *(match.end() for match in re.finditer("\n", text))]
    for formula in sorted(changes, key=lambda f: (f.line, f.column), reverse=True):
        at = starts[formula.line - 1] + formula.column - 1
        text = text[:at] + changes[formula] + text[at + len(formula.latex) :]
    return text
