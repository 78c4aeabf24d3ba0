"""Cases for any claim of a `.schur` file, with the answers of the exact evaluator.

The function is to compute what a claim is about: the left side of a comparison, the mean and the
covariance of a law, the matrix that has a property, or the covariance of an independent pair.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat
from hypothesis import assume
from hypothesis import strategies as st

from schur import exact, tree
from schur.errors import SchurError
from schur.language import load, parse, shipped_theorems
from schur.language.text import to_text
from schur.solvers.law import Array
from schur.testing.cases import RTOL, Case, Expected
from schur.testing.strategies import REGIMES, require_one_of

Source = str | PathLike[str]
EVALUATOR_REGIMES = {
    "ordinary": ("ordinary",),
    "singular": ("singular", "rank-deficient"),
    "repeated sites": ("repeated",),
    "zero noise": ("zero",),
    "extreme scale": ("extreme-scale",),
    "long runs": ("ordinary",),
}
LONG_RUN = 24
NUDGE = fmpq(1, 2**200)
"""The relative change of the inputs by which derivatives are taken."""
JUMP = 2.0**150
"""A difference quotient this far above the values is a discontinuity, such as a change of rank."""


@dataclass(frozen=True)
class Subject:
    """The claims that a function implements."""

    program: tree.Program
    claims: tuple[tree.Claim, ...]

    @classmethod
    def read(cls, source: Source, lines: Collection[int] = ()) -> "Subject":
        program = _program(source)
        every = tree.claims(program.statements)
        if missing := sorted(set(lines) - {claim.line for claim in every}):
            found = ", ".join(str(claim.line) for claim in every) or "none"
            raise SchurError(f"line {missing[0]} is not a claim; the claims are at lines: {found}")
        if not every:
            raise SchurError("there is no claim to check the function against")
        chosen = [claim for claim in every if claim.line in lines] or _main(program, every)
        return cls(program, tuple(chosen))

    @property
    def has_loop(self) -> bool:
        return any(isinstance(each, tree.Loop) for each in self.program.statements)

    @property
    def regimes(self) -> tuple[str, ...]:
        return REGIMES if self.has_loop else REGIMES[:-1]

    @property
    def shapes(self) -> dict[str, tree.Shape]:
        """The names that a function may take."""
        shapes = {}
        for node in tree.walk(self.program):
            if not isinstance(node, tree.Statement) or node.line > self.claims[-1].line:
                continue
            if isinstance(node, tree.Declare | tree.Choose):
                shapes[node.name] = node.shape
            elif isinstance(node, tree.Let | tree.Observe | tree.State):
                shapes[node.name] = node.value.shape
            elif isinstance(node, tree.Random):
                shapes |= {part.name: part.shape for part in node.parts}
        return shapes


def _program(source: Source) -> tree.Program:
    if isinstance(source, str) and "\n" in source:
        return parse(source)
    path = Path(source)
    if path.suffix == ".schur":
        return load(path)
    if (shipped := shipped_theorems() / f"{path.name}.schur").is_file():
        return load(shipped)
    raise SchurError(
        f"{str(source)!r} is not 'gp', 'random-effects', 'sequential', a .schur file "
        "or the id of a shipped theorem"
    )


def _main(program: tree.Program, every: list[tree.Claim]) -> list[tree.Claim]:
    """Of the statement's own claims: the first law, or else the equations, or else all."""
    stated, step = [], ""
    for statement in program.statements:
        step = statement.label if isinstance(statement, tree.Step) else step
        if isinstance(statement, tree.Claim) and statement.role == "claim" and not step:
            stated.append(statement)
    stated = stated or every[-1:]
    laws = [claim for claim in stated if isinstance(claim.relations[0], tree.Law)]
    equations = [claim for claim in stated if getattr(claim.relations[0], "operator", "") == "="]
    return laws[:1] or equations or stated


