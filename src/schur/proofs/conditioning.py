"""Retells how the kernel finds a conditional mean and covariance, one observation at a time."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from schur.kernel.ring import Poly
from schur.proofs.code import as_matrix, factor
from schur.proofs.reasons import Reasons
from schur.proofs.sheet import Line
from schur.proofs.trace import Conditioned, Required, Simplified


@dataclass(frozen=True)
class Moments:
    """Code for the mean of the first target, and for its covariance with the last."""

    mean: str
    covariance: str


class Conditioning:
    def __init__(self, reasons: Reasons) -> None:
        self.reasons, self.speller, self.sheet = reasons, reasons.speller, reasons.sheet
        self.written: dict[str, str] = {}
        """The variable that each piece of code in sight was given, so that none is repeated."""
        self.is_symmetric = True
        """Whether each noise so far has a covariance that is symmetric on the face of it."""

    def tell(self, event: Conditioned) -> Moments:
        """The columns are numbered as in the kernel: the groups of data, then the targets."""
        values, forms = (
            [self.speller.ring.block([[event.data[i][side]] for i in g]) for g in event.groups]
            for side in (0, 1)
        )
        columns = [self._say(form) for form in [*forms, *(form for _, form in event.targets)]]
        names = [self._say(value) for value in [*values, *(value for value, _ in event.targets)]]
        for u, name in enumerate(names if values else ()):
            if name.isidentifier() and not columns[u].isidentifier():
                columns[u] = self._name(columns[u], f"{name}_modelled")
        places = range(len(columns))
        mean = [f"E({column})" for column in columns]
        cov = {(u, v): _cov(columns[u], columns[v]) for u in places for v in places[u:]}
        gains = iter(event.gains)
        means, covariances = (_simplifications(event, role) for role in ("mean", "covariance"))

        for g in range(len(values)):
            given, later = names[: g + 1], {}
            for u, (gain, required) in zip(places[g + 1 :], gains, strict=False):
                later[u] = self._name_gain(gain)
                if required and g == 0 and self.is_symmetric:
                    residual = f"{columns[u]} - {later[u]}*{factor(columns[g])}"
                    self._prove_gain(required, f"Cov({residual}, {columns[g]}) == 0")
                elif required:
                    self._prove_gain(required, f"{cov[g, u]}.T == {later[u]}*{cov[g, g]}")
            for u, gain_code in later.items():
                if step := next(means, None):
                    update = f" + {gain_code}*({names[g]} - {mean[g]})" if gain_code != "0" else ""
                    name = _title("E", [names[u]], given)
                    mean[u] = self._settle(mean[u] + update, step, name)
                for v in places[u:]:
                    update = f" - {gain_code}*{cov[g, v]}" if gain_code != "0" else ""
                    name = _title("Cov", [names[w] for w in sorted({u, v})], given)
                    cov[u, v] = self._settle(cov[u, v] + update, next(covariances), name)
        return Moments(mean[len(values)], cov[len(values), places[-1]])

    def _say(self, poly: Poly) -> str:
        return as_matrix(self.speller.say(self.speller.unfold(poly)))

    def _name_gain(self, gain: Poly) -> str:
        return self._name(self._say(gain), "gain") if gain.terms else "0"

    def _prove_gain(self, required: Required, statement: str) -> None:
        remark = "uncorrelated, hence independent"
        if statement not in self.written:
            fact = self.speller.unfold.fact(required.goal)
            self.written[statement] = self.reasons.prove(
                fact, statement, required.proof, False, remark
            )

    def _name(self, code: str, name: str) -> str:
        if not code.isidentifier() and code not in self.written:
            line = Line(self.sheet.fresh(name), code, optional=True)
            self.written[code] = self.sheet.write(line)
        return self.written.get(code, code)

    def _settle(self, code: str, step: Simplified, name: str) -> str:
        """Code for an updated moment, in the simpler form if the kernel was shown one."""
        variable = code if factor(code) == code else self._name(code, name)
        if not (step.proof and self.reasons.needs_facts(step.proof)):
            return variable
        simpler = self._name(self._say(step.after), name)
        if (statement := f"{variable} == {simpler}") not in self.written:
            fact = self.speller.unfold.fact(step.proof.fact)
            self.written[statement] = self.reasons.prove(fact, statement, step.proof, False)
        return simpler


def _cov(left: str, right: str) -> str:
    return f"Cov({left})" if left == right else f"Cov({left}, {right})"


def _title(moment: str, of: list[str], given: list[str]) -> str:
    """Such as `E_b_given_Y`, as far as the columns have names."""
    if not all(map(str.isidentifier, [*of, *given])):
        return "conditional_mean" if moment == "E" else "conditional_cov"
    return "_".join([moment, *of, "given", *given])


def _simplifications(event: Conditioned, role: str) -> Iterator[Simplified]:
    return (e for e in event.events if isinstance(e, Simplified) and e.role == role)
