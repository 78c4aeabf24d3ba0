"""Writes a polynomial back as a compact expression, in the names of the user's file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from itertools import groupby

from schur import tree
from schur.kernel.ring import Coefficient, Monomial, Poly, Terms
from schur.kernel.rules import Fact
from schur.language import shapes
from schur.language.text import to_text
from schur.prover.budget import Exhausted
from schur.prover.ideal import char_of
from schur.prover.knowledge import Knowledge
from schur.prover.linear import ratio
from schur.prover.rewriting import divide
from schur.tree import ONE, SCALAR, Expr, Size

MAX_FOLDED_TERMS = 300
MAX_FACTORS = 24


class Speller:
    def __init__(
        self,
        known: Knowledge,
        lets: Sequence[tuple[str, Poly]],
        spellings: Mapping[str, Expr] | None = None,
    ) -> None:
        """`spellings` has the expressions that some letters stand for."""
        self.known, self.ring = known, known.ring
        self.spellings = dict(spellings or {})
        self.lets = []
        for name, value in lets:
            char = char_of(value)
            if char in known.names:
                self.spellings[char] = tree.Name(value.shape, name)
            elif not char and any(map(any, value.terms)):
                letter = self.ring.apply("name", value)
                self.spellings[char_of(letter)] = tree.Name(value.shape, name)
                self.lets += [(value.T, letter.T), (value, letter)]
                if value.shape == SCALAR:
                    self.lets.append((self.ring.as_scalar(value), letter))
        self.lets.reverse()

    def relation(self, fact: Fact) -> tree.Relation:
        poly = fact.poly
        if fact.kind == "zero" and (matrix := self.known.inverted_in(poly)) is not None:
            rows, columns = matrix.shape
            square: tree.Property = "nonzero" if matrix.shape == SCALAR else "invertible"
            return tree.Is(
                self.expression(matrix), square if rows == columns else "full_column_rank"
            )
        poly = self._fold(poly)
        if fact.kind == "zero" and all(c < 0 for c in poly.terms.values()):
            poly = -poly
        left = Poly(self.ring, poly.shape, {m: c for m, c in poly.terms.items() if c > 0})
        sides = self._blocks(left), self._blocks(left - poly)
        return tree.Compare(sides[0], "=" if fact.kind == "zero" else ">=", sides[1])

    def expression(self, poly: Poly) -> Expr:
        return self._blocks(self._fold(poly))

    def _fold(self, poly: Poly) -> Poly:
        """Replaces each stretch that is the value of a `let` by its name, the latest first."""
        for value, letter in self.lets if len(poly.terms) <= MAX_FOLDED_TERMS else ():
            while (folded := self._fold_once(poly, value, letter)) is not None:
                poly = folded
        return poly

    def _fold_once(self, poly: Poly, value: Poly, letter: Poly) -> Poly | None:
        ring = self.ring
        (own_scalars, own), unit = max(
            value.terms.items(), key=lambda term: tuple(map(len, term[0][::-1]))
        )
        for (scalars, word), coefficient in poly.terms.items():
            rest, start = divide(scalars, own_scalars), word.find(own)
            if rest is None or start < 0 or not (own or value.is_scalar):
                continue
            weight = ring.scalar(rest, ratio(coefficient, unit))
            left = ring.word(word[:start], poly.shape[0]) * weight
            right = ring.word(word[start + len(own) :], poly.shape[1])
            old, new = (left @ x @ right if own else left @ right * x for x in (value, letter))
            if old.terms.items() <= poly.terms.items():
                return poly - old + new
        return None

    def _blocks(self, poly: Poly) -> Expr:
        def cuts(oriented: Poly) -> list[Poly]:
            """The blocks of the rows, if every term is placed within one of them."""
            self.known.ideal.meet(oriented)
            blocks = self.known.ideal.embeddings(oriented.shape[0])
            starts = {word[:1] for _, word in oriented.terms}
            is_placed = starts and starts <= {char_of(block) for block in blocks} - {""}
            return blocks if is_placed else [self.ring.identity(oriented.shape[0])]

        lefts, rights = cuts(poly), cuts(poly.T)
        if len(lefts) == len(rights) == 1:
            return self._sum(poly)
        return shapes.block(
            [[self._sum(self._fold(e.T @ poly @ f)) for f in rights] for e in lefts]
        )

    def _sum(self, poly: Poly) -> Expr:
        """Terms keep their order, but that those which are added come first."""
        place = {monomial: i for i, monomial in enumerate(poly.terms)}
        parts: list[tuple[bool, int, Expr]] = []
        is_symmetric = poly.shape != SCALAR and poly == poly.T
        while found := self._common_factor(poly, is_symmetric):
            group, sign, product = found
            parts.append((sign < 0, min(map(place.__getitem__, group.terms)), product))
            poly = poly - group
        for monomial, c in poly.terms.items():
            is_offset = len(monomial[1]) == 1 and poly.shape[1] == ONE
            parts.append(
                (
                    c < 0,
                    -1 if is_offset else place[monomial],
                    self._monomial(monomial, max(c, -c), poly.shape),
                )
            )
        parts.sort(key=lambda part: part[:2])
        terms = [shapes.negate(expr) if subtracted else expr for subtracted, _, expr in parts]
        return shapes.add(terms) if terms[1:] else terms[0] if terms else tree.Zero(poly.shape)

    def _common_factor(self, poly: Poly, scalars_only: bool) -> tuple[Poly, int, Expr] | None:
        """The terms whose shared start, end or scalar saves the most letters if written once."""
        ring, best, most = self.ring, None, 0
        groups: dict[tuple[str, str], Terms] = {}
        for (scalars, word), coefficient in poly.terms.items():
            keys = [("start", word[:k]) for k in range(1, len(word) + 1)]
            keys += [("end", word[-k:]) for k in range(1, len(word) + 1)]
            for key in (*([] if scalars_only else keys), *(("scalar", char) for char in scalars)):
                groups.setdefault(key, {})[scalars, word] = coefficient
        for (side, text), terms in groups.items():
            bare = side != "scalar" and any(word == text for _, word in terms)
            saved = len(text) * (len(terms) - 1) - bare
            if saved > most:
                best, most = (side, text, terms), saved
        if not best:
            return None
        side, text, terms = best
        sign = 1 if any(coefficient > 0 for coefficient in terms.values()) else -1
        group, (rows, columns) = Poly(ring, poly.shape, terms), poly.shape
        if side == "scalar":
            text *= min(scalars.count(text) for scalars, _ in terms)
            rest = {(s.replace(text, "", 1), w): c * sign for (s, w), c in terms.items()}
            return group, sign, self._scaled(text, 1, self._sum(Poly(ring, poly.shape, rest)))
        factor = ring.word(text)
        outer = self._monomial(("", text), 1, factor.shape)
        if side == "start":
            rest = {(s, w[len(text) :]): c * sign for (s, w), c in terms.items()}
            inner = self._blocks(Poly(ring, (factor.shape[1], columns), rest))
            return group, sign, _product([outer, inner])
        rest = {(s, w[: -len(text)]): c * sign for (s, w), c in terms.items()}
        return (
            group,
            sign,
            _product([self._blocks(Poly(ring, (rows, factor.shape[0]), rest)), outer]),
        )

    def _monomial(self, monomial: Monomial, coefficient: Coefficient, shape: tree.Shape) -> Expr:
        scalars, word = monomial
        factors = [self._letter(char) for char in word]
        if not factors and shape != SCALAR:
            factors = [tree.Identity(shape)]
        return self._scaled(scalars, coefficient, *factors)

    def _scaled(self, scalars: str, coefficient: Coefficient, *factors: Expr) -> Expr:
        """Scalars in front, and divisors behind."""
        below = [self.known.inverses[c].matrix for c in scalars if c in self.known.inverses]
        above = [self._letter(char) for char in scalars if char not in self.known.inverses]
        fraction = Fraction(coefficient)
        if fraction.numerator != 1 or not (above or factors):
            above.insert(0, shapes.number(Fraction(fraction.numerator)))
        divisors = (
            [shapes.number(Fraction(fraction.denominator))] if fraction.denominator > 1 else []
        )
        divisors += map(self._argument, below)
        product = _product([*above, *factors])
        return shapes.divide(product, _product(divisors)) if divisors else product

    def _argument(self, poly: Poly) -> Expr:
        """As it was written, unless the rules shorten each of its terms without new letters."""
        shorter = poly
        with suppress(Exhausted):
            shorter = self.known.ideal.reduce(poly)[0]
        is_plain = set(shorter.letters) < set(poly.letters) and len(shorter.terms) == len(
            poly.terms
        )
        return min(
            map(self.expression, (poly, shorter) if is_plain else (poly,)),
            key=lambda x: len(to_text(x)),
        )

    def _letter(self, char: str) -> Expr:
        letter, flipped = self.ring.letters[char], self.ring.flip(char)
        if char in self.spellings:
            return self.spellings[char]
        if flipped in self.spellings or letter.flipped:
            return shapes.transpose(self._letter(flipped))
        match letter.kind:
            case "symbol":
                name = tree.Name(letter.shape, letter.argument.rstrip("~#"))
                mean = shapes.negate(tree.Expectation(letter.shape, name))
                return shapes.add([name, mean]) if "~" in letter.argument else name
            case "dimension":
                return shapes.dimension(Size((letter.argument,)))
            case "embedding":
                heights = [(i, size) for i, size in enumerate(letter.argument) if size != Size()]
                width = letter.shape[1]
                return shapes.block(
                    [[shapes.identity(s) if i == 1 else tree.Zero((s, width))] for i, s in heights]
                )
        inner = self._argument(letter.argument)
        match letter.kind:
            case "pinv":
                return (
                    shapes.power(inner, -1)
                    if char in self.known.inverses
                    else shapes.pseudo_inverse(inner)
                )
            case "trace" if inner.shape != SCALAR:
                return shapes.trace(inner)
            case "det":
                return shapes.determinant(inner)
        return inner


def _product(factors: Sequence[Expr]) -> Expr:
    """Nested to the left, so that it prints without brackets."""

    def flat(expr: Expr) -> list[Expr]:
        return [*flat(expr.left), expr.right] if isinstance(expr, tree.Product) else [expr]

    parts = [
        part
        for factor in factors
        for part in (flat(factor) if factor.shape != SCALAR else [factor])
    ]
    if len(parts) > MAX_FACTORS:
        parts = _with_powers(parts)
    if len(parts) > MAX_FACTORS:
        # The depth of a tree is limited, so a very long product does get brackets.
        half = len(parts) // 2
        return shapes.multiply(_product(parts[:half]), _product(parts[half:]))
    return reduce(shapes.multiply, parts)


def _with_powers(factors: Sequence[Expr]) -> list[Expr]:
    runs = ((factor, len(list(run))) for factor, run in groupby(factors))
    return [shapes.power(factor, count) if count > 1 else factor for factor, count in runs]
