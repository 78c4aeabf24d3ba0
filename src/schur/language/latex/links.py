"""Cuts a formula into its relations, and each chain of relations into its links."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from schur.language.latex import vocabulary as words
from schur.language.latex.atoms import Atom, Row, has_sign, spelling, split, texts
from schur.language.surface import Fault

MAX_LINKS = 100

_PUNCTUATION = {",", ";", "."}
_JOINING = {"+", "-", "*", "/", r"\cdot", r"\times", *words.SIGNS}


@dataclass(frozen=True)
class Link:
    """`left sign right`. Without a sign, `left` is a stray part of a formula that has relations."""

    left: Row
    sign: Atom | None = None
    right: Row = ()
    doubt: str = ""
    """Why the formula may be cut in another way, if it may."""
    vanishes: bool = False
    """Whether equalities lead from it to a `0` at the end of its chain."""

    @property
    def atoms(self) -> Row:
        return (*self.left, *([self.sign] if self.sign else []), *self.right)

    @property
    def spelling(self) -> str:
        return spelling(self.atoms)

    def source(self, latex: str) -> str:
        parts = (self.left, (self.sign,) if self.sign else (), self.right)
        return " ".join(" ".join(latex[p[0].start : p[-1].end] for p in parts if p).split())


def links(row: Row) -> list[Link]:
    """Every link of a formula, in order: none if it is a bare expression."""
    row = trimmed(row)
    if not has_sign(row):
        return []
    found: list[Link] = []
    subjects: list[Row] = []
    row = _with_whole_signs(_without_remarks(row))
    for clause in _clauses(_with_conditions(row)):
        if not has_sign(clause):
            subjects.append(clause)
            continue
        for piece, doubt in _lines(clause):
            chain = _chain(piece, doubt)
            found += [_of_subject(subject, chain[0]) for subject in subjects] + chain
            subjects = []
    if len(found) + len(subjects) > MAX_LINKS:
        raise Fault(f"a formula may have at most {MAX_LINKS} relations", row[0].start)
    return found + [Link(stray) for stray in subjects]


def trimmed(row: Row) -> Row:
    """Without the punctuation and the breaks at either end."""
    kept = [at for at, atom in enumerate(row) if atom.text not in _PUNCTUATION | words.BREAKS]
    return row[kept[0] : kept[-1] + 1] if kept else ()


def unbroken(row: Row) -> Row:
    return tuple(atom for atom in row if atom.text not in words.BREAKS)


def _of_subject(subject: Row, link: Link) -> Link:
    r"""`P, Q \succeq 0` says the same of each, but `x, y \perp z` may speak of the pair."""
    if {r"\perp", "|"} & {*texts(link.atoms)}:
        return replace(link, left=subject, doubt="write a pair as `(x, y)`")
    return replace(link, left=subject)


def _without_remarks(row: Row) -> Row:
    """Drops what stands apart to number or justify a line: `(3)`, `(Woodbury)`, `by step 1`."""
    kept: list[Atom] = []
    piece: list[Atom] = []
    for atom in (*row, Atom(r"\quad")):
        if atom.text not in words.BREAKS:
            piece.append(atom)
            continue
        kept += [atom] if kept and _is_remark(piece) else [*piece, atom]
        piece = []
    return trimmed(tuple(kept))


def _is_remark(piece: list[Atom]) -> bool:
    if not piece or has_sign(piece):
        return False
    first = piece[0]
    if len(piece) > 1 or first.text != "(" or not first.inside or first.superscripts:
        return first.text in words.JUSTIFICATIONS
    opening = first.inside[0]
    if opening.is_number:
        return len(first.inside) == 1 and opening.is_plain
    is_prose = all(
        a.is_plain and (a.is_word or a.is_number or a.text in ".,") for a in first.inside
    )
    return (
        is_prose and len(opening.text) > 1 and opening.text not in {*words.GREEK, *words.FUNCTIONS}
    )


def _with_whole_signs(row: Row) -> Row:
    """One atom for each sign, and no alignment mark beside it."""
    whole: list[Atom] = []
    for atom in row:
        last = whole[-1].text if whole else ""
        if atom.text in words.SIGNS and last == "&":
            whole[-1] = atom
        elif atom.text == last == r"\perp":
            whole[-1] = replace(whole[-1], end=atom.end)
        elif (last, atom.text) == (r"\not", "="):
            whole[-1] = replace(whole[-1], text=r"\ne", end=atom.end)
        elif not (atom.text == "&" and last in words.SIGNS):
            whole.append(atom)
    return tuple(whole)


def _with_conditions(row: Row) -> Row:
    r"""In `x | y, Z = z \sim ...` and `x \perp y | z, w`, move the condition inside the bar."""
    done: list[Atom] = []
    at, bars, last_sign = 0, 0, ""
    names = texts(row)
    while at < len(row):
        atom, at = row[at], at + 1
        if atom.text == "|" and bars % 2 == 0:
            stops = {r"\sim", "|", r"\perp", *words.BREAKS, *words.CONNECTIVES}
            end = next((i for i in range(at, len(row)) if names[i] in stops), len(row))
            stop = names[end] if end < len(row) else ""
            condition = trimmed(row[at:end])
            if condition and (stop == r"\sim" or (last_sign == r"\perp" and stop != "|")):
                atom = replace(atom, inside=condition, end=condition[-1].end)
                at = end - (names[end - 1] in _PUNCTUATION)
        bars += atom.text == "|" and not atom.inside
        last_sign = atom.text if atom.text in words.SIGNS else last_sign
        done.append(atom)
    return tuple(done)


def _clauses(row: Row) -> Iterator[Row]:
    """What stands between commas and connecting words."""
    clause: list[Atom] = []
    quantified = False
    for atom in (*_without_almost_surely(row), Atom(",")):
        if atom.text not in _PUNCTUATION and atom.text not in words.CONNECTIVES:
            clause.append(atom)
            continue
        piece, clause = trimmed(tuple(clause)), []
        # Every claim is for all values already, so `\forall x` adds nothing.
        if piece and not (quantified and len(piece) == 1):
            yield piece
        quantified = quantified or atom.text in words.QUANTIFIERS


def _without_almost_surely(row: Row) -> Row:
    abbreviated = len(row) > 3 and texts(row[-3:]) == ("a", ".", "s")
    return row[:-3] if abbreviated else row


def _lines(clause: Row) -> list[tuple[Row, str]]:
    """A line break or a wide space starts a new relation only where a whole one follows."""
    first, *pieces = filter(None, split(clause, *words.BREAKS))
    lines = [(first, "")]
    for piece in pieces:
        above, doubt = lines[-1]
        whole = has_sign(above) and above[-1].text not in _JOINING and has_sign(piece)
        if whole and piece[0].text == "-":
            lines.append((piece, "`-` after a break may continue a relation or start one"))
        elif whole and piece[0].text not in _JOINING:
            lines.append((piece, ""))
        else:
            lines[-1] = (above + piece, doubt)
    return lines


def _chain(row: Row, doubt: str) -> list[Link]:
    places = [at for at, atom in enumerate(row) if atom.text in words.SIGNS]
    bounds = [-1, *places, len(row)]
    for at in places:
        if row[at].text in words.IMPLICATIONS:
            return [Link(row[:at], row[at], row[at + 1 :])]
    last_order = max((at for at in places if row[at].text != "="), default=-1)
    ends_in_zero = row[places[-1] + 1 :] == (Atom("0"),)
    return [
        Link(
            row[before + 1 : at],
            row[at],
            row[at + 1 : after],
            doubt,
            ends_in_zero and at > last_order,
        )
        for before, at, after in zip(bounds, places, bounds[2:], strict=False)
    ]
