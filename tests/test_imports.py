"""Imports run one way, as the table in docs/architecture.md says."""

import ast
import re
import sys

import pytest
from outside import ROOT

PACKAGE = ROOT / "src" / "schur"
SOURCES = [path for path in sorted(PACKAGE.rglob("*.py")) if path != PACKAGE / "__init__.py"]
TABLE = (ROOT / "docs" / "architecture.md").read_text().split("## Parts")[1].split("##")[0]
CELLS = [line.split("|")[1] for line in TABLE.splitlines() if line.startswith("| `")]
ROW = {part: row for row, cell in enumerate(CELLS) for part in re.findall(r"`(\w+)`", cell)}
KERNEL_MAY_IMPORT = {("schur", "kernel"), ("schur", "tree")}
INDEPENDENT = {
    "exact": {"kernel", "prover", "montecarlo"},
    "montecarlo": {"kernel", "prover", "exact"},
    "solvers": {"kernel", "prover", "exact", "montecarlo"},
}


def imports(source, within_functions=True):
    module = ast.parse(source)
    for node in ast.walk(module) if within_functions else module.body:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def faults(part, source):
    # A result offers its own views as methods, and loads them only when they are asked for.
    for name in imports(source, within_functions=part != "results"):
        top, other, *_ = [*name.split("."), ""]
        if part == "kernel":
            allowed = top in sys.stdlib_module_names or (top, other) in KERNEL_MAY_IMPORT
        elif top == "schur" and other not in (part, "__version__"):
            allowed = ROW[other] < ROW[part] and other not in INDEPENDENT.get(part, ())
        else:
            allowed = part not in ("tree", "language") or top in {*sys.stdlib_module_names, "schur"}
        if not allowed:
            yield name


def test_each_part_imports_only_what_it_may():
    found = {
        str(path): list(faults(path.relative_to(PACKAGE).parts[0].removesuffix(".py"), source))
        for path in SOURCES
        if (source := path.read_text(encoding="utf-8"))
    }
    assert {path: names for path, names in found.items() if names} == {}


@pytest.mark.parametrize(
    ("part", "source"),
    [
        ("kernel", "import sympy"),
        ("kernel", "def f():\n    from schur.prover import search"),
        ("kernel", "from schur import errors"),
        ("language", "import numpy"),
        ("exact", "from schur.kernel import ring"),
        ("library", "from schur.report import site"),
    ],
)
def test_a_forbidden_import_is_found(part, source):
    assert list(faults(part, source))
