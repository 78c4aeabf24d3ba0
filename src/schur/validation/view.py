"""A file's validation as text for the terminal."""

from collections.abc import Iterator
from textwrap import fill, indent

from schur.validation.results import FileValidation, Hypothesis, Outcome

WIDTH = 100


def validation_text(result: FileValidation, detailed: bool) -> str:
    """Unless `detailed`, only what did not pass is spelt out."""
    if result.error:
        return f"error: {result.error}"
    lines = [f"{result.path}: {result.status}"]
    for claim in result.claims:
        if detailed or claim.status != "passed":
            lines.append(f"  line {claim.line}: {claim.status}: {claim.text}")
            for outcome in claim.outcomes:
                if detailed or outcome.status == claim.status:
                    lines += _outcome_lines(outcome)
    passed = (o for claim in result.claims for o in claim.outcomes if o.status == "passed")
    if detailed and (regimes := sorted({r for outcome in passed for r in outcome.regimes})):
        covered = f"covered: {', '.join(regimes)}"
        lines.append(fill(covered, WIDTH, initial_indent="  ", subsequent_indent="    "))
    for row in result.hypotheses:
        lines += _hypothesis_lines(row, detailed)
    if detailed or result.status == "rejected":
        lines.append(f"  to repeat: {result.command}")
    return "\n".join(lines)


def _outcome_lines(outcome: Outcome) -> Iterator[str]:
    yield f"    {outcome.route:<10} {outcome.status}: {outcome.summary}"
    figures = [f"{outcome.cases} case{'s' * (outcome.cases != 1)}"]
    if outcome.p_value is not None:
        figures += [f"{outcome.draws:,} draws", f"p = {outcome.p_value:.2g}"]
        figures.append(f"level {outcome.level:.2g}")
    if outcome.sensitivity:
        figures.append(f"would catch {outcome.sensitivity}")
    if outcome.sensitivity or outcome.draws:
        yield " " * 15 + "; ".join(figures)
    if outcome.witness:
        yield indent(outcome.witness, " " * 15)


def _hypothesis_lines(row: Hypothesis, detailed: bool) -> Iterator[str]:
    yield f"  hypothesis on line {row.line} ({row.change}): {row.finding}: {row.evidence}"
    if detailed and row.witness:
        yield indent(row.witness, " " * 6)
