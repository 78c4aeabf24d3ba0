"""The solver route: a claimed conditional mean or covariance against the float64 solvers.

The model's structure decides which solvers apply. How the target and the data respond to each
source of noise is measured by running the model, so the claim's formulas play no part in that.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from schur import solvers, tree
from schur.errors import SchurError
from schur.montecarlo import Trial
from schur.montecarlo.algebra import standardise
from schur.montecarlo.arrays import Array
from schur.montecarlo.model import Model
from schur.montecarlo.probes import Moments, stated_moments
from schur.montecarlo.tape import Node, Untestable
from schur.validation.cases import Case, describe
from schur.validation.results import Outcome
from schur.validation.scopes import Scope
from schur.validation.settings import Settings

TOLERANCE = 1e-6
"""Relative to the prior standard deviations."""

Agreement = tuple[Case, str, bool]
"""Whether the solver of this name agrees on this case."""


@dataclass(frozen=True)
class Problem:
    """The target is `target_mean + target z` and the data `data_mean + data z`, for white `z`."""

    target_mean: Array
    target: Array
    data_mean: Array
    data: Array
    observed: Array

    def split(self) -> tuple[Array, Array, Array, Array]:
        """The target's and the data's loadings on the noise that they share, then on their own."""
        shared = self.target.any(axis=0) & self.data.any(axis=0)
        x, y = self.target, self.data
        return x[:, shared], y[:, shared], x[:, ~shared], y[:, ~shared]


def _gp_regression(problem: Problem) -> solvers.Posterior:
    test, train, test_noise, noise = problem.split()
    return solvers.gp_posterior(
        train @ train.T,
        test @ train.T,
        test @ test.T,
        problem.observed,
        noise @ noise.T,
        mean_x=problem.data_mean,
        mean_s=problem.target_mean,
        test_noise=test_noise @ test_noise.T,
    )


def _mixed_model(problem: Problem, design: Array, noise: Array) -> solvers.Posterior:
    effects = problem.target @ problem.target.T
    fixed = problem.data_mean[:, None]
    return solvers.random_effects(problem.observed, fixed, [1], design, effects, noise @ noise.T)


def _sequential_update(problem: Problem) -> solvers.Posterior:
    """The data are rotated so that their errors are independent. The target's sites come last."""
    used = problem.target.any(axis=0)
    noise = problem.data[:, ~used]
    variances, axes = np.linalg.eigh(noise @ noise.T)
    sites = np.vstack([axes.T @ problem.data[:, used], problem.target[:, used]])
    means = np.concatenate([axes.T @ problem.data_mean, problem.target_mean])
    state = solvers.SequentialPosterior(sites @ sites.T, mean=means)
    for site, y in enumerate(axes.T @ problem.observed):
        state.observe(site, y, max(variances[site], 0))
    return state.law


def _answers(problem: Problem, in_rounds: bool) -> Iterator[tuple[str, Array, Array]]:
    """Each solver that the structure allows and that does not refuse: its mean and covariance."""
    size = len(problem.target)
    methods: list[tuple[str, Callable[[Problem], solvers.Posterior], Array | float]]
    methods = [("Cholesky GP regression", _gp_regression, 0.0)]
    used = problem.target.any(axis=0)
    design = (problem.data * used) @ np.linalg.pinv(problem.target, 1e-9)
    noise = problem.data - design @ problem.target
    if np.all(np.abs(noise[:, used]) <= 1e-12 * np.abs(problem.data).max(axis=1, keepdims=True)):
        mixed = partial(_mixed_model, design=design, noise=noise[:, ~used])
        methods.append(("the mixed-model solve", mixed, problem.target_mean))
    if in_rounds:
        methods.append(("the sequential update", _sequential_update, 0.0))
    for name, solve, offset in methods:
        with suppress(SchurError):
            law = solve(problem)
            yield name, law.mean[-size:] + offset, law.cov[-size:, -size:]


def _problem(model: Model, claim: Moments) -> Problem:
    data = model.known_column(claim.given)
    if data is None or claim.operand.shape[1] > 1:
        raise Untestable
    if not (model.is_linear_gaussian(claim.operand, data) and model.kept.value.all()):
        raise Untestable
    standardised = standardise(data)
    if not standardised or standardised.shape != data.shape or standardised.floor.max() > 1e-3:
        raise Untestable  # The observed covariance is singular, or nearly so.
    sources = list(model.tape.sources)
    cuts = np.cumsum([source.shape[0] for source in sources])
    impulses = np.split(np.eye(cuts[-1], cuts[-1] + 1, 1)[:, None, None], cuts[:-1])
    responses = model.tape.replay([claim.operand, data])(dict(zip(sources, impulses, strict=True)))
    x, y = (responses[node][:, 0, 0] for node in (claim.operand, data))
    return Problem(x[:, 0], x[:, 1:] - x[:, :1], y[:, 0], y[:, 1:] - y[:, :1], _first(data)[:, 0])


def _first(node: Node) -> Array:
    return node.value[:, :, 0, 0]


def _agreements(model: Model, relation: tree.Relation) -> Iterator[tuple[str, bool]]:
    claim = stated_moments(model, relation)
    if claim is None:
        return
    problem = _problem(model, claim)
    spread = np.linalg.norm(problem.target, axis=1, keepdims=True)
    slack = TOLERANCE * spread + claim.operand.floor[:, :, 0, 0]
    in_rounds = claim.given.history or len(claim.given.values) > 1
    for name, mean, covariance in _answers(problem, in_rounds):
        pairs = [
            (claim.mean, mean[:, None], slack),
            (claim.covariance, covariance, slack * (spread + slack).T + spread * slack.T),
        ]
        misses = (
            np.abs(_first(claimed) - solved) > allowed + claimed.floor[:, :, 0, 0]
            for claimed, solved, allowed in pairs
            if claimed
        )
        yield name, not any(miss.any() for miss in misses)


@np.errstate(all="ignore")
def check_with_solvers(scope: Scope, cases: Sequence[Case], settings: Settings) -> list[Outcome]:
    """An outcome for each claim of the scope."""
    links: list[list[Agreement]] = [[] for claim in scope.claims for _ in claim.relations]
    for number, case in enumerate(cases if scope.conditioned else ()):
        setup = replace(case.setup(), rounds=settings.suite.rounds)
        trial = Trial(scope.lines, setup, 0, (settings.seed, number))
        for link, reached in zip(links, trial.relations(), strict=True):
            if not isinstance(reached, str):
                with suppress(Untestable):
                    link += [(case, *result) for result in _agreements(*reached)]
    return [_outcome([links.pop(0) for _ in claim.relations]) for claim in scope.claims]


def _outcome(links: list[list[Agreement]]) -> Outcome:
    """A chain passes only if each of its links was compared."""
    results = [result for link in links for result in link]
    cases = {id(case): case for case, _, _ in results}.values()
    for case, name, agrees in results:
        if not agrees:
            summary = f"{name} gives another answer"
            return Outcome(
                "solver", "rejected", summary, len(cases), witness=describe(case.setup())
            )
    if not all(links):
        reason = "it is not a conditional mean or covariance that a solver computes"
        return Outcome("solver", "untested", reason)
    names = sorted({name for _, name, _ in results})
    return Outcome(
        "solver",
        "passed",
        f"it agrees with {', '.join(names)}",
        len(cases),
        sensitivity=f"an error of {TOLERANCE:g} prior standard deviations",
        regimes=tuple(sorted({regime for case in cases for regime in case.regimes})),
    )
