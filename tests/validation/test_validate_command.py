import json
import shlex

import pytest

from schur.cli.main import main

TRUE = "random x ~ Normal(0, 4)\nclaim x ~ Normal(0, 4)\n"
FALSE = "random x ~ Normal(0, 4)\nclaim x ~ Normal(0, 2)\n"
ALGEBRA = "scalar s\nclaim s + s = 2 s\n"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(files, *words):
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        status = main(["validate", *words])
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("text", "options", "status", "shown"),
    [
        (TRUE, [], 0, "would catch a covariance scaled by"),
        (FALSE, [], 1, "wrong scale"),
        (TRUE, ["--hypotheses"], 0, "(Moments in place of Normal): needed"),
        (ALGEBRA, ["--route", "simulation"], 1, "untested"),
        (TRUE + ALGEBRA, ["--route", "simulation"], 0, "untested"),
        (TRUE + "scalar s\nassume s s = 2\nclaim s = 7", [], 1, "untested"),
        ("claim x = y", [], 2, "a.schur:1"),
        ("dim n", [], 2, "nothing to validate"),
    ],
)
def test_exit_status(run, text, options, status, shown):
    found, out, _ = run({"a.schur": text}, "a.schur", *options)
    assert found == status
    assert shown in out


def test_a_folder_is_summed_up_and_one_bad_file_stops_nothing(run):
    status, out, _ = run({"a.schur": TRUE, "b.schur": FALSE, "c.schur": "claim ("}, ".")
    assert status == 2
    assert out.endswith("3 files: 1 passed, 1 rejected, 1 error\n")


def test_an_empty_folder_is_not_a_pass(run):
    status, _, err = run({}, ".")
    assert status == 2
    assert "no .schur file" in err


def test_a_result_is_repeated_by_its_own_command(run):
    files = {"a.schur": FALSE, "it's here.schur": TRUE, "z.schur": TRUE}
    _, out, _ = run(files, ".", "--json", "--seed", "5", "--draws", "1e4", "--hypotheses")
    result = json.loads(out)["results"][1]
    _, again, _ = run({}, *shlex.split(result["command"])[2:], "--json")
    assert json.loads(again)["results"] == [result]
    assert result["claims"][0]["outcomes"][1]["draws"] == 10_000
