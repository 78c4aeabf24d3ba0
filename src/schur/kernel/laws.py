"""The rules of probability: what is known of the noise, of the history, and of conditional laws."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from schur.kernel.faults import Rejected, Unsupported
from schur.kernel.ledger import Ledger
from schur.kernel.noise import Frame, Noise
from schur.kernel.ring import Poly
from schur.kernel.rules import Fact, psd, zero
from schur.tree import ONE, Given

PROBABILITY = {
    "moments": "Means are linear and covariances bilinear; separate draws are independent; and "
    "E[z z'] is the covariance of a centred z.",
    "covariance": "A covariance matrix is semidefinite, and a centred vector lies in the range of "
    "its covariance almost surely.",
    "gaussian": "An affine image of independent Gaussian vectors is Gaussian.",
    "independence": "Jointly Gaussian vectors with zero cross-covariance are independent, and "
    "functions of separate draws are independent.",
    "conditioning": "If x - H y is independent of y, then given y, x is H y plus a vector with the "
    "law of x - H y.",
    "history": "Given the whole history, every function of it is a constant, and a choice made "
    "from it tells nothing more. A choice that looks further leaves the law unknown.",
    "induction": "What holds before the first round, and after a round whenever it held before, "
    "holds after any number of rounds.",
    "lemma": "A proved theorem holds for any dimensions, values and random vectors that are proved "
    "to satisfy its hypotheses.",
}
_NEEDS_HISTORY = (
    "the law is known only given the whole history: it depends on a choice, on a state, or on a "
    "covariance that is a function of the history"
)
_LAW_IS_LOST = (
    "the law is not known here: a loop keeps only the law in its invariant, and none is kept after "
    "a choice that looks at something hidden or an observation that is not Gaussian and affine"
)


class World(NamedTuple):
    """What is known about the random quantities at one line."""

    fixed: frozenset[str] = frozenset()
    """The symbols that are not random."""
    known: frozenset[str] = frozenset()
    """Those, and the symbols that are functions of the history."""
    plain: Mapping[str, Noise] = {}
    """The noise whose unconditional law is known."""
    live: Mapping[str, Noise] = {}
    """The noise whose law is known given the history, leaving aside `observations`."""
    observations: tuple[tuple[Poly, Poly], ...] = ()
    """Each observed value with its affine form in the live noise."""
    definitions: Mapping[str, Poly] = {}
    """What each observed symbol equals."""
    restricted: bool = False
    """Whether the facts hold only on an event of the history."""


@dataclass(frozen=True)
class Posterior:
    """The conditional moments of some columns, and the non-Gaussian part of each one's spread."""

    means: list[Poly]
    covariances: dict[tuple[int, int], Poly]
    non_gaussian: list[dict[str, Poly]]


