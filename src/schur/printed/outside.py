"""Tells a relation that is outside the language from one that may be a misprint.

The test is strict, because such a relation passes unchecked: a relation that can be read must
not meet it after an edit to one symbol or to its sign.
"""

from __future__ import annotations

from schur.language.latex import vocabulary as words
from schur.language.latex.atoms import Atom, Row, has_sign, rows_within, split, texts
from schur.language.latex.links import Link
from schur.language.latex.relations import Reader, is_real_space
from schur.language.surface import Fault


def why_outside(link: Link, formula: Row, reader: Reader) -> str:
    """For a link that cannot be read: why it need not be, or "" if it must."""
    sides = (link.left, link.right)
    sign = link.sign.text if link.sign else ""
    if all(is_other_subject(side, reader) for side in sides):
        return "both sides are outside linear algebra"
    if sign == r"\in" and is_real_space(link.right):
        return ""
    of_model = [reader.mentions_model(side) for side in sides]
    readable = [_is_expression(side, reader) for side in sides]
    if sign in words.SET_SIGNS and not (of_model[0] or all(readable)):
        return "it is about sets or maps"
    if any(of_model):
        return ""
    if r"\dots" in texts(formula):
        return "it is a range of indices"
    if is_other_subject(link.atoms, reader) and not any(readable):
        return "it is outside linear algebra, and names nothing of the model"
    return ""


def hidden_relation(formula: Row, reader: Reader) -> str:
    """For a formula that seems bare: why it may be a relation whose sign was spoiled, or ""."""
    if not reader.mentions_model(formula) or is_other_subject(formula, reader):
        return ""
    for row in rows_within(formula):
        if has_sign(split(row, "|")[0]):
            return "a relation stands inside brackets"
    for at, atom in enumerate(formula):
        if atom.text.startswith("\\") and atom.is_plain and atom.text not in words.OPERATORS:
            sides = (formula[:at], formula[at + 1 :])
            if all(_is_expression(side, reader) for side in sides):
                return f"`{atom.text}` is not a known sign"
            break
    return ""


def _is_expression(row: Row, reader: Reader) -> bool:
    try:
        reader.expressions.read(row, 0)
    except Fault:
        return False
    return True


def is_other_subject(side: Row, reader: Reader) -> bool:
    return any(
        _marks_other_subject(atom, following, reader)
        for row in rows_within(side)
        for atom, following in zip(row, (*row[1:], None), strict=False)
    )


def _marks_other_subject(atom: Atom, following: Atom | None, reader: Reader) -> bool:
    """A sum, an integral or a set; an indexed family; a probability; a sigma-algebra."""
    if atom.text in words.OTHER_SUBJECTS or (atom.text in "([" and atom.subscript):
        return True
    if following is None or following.text not in ("(", "[", r"\{"):
        return False
    if atom.text == "sigma":
        return atom.is_plain and "sigma" not in reader.scope
    return (atom.font, atom.text) == ("bb", "P")
