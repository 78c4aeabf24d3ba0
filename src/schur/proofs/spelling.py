"""Writes the kernel's polynomials as code, in the names that the script has at that point."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from schur.kernel.ring import Poly, Terms
from schur.kernel.rules import Fact, left_invertible
from schur.proofs.code import as_matrix, atom, factor, quoted
from schur.proofs.folding import MAX_FOLDED_TERMS, divide, fold, length, write
from schur.proofs.sheet import Line, Sheet
from schur.proofs.unfolding import Unfolder, only_letter
from schur.tree import ONE, SCALAR, Shape, Size

_FIRST_PHRASE_CHAR = 0xF0000
_FUNCTIONS = {
    "pinv": ("{}_pinv", "pseudo_inverse"),
    "inverse": ("{}_inv", "inverse"),
    "root": ("{}_root", "square_root"),
    "det": ("det_{}", "determinant"),
    "name": ("{}_value", "value"),
}


@dataclass(frozen=True)
class Phrase:
    code: str
    value: Poly


class Speller:
    """All polynomials that it takes or keeps are unfolded."""

    def __init__(
        self, sheet: Sheet, unfold: Unfolder, facts: set[Fact], lets: dict[Poly, str]
    ) -> None:
        """`facts` and `lets` are those of the whole file. They serve to choose names."""
        self.sheet, self.unfold, self.ring = sheet, unfold, unfold.ring
        self.names: dict[str, Poly] = {}
        """The variables in sight, with their values."""
        self.nearby: list[Phrase] = []
        """The expressions of the line at hand, as the user wrote them."""
        self.letters: dict[str, str] = {}
        self.resolved: list[Poly] = []
        """Each `sum E E'` that the script by now knows to be an identity matrix."""
        self._lets = {unfold(value): name for value, name in lets.items()}
        self._cancelling = {
            unfold.fact(fact): inverse
            for char, letter in list(self.ring.letters.items())
            if letter.kind == "pinv" and (fact := left_invertible(letter.argument)) in facts
            if (inverse := only_letter(unfold(self.ring.letter(char))))
        }

    def size(self, size: Size) -> str:
        return str(Size(tuple(map(self.sheet.variable, size.dims)), size.constant))

    def zeros(self, shape: Shape) -> str:
        return f"zeros({self.size(shape[0])}, {self.size(shape[1])})"

    def name_null_space(self, matrix: Poly) -> None:
        """Arguments about rank are all about the projector `I - A^+ A`."""
        value = -self.unfold(left_invertible(matrix).poly)
        if len(value.terms) > 2 and value not in self.names.values():
            remark = f"projects onto the null space of {self.say(self.unfold(matrix))}"
            line = Line(self.sheet.fresh("null"), self.say(value), optional=True, remark=remark)
            self.names[self.sheet.write(line)] = value

    def define(self, variable: str, code: str, value: Poly) -> None:
        self.sheet.write(Line(variable, as_matrix(code)))
        self.names.pop(variable, None)
        self.names[variable] = value

    def declare(self, char: str, variable: str, remark: str = "", optional: bool = False) -> None:
        """Makes `variable` a fresh symbol for the letter."""
        name, (rows, columns) = quoted(variable), self.ring.letters[char].shape
        if (rows, columns) == SCALAR:
            code = f"scalar({name})"
        elif self.ring.flip(char) == char:
            code = f"symmetric({name}, {self.size(rows)})"
        elif columns == ONE:
            code = f"vector({name}, {self.size(rows)})"
        else:
            code = f"matrix({name}, {self.size(rows)}, {self.size(columns)})"
        self.letters[char] = self.sheet.write(Line(variable, code, optional, remark))

    def is_new_symbol(self, char: str) -> bool:
        is_declared = char in self.letters or self.ring.flip(char) in self.letters
        return self.ring.letters[char].kind == "symbol" and not is_declared

    def name_for(self, fact: Fact) -> str | None:
        """A name that says what the fact is, if it is a simple property of a named matrix."""
        poly, suffix = fact.poly, "psd"
        if fact in self._cancelling:
            poly = self.unfold(self.ring.letters[self._cancelling[fact]].argument)
            suffix = "invertible" if poly.shape[0] == poly.shape[1] else "full_rank"
        elif fact.kind != "psd":
            return None
        code = self.say(poly)
        stem = code if code.isidentifier() else self._lets.get(poly)
        return stem and f"{stem}_{suffix}"

    def say(self, poly: Poly) -> str:
        if not poly.terms:
            return self.zeros(poly.shape)
        phrases = list(self._phrases())
        for phrase in phrases:
            if phrase.value == poly:
                return phrase.code
        ways = (self._as_block(poly), self._write(poly, *self._fold(poly, phrases)))
        return min(filter(None, ways), key=len)

    def statement(self, fact: Fact) -> str:
        """For an equation, the terms with a minus sign go to the right."""
        poly = fact.poly
        if fact.kind == "psd":
            return f"{as_matrix(self.say(poly))} >= 0"
        if fact in self._cancelling:
            char = self._cancelling[fact]
            enclose = atom if poly.shape == SCALAR else factor
            matrix = enclose(self.say(self.unfold(self.ring.letters[char].argument)))
            return f"{self._letter(char)}*{matrix} == {self.say(self.ring.identity(poly.side))}"
        terms, chars = self._fold(poly, list(self._phrases()))
        left = {m: c for m, c in terms.items() if c > 0}
        right = {m: -c for m, c in terms.items() if c < 0}
        whole = f"{as_matrix(self.say(poly))} == 0"
        if not (left and right):
            return whole
        sides = f"{as_matrix(self._write(poly, left, chars))} == {self._write(poly, right, chars)}"
        return sides if len(sides) < 2 * len(whole) else whole

    def _phrases(self) -> Iterator[Phrase]:
        named = [Phrase(variable, value) for variable, value in self.names.items()]
        named = [phrase for phrase in named if not _is_letter_or_number(phrase.value)]
        yield from named
        yield from (Phrase(f"{p.code}.T", p.value.T) for p in named if p.value != p.value.T)
        yield from (phrase for phrase in self.nearby if not _is_letter_or_number(phrase.value))

    def _fold(self, poly: Poly, phrases: list[Phrase]) -> tuple[Terms, dict[str, Phrase]]:
        letters = set(poly.letters)
        phrases = [*phrases, *self._inside_scalars(poly, phrases)]
        present = [phrase for phrase in phrases if letters.issuperset(phrase.value.letters)]
        present.sort(key=lambda phrase: -length(phrase.value.terms))
        chars = {chr(_FIRST_PHRASE_CHAR + i): phrase for i, phrase in enumerate(present)}
        terms = poly.terms
        for char, phrase in chars.items():
            if phrase.value.shape == SCALAR and len(phrase.value.terms) > 1:
                terms = divide(terms, phrase.value.terms, char)
            terms = fold(terms, phrase.value.terms, char, commutes=phrase.value.shape == SCALAR)
        for identity in self.resolved:
            terms = fold(terms, identity.terms, "", commutes=False)
        return terms, chars

    def _inside_scalars(self, poly: Poly, phrases: list[Phrase]) -> Iterator[Phrase]:
        """Scalars such as `a.T*P*a`, where `P` is a sum and so has given several letters."""
        sums = [p for p in phrases if len(p.value.terms) > 1 and p.value.shape != SCALAR]
        traces = (self.ring.letters[c] for c in poly.letters)
        for letter in traces if len(poly.terms) <= MAX_FOLDED_TERMS else ():
            if letter.kind != "trace" or letter.argument.shape != SCALAR:
                continue
            ((_, word),) = letter.argument.terms
            for side, phrase in product((word, self.ring.flip(word)), sums):
                longest = max((w for _, w in phrase.value.terms), key=len)
                if longest and longest in side:
                    left, right = map(self.ring.word, side.split(longest, 1))
                    value = self.unfold(left @ phrase.value @ right)
                    ends = [[self.say(end)] if end.letters else [] for end in (left, right)]
                    yield Phrase("*".join([*ends[0], factor(phrase.code), *ends[1]]), value)

    def _write(self, poly: Poly, terms: Terms, chars: dict[str, Phrase]) -> str:
        def spell(char: str) -> str:
            return atom(chars[char].code) if char in chars else self._letter(char)

        def identity(before: str, after: str) -> str:
            size = poly.shape[0]
            if before:
                size = (chars[before].value if before in chars else self.ring.letter(before)).shape[
                    1
                ]
            return "" if size == ONE else f"I({self.size(size)})"

        return write(terms, spell, identity) if terms else self.zeros(poly.shape)

    def _as_block(self, poly: Poly) -> str | None:
        """The grid of blocks, if the terms start or end with the block columns of one partition."""
        lefts, rights = self._partition(poly), self._partition(poly.T)
        if len(lefts) == len(rights) == 1:
            return None
        grid = [[self.unfold(left.T @ poly @ right) for right in rights] for left in lefts]
        if self.unfold(self.ring.block(grid)) != poly:
            return None
        return self.block([[self.say(entry) for entry in row] for row in grid])

    def block(self, grid: list[list[str]]) -> str:
        """A zero is a bare `0`, unless it is needed to show the size of its row or its column."""
        places = list(product(range(len(grid)), range(len(grid[0]))))
        shown = {(i, j) for i, j in places if not re.fullmatch(r"zeros\([^()]*\)", grid[i][j])}
        for lacking in (all, any):
            for i, j in places:
                if lacking([all(i != r for r, _ in shown), all(j != c for _, c in shown)]):
                    shown.add((i, j))
        rows = (
            ", ".join(code if (i, j) in shown else "0" for j, code in enumerate(row))
            for i, row in enumerate(grid)
        )
        return f"block({', '.join(f'[{row}]' for row in rows)})"

    def _partition(self, poly: Poly) -> list[Poly]:
        """The coarsest cut of the rows that the leading block columns of all terms respect."""
        rows, whole = poly.shape[0], [self.ring.identity(poly.shape[0])]
        edges = {Size(), rows}
        for _, word in poly.terms:
            letter = self.ring.letters[word[0]] if word else None
            if letter is None or letter.kind != "embedding" or letter.flipped:
                return whole
            edges |= {letter.argument[0], letter.argument[0].plus(letter.argument[1])}
        ordered = sorted(edges, key=lambda size: (len(size.dims), size.constant, size.dims))
        heights = [b.minus(a) for a, b in zip(ordered, ordered[1:], strict=False)]
        return whole if None in heights else self.ring.partition([h for h in heights if h])

    def _letter(self, char: str) -> str:
        letter, flipped = self.ring.letters[char], self.ring.flip(char)
        if char not in self.letters and (letter.flipped or flipped in self.letters):
            return f"{self._letter(flipped)}.T"
        if char in self.letters:
            value = self.ring.letter(char)
            own = (
                name
                for name, named in self.names.items()
                if letter.kind == "pinv" and named == value
            )
            return next(own, self.letters[char])
        match letter.kind:
            case "dimension":
                return f"tr(I({self.sheet.variable(letter.argument)}))"
            case "trace":
                word = letter.argument
                sides = (self._write(side, *self._fold_word(side)) for side in (word.T, word))
                inner = min(sides, key=lambda code: code.count(".T"))
                return atom(inner) if word.shape == SCALAR else f"tr({inner})"
            case "embedding":
                above, height, below = letter.argument
                blank = [[f"[{self.zeros((s, height))}]"] * (s != Size()) for s in (above, below)]
                rows = ", ".join([*blank[0], f"[I({self.size(height)})]", *blank[1]])
                place = "top" if not blank[0] else "middle" if blank[1] else "bottom"
                line = Line(self.sheet.fresh(place), f"block({rows})", optional=True)
                self.letters[char] = self.sheet.write(line)
            case "symbol":
                self.declare(char, self.sheet.fresh(letter.argument.rstrip("~#")), optional=True)
            case _:
                argument = self.say(self.unfold(letter.argument))
                cancels = {char, flipped} & set(self._cancelling.values())
                is_inverse = cancels and letter.shape[0] == letter.shape[1]
                name, meaning = _FUNCTIONS["inverse" if is_inverse else letter.kind]
                stem = argument if argument.isidentifier() else self._lets.get(letter.argument)
                variable = name.format(stem) if stem else meaning
                remark = f"stands for the {meaning.replace('_', ' ')} of {argument}"
                self.declare(char, self.sheet.fresh(variable), remark, optional=True)
        return self.letters[char]

    def _fold_word(self, word: Poly) -> tuple[Terms, dict[str, Phrase]]:
        return self._fold(word, [p for p in self._phrases() if p.value.shape != SCALAR])


def _is_letter_or_number(poly: Poly) -> bool:
    """Or a multiple of one. A phrase for these would only hide them."""
    if len(poly.terms) != 1:
        return not poly.terms
    chars = "".join(*poly.terms)
    return not chars or (len(chars) == 1 and poly.ring.letters[chars].kind != "trace")
