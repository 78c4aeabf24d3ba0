"""A companion's validation: what each route found, two plots, and the table of hypotheses."""

from __future__ import annotations

from typing import TYPE_CHECKING

from schur.report.counterexample import counterexample_html
from schur.report.html import Content, Html, folded, join, table, tag
from schur.report.parts import badge, message
from schur.report.plots import calibration_plot, convergence_plot
from schur.survey.words import Status, counted

if TYPE_CHECKING:
    from schur.validation.results import ClaimValidation, FileValidation, Hypothesis, Outcome

_TONES: dict[str, Status] = {
    "passed": "proved",
    "rejected": "refuted",
    "untested": "cited",
    "error": "error",
}


def validation_html(validation: FileValidation | None) -> Html:
    if not validation:
        return tag(
            "p",
            "Not validated. ",
            tag("code", "schur build"),
            " validates the claims of a companion.",
        )
    if validation.error:
        return tag("pre.failure", validation.error)
    outcomes = [outcome for claim in validation.claims for outcome in claim.outcomes]
    effort = (
        f" {counted(len(validation.claims), 'claim')} tested on the model, without the prover, in "
        f"{counted(sum(outcome.cases for outcome in outcomes), 'case')}. The chance of a false "
        f"alarm here is at most {validation.alpha:.1g}. To repeat it:"
    )
    plots = (
        calibration_plot(validation.calibration) if validation.calibration else None,
        convergence_plot(validation.convergence) if validation.convergence else None,
    )
    rows = [_hypothesis(row) for row in validation.hypotheses]
    return join(
        tag("p", _badge(validation.status), effort),
        tag("pre.command", tag("code", validation.command)),
        tag("div.plots", plots),
        tag("h3", "Claim by claim"),
        map(_claim, validation.claims),
        rows
        and (
            tag("h3", "Is each hypothesis needed?"),
            table(("Hypothesis", "Change", "Finding"), rows),
        ),
    )


def _badge(status: str) -> Html:
    return badge(_TONES[status], status)


def _claim(claim: ClaimValidation) -> Html:
    summary = (
        _badge(claim.status),
        " ",
        tag("code", claim.text),
        " ",
        tag("small", f"line {claim.line}"),
    )
    routes = table(("Route", "Result", "What was tested"), map(_outcome, claim.outcomes))
    return folded(summary, routes, is_open=claim.status == "rejected")


def _outcome(outcome: Outcome) -> tuple[Content, ...]:
    notes = (
        outcome.draws and counted(outcome.draws, "draw"),
        outcome.sensitivity and f"Would have caught: {outcome.sensitivity}",
        outcome.regimes and f"Covers: {', '.join(outcome.regimes)}",
    )
    details = (
        message(outcome.summary),
        (tag("small", note) for note in notes if note),
        outcome.witness and tag("pre", outcome.witness),
    )
    return outcome.route, _badge(outcome.status), details


def _hypothesis(row: Hypothesis) -> tuple[Content, ...]:
    witness = row.witness and tag("pre", row.witness)
    example = counterexample_html(row.counterexample) if row.counterexample else witness
    finding = (
        tag("b", row.finding),
        tag("small", message(row.evidence)),
        example and folded("Counterexample", example),
    )
    return tag("code", row.text), message(row.change), finding
