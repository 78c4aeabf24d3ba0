"""Prints a tree as LaTeX, with Greek letters, accents and subscripts taken from the names."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence
from fractions import Fraction

from schur import tree
from schur.language.layout import ATOM, RAISED, Layout, Sizes, as_relation, chains
from schur.language.text import sizes_needed, to_text
from schur.tree import ONE, SCALAR, Expr, Relation, Size, Statement

_GREEK_WORDS = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho
sigma tau upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"""
_GREEK = {word: f"\\{word}" for word in _GREEK_WORDS.split()} | {
    "eps": r"\varepsilon",
    "lam": r"\lambda",
    "Lam": r"\Lambda",
}
_GREEK_LETTERS = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
_SPELT = str.maketrans(
    dict(zip(_GREEK_LETTERS, _GREEK_WORDS.split(), strict=True))
    | dict(zip("₀₁₂₃₄₅₆₇₈₉", "0123456789", strict=True))
)
_ACCENTS = {"\u0302": "hat", "\u0304": "bar", "\u0303": "tilde"}
_NAME = re.compile(
    rf"(?P<letter>{'|'.join(sorted(_GREEK, key=len, reverse=True))}|[A-Za-z])"
    r"(?:_?(?P<accent>hat|bar|tilde))?(?:_(?P<word>[A-Za-z0-9]+)|(?P<digits>[0-9]+))?"
)
_ORDERS = {">=": r"\succeq", ">": r"\succ", "<=": r"\preceq", "<": r"\prec"}
_SCALAR_ORDERS = {">=": r"\ge", "<=": r"\le"}


def to_latex(node: Expr | Relation | Statement, names: Mapping[str, str] | None = None) -> str:
    """LaTeX without dollars. `names` gives the LaTeX of names that should not be `latex_name`."""
    printer = _Printer(node, names or {})
    if isinstance(node, Expr):
        return printer.layout(node).expression(node)
    if isinstance(node, Relation):
        return printer.relations([node])
    lines = printer.lines(node)
    if len(lines) == 1:
        return lines[0]
    return r"\begin{aligned} & " + r" \\ & ".join(lines) + r" \end{aligned}"


def latex_name(name: str) -> str:
    r"""`betahat` is `\hat{\beta}`, `K_sX` is `K_{sX}`, and `x0` is `x_{0}`."""
    spelt = unicodedata.normalize("NFD", name).translate(_SPELT).translate(str.maketrans(_ACCENTS))
    parts = _NAME.fullmatch(spelt)
    if not parts:
        return _verbatim_name(name)
    latex = _GREEK.get(parts["letter"], parts["letter"])
    if parts["accent"]:
        latex = f"\\{parts['accent']}{{{latex}}}"
    subscript = parts["word"] or parts["digits"]
    return f"{latex}_{{{_GREEK.get(subscript, subscript)}}}" if subscript else latex


def _verbatim_name(name: str) -> str:
    return r"\mathit{" + re.sub(r"[^\w]", "", name).replace("_", r"\_") + "}"


def _words(text: str) -> str:
    """Only what can be no markup."""
    return r"\text{" + re.sub(r"[^\w .,-]", " ", text).replace("_", " ") + "}"


