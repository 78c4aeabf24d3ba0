"""Prints a tree as Python source for NumPy or for SymPy.

A scalar is a number, a vector is an `n x 1` array, and a dimension is a variable of its name.
"""

from __future__ import annotations

import keyword
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from schur import tree
from schur.errors import SchurError
from schur.language import shapes
from schur.language.layout import ATOM, PRODUCT, RAISED, SUM
from schur.language.operations import Operation, lower, lower_to_matrix
from schur.language.text import to_text
from schur.tree import SCALAR, Expr, Relation, Size, Statement

Printable = Expr | Relation | Statement | tree.Program


def to_numpy(node: Printable) -> str:
    """Source that expects `import numpy as np`. A product with an inverse is a `solve`."""
    return _NumPy(node).source(node)


def to_sympy_code(node: Printable) -> str:
    """Source that expects `import sympy as sp`, and `schur.symbolic` for what SymPy lacks."""
    return _SymPy(node).source(node)


def closed_forms(relation: Relation) -> dict[str, Expr]:
    """The `mean` and `cov` that a relation gives for a law or a moment. Others give none."""
    match relation:
        case tree.Law(mean=mean, covariance=covariance):
            return {"mean": mean, "cov": covariance}
        case tree.Compare(tree.Expectation(), "=", mean):
            return {"mean": mean}
        case tree.Compare(tree.Covariance(), "=", covariance):
            return {"cov": covariance}
    return {}


class _Code:
    calls: ClassVar[Mapping[str, str]]
    """The source of each operation that brackets its operands."""
    properties: ClassVar[Mapping[str, str]]
    comparisons: ClassVar[Mapping[str, str]]

    def __init__(self, root: tree.Node) -> None:
        names: set[str] = set()
        for node in tree.walk(root):
            names.update(node.names if isinstance(node, tree.Dims) else [getattr(node, "name", "")])
            names.update(*(size.dims for size in getattr(node, "shape", ())))
        self._variables = _variables(names - {""})

    def source(self, node: Printable) -> str:
        if isinstance(node, Expr):
            return self.value(lower(node))
        if isinstance(node, Relation):
            return self._results(node) or self.relation(node)
        statements = node.statements if isinstance(node, tree.Program) else (node,)
        return "\n".join(map(self._statement, statements))

    def _statement(self, statement: Statement) -> str:
        """A line that has no counterpart in code is a comment."""
        try:
            match statement:
                case tree.Let(name, value) | tree.State(name, value) | tree.Observe(name, value):
                    return f"{self._variables[name]} = {self.source(value)}"
                case tree.Assume(links) | tree.Claim(links):
                    return "\n".join(self._results(link) or self.stated(link) for link in links)
            return self.declaration(statement)
        except SchurError:
            return _comment(statement)

    def _results(self, relation: Relation) -> str:
        forms = closed_forms(relation)
        if not forms:
            return ""
        values = list(map(self.source, forms.values()))
        if self._variables.keys() & forms:  # A name of the model's must not be overwritten early.
            return f"{', '.join(forms)} = {', '.join(values)}"
        return "\n".join(f"{name} = {value}" for name, value in zip(forms, values, strict=True))

    def declaration(self, statement: Statement) -> str:
        return _comment(statement)

    def stated(self, relation: Relation) -> str:
        return self.relation(relation)

    def relation(self, relation: Relation) -> str:
        match relation:
            case tree.Compare(left, operator, right) if operator == "=" or left.shape == SCALAR:
                return self.comparisons[operator].format(self.source(left), self.source(right))
            case tree.Compare(left, operator, right):
                larger, smaller = (left, right) if ">" in operator else (right, left)
                gap = shapes.add([larger, shapes.negate(smaller)])
                return self.relation(tree.Is(gap, "psd" if "=" in operator else "pd"))
            case tree.Is(operand, "positive" | "nonnegative" as sign):
                order = ">" if sign == "positive" else ">="
                return self.comparisons[order].format(self.source(operand), 0)
            case tree.Is(operand, name):
                rows, columns = map(self.size, operand.shape)
                matrix = self.value(lower_to_matrix(operand), ATOM)
                return self.properties[name].format(A=matrix, rows=rows, columns=columns)
        raise SchurError(f"`{to_text(relation)}` is about random vectors, and has no form as code")

    def size(self, size: Size) -> str:
        return str(Size(tuple(self._variables[dim] for dim in size.dims), size.constant))

    def value(self, operand: Any, at_least: int = SUM) -> str:
        if not isinstance(operand, Operation):
            return self.size(operand) if isinstance(operand, Size) else str(operand)
        text, binding = self._bare(*operand)
        return text if binding >= at_least else f"({text})"

    def _bare(self, kind: str, operands: Sequence[Any]) -> tuple[str, int]:
        first = operands[0]
        match kind:
            case "leaf" if isinstance(first, tree.Name):
                return self._variables[first.name], ATOM
            case "leaf":
                raise SchurError(f"`{to_text(first)}` has no form as code; `derive` it first")
            case "number":
                return self.number(first)
            case "dimension":
                return self.size(first), SUM if "+" in str(first) else ATOM
            case "add":
                return self.value(first) + "".join(map(self._term, operands[1:])), SUM
            case "negate":
                return f"-{self.value(first, PRODUCT)}", SUM
            case "scale":
                return " * ".join(self.value(part, PRODUCT) for part in operands), PRODUCT
            case "matmul":
                return self.chain(operands)
            case "divide":
                return f"{self.value(first, PRODUCT)} / {self.value(operands[1], RAISED)}", PRODUCT
            case "power":
                return f"{self.value(first, ATOM)} ** {operands[1]}", RAISED
        form = self.calls[kind]
        at_least = ATOM if form.startswith("{") else SUM
        return form.format(", ".join(self.value(part, at_least) for part in operands)), ATOM

    def _term(self, term: Operation) -> str:
        if term.kind == "negate":
            return f" - {self.value(term.operands[0], PRODUCT)}"
        return f" + {self.value(term, PRODUCT)}"

    def number(self, value: Any) -> tuple[str, int]:
        return str(value).replace("/", " / "), ATOM if str(value).isdigit() else SUM

    def chain(self, factors: Sequence[Operation]) -> tuple[str, int]:
        return " @ ".join(self.value(factor, RAISED) for factor in factors), PRODUCT


