"""Gains `H` that leave `x - H y` uncorrelated with `y`."""

from __future__ import annotations

from schur.kernel.noise import Frame
from schur.kernel.ring import Poly, Terms
from schur.prover.knowledge import NORMAL, QUICK, Knowledge
from schur.prover.lemma import Lemma, add, by, combine, congruence, negate, shift
from schur.prover.linear import ratio
from schur.prover.nullspace import nonnegative_zero
from schur.prover.rewriting import divide
from schur.tree import SCALAR

BRIDGING_STEPS = 3_000


def exact_gain(observed: Poly, cross: Poly) -> Poly | None:
    """The `H` with `C = H S` as they are written, if `S` divides `C`: no inverse is then needed."""
    if not observed.terms:
        return None
    (own_scalars, own), unit = max(observed.terms.items(), key=lambda term: len(term[0][1]))
    terms: Terms = {}
    for (scalars, word), coefficient in cross.terms.items():
        if word.endswith(own) and (rest := divide(scalars, own_scalars)) is not None:
            terms[rest, word.removesuffix(own)] = ratio(coefficient, unit)
    gain = Poly(cross.ring, cross.shape, terms)
    return gain if gain @ observed == cross else None


def gain_from_covariance(
    known: Knowledge, joint: Lemma, observed: Poly, cross: Poly, effort: int
) -> None:
    """Proves `C - C S^+ S = 0`: since `S` is invertible, or since `[S, C'; C, A] >= 0`."""
    ring, s = known.ring, observed
    top, bottom = ring.partition([s.side, cross.shape[0]])
    x = ring.apply("pinv", s)
    is_scalar = s.shape == SCALAR
    matrix = ring.as_scalar(s) if is_scalar else s
    to_scalar = by("one_by_one", s) if is_scalar else None
    inverse = known.invert(s, QUICK) or known.invert(s, effort)
    semidefinite = congruence(joint, top)
    semidefinite = shift(semidefinite, negate(to_scalar)) if to_scalar else semidefinite
    known.derived.append(semidefinite)
    if inverse and effort and known.names:
        # Woodbury's identity, found now, keeps the next covariances short.
        known.complete(BRIDGING_STEPS)
    if inverse:
        equation = combine((-cross, inverse.left, 1))
    else:
        known.analyse(x, effort)
        null = ring.identity(s.side) - x @ matrix
        form = combine((null.T, by("penrose", matrix, 0), 1))
        if to_scalar:
            form = add(form, combine((-null.T, to_scalar, null)))
        vanishes = by("vanishing", joint, top @ null, nonnegative_zero(form))
        equation = combine((bottom.T, vanishes, 1))
        known.ideal.add(equation)
    if to_scalar:
        equation = add(equation, combine((-(cross @ x), to_scalar, 1)))
    known.equations[equation.poly] = equation


def information_gain(
    known: Knowledge, frame: Frame, observed: list[Poly], targets: list[Poly]
) -> dict[Poly, Poly] | None:
    """For observations `D z + noise` of one shared `z`: `(P^-1 + D' R^-1 D)^-1 D' R^-1`.

    Gives the gain for each target, under its covariance with the stacked observations.
    """
    ring = known.ring
    fronts = [frame.coefficients(form)[1] for form in observed]
    wanted = [frame.coefficients(form)[1] for form in targets]
    shared = [z for z in frame.noise if sum(z in front for front in fronts) > 1]
    if len(shared) != 1 or any(
        z not in shared and any(z in f for f in fronts) for w in wanted for z in w
    ):
        return None
    (z,) = shared
    prior = frame.noise[z].covariance
    weights, information = [], ring.zero(prior.shape)
    for form, front in zip(observed, fronts, strict=True):
        design = front.get(z, ring.zero((form.shape[0], prior.side)))
        noise = known.invert(frame.covariance(form, form) - design @ prior @ design.T, NORMAL)
        if not noise:
            return None
        weights.append(design.T @ noise.letter)
        information += weights[-1] @ design
    precision = known.invert(prior, QUICK)
    whole = (
        precision.letter + information
        if precision
        else ring.identity(prior.side) + information @ prior
    )
    if not (inverse := known.invert(whole, NORMAL)):
        return None
    gain = (inverse.letter if precision else prior @ inverse.letter) @ ring.block([weights])
    stacked = ring.block([[form] for form in observed])
    return {
        frame.covariance(stacked, target).T: front[z] @ gain
        for target, front in zip(targets, wanted, strict=True)
        if z in front
    }
