"""The three core models with a law to claim, and the four ways of spoiling it that must be caught.

The benchmarks use them too.
"""

from dataclasses import dataclass, replace

import numpy as np

from schur.language import parse
from schur.montecarlo import FAMILIES, POLICIES, Evidence, Setup, Simulation, Trial
from schur.validation.scopes import scopes

UCB = POLICIES[1]
UNIFORM = FAMILIES[-1]


@dataclass(frozen=True)
class CoreModel:
    text: str
    target: str
    posterior: tuple[str, str]
    prior: tuple[str, str]
    setup: Setup
    deviation: float
    """The posterior standard deviation of the first coordinate; the largest, if it varies."""

    def claiming(self, mean, covariance):
        return f"{self.text}\nclaim {self.target} ~ Normal({mean}, {covariance})"

    @property
    def true(self):
        return self.claiming(*self.posterior)

    def spoilt(self, size=0.01):
        """Each fault's name, with its text and its setup."""
        mean, covariance = self.posterior
        shift = np.eye(len(self.setup.values["shift"]), 1) * size * self.deviation
        shifted = replace(self.setup, values=self.setup.values | {"shift": shift})
        moments = self.true.replace("~ Normal", "~ Moments", 1)
        return {
            "covariance scaled": (self.claiming(mean, f"{1 + size} ({covariance})"), self.setup),
            "mean shifted": (self.claiming(f"{mean} + shift", covariance), shifted),
            "prior as posterior": (self.claiming(*self.prior), self.setup),
            "wrong shape": (moments, replace(self.setup, family=UNIFORM)),
        }


def trial(text, setup, draws, seed=0):
    (scope,) = scopes(parse(text).statements)
    return Trial(scope.lines, setup, draws, (seed,))


def findings(text, setup, draws=2**15, seed=0, level=1e-6):
    """One for each claimed relation."""
    simulation = Simulation(trial(text, setup, draws, seed))
    return simulation.judge(simulation.tally(0)[-1], level)


def rejects(text, setup, draws=2**15, seed=0, level=1e-6):
    found = findings(text, setup, draws, seed, level)[-1]
    assert isinstance(found, Evidence), found
    return found.p_value < level


def _kernel(left, right):
    return 1 / (1 + np.subtract.outer(left, right) ** 2)


def _deviation(prior, cross, observed):
    return float(np.sqrt((prior - cross @ np.linalg.solve(observed, cross.T))[0, 0]))


def gp(n=4, p=4):
    train, test = np.linspace(0, 1.5 * n, n), np.linspace(1, 1.4 * n, p)
    kxx, ksx, kss = _kernel(train, train), _kernel(test, train), _kernel(test, test)
    noise = np.eye(n) / 4
    values = {"Kxx": kxx, "Ksx": ksx, "Kss": kss, "R": noise, "shift": np.zeros((p, 1))}
    text = """dim n, p
        matrix Kxx, R : n x n, psd
        matrix Ksx : p x n
        matrix Kss : p x p, psd
        vector shift : p
        random [fX; fs] ~ Normal(0, [Kxx, Ksx'; Ksx, Kss])
        random eps ~ Normal(0, R)
        let Y = fX + eps
        let A = Kxx + R"""
    posterior = ("Ksx A^-1 Y", "Kss - Ksx A^-1 Ksx'")
    setup, deviation = Setup({"n": n, "p": p}, values), _deviation(kss, ksx, kxx + noise)
    return CoreModel(text, "fs | Y", posterior, ("0", "Kss"), setup, deviation)


def mixed(n=6, q=3):
    z, g = np.eye(q)[np.arange(n) % q], np.eye(q) + 0.5
    values = {"X": np.ones((n, 1)), "beta": [[2.0]], "Z": z, "G": g, "R": 4 * np.eye(n)}
    text = """dim n, p, q
        matrix X : n x p
        matrix Z : n x q
        matrix G : q x q, psd
        matrix R : n x n, pd
        vector beta : p
        vector shift : q
        random b ~ Normal(0, G)
        random eps ~ Normal(0, R)
        let Y = X beta + Z b + eps
        let V = Z G Z' + R"""
    posterior = ("G Z' V^-1 (Y - X beta)", "G - G Z' V^-1 Z G")
    setup = Setup({"n": n, "p": 1, "q": q}, values | {"shift": np.zeros((q, 1))})
    deviation = _deviation(g, g @ z.T, z @ g @ z.T + values["R"])
    return CoreModel(text, "b | Y", posterior, ("0", "G"), setup, deviation)


def sequential(size=4, rounds=3):
    sites = np.arange(size, dtype=float)
    zero = np.zeros((size, 1))
    values = {"m": zero, "K": _kernel(sites, sites), "r": [[0.5]], "shift": zero}
    text = """dim N
        vector m, shift : N
        matrix K : N x N, psd
        scalar r : positive
        random f ~ Normal(m, K)
        state mu = m
        state P = K
        repeat
          choose vector a : N from history
          random e ~ Normal(0, r)
          observe y = a' f + e
          let k = P a
          let s = a' k + r
          next mu = mu + k (y - a' mu) / s
          next P = P - k k' / s
        end"""
    setup = Setup({"N": size}, values, policy=UCB, rounds=rounds)
    # The first round observes the first site, and later rounds can only lower its variance.
    return CoreModel(text, "f | history", ("mu", "P"), ("m", "K"), setup, (1 / 3) ** 0.5)


CORE = {"GP": gp(), "mixed model": mixed(), "sequential": sequential()}
