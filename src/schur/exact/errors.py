"""The two ways in which an expression can lack an exact value."""

from schur.errors import SchurError


class Undefined(SchurError):
    """It has no value: a singular matrix is inverted, or a covariance is not semidefinite."""


class NotEvaluable(SchurError):
    """It may have a value, but not one that can be found exactly. Nothing follows from this."""
