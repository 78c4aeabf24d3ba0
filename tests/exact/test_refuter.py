"""False claims get small counterexamples that replay; true ones get none."""

import json

import pytest
from outside import ROOT

from schur import exact, tree
from schur.language import load, parse
from schur.language.text import to_text

CORPUS = ROOT / "tests" / "corpus"
TRUE = sorted([*CORPUS.glob("true/*.schur"), *CORPUS.glob("hard/*.schur")])
FALSE = sorted(CORPUS.glob("false/*.schur"))
KINDS = (ROOT / "tests" / "exact" / "false_claims.txt").read_text().strip().split("\n\n")


def refuted(text):
    program = parse(text)
    return exact.refute(program, tree.claims(program.statements)[-1])


@pytest.mark.parametrize("path", FALSE, ids=lambda path: path.stem)
def test_a_false_file_is_refuted_and_its_json_replays(path):
    program = load(path)
    claim, found = next(
        (claim, found)
        for claim in reversed(tree.claims(program.statements))
        if (found := exact.refute(program, claim))
    )
    data = json.loads(json.dumps(found.to_json()))
    declared = [s for s in program.statements if isinstance(s, tree.Declare)]
    assert list(data["values"]) == [s.name for s in declared if s.line < claim.line]
    assert max(data["dims"].values(), default=1) <= 4
    if not (found.policy or found.noise):
        tables = data["values"] | data.get("choices", {})
        values = {name: exact.matrix(rows) for name, rows in tables.items()}
        instance = exact.Instance(data["dims"], values, tuple(data.get("rounds", ())))
        assert exact.evaluate(program, claim, instance).status in ("fails", "undefined")


@pytest.mark.parametrize("text", KINDS, ids=lambda text: text.splitlines()[-1])
def test_other_kinds_of_false_claim(text):
    assert refuted(text)


@pytest.mark.parametrize("path", TRUE, ids=lambda path: path.stem)
def test_a_true_file_is_not_refuted(path):
    program = load(path)
    assert not any(exact.refute(program, c, 3_000) for c in tree.claims(program.statements))


def test_the_counterexample_is_least_and_shows_both_sides():
    found = refuted("dim n\nmatrix A, B : n x n\nscalar s\nclaim A B = B A\n")
    assert found.dims == {"n": 2} and found.values["s"] == ((0,),)
    assert sum(abs(entry) for name in "AB" for row in found.values[name] for entry in row) == 2
    a, b = exact.matrix(found.values["A"]), exact.matrix(found.values["B"])
    shown = [(side.label, exact.matrix(side.value)) for side in found.sides]
    assert shown == [("A B", a * b), ("B A", b * a)]
    assert found == refuted("dim n\nmatrix A, B : n x n\nscalar s\nclaim A B = B A\n")


def test_an_undefined_line_names_the_missing_hypothesis():
    found = refuted(
        "dim n\nmatrix A : n x n\nlet B = A^-1\nscalar s\nassume s > 1\nclaim A B = I\n"
    )
    assert (found.line, to_text(found.missing)) == (3, "A is invertible")
    assert found.values["s"][0][0] > 1


def test_a_hypothesis_below_does_not_define_a_line_above():
    assert refuted("scalar s\nlet t = 1 / s\nassume s > 0\nclaim t > 0\n").line == 2


def test_a_wrong_claim_is_not_put_down_to_a_missing_hypothesis():
    assert refuted("dim n\nmatrix A, B : n x n\nclaim (A B)^-1 = A^-1 B^-1\n").missing is None


def test_random_sides_are_shown_at_an_outcome():
    found = refuted("random x ~ Normal(0, 1)\nrandom y ~ Normal(x, 1)\nclaim E[x | y] = y\n")
    assert str(found) == "at the outcome x = 1, y = 2\nE[x | y] = 1"


def test_an_instance_of_the_callers_is_shrunk_or_turned_down():
    program = parse("dim n\nmatrix A : n x n\nclaim A is symmetric\n")
    claim = program.statements[-1]

    def shrunk(rows):
        instance = exact.Instance({"n": 3}, {"A": exact.matrix(rows)})
        return exact.counterexample(program, claim, instance)

    assert shrunk([[1, 2, 3], [4, 5, 6], [7, 8, 9]]).dims == {"n": 2}
    assert shrunk([[1, 2, 3], [2, 5, 6], [3, 6, 9]]) is None


@pytest.mark.parametrize(
    "text",
    [
        "matrix A : 1000 x 1000, pd\nclaim A^-1 is pd",
        "dim n\nmatrix A : n x n, pd\nlet B = A^1000\nlet C = B^1000\nclaim C^1000 is pd",
        "state t = 2\nrepeat\nnext t = t^900\nend\nclaim t > 0",
        "random x ~ Normal(0, 1)\nclaim E[(x + 1)^1000] > 0",
    ],
)
def test_what_is_too_large_is_left_alone(text):
    program = parse(text)
    assert exact.refute(program, program.statements[-1], 20_000) is None


def test_a_long_chain_of_lets_needs_no_deep_recursion():
    lets = "".join(f"let t{i + 1} = t{i} + 1\n" for i in range(1500))
    assert refuted(f"scalar t0\n{lets}claim t1500 = t0\n")
