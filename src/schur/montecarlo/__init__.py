"""Simulation from the generative model alone.

It shares the tree with the kernel and the exact evaluator, and no mathematics.
"""

from schur.montecarlo.evidence import Evidence
from schur.montecarlo.model import Setup
from schur.montecarlo.noise import FAMILIES, GAUSSIAN
from schur.montecarlo.policies import FIXED, POLICIES, Policy
from schur.montecarlo.simulation import Finding, Simulation, Tallies, Trial

__all__ = [
    "FAMILIES",
    "FIXED",
    "GAUSSIAN",
    "POLICIES",
    "Evidence",
    "Finding",
    "Policy",
    "Setup",
    "Simulation",
    "Tallies",
    "Trial",
]
