"""Exact evaluation on rational instances: values, witnesses and counterexamples.

It works from the model alone, and shares no mathematics with the kernel or the simulation.
"""

from schur.exact.counterexamples import Counterexample, Side
from schur.exact.errors import NotEvaluable, Undefined
from schur.exact.evaluation import Evaluation, Finding, evaluate
from schur.exact.instance import Instance, Switch
from schur.exact.linalg import Table, fractions, matrix
from schur.exact.outcome import Outcome
from schur.exact.refuter import FULL, QUICK, counterexample, refute
from schur.exact.sampling import REGIMES, instances, witness
from schur.exact.variables import RandomMatrix

__all__ = [
    "FULL",
    "QUICK",
    "REGIMES",
    "Counterexample",
    "Evaluation",
    "Finding",
    "Instance",
    "NotEvaluable",
    "Outcome",
    "RandomMatrix",
    "Side",
    "Switch",
    "Table",
    "Undefined",
    "counterexample",
    "evaluate",
    "fractions",
    "instances",
    "matrix",
    "refute",
    "witness",
]