class Laws:
    def __init__(self, ledger: Ledger, has_history: bool) -> None:
        self.ledger, self.ring = ledger, ledger.ring
        self.has_history = has_history
        self.world = World()

    def _give(self, fact: Fact, *about: Poly) -> None:
        self.ledger.enter(fact, "covariance", frozenset({("rule", "covariance")}), *about)

    def hold(self, symbol: Poly, fixed: bool) -> None:
        """Records that a new symbol is a function of the history, or not random at all."""
        world, own = self.world, symbol.depends
        constants = world.fixed | own if fixed or not self.has_history else world.fixed
        self.world = world._replace(fixed=constants, known=world.known | own)

    def need_known(self, poly: Poly, what: str) -> None:
        if not poly.depends <= self.world.known:
            raise Unsupported(f"{what} is random, and not a function of the history")

    def forget(self) -> None:
        """The history has taken in something that no rule describes."""
        self.world = self.world._replace(live={}, observations=())

    def draw(self, name: str, covariance: Poly, gaussian: bool, fresh: bool = True) -> Poly:
        """New noise. Unless `fresh`, it is what a loop's invariant leaves given the history."""
        self.need_known(covariance, f"the covariance of {name}")
        letter = self.ring.symbol(f"{name}~", (covariance.side, ONE), noise=True)
        noise, world = {letter.letters[0]: Noise(covariance, gaussian)}, self.world
        plain = noise if fresh and covariance.depends <= world.fixed else {}
        self.world = world._replace(plain={**world.plain, **plain}, live={**world.live, **noise})
        in_range = covariance @ self.ring.apply("pinv", covariance) @ letter - letter
        self._give(zero(in_range), letter, covariance)
        return letter

    def observe(self, name: str, value: Poly) -> Poly:
        """The form is fixed before the symbol exists, so no equation for that can erase it."""
        if not self.has_history:
            return value
        form = None
        try:
            frame, (unfolded,) = self.frame([value], history=True)
            form = frame.affine(unfolded)
        except Unsupported:
            self.forget()
        if form and not all(frame.noise[z].gaussian for z in frame.coefficients(form)[1]):
            form = None
            self.forget()
        symbol = self.ring.symbol(name, value.shape)
        self.hold(symbol, fixed=False)
        self.world = self.world._replace(
            observations=(*self.world.observations, (symbol, form)) if form else (),
            definitions={**self.world.definitions, symbol.letters[0]: value},
        )
        self.ledger.enter(zero(symbol - value), "observed", frozenset(), symbol)
        return symbol

    def frame(self, values: Sequence[Poly], history: bool) -> tuple[Frame, list[Poly]]:
        """The frame in which to take moments of `values`, and those written in its letters."""
        world = self.world
        self.ledger.note("rule", "moments")
        if not history:
            if world.restricted:
                raise Unsupported("after an `assume` on the history, moments must be given it")
            frame = Frame(self.ring, world.fixed, world.plain, _NEEDS_HISTORY, world.definitions)
            try:
                return frame, [frame.unfold(value) for value in values]
            except Unsupported:
                if self.has_history:
                    raise
        self.ledger.note("rule", "history")
        frame = Frame(self.ring, world.known, world.live, _LAW_IS_LOST)
        return frame, [frame.unfold(self.ledger.simplify(value, "random")) for value in values]

    def condition(
        self, targets: Sequence[Poly], values: Sequence[Poly], given: Given, means: bool
    ) -> Posterior:
        """Conditions on one group of observations at a time, in the advisor's order."""
        ledger = self.ledger
        frame, unfolded = self.frame([*values, *targets], given.history)
        forms = [frame.affine(poly) for poly in unfolded]
        seen = [*(self.world.observations if given.history else ()), *zip(values, forms)]  # noqa: B905
        groups = [(i,) for i in range(len(seen))]
        if len(seen) > 1:
            groups = ledger.ask("order", given, frame, [f for _, f in seen], forms[len(values) :])
        if sorted(i for group in groups for i in group) != list(range(len(seen))):
            raise Rejected("the order of conditioning does not name each observation once")
        observed = [self.ring.block([[seen[i][0]] for i in group]) for group in groups]
        forms[: len(values)] = [self.ring.block([[seen[i][1]] for i in group]) for group in groups]

        places = range(len(forms))
        mean, rough = [], []
        for form in forms:
            constant, fronts = frame.coefficients(form)
            mean.append(constant)
            rough.append({z: a for z, a in fronts.items() if not frame.noise[z].gaussian})
        cov = {(i, j): frame.covariance(forms[i], forms[j]) for i in places for j in places[i:]}
        for g, value in enumerate(observed):
            later = places[g + 1 :]
            gains = {u: self._gain(cov[g, g], cov[g, u].T, cov[u, u]) for u in later}
            for u, gain in gains.items():
                for z, front in rough[g].items():
                    left = rough[u].pop(z, None)
                    residual = left - gain @ front if left else -(gain @ front)
                    shared = zero(residual @ frame.noise[z].covariance)
                    ledger.require(
                        shared, "what is left shares no non-Gaussian noise with the data"
                    )
                if means:
                    mean[u] = ledger.simplify(mean[u] + gain @ (value - mean[g]), "mean")
                for v in places[u:]:
                    cov[u, v] = ledger.simplify(cov[u, v] - gain @ cov[g, v], "covariance")

        first = len(observed)
        for i in places[first:]:
            self._give(psd(cov[i, i]))
        return Posterior(
            mean[first:],
            {(i - first, j - first): entry for (i, j), entry in cov.items() if i >= first},
            [{z: a @ frame.noise[z].covariance for z, a in part.items()} for part in rough[first:]],
        )

    def _gain(self, observed: Poly, cross: Poly, own: Poly) -> Poly:
        """An `H` of the advisor's choice, for which it has proved `Cov[x - H y, y] = 0`."""
        for rule in ("independence", "conditioning"):
            self.ledger.note("rule", rule)
        if not cross.terms:
            return cross
        self._give(psd(self.ring.block([[observed, cross.T], [cross, own]])))
        gain = self.ledger.ask("gain", observed, cross)
        self.ledger.require(zero(cross - gain @ observed), "x - H y is uncorrelated with y")
        return gain