class _Latex(Layout):
    forms = {
        "group": r"\left({}\right)",
        "product": "{} {}",
        "times": r"{} \cdot {}",
        "transpose": r"{}^{{\top}}",
        "power": "{}^{{{}}}",
        "shape": r"{} \times {}",
        "zero": "0_{{{}}}",
        "block": r"\begin{{bmatrix}} {} \end{{bmatrix}}",
        "column": " & ",
        "row": r" \\ ",
        "diagonal": r"\operatorname{{diag}}\left({}\right)",
        "trace": r"\operatorname{{tr}}\left({}\right)",
        "determinant": r"\det\left({}\right)",
        "expectation": r"\mathbb{{E}}\left[{}\right]",
        "covariance": r"\operatorname{{Cov}}\left[{}\right]",
        "given": r" \mid {}",
        "history": r"\mathcal{H}",
        "is": r"{} \text{{ is {}}}",
        "Normal": r"{} \sim \mathcal{{N}}\left({}, {}\right)",
        "Moments": r"{} \sim \operatorname{{Moments}}\left({}, {}\right)",
        "independent": r"{} \perp {}",
    }

    def __init__(self, sizes: Sizes, names: Mapping[str, str]) -> None:
        super().__init__(sizes)
        self._names = names

    def name(self, name: str) -> str:
        return self._names.get(name) or latex_name(name)

    def property(self, name: str) -> str:
        return name.replace("_", " ")

    def operator(self, link: tree.Compare) -> str:
        orders = _SCALAR_ORDERS if link.left.shape == SCALAR else _ORDERS
        return orders.get(link.operator, link.operator)

    def number(self, value: Fraction) -> tuple[str, int]:
        if value.denominator == 1:
            return str(value), ATOM
        return rf"\frac{{{value.numerator}}}{{{value.denominator}}}", RAISED

    def quotient(self, operand: Expr, divisor: Expr) -> tuple[str, int]:
        return rf"\frac{{{self.expression(operand)}}}{{{self.expression(divisor)}}}", RAISED

    def identity(self, size: Size) -> str:
        return "I" if self.sizes == Sizes.NONE else f"I_{{{self.size(size)}}}"


class _Printer:
    def __init__(self, root: tree.Node, names: Mapping[str, str]) -> None:
        # Names that would look alike, such as `x0` and `x_0`, are written as they were typed.
        alike: dict[str, set[str]] = {}
        for node in tree.walk(root):
            if isinstance(node, tree.Name):
                alike.setdefault(latex_name(node.name), set()).add(node.name)
        clashing = (name for group in alike.values() if len(group) > 1 for name in group)
        self._names = {name: _verbatim_name(name) for name in clashing} | dict(names)
        self._least_sizes = Sizes.IDENTITIES if "I" in alike else Sizes.NONE

    def layout(self, *nodes: Expr | Relation) -> _Latex:
        return _Latex(
            max(sizes_needed(*nodes), self._least_sizes) if nodes else Sizes.ALL, self._names
        )

    def relations(self, links: Sequence[Relation]) -> str:
        return r", \quad ".join(self.layout(*run).relations(run) for run in chains(links))

    def lines(self, statement: Statement) -> list[str]:
        match statement:
            case tree.Suppose(body):
                return self._block("suppose", body)
            case tree.Loop(body, invariants):
                return self._block("repeat", (*invariants, *body))
        return [self._line(statement)]

    def _block(self, opening: str, body: Sequence[Statement]) -> list[str]:
        return [_words(opening), *(rf"\quad {line}" for part in body for line in self.lines(part))]

    def _line(self, statement: Statement) -> str:
        layout = self.layout()
        match statement:
            case tree.Dims(names):
                return ", ".join(map(layout.name, names)) + r" \ge 1"
            case tree.Declare():
                return self._declaration(statement)
            case tree.Choose(looks_at=looks_at):
                seen = ", ".join([layout.forms["history"], *map(layout.expression, looks_at)])
                return f"{self._declaration(statement)} {_words(' chosen from ')} {seen}"
            case tree.Assume(relations) | tree.Claim(relations):
                return self.relations(relations)
            case tree.Let() | tree.Random():
                return self.relations([as_relation(statement)])
            case tree.State() | tree.Observe() | tree.Next():
                keyword = _words(f"{type(statement).__name__.lower()} ")
                return f"{keyword} {self.relations([as_relation(statement)])}"
            case tree.Derive(target, law):
                sought = self.layout(target).expression(target) + layout.given(law or tree.Given())
                return f"{_words('derive ')} {sought}"
            case tree.Use(theorem_id):
                return _words(f"use {theorem_id}")
        return _words(to_text(statement))

    def _declaration(self, statement: tree.Declare | tree.Choose) -> str:
        layout, shape = self.layout(), statement.shape
        space = r"\mathbb{R}"
        if shape != SCALAR:
            space += f"^{{{layout.size(shape[0]) if shape[1] == ONE else layout.shape(shape)}}}"
        properties = _words(", ".join(["", *statement.properties])) if statement.properties else ""
        return rf"{layout.name(statement.name)} \in {space}{properties}"