class _NumPy(_Code):
    calls = {
        "zeros": "np.zeros(({}))",
        "identity": "np.eye({})",
        "transpose": "{}.T",
        "inverse": "np.linalg.inv({})",
        "matrix_power": "np.linalg.matrix_power({})",
        "pseudo_inverse": "np.linalg.pinv({})",
        "array": "np.array([{}])",
        "block": "np.block([{}])",
        "row": "[{}]",
        "trace": "np.trace({})",
        "determinant": "np.linalg.det({})",
        "entry": "{}.item()",
        "one_by_one": "np.array([[{}]])",
    }
    comparisons = {"=": "np.allclose({}, {})"} | {
        operator: f"{{}} {operator} {{}}" for operator in (">=", ">", "<=", "<")
    }
    properties = {
        "symmetric": "np.allclose({A}, {A}.T)",
        "psd": "np.allclose({A}, {A}.T) and np.linalg.eigvalsh({A})[0] >= -1e-8",
        "pd": "np.allclose({A}, {A}.T) and np.linalg.eigvalsh({A})[0] > 0",
        "invertible": "np.linalg.matrix_rank({A}) == {rows}",
        "orthogonal": "np.allclose({A}.T @ {A}, np.eye({rows}))",
        "idempotent": "np.allclose({A} @ {A}, {A})",
        "full_column_rank": "np.linalg.matrix_rank({A}) == {columns}",
        "full_row_rank": "np.linalg.matrix_rank({A}) == {rows}",
        "nonzero": "{A}.any()",
    }

    def stated(self, relation: Relation) -> str:
        return f"assert {self.relation(relation)}"

    def chain(self, factors: Sequence[Operation]) -> tuple[str, int]:
        place = next((i for i, factor in enumerate(factors) if factor.kind == "inverse"), None)
        if place is None or len(factors) == 1:
            return super().chain(factors)
        before, after = factors[:place], factors[place + 1 :]
        (matrix,) = factors[place].operands
        if not after:
            others = Operation("matmul", tuple(before)) if place > 1 else before[0]
            transposed = f"{self.value(matrix, ATOM)}.T, {self.value(others, ATOM)}.T"
            return f"np.linalg.solve({transposed}).T", ATOM
        right = self.chain(after)[0] if len(after) > 1 else self.value(after[0])
        solved = f"np.linalg.solve({self.value(matrix)}, {right})"
        return (f"{super().chain(before)[0]} @ {solved}", PRODUCT) if before else (solved, ATOM)


