import pytest
from strategies import PREAMBLE, N, P

from schur import tree
from schur.errors import SourceError
from schur.language import limits, load, parse, shipped_theorems
from schur.language.scope import scope_at
from schur.language.text import to_text
from schur.tree import ONE

LEMMA = """\
dim k, l, spare
matrix H : k x l
matrix G : l x l, psd
claim H G H' is psd
random z ~ Normal(0, G)
claim Cov[H z] = H G H'
"""


@pytest.mark.parametrize(
    ("lines", "heights"),
    [
        ("random [a; b] ~ Normal(0, [A, X; X', G])", [N, P]),
        ("random [a; b] ~ Normal([beta; u], [A, X; X', G])", [N, P]),
        ("let J = diag(G, A)\nrandom [a; b] ~ Moments(0, s J^-1)", [P, N]),
        ("random [a; b] ~ Normal([beta; u], I)", [P, N]),
        ("random [a; b; c] ~ Normal(0, I_3)", [ONE, ONE, ONE]),
    ],
)
def test_a_joint_draw_is_split_as_its_covariance_is(lines, heights):
    assert [part.shape[0] for part in parse(PREAMBLE + lines).statements[-1].parts] == heights


def test_a_loop():
    text = """state m = u
repeat
  choose vector a : n, nonzero from history, x
  let seen = a' x
  observe o = seen
  assume seen > a' m
  invariant m = u
  next m = m + a o
end
repeat
  choose scalar a from history
end"""
    first, second = parse(PREAMBLE + text).statements[-2:]
    assert first.body[0] == tree.Choose("a", (N, ONE), ("nonzero",), (tree.Name((N, ONE), "x"),))
    assert [claim.line for claim in first.invariants] == [18]
    assert (first.line, len(first.body), second.body[0].shape) == (13, 5, tree.SCALAR)


def test_moments_and_fixed_states_may_be_assumed_about():
    text = "assume Cov[x, y] = E[x] E[y]'\nstate P = A\nrepeat\nnext P = P A\nend\nassume P = A"
    assert isinstance(parse(PREAMBLE + text).statements[-1], tree.Assume)


def test_notes():
    assert parse("step 1.10\nstatement\nfact F2 by theorem a-1.b, c\nfact A1 cited").statements == (
        tree.Step("1.10"),
        tree.Step(""),
        tree.FactBasis("F2", "theorem", ("a-1.b", "c")),
        tree.FactBasis("A1", "cited"),
    )


def test_the_scope_at_a_line():
    program = parse("scalar a\nsuppose\nscalar b\nclaim a = b\nend\nscalar c\n")
    seen = [sorted(scope_at(program, line).shapes) for line in (1, 3, 4, 6, 7)]
    assert seen == [[], ["a"], ["a", "b"], ["a"], ["a", "c"]]


@pytest.fixture
def use(tmp_path):
    (tmp_path / "lemma-1.schur").write_text(LEMMA)
    return lambda line: parse(PREAMBLE + line, str(tmp_path / "main.schur")).statements[-1]


@pytest.mark.parametrize(
    ("line", "bindings"),
    [
        ("use lemma-1 with H = X", "k = n, l = p, spare = 1, H = X, G = G"),
        ("use lemma-1 with H = I, z = y", "k = p, l = p, spare = 1, H = I_p, G = G, z = y"),
        ("use lemma-1 with G = A, k = 2, H = 0", "k = 2, l = n, spare = 1, H = 0_(2 x n), G = A"),
    ],
)
def test_use_binds_names_and_infers_dimensions(use, line, bindings):
    assert to_text(use(line)) == f"use lemma-1 with {bindings}"
    assert use(line).theorem == parse(LEMMA)
    assert use(to_text(use(line))) == use(line)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("use lemma-2", "did you mean `lemma-1`"),
        ("use ../lemma-1", "expected a theorem's id"),
        ("use a/lemma-1", "expected a theorem's id"),
        ("use lemma-1", "`H` has no value"),
        ("use lemma-1 with H = A", "`G` to be n x n, found p x p"),
        ("use lemma-1 with H = 0", "dimension `k` no single size"),
        ("use lemma-1 with H = X, H = X", "not yet bound"),
        ("use lemma-1 with HH = X", "did you mean `H`"),
    ],
)
def test_a_bad_use(use, line, message):
    with pytest.raises(SourceError, match=message):
        use(line)


def test_a_cycle_is_refused(tmp_path):
    for name, used in ("ab", "bc", "ca"):
        (tmp_path / f"{name}.schur").write_text(f"use {used}")
    with pytest.raises(SourceError, match="a -> b -> c -> a"):
        load(tmp_path / "a.schur")


@pytest.mark.parametrize(("fan_out", "limit"), [(1, limits.NESTED_USES), (9, limits.USES)])
def test_uses_are_bounded(tmp_path, fan_out, limit):
    length = 30 if fan_out == 1 else 10
    for index in range(length):
        (tmp_path / f"t{index}.schur").write_text(f"use t{index + 1}\n" * fan_out)
    (tmp_path / f"t{length}.schur").write_text("claim 1 = 1")
    with pytest.raises(SourceError, match=f"limit of {limit}"):
        load(tmp_path / "t0.schur")


def test_a_text_can_use_the_shipped_library():
    path = min(shipped_theorems().glob("*.schur"))
    text = path.read_text(encoding="utf-8")
    assert parse(f"{text}\nuse {path.stem}").statements[-1].theorem == load(path)
