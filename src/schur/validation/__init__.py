"""Tests claims in three independent ways, none of which uses the prover, and weighs hypotheses."""

from schur.validation.results import (
    Calibration,
    ClaimValidation,
    Convergence,
    FileValidation,
    Hypothesis,
    Outcome,
)
from schur.validation.settings import QUICK, THOROUGH, Settings
from schur.validation.suite import validate

__all__ = [
    "QUICK",
    "THOROUGH",
    "Calibration",
    "ClaimValidation",
    "Convergence",
    "FileValidation",
    "Hypothesis",
    "Outcome",
    "Settings",
    "validate",
]
