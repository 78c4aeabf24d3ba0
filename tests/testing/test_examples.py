"""What the examples show of other libraries: the table in docs/testing.md."""

from importlib.metadata import version
from runpy import run_path

import pytest
from outside import ROOT

from schur.testing import examine

TABLE = (ROOT / "docs" / "testing.md").read_text(encoding="utf-8")
EXAMPLES = [
    ("scikit-learn", "scikit_learn_gp.py:from_kernel_matrices", "gp", {"noise": "vector"}),
    ("scikit-learn", "scikit_learn_gp.py:linear_kernel", "random-effects", {"noise": "vector"}),
    (
        "statsmodels",
        "statsmodels_mixedlm.py:mixedlm",
        "random-effects",
        {"noise": "scalar", "skip": ["zero noise"]},
    ),
    ("filterpy", "filterpy_kalman.py:one_update", "random-effects", {}),
    ("filterpy", "filterpy_kalman.py:many_updates", "sequential", {}),
]


@pytest.mark.parametrize(("library", "target", "theorem", "options"), EXAMPLES)
def test_the_table_is_what_the_example_shows(library, target, theorem, options):
    pytest.importorskip(library.replace("scikit-learn", "sklearn"))
    file, name = target.split(":")
    report = examine(run_path(str(ROOT / "examples" / file))[name], theorem, **options)
    assert report["ordinary"].verdict == "right"

    (row,) = (line for line in TABLE.splitlines() if line.startswith("|") and f"`{name}`" in line)
    _, stated_library, _, *cells, _ = (cell.strip() for cell in row.split("|"))
    if stated_library != f"{library} {version(library)}":
        pytest.skip(f"the table is for {stated_library}")
    assert [cell.split(",")[0] for cell in cells] == [each.verdict for each in report.regimes]