def _outputs(claim: tree.Claim) -> list[tree.Expr]:
    match claim.relations[0]:
        case tree.Compare(left=value) | tree.Is(operand=value):
            return [value]
        case tree.Law(operand=x, given=given):
            square = (x.shape[0], x.shape[0])
            return [tree.Expectation(x.shape, x, given), tree.Covariance(square, x, x, given)]
        case tree.Independent(left=x, right=y, given=given):
            return [tree.Covariance((x.shape[0], y.shape[0]), x, y, given)]
    raise TypeError(claim)


def claim_cases(
    source: Source | Subject,
    names: Collection[str],
    regime: str = "ordinary",
    lines: Collection[int] = (),
) -> st.SearchStrategy[Case]:
    """For a function whose arguments are those `names` of the file.

    A name from inside a loop gets an array with one value for each round.
    """
    subject = source if isinstance(source, Subject) else Subject.read(source, lines)
    require_one_of(regime, subject.regimes, "regime of this file")
    for name in names:
        require_one_of(name, list(subject.shapes), "name above the claim")
    return _cases(subject, tuple(names), regime)


@st.composite
def _cases(draw: Any, subject: Subject, names: tuple[str, ...], regime: str) -> Case:
    seed, most = draw(st.integers(0, 9999)), LONG_RUN if regime == "long runs" else 3
    found = exact.instances(
        subject.program,
        subject.claims[-1],
        draw(st.sampled_from(EVALUATOR_REGIMES[regime])),
        max_dim=draw(st.sampled_from((1, 2, 3, 4))),
        rounds=draw(st.integers(0, most)) if subject.has_loop else 0,
        seed=seed,
    )
    case = None
    if instance := next(found, None):
        with suppress(exact.Undefined, exact.NotEvaluable, OverflowError):
            case = _Point(subject, instance, names, seed).case()
    assume(case)
    assert case
    return case


