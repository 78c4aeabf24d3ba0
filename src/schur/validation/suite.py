"""A run of validation: it joins the three routes and the hypothesis table, for many files at once.

The false-alarm rate is shared equally by the files. Nothing else about a file's result depends on
the others, so its own command repeats it.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from schur import tree
from schur.montecarlo import Tallies
from schur.montecarlo.simulation import add
from schur.validation import plots
from schur.validation.cases import covering_cases
from schur.validation.exact_route import check_exactly
from schur.validation.hypotheses import weigh
from schur.validation.pool import Spread, open_pool
from schur.validation.results import ROUTES, ClaimValidation, FileValidation, Outcome
from schur.validation.scopes import Scope, scopes
from schur.validation.settings import QUICK, Settings
from schur.validation.simulation_route import (
    Plan,
    Run,
    plan_trials,
    run_trial,
    simulation_outcome,
    tally_span,
    trial_level,
)
from schur.validation.solver_route import check_with_solvers
from schur.validation.weakenings import bare_theorem, weakenings
from schur.workers import Progress, no_progress


@dataclass
class _File:
    """A file's results, as they come in."""

    path: str
    program: tree.Program
    outcomes: dict[int, list[Outcome]] = field(default_factory=lambda: defaultdict(list))
    plans: list[Plan] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    level: float = 0.0


def validate(
    programs: Mapping[str, tree.Program],
    settings: Settings = QUICK,
    progress: Progress = no_progress,
    workers: int | None = None,
    scheduler: str | None = None,
) -> list[FileValidation]:
    """A result for each path. `workers` is all cores by default; `scheduler` is a Dask address."""
    files = [_File(path, program) for path, program in programs.items()]
    each = replace(settings, alpha=settings.alpha / max(1, len(files)))
    for_routes = each.alpha / 2 if settings.hypotheses else each.alpha
    with open_pool(progress, workers, scheduler) as spread:
        _examine_instances(files, each, spread)
        _simulate(files, for_routes, spread)
        results = [_result(file, each) for file in files]
        if settings.hypotheses:
            results = _with_tables(files, results, replace(each, alpha=for_routes), spread)
    return results


def _examine_instances(files: list[_File], settings: Settings, spread: Spread) -> None:
    parts = [(file, scope) for file in files for scope in scopes(file.program.statements)]
    jobs = [(file.program, scope, settings) for file, scope in parts]
    for (file, _), (outcomes, plans) in zip(
        parts, spread(_examine, jobs, "Instances"), strict=True
    ):
        for place, outcome in outcomes:
            file.outcomes[place].append(outcome)
        file.plans += plans


def _examine(
    program: tree.Program, scope: Scope, settings: Settings
) -> tuple[list[tuple[int, Outcome]], list[Plan]]:
    """Runs the exact and solver routes on a scope, and plans its simulation."""
    cases = covering_cases(program, scope, settings)
    outcomes: list[tuple[int, Outcome]] = []
    if "exact" in settings.routes:
        effort = settings.suite.effort // len(tree.claims(program.statements))
        found = check_exactly(program, scope, cases, effort)
        outcomes += zip(scope.places(program), found, strict=True)
    if "solver" in settings.routes:
        found = check_with_solvers(scope, cases, settings)
        outcomes += zip(scope.places(program), found, strict=True)
    simulated = "simulation" in settings.routes
    if simulated and not cases:
        unmet = Outcome("simulation", "untested", "no instance of its hypotheses was found")
        outcomes += [(place, unmet) for place in scope.places(program)]
    return outcomes, plan_trials(program, scope, cases, settings) if simulated else []


def _simulate(files: list[_File], alpha: float, spread: Spread) -> None:
    for file in files:
        file.level = trial_level(alpha, file.plans)
    trials = [(file, plan) for file in files for plan in file.plans]
    spans = [(i, span) for i, (_, plan) in enumerate(trials) for span in range(1, plan.trial.spans)]
    later: list[Tallies] = [[] for _ in trials]
    drawn = spread(tally_span, [(trials[i][1].trial, span) for i, span in spans], "Drawing")
    for (i, _), tallies in zip(spans, drawn, strict=True):
        later[i] = add(later[i], tallies)
    jobs = [(plan, file.level, rest) for (file, plan), rest in zip(trials, later, strict=True)]
    for (file, plan), stages in zip(trials, spread(run_trial, jobs, "Simulating"), strict=True):
        file.runs.append(Run(plan, stages))


def _result(file: _File, settings: Settings) -> FileValidation:
    claims = tree.claims(file.program.statements)
    results = []
    for place, claim in enumerate(claims):
        outcomes = file.outcomes[place]
        if "simulation" in settings.routes and all(o.route != "simulation" for o in outcomes):
            outcomes.append(simulation_outcome(place, file.runs, file.level))
        outcomes.sort(key=lambda outcome: ROUTES.index(outcome.route))
        results.append(ClaimValidation(claim.line, claim.text, tuple(outcomes)))
    return FileValidation(
        file.path,
        tuple(results),
        settings.seed,
        settings.alpha,
        settings.command(file.path),
        plots.calibration(file.runs),
        plots.convergence(file.runs, claims),
        error="" if claims else f"{file.path}: there is nothing to validate: expected a `claim`",
    )


def _with_tables(
    files: list[_File], results: list[FileValidation], settings: Settings, spread: Spread
) -> list[FileValidation]:
    """A file that is rejected as it stands has no table."""
    tables = [
        [] if result.status in ("error", "rejected") else [*weakenings(bare_theorem(file.program))]
        for file, result in zip(files, results, strict=True)
    ]
    jobs = [
        (file.program, weakening, replace(settings, alpha=settings.alpha / len(table)))
        for file, table in zip(files, tables, strict=True)
        for weakening in table
    ]
    rows = iter(list(spread(weigh, jobs, "Hypotheses")))
    return [
        replace(result, hypotheses=tuple(next(rows) for _ in table))
        for result, table in zip(results, tables, strict=True)
    ]
