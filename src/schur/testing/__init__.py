"""Checks anyone's implementation against exact answers, in one call."""

from schur.testing.cases import Case
from schur.testing.claims import claim_cases
from schur.testing.reports import Failure, RegimeReport, Report
from schur.testing.running import check_implementation, examine
from schur.testing.strategies import REGIMES, gp_cases, random_effects_cases, sequential_cases

__all__ = [
    "REGIMES",
    "Case",
    "Failure",
    "RegimeReport",
    "Report",
    "check_implementation",
    "claim_cases",
    "examine",
    "gp_cases",
    "random_effects_cases",
    "sequential_cases",
]