class _Point:
    """An instance, with one outcome of its draws."""

    def __init__(
        self,
        subject: Subject,
        instance: exact.Instance,
        names: Sequence[str],
        seed: int,
        observed: dict[str, fmpq_mat] | None = None,
    ) -> None:
        self.subject, self.instance, self.names, self.seed = subject, instance, names, seed
        self.at = [exact.Evaluation(subject.program, claim, instance) for claim in subject.claims]
        self.outcome = self.at[-1].outcome(seed, observed)

    def outputs(self) -> Iterator[tuple[exact.Evaluation, tree.Claim, tree.Expr]]:
        for at, claim in zip(self.at, self.subject.claims, strict=True):
            yield from ((at, claim, output) for output in _outputs(claim))

    def values(self) -> list[fmpq_mat]:
        return [self.outcome.of(at.value(output)) for at, _, output in self.outputs()]

    def case(self) -> Case | None:
        for at, claim in zip(self.at, self.subject.claims, strict=True):
            finding = at.finding()
            if finding.status == "fails":
                raise SchurError(f"line {claim.line} is false: `schur check` shows why")
            if finding.status in ("undefined", "excluded"):
                return None
        values, expected = self.values(), []
        slopes = self._slopes(values)
        for (at, claim, output), value, slope in zip(self.outputs(), values, slopes, strict=True):
            rounded = _floats(value)
            # An exact zero has no scale of its own: it gets that of the terms that cancel in it.
            largest, terms = abs(rounded).max(), self._terms(at, claim, output)
            slope = slope + np.where(rounded == 0, min(terms, largest / RTOL or terms), 0.0)
            scale = np.full(rounded.shape, largest)
            rounded, scale, slope = (_natural(a, output.shape) for a in (rounded, scale, slope))
            is_covariance = isinstance(output, tree.Covariance) and output.left == output.right
            expected.append(
                Expected(to_text(output), rounded, scale, slope, is_covariance and rounded.ndim > 0)
            )
        return Case({name: self._argument(name) for name in self.names}, tuple(expected))

    def _labels(self, name: str) -> list[str] | None:
        """For a name from inside a loop, its label in each round."""
        model = self.at[-1].model
        if name in model.names:
            return None
        return [label for label in model.history | model.random if label.startswith(f"{name}@")]

    def _argument(self, name: str) -> Any:
        shape, labels = self.subject.shapes[name], self._labels(name)

        def value(label: str) -> Array:
            return _natural(_floats(self.outcome.of(self.at[-1].value(label))), shape)

        if labels is None:
            return value(name).item() if shape == tree.SCALAR else value(name)
        if not labels and any(self.instance.rounds):
            raise SchurError(f"{name} is local to its block, and cannot be an argument")
        return np.array([value(label) for label in labels])

    def _slopes(self, values: list[fmpq_mat]) -> list[Array]:
        """The largest difference quotients under a few random changes of the inputs."""
        slopes = [np.zeros((value.nrows(), value.ncols())) for value in values]
        last, rng = self.at[-1], Random(self.seed)
        drawn = [label for name in self.names for label in self._labels(name) or [name]]
        observed = {
            label: self.outcome.of(last.value(label))
            for label in drawn
            if label not in self.instance.values
            and (label in last.model.names or "@" in label)
            and isinstance(last.value(label), exact.RandomMatrix)
        }
        for keep_rank in (True, False, False):
            nudged = {name: _nudged(v, rng, keep_rank) for name, v in self.instance.values.items()}
            data = {name: _nudged(value, rng, keep_rank) for name, value in observed.items()}
            with suppress(SchurError):
                instance = replace(self.instance, values=nudged)
                moved = _Point(self.subject, instance, self.names, self.seed, data).values()
                for slope, old, new in zip(slopes, values, moved, strict=True):
                    quotient = abs(_floats((new - old) / NUDGE))
                    if quotient.max() <= JUMP * (1 + abs(_floats(old)).max()):
                        np.maximum(slope, quotient, out=slope)
        return slopes

    def _terms(self, at: exact.Evaluation, claim: tree.Claim, output: tree.Expr) -> float:
        """A bound on the terms that are added up on either side of the claim."""
        lets = {s.name: s.value for s in self.subject.program.statements if isinstance(s, tree.Let)}
        known: dict[str, float] = {}

        def size(node: tree.Expr) -> float:
            match node:
                case tree.Name(name=name) if name in lets:
                    if name not in known:
                        known[name] = size(lets[name])
                    return known[name]
                case tree.Sum(terms=terms):
                    return sum(map(size, terms))
                case tree.Product(left=a, right=b) | tree.Scale(factor=a, operand=b):
                    return size(a) * size(b)
                case tree.Covariance(left=a, right=b):
                    return size(a) * size(b)
                case tree.Negative(operand=a) | tree.Transpose(operand=a):
                    return size(a)
                case tree.Expectation(operand=a) | tree.Trace(operand=a):
                    return size(a)
            return float(np.linalg.norm(_floats(self.outcome.of(at.value(node)))))

        relation = claim.relations[0]
        return size(output) + (size(relation.right) if isinstance(relation, tree.Compare) else 0)


def _nudged(value: fmpq_mat, rng: Random, keep_rank: bool) -> fmpq_mat:
    """The matrix as rounding might leave it, but still symmetric or semidefinite if it was."""

    def near_identity(size: int) -> fmpq_mat:
        result = fmpq_mat(size, size)
        for i in range(size):
            result[i, i] = 1 + NUDGE * rng.randint(-8, 8) / 8
        return result

    rows, columns = value.nrows(), value.ncols()
    is_symmetric = rows == columns and value == value.transpose()
    left = near_identity(rows)
    result = left * value * (left if is_symmetric else near_identity(columns))
    if not keep_rank:
        for i in range(rows):
            for j in [i] if is_symmetric else range(columns):
                result[i, j] *= 1 + NUDGE * rng.randint(1, 8) / 8
    return result


def _floats(matrix: fmpq_mat) -> Array:
    return np.array(exact.fractions(matrix), dtype=float)


def _natural(values: Array, shape: tree.Shape) -> Array:
    """A scalar has no axes, and a vector one."""
    if shape[1] != tree.ONE:
        return values
    return values.reshape(()) if shape == tree.SCALAR else values[:, 0]
