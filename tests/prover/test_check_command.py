import json
import subprocess
import sys

import pytest

from schur.cli.main import main

TRUE = "dim n\nmatrix A : n x n, pd\nclaim A^-1 is pd\n"
FALSE = "dim n\nmatrix A : n x n\nscalar s\nclaim s A = s A'\n"


@pytest.fixture
def check(tmp_path, capsys):
    def run(*texts, flags=()):
        for number, text in enumerate(texts):
            (tmp_path / f"{number}.schur").write_text(text)
        status = main(["check", str(tmp_path), *flags])
        return status, "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize(
    ("texts", "status"),
    [([TRUE], 0), ([TRUE, FALSE], 1), ([FALSE, "claim A = A"], 2), (["dim n\n"], 2), ([], 2)],
)
def test_exit_status(check, texts, status):
    assert check(*texts)[0] == status


def test_json_has_the_fixed_keys(check):
    (result,) = json.loads(check(FALSE, flags=["--json"])[1])["results"]
    (claim,) = result["claims"]
    assert (result["verdict"], claim["line"], claim["verdict"]) == ("refuted", 4, "refuted")
    assert claim["counterexample"]["dims"] == {"n": 2}
    assert claim["counterexample"]["values"].keys() == {"A", "s"}
    assert claim["counterexample"]["values"]["s"] == [["1"]]


def test_a_shape_error_shows_the_line_a_caret_and_what_was_expected(check):
    *_, heading, line, caret = check("dim n, p\nmatrix A : n x p\nclaim A A = A\n")[1].splitlines()
    assert ".schur:3:" in heading
    assert "expected" in heading
    assert (line.strip(), caret.strip()) == ("claim A A = A", "^")


def test_it_writes_nothing_and_loads_no_heavy_library(tmp_path):
    (tmp_path / "a.schur").write_text(TRUE)
    script = (
        "import sys; from schur.cli.main import main; main(['check', 'a.schur']);"
        "print(sorted({'numpy', 'sympy', 'scipy', 'rich', 'yaml'} & set(sys.modules)))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.splitlines()[-1] == "[]"
    assert [path.name for path in tmp_path.iterdir()] == ["a.schur"]
