r"""Which declared name a printed symbol stands for: `K_{*X}` for `K_sX`, `\hat b` for `b_hat`."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice, product

from schur.language.latex import vocabulary as words
from schur.language.latex.atoms import Atom, Row, atoms, spelling, texts
from schur.language.scope import Scope
from schur.language.surface import Fault
from schur.language.typeset import latex_name
from schur.tree import ONE, SCALAR

_MARKS = {"*": ("s", "star"), "+": ("", "p"), "-": ("m",), ",": ("",), "|": ("",), "'": ("prime",)}
_SHIFTS: dict[tuple[str, ...], str] = {("+", "1"): "next", ("-", "1"): "prev"}
_DECORATIONS = {
    "-": ("minus", "m", "pred"),
    "+": ("plus", "p"),
    "*": ("star", "s"),
    "'": ("prime",),
    "2": ("2", "sq"),
}
_COMBINING = {0x302: "hat", 0x303: "tilde", 0x304: "bar"}
_MOST_SPELLINGS = 64
_LONGEST_NAME = 16


class UnknownSymbol(Fault):
    pass


class Symbols:
    """The names of one scope, by the ways in which they may be printed."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._typeset: dict[str, list[str]] = defaultdict(list)
        self._squeezed: dict[str, list[str]] = defaultdict(list)
        for name in sorted({*scope.shapes, *scope.dims}):
            self._typeset[_typeset_spelling(name)].append(name)
            self._squeezed[_in_ascii(name).replace("_", "")].append(name)

    def name(self, atom: Atom) -> str | None:
        """The name of a symbol with its subscript, whatever its superscripts are."""
        bare = replace(atom, superscripts=())
        if bare.is_plain and not bare.font and self._is_verbatim(bare.text):
            return bare.text
        found = self._typeset.get(spelling((bare,))) or self._matching(bare, ("",))
        return _only(found, atom)

    def read(self, atom: Atom) -> tuple[str, tuple[Row, ...]] | None:
        """The name, and the superscripts that are operations and not a part of it."""
        plain = self.name(atom)
        if atom.superscripts:
            first, rest = atom.superscripts[0], atom.superscripts[1:]
            if plain is None and (variance := self._variance(atom)):
                return variance
            if decorated := _only(self._matching(atom, self._decorations(first)), atom):
                if plain and self._operates_on(texts(first), plain):
                    message = f"this may be `{decorated}` or an operation on `{plain}`"
                    raise Fault(f"ambiguous: {message}; settle it with `notation`", atom.start)
                return decorated, rest
        return (plain, atom.superscripts) if plain else None

    def word(self, row: Row, at: int) -> Atom | None:
        """Italic letters that touch, if they spell a declared name or a function: `Cov`, `Yc`."""
        letters = [row[at]]
        for atom in row[at + 1 : at + _LONGEST_NAME]:
            last = letters[-1]
            if not (last.is_plain and last.end == atom.start and _is_letter(atom)):
                break
            letters.append(atom)
        run = "".join(texts(tuple(letters))) if _is_letter(row[at]) else ""
        for length in range(len(run), 1, -1):
            text = run[:length]
            declared = self._is_verbatim(text)
            if not (declared or text in words.FUNCTIONS):
                continue
            joined = replace(letters[length - 1], text=text, start=row[at].start)
            if not all(map(self.name, letters[:length])):
                return joined
            if declared and self.name(joined):
                message = f"`{text}` may be that name or a product; settle it with `notation`"
                raise Fault(f"ambiguous: {message}", joined.start)
        return None

    def _is_verbatim(self, text: str) -> bool:
        return text in self._scope and text not in words.GREEK

    def _operates_on(self, script: tuple[str, ...], name: str) -> bool:
        is_column = self._scope.shapes.get(name, SCALAR)[1] == ONE
        return script in (("+",), ("'",)) or (script == ("*",) and not is_column)

    def _decorations(self, script: Row) -> tuple[str, ...]:
        """How a name may spell this superscript."""
        if len(script) != 1 or script[0].is_number or texts(script) == ("T",):
            return ()
        mark = script[0]
        if mark.text == "(":
            return _script_spellings(mark.inside)
        if mark.is_word and mark.is_plain and mark.text not in self._scope.dims:
            return (mark.text,)
        return _DECORATIONS.get(mark.text, ())

    def _variance(self, atom: Atom) -> tuple[str, tuple[Row, ...]] | None:
        r"""`\sigma^2`, `\sigma^{-2}` and `\sigma^4`, where only the scalar `sigma2` is declared."""
        *sign, exponent = atom.superscripts[0] or (atom,)
        name = _only(self._matching(atom, _DECORATIONS["2"]), atom)
        even = exponent.text in ("2", "4", "6", "8") and texts(tuple(sign)) in ((), ("-",))
        if not (name and even and exponent.is_plain and self._scope.shapes.get(name) == SCALAR):
            return None
        half = (*sign, replace(exponent, text=str(int(exponent.text) // 2)))
        return name, (*([] if texts(half) == ("1",) else [half]), *atom.superscripts[1:])

    def _matching(self, atom: Atom, decorations: tuple[str, ...]) -> list[str]:
        for lower in (False, True):
            found = {
                name
                for letter, key in _keys(atom, decorations, lower)
                for name in self._squeezed.get(key, ())
                if _may_start(name, letter)
            }
            if found:
                return sorted(found)
        return []


def suggested_name(atom: Atom, decoration: Row = ()) -> str | None:
    """A name that this symbol would be read as, with or without a decoration such as `^-`."""
    parts = _parts(atom)
    if parts is None:
        return None
    letter, accent, subscript = parts
    mark = _DECORATIONS[decoration[0].text][0] if decoration else ""
    spellings = _script_spellings(subscript)
    return "_".join(filter(None, (letter, accent, spellings[0], mark))) if spellings else None


def _is_letter(atom: Atom) -> bool:
    return atom.is_word and len(atom.text) == 1 and not atom.font


def _only(names: list[str], atom: Atom) -> str | None:
    if len(names) > 1:
        choices = " or ".join(f"`{name}`" for name in names)
        raise Fault(f"ambiguous: this may be {choices}; settle it with `notation`", atom.start)
    return names[0] if names else None


def _parts(atom: Atom) -> tuple[str, str, Row] | None:
    """The letter, what is done to it (a hat, a calligraphic font), and the subscript."""
    if atom.text in words.ACCENTS and len(atom.inside) == 1 and not atom.inside[0].superscripts:
        inner = _parts(atom.inside[0])
        if inner and not (inner[2] and atom.subscript):
            return inner[0], inner[1] + atom.text[1:], inner[2] or atom.subscript
    if atom.is_word:
        return atom.text, "" if atom.font == "bold" else atom.font, atom.subscript
    return None


def _keys(atom: Atom, decorations: tuple[str, ...], lower: bool) -> Iterator[tuple[str, str]]:
    if parts := _parts(atom):
        letter, accent, subscript = parts
        for index, mark in product(_script_spellings(subscript), decorations):
            index = index.lower() if lower else index
            for tail in (accent + index + mark, index + accent + mark, accent + mark + index):
                yield letter, _in_ascii(letter + tail).replace("_", "")


def _script_spellings(script: Row) -> tuple[str, ...]:
    choices: list[tuple[str, ...]] = []
    for atom in script:
        if atom.inside or atom.superscripts:
            return ()
        if atom.is_word or atom.is_number:
            choices += [(atom.text,), _script_spellings(atom.subscript)]
        else:
            choices.append(_MARKS.get(atom.text, ()))
    spellings = tuple(map("".join, islice(product(*choices), _MOST_SPELLINGS)))
    shift = _SHIFTS.get(texts(script[1:]))
    return (*spellings, shift) if shift else spellings


def _may_start(name: str, letter: str) -> bool:
    r"""`xi` is `\xi` and not `x_i`, and `x_i` is not `\xi`."""
    spelt, letter = _in_ascii(name), _in_ascii(letter)
    head = re.split(r"[_\d]", spelt)[0]
    return spelt.startswith(letter) and (head not in words.GREEK or letter.startswith(head))


@lru_cache(maxsize=4096)
def _in_ascii(name: str) -> str:
    accents_spelt = unicodedata.normalize("NFD", name).translate(_COMBINING)
    return re.sub("^(var)?epsilon", "eps", words.greek_spelt_out(accents_spelt))


@lru_cache(maxsize=4096)
def _typeset_spelling(name: str) -> str:
    return spelling(atoms(latex_name(name)))
