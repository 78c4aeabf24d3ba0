"""Whether a relation between values holds, replicate by replicate, up to rounding."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from schur.montecarlo.algebra import identity
from schur.montecarlo.arrays import Array, singular_values
from schur.montecarlo.tape import Node
from schur.tree import Property


@dataclass(frozen=True)
class Condition:
    """Says that a matrix is zero, psd or pd, or has at least a given rank."""

    matrix: Node
    kind: Literal["zero", "psd", "pd", "rank"]
    rank: int = 0

    @property
    def strict(self) -> bool:
        return self.kind in ("pd", "rank")

    def margin(self, matrix: Array) -> Array:
        """By how many rounding floors it holds: between -1 and 1, it is on the boundary."""
        floor = self.matrix.floor
        if self.kind == "zero":
            return -np.max(np.abs(matrix) / floor, axis=(0, 1))
        tolerance = np.linalg.norm(floor)
        if self.kind == "rank":
            if self.rank > min(self.matrix.shape):
                return np.full(matrix.shape[2:], -np.inf)
            return singular_values(matrix)[self.rank - 1] / tolerance
        if len(matrix) == 1:
            return matrix[0, 0] / tolerance
        asymmetry = np.abs(matrix - matrix.swapaxes(0, 1)).max(axis=(0, 1)) / (2 * tolerance)
        return np.where(asymmetry > 1, -asymmetry, np.linalg.eigvalsh(matrix.T).T[0] / tolerance)

    def holds(self, matrix: Array) -> Array:
        """1 or 0 for each replicate, as a scalar. Twins follow the pilot."""
        least = 1 if self.strict else -1
        return (self.margin(matrix[:, :, :1]) > least)[None, None].astype(float)


def comparison(left: Node, operator: str, right: Node) -> Condition:
    difference = right - left if "<" in operator else left - right
    return Condition(difference, "zero" if operator == "=" else "psd" if "=" in operator else "pd")


def having(matrix: Node, quality: Property) -> Condition:
    rows, columns = matrix.shape
    match quality:
        case "symmetric":
            return Condition(matrix - matrix.T, "zero")
        case "orthogonal":
            return Condition(matrix.T @ matrix - identity(matrix), "zero")
        case "idempotent":
            return Condition(matrix @ matrix - matrix, "zero")
        case "psd" | "nonnegative":
            return Condition(matrix, "psd")
        case "pd" | "positive":
            return Condition(matrix, "pd")
        case "invertible" | "full_row_rank":
            return Condition(matrix, "rank", rows)
        case "full_column_rank":
            return Condition(matrix, "rank", columns)
        case "nonzero":
            return Condition(matrix, "rank", 1)
