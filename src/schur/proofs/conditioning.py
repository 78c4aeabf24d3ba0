"""Retells how the kernel finds a conditional mean and covariance, one observation at a time."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from schur.proofs.reasons import Reasons
from schur.proofs.sheet import Line, as_matrix, factor
from schur.proofs.trace import Conditioned, Simplified


@dataclass(frozen=True)
class Moments:
    """Code for the mean of the first target, and for its covariance with the last."""

    mean: str
    covariance: str


def condition(event: Conditioned, reasons: Reasons, optional: bool) -> Moments:
    """Writes the identities behind each gain and each update.

    The columns are numbered as in the kernel: the groups of data in order, then the targets.
    """
    speller = reasons.speller
    ring, unfold = speller.ring, speller.unfold
    values, forms = (
        [ring.block([[event.data[i][side]] for i in group]) for group in event.groups]
        for side in (0, 1)
    )
    columns = [as_matrix(speller.say(unfold(f))) for f in [*forms, *(f for _, f in event.targets)]]
    places = range(len(columns))
    mean = [f"E({column})" for column in columns]
    cov = {(u, v): _cov(columns[u], columns[v]) for u in places for v in places[u:]}
    gains = iter(event.gains)
    means, covariances = (_simplifications(event, role) for role in ("mean", "covariance"))

    for g, value in enumerate(values):
        innovation = f"({speller.say(unfold(value))} - {mean[g]})"
        later = {}
        for u, (gain, required) in zip(places[g + 1 :], gains, strict=False):
            later[u] = _named(speller.say(unfold(gain)), "gain", reasons) if gain.terms else ""
            if required:
                cross = _cov(columns[u], columns[g]) if g == 0 else f"{factor(cov[g, u])}.T"
                statement = f"{cross} == {later[u] or 0}*{factor(cov[g, g])}"
                statement = statement if later[u] else f"{cross} == 0"
                remark = f"the regression of {columns[u]} on {columns[g]}"
                reasons.prove(
                    unfold.fact(required.goal), statement, required.proof, optional, remark
                )
        for u, gain_code in later.items():
            if step := next(means, None):
                updated = f"{mean[u]} + {gain_code}*{innovation}" if gain_code else mean[u]
                mean[u] = _settle(updated, step, "mean", reasons, optional)
            for v in places[u:]:
                cross = _cov(columns[g], columns[v]) if g == 0 else factor(cov[g, v])
                updated = f"{cov[u, v]} - {gain_code}*{cross}" if gain_code else cov[u, v]
                cov[u, v] = _settle(updated, next(covariances), "cov", reasons, optional)
    return Moments(mean[len(values)], cov[len(values), places[-1]])


def _cov(left: str, right: str) -> str:
    return f"Cov({left})" if left == right else f"Cov({left}, {right})"


def _simplifications(event: Conditioned, role: str) -> Iterator[Simplified]:
    return (e for e in event.events if isinstance(e, Simplified) and e.role == role)


def _named(code: str, name: str, reasons: Reasons) -> str:
    if code.isidentifier():
        return code
    return reasons.sheet.write(Line(reasons.sheet.fresh(name), as_matrix(code), optional=True))


def _settle(code: str, step: Simplified, name: str, reasons: Reasons, optional: bool) -> str:
    """A variable for the updated moment, in the simpler form if the kernel was shown one."""
    variable = _named(code, name, reasons)
    if not (step.proof and reasons.needs_facts(step.proof)):
        return variable
    speller = reasons.speller
    simpler = _named(speller.say(speller.unfold(step.after)), name, reasons)
    fact = speller.unfold.fact(step.proof.fact)
    reasons.prove(fact, f"{variable} == {simpler}", step.proof, optional)
    return simpler
