"""Finds equations among short products of a loop's states, by linear algebra on exact instances."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import reduce
from itertools import islice

from flint import fmpq_mat

from schur import exact, tree
from schur.errors import SchurError
from schur.language import shapes
from schur.tree import SCALAR, Expr, Name

MAX_DEGREE = 3
MAX_WORDS = 150
INSTANCES = 14
Word = tuple[Expr, ...]


def conserved_equations(
    prefix: tree.Program, states: Sequence[Name], constants: Sequence[Name]
) -> Iterator[tree.Relation]:
    """The shortest relations that mention a state and hold after the loop that ends `prefix`."""
    dims = {name: 3 for s in prefix.statements if isinstance(s, tree.Dims) for name in s.names}
    samples = []
    for rounds in (2, 3):
        found = exact.instances(prefix, None, dims=dims, rounds=rounds, seed=rounds)
        for instance in islice(found, INSTANCES // 2):
            try:
                model = exact.Evaluation(prefix, None, instance)
                outcome = model.outcome(seed=len(samples))
                samples.append({n: outcome.of(model.value(n)) for n in (*constants, *states)})
            except SchurError:
                continue
    if len(samples) < INSTANCES // 2:
        return
    letters: list[Expr] = []
    for name in (*constants, *states):
        letters.append(name)
        if any(sample[name] != sample[name].transpose() for sample in samples):
            letters.append(flipped := shapes.transpose(name))
            for sample in samples:
                sample[flipped] = sample[name].transpose()  # type: ignore[index]
    yield from (r for r in _relations(letters, samples) if set(tree.walk(r)) & set(states))


def _relations(letters: list[Expr], samples: list[dict]) -> Iterator[tree.Relation]:
    """Degree by degree; a word that depends on earlier ones is not extended."""
    sides = dict.fromkeys(size for letter in letters for size in letter.shape)
    rows = {letter.shape[0]: samples[0][letter].nrows() for letter in letters}
    basis: dict[tree.Shape, list[tuple[Expr, list[fmpq_mat]]]] = {
        (size, size): [(_one(size), [exact.linalg.identity(rows[size])] * len(samples))]
        for size in sides
        if size in rows
    }
    independent: dict[Word, list[fmpq_mat]] = {}
    words: list[Word] = [(letter,) for letter in letters]
    for _ in range(MAX_DEGREE):
        for word in words[:MAX_WORDS]:
            expr = reduce(shapes.multiply, word)
            values = [reduce(_times, (sample[letter] for letter in word)) for sample in samples]
            earlier = basis.setdefault(expr.shape, [])
            weights = _express(values, [known for _, known in earlier])
            if weights is None:
                earlier.append((expr, values))
                independent[word] = values
            elif len(earlier) + 3 < len(samples) * len(values[0].entries()):
                terms = [_scaled(w, e) for w, (e, _) in zip(weights, earlier, strict=True) if w]
                total = (
                    shapes.add(terms) if terms[1:] else terms[0] if terms else tree.Zero(expr.shape)
                )
                yield tree.Compare(expr, "=", total)
        words = [
            (*word, letter)
            for word in words
            if word in independent
            for letter in letters
            if (*word[1:], letter) in independent and _follows(word[-1], letter, letters)
        ]


def _one(size: tree.Size) -> Expr:
    return shapes.number(Fraction(1)) if (size, size) == SCALAR else tree.Identity((size, size))


def _follows(last: Expr, letter: Expr, letters: list[Expr]) -> bool:
    """Scalars stand first, and in order."""
    if last.shape == SCALAR:
        return letter.shape != SCALAR or letters.index(letter) >= letters.index(last)
    return letter.shape != SCALAR and last.shape[1] == letter.shape[0]


def _times(left: fmpq_mat, right: fmpq_mat) -> fmpq_mat:
    return left * right if left.ncols() == right.nrows() else right * left[0, 0]


def _express(values: list[fmpq_mat], earlier: list[list[fmpq_mat]]) -> list[Fraction] | None:
    def flat(matrices: list[fmpq_mat]) -> list[object]:
        return [entry for matrix in matrices for entry in matrix.entries()]

    if not earlier:
        return None if any(flat(values)) else []
    design = fmpq_mat([flat(known) for known in earlier]).transpose()
    solution = exact.linalg.solve(design, fmpq_mat([flat(values)]).transpose())
    return None if solution is None else [row[0] for row in exact.fractions(solution)]


def _scaled(weight: Fraction, expr: Expr) -> Expr:
    multiple = expr if abs(weight) == 1 else shapes.multiply(shapes.number(abs(weight)), expr)
    return multiple if weight > 0 else shapes.negate(multiple)
