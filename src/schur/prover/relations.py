"""Finds equations among short products of a loop's states, by linear algebra on exact instances.

The instances are taken modulo a prime, since their rationals grow with every round.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import reduce
from itertools import islice

from flint import fmpq_mat, nmod, nmod_mat

from schur import exact, tree
from schur.errors import SchurError
from schur.language import shapes
from schur.tree import SCALAR, Expr, Name

PRIME = 2**61 - 1
MAX_DEGREE = 3
MAX_WORDS = 300
MAX_TERMS = 6
INSTANCES = 16
DRAWING_STEPS = 150_000
SMALL = {
    Fraction(p, q).numerator * pow(Fraction(p, q).denominator, -1, PRIME) % PRIME: Fraction(p, q)
    for p in range(-6, 7)
    for q in range(1, 7)
}
Word = tuple[Expr, ...]
Samples = list[nmod_mat]
"""One value on each instance."""


def conserved_equations(
    prefix: tree.Program, states: Sequence[Name], constants: Sequence[Name]
) -> Iterator[tree.Relation]:
    """The shortest relations that mention a state and hold after the loop that ends `prefix`."""
    dims = {name: 3 for s in prefix.statements if isinstance(s, tree.Dims) for name in s.names}
    powers = (node for node in tree.walk(prefix) if isinstance(node, tree.Power))
    inverses = dict.fromkeys(p for p in powers if p.exponent == -1 and p.operand in states)
    names = (*constants, *states, *inverses)
    rows: list[Samples] = []
    instances = exact.instances(prefix, None, dims=dims, rounds=2, steps=DRAWING_STEPS)
    for instance in islice(instances, INSTANCES):
        try:
            model = exact.Evaluation(prefix, None, instance)
            outcome = model.outcome(seed=len(rows))
            rows.append([_modular(outcome.of(model.value(name))) for name in names])
        except SchurError:
            continue
    letters: dict[Expr, Samples] = {}
    for name, values in zip(names, map(list, zip(*rows, strict=True)), strict=False):
        letters[name] = values
        if values != (flipped := [value.transpose() for value in values]):
            letters[shapes.transpose(name)] = flipped
    if len(rows) > INSTANCES // 2:
        yield from (r for r in _relations(letters) if not set(states).isdisjoint(tree.walk(r)))


def _modular(matrix: fmpq_mat) -> nmod_mat:
    numerators, denominator = matrix.numer_denom()
    return nmod_mat(numerators, PRIME) * nmod(denominator, PRIME) ** -1


def _relations(letters: dict[Expr, Samples]) -> Iterator[tree.Relation]:
    """Degree by degree; a word that depends on earlier ones is not extended."""
    order = list(letters)
    bases: dict[tree.Shape, dict[Expr, Samples]] = {}
    for letter, values in letters.items():
        size, side = letter.shape[0], range(values[0].nrows())
        one = shapes.number(Fraction(1)) if (size, size) == SCALAR else shapes.identity(size)
        identity = nmod_mat([[int(i == j) for j in side] for i in side], PRIME)
        bases[size, size] = {one: [identity] * len(values)}
    words: dict[Word, Samples] = {(letter,): values for letter, values in letters.items()}
    for _ in range(MAX_DEGREE):
        products = {word: reduce(shapes.multiply, word) for word in words}
        for word, expr in products.items():
            bases.setdefault(expr.shape, {})[expr] = words[word]
        for basis in bases.values():
            yield from _thin_out(basis)
        kept = {
            word: v for word, v in words.items() if products[word] in bases[products[word].shape]
        }
        longer = (
            ((*word, letter), list(map(_times, values, letters[letter])))
            for word, values in kept.items()
            for letter in order
            if (*word[1:], letter) in kept and _follows(word[-1], letter, order)
        )
        words = dict(islice(longer, MAX_WORDS))


def _thin_out(basis: dict[Expr, Samples]) -> Iterator[tree.Relation]:
    """Removes each expression that depends on earlier ones, and gives the short dependencies."""
    exprs = list(basis)
    columns = [
        [entry for value in values for entry in value.entries()] for values in basis.values()
    ]
    echelon, rank = nmod_mat(columns, PRIME).transpose().rref()
    pivots: list[Expr] = []
    for j, expr in enumerate(exprs):
        if len(pivots) < rank and echelon[len(pivots), j] != 0:
            pivots.append(expr)
            continue
        del basis[expr]
        weights = [SMALL.get(int(echelon[i, j])) for i in range(len(pivots))]
        terms = [_scaled(w, pivot) for w, pivot in zip(weights, pivots, strict=True) if w]
        if None not in weights and len(terms) <= MAX_TERMS:
            total = shapes.add(terms) if terms[1:] else terms[0] if terms else tree.Zero(expr.shape)
            yield tree.Compare(expr, "=", total)


def _follows(last: Expr, letter: Expr, order: list[Expr]) -> bool:
    """Scalars stand first, and in order."""
    if last.shape == SCALAR:
        return letter.shape != SCALAR or order.index(letter) >= order.index(last)
    return letter.shape != SCALAR and last.shape[1] == letter.shape[0]


def _times(left: nmod_mat, right: nmod_mat) -> nmod_mat:
    return left * right if left.ncols() == right.nrows() else right * left[0, 0]


def _scaled(weight: Fraction, expr: Expr) -> Expr:
    multiple = expr if abs(weight) == 1 else shapes.multiply(shapes.number(abs(weight)), expr)
    return multiple if weight > 0 else shapes.negate(multiple)
