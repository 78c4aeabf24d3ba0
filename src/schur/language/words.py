"""The names of properties, laws and functions, in lower case, and what each means."""

from __future__ import annotations

from typing import get_args

from schur.language.surface import Kind
from schur.tree import Family, Property

PROPERTIES: dict[str, Property] = {
    **{name: name for name in get_args(Property)},
    "spd": "pd",
    "positive_definite": "pd",
    "positive_semidefinite": "psd",
    "positive_semi_definite": "psd",
    "nonsingular": "invertible",
    "non_singular": "invertible",
    "non_zero": "nonzero",
    "non_negative": "nonnegative",
}
PROPERTIES |= {f"symmetric_{name}": it for name, it in PROPERTIES.items() if it in ("pd", "psd")}
FAMILIES: dict[str, Family] = {"normal": "Normal", "n": "Normal", "moments": "Moments"}
FUNCTIONS: dict[str, Kind] = {
    "tr": "trace",
    "trace": "trace",
    "det": "determinant",
    "diag": "diagonal",
    "inv": "power",
    "pinv": "pseudo_inverse",
    "transpose": "transpose",
    "e": "expectation",
    "cov": "covariance",
    "var": "covariance",
}