class _SymPy(_Code):
    calls = {
        "zeros": "sp.ZeroMatrix({})",
        "identity": "sp.Identity({})",
        "transpose": "{}.T",
        "inverse": "sp.Inverse({})",
        "matrix_power": "sp.MatPow({})",
        "pseudo_inverse": "schur.symbolic.pinv({})",
        "array": "sp.ImmutableMatrix([{}])",
        "block": "sp.BlockMatrix([{}])",
        "row": "[{}]",
        "trace": "sp.Trace({})",
        "determinant": "sp.Determinant({})",
        "entry": "sp.Trace({})",
        "one_by_one": "(sp.Identity(1) * ({}))",
    }
    comparisons = {
        operator: f"sp.{name}({{}}, {{}}, evaluate=False)"
        for operator, name in {"=": "Eq", ">=": "Ge", ">": "Gt", "<=": "Le", "<": "Lt"}.items()
    }
    properties = {
        "symmetric": "sp.Q.symmetric({A})",
        "pd": "sp.Q.positive_definite({A})",
        "invertible": "sp.Q.invertible({A})",
        "orthogonal": "sp.Q.orthogonal({A})",
    } | {
        name: f"schur.symbolic.{name}({{A}})"
        for name in ("psd", "idempotent", "full_column_rank", "full_row_rank", "nonzero")
    }

    def number(self, value: Any) -> tuple[str, int]:
        if value.denominator == 1:
            return super().number(value)
        return f"sp.Rational({value.numerator}, {value.denominator})", ATOM

    def _bare(self, kind: str, operands: Sequence[Any]) -> tuple[str, int]:
        # Python would divide, or invert, whole numbers in floating point.
        if kind in ("divide", "power") and not _is_symbolic(operands[0]):
            exact = f"sp.S({self.value(operands[0])})"
            sign = "/" if kind == "divide" else "**"
            return f"{exact} {sign} {self.value(operands[1], RAISED)}", PRODUCT
        return super()._bare(kind, operands)

    def declaration(self, statement: Statement) -> str:
        match statement:
            case tree.Dims(names):
                symbol = "sp.Symbol({!r}, integer=True, positive=True)"
                return "\n".join(f"{self._variables[n]} = {symbol.format(n)}" for n in names)
            case tree.Declare(name, shape):
                return f"{self._symbol(name, shape)}  {_comment(statement)}"
            case tree.Random(parts):
                symbols = (self._symbol(part.name, part.shape) for part in parts)
                return "\n".join([_comment(statement), *symbols])
        return _comment(statement)

    def _symbol(self, name: str, shape: tree.Shape) -> str:
        if shape == SCALAR:
            return f"{self._variables[name]} = sp.Symbol({name!r}, real=True)"
        rows, columns = map(self.size, shape)
        return f"{self._variables[name]} = sp.MatrixSymbol({name!r}, {rows}, {columns})"


def _is_symbolic(operand: Any) -> bool:
    """Whether a name stands in it. If so, its value is one of SymPy's."""
    return isinstance(operand, Operation) and (
        operand.kind == "leaf" or any(map(_is_symbolic, operand.operands))
    )


def _comment(statement: Statement) -> str:
    return "\n".join(f"# {line}" for line in to_text(statement).splitlines())


def _variables(names: set[str]) -> dict[str, str]:
    """A distinct Python variable for each name: the name itself wherever that is safe."""
    variables = {}
    taken = {"np", "sp", "schur", *keyword.kwlist}
    for name in sorted(names):
        variable = unicodedata.normalize("NFKC", name)  # Python does this to identifiers.
        if not variable.isidentifier():
            variable = "v" + re.sub(r"\W", "_", variable, flags=re.ASCII)
        while variable in taken or variable != name and variable in names:
            variable += "_"
        taken.add(variable)
        variables[name] = variable
    return variables
