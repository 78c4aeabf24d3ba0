"""The trusted checker. It does no search, and imports only the standard library and the tree.

`ring` is the normal form, `rules` the algebra, `noise` and `laws` the probability, `meaning` and
`theorem` the goals that a file gives rise to, and `certificate` the replay.
"""

from inspect import getdoc

from schur.kernel.certificate import FORMAT, replay
from schur.kernel.faults import Rejected
from schur.kernel.laws import PROBABILITY
from schur.kernel.rules import ALGEBRA
from schur.kernel.theorem import Checked, Outcome

RULES = {name: getdoc(rule) or "" for name, rule in ALGEBRA.items()} | PROBABILITY
"""Each rule's name, with the mathematics that it takes on trust."""

__all__ = ["FORMAT", "RULES", "Checked", "Outcome", "Rejected", "replay"]
