import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import PREAMBLE

from schur import tree
from schur.errors import SourceError
from schur.language import limits, load, parse
from schur.language.text import to_text

LOOP = "state m = u\nstate P = A\nrepeat\nchoose vector a : n from history\n"


def refusal(text):
    with pytest.raises(SourceError) as caught:
        parse(text, "a.schur")
    return caught.value


def test_an_error_shows_the_line_a_caret_and_what_was_expected():
    assert str(refusal(PREAMBLE + "claim A + X = A")) == (
        "a.schur:12:11: expected this term, like the first of the sum, to be n x n, found n x p\n"
        "    claim A + X = A\n"
        "              ^"
    )


# In each text, ▸ stands where the caret belongs.
@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("claim ▸AX = X", "did you mean the product `A X`?"),
        ("claim ▸Sigmaa = A", "did you mean `Sigma`?"),
        ("claim ▸Σ = A", "did you mean `Sigma`?"),
        ("claim ▸sqrt(A) = A", "the functions are"),
        ("claim A is ▸symetric", "did you mean `symmetric`?"),
        ("claim A is ▸invertible pd", "put a comma"),
        ("▸calim A = A", "did you mean `claim`?"),
        ("random z ~ ▸Normall(0, A)", "did you mean `Normal`?"),
        ("matrix B : ▸nx2", "did you mean `n x 2`?"),
        ("matrix B : (n▸, p)", "a shape is written `n x p`"),
        ("matrix B : n x p, ▸full rank", "say which"),
        ("vector v : n x ▸p", "a vector is a column"),
        ("vector v ▸∈ R^n", "a declaration reads"),
        ("matrix B : n x n, ▸symmetric and invertible", "put a comma"),
        ("claim A = A ▸and u = u", "one relation on each line"),
        ("claim ▸np.linalg.inv(A) = A", "without the module"),
        ("random z ▸| x ~ Normal(x, A)", "leave out the condition"),
        ("random z▸, w ~ Normal(0, A)", "a line of its own"),
        ("scalar t > ▸1", "expected `0`"),
        ("▸z ~ Normal(0, A)", "start the line with `random`"),
        ("▸B = A", "start the line with `let`"),
        ("claim tr ▸A = s", "brackets around the argument of `tr`"),
        ("claim ▸|A| = s", "write `det(A)`"),
        ("claim A^(1▸/2) = A", "for a root"),
        ("claim A = A ▸% why", "a comment starts with `#`"),
        ("claim A = ▸\\Sigma", "between `$` signs"),
        ("claim [A X; X' ▸G] is pd", "need commas"),
        ("claim A =▸\nclaim A = A", "expected an expression"),
        ("matrix B : n x ▸k", "declare it above with `dim k`"),
        ("matrix B : n▸", "expected `x` and the number of columns"),
        ("matrix B : n ▸- p x n", "a size is a sum"),
        ("vector v : ▸0", "at least 1"),
        ("matrix B : n x p, ▸psd", "expected a square matrix for `psd`, found n x p"),
        ("matrix B : n x n, ▸positive", "a square matrix can be `pd`"),
        ("scalar t, ▸t", "already declared"),
        ("let ▸n = A", "already declared"),
        ("let B = ▸B", "unknown name `B`"),
        ("scalar ▸history", "a word of the language"),
        ("claim X ▸X = A", "cannot multiply n x p by n x p"),
        ("claim A + ▸s = A", "write `s I`"),
        ("claim A / ▸A = A", "expected a scalar divisor"),
        ("claim X▸^-1 = X", "expected a square matrix for an inverse"),
        ("claim A^▸0.5 = A", "a whole number"),
        ("claim A^▸TA = A", "put a space"),
        ("claim u >= ▸0", "expected a square matrix for `>=`"),
        ("claim A = ▸X", "to be n x n, found n x p"),
        ("claim X = ▸I", "to be n x p, found n x n"),
        ("claim [A, ▸0] = A", "no size of this `0` fits"),
        ("let B = [A, X; ▸G, A]", "expected block 2 of this row to have p rows"),
        ("let B = [A, X; ▸X']", "expected this row to have n + p columns"),
        ("let B = [1 ▸2; 3 4]", "between two numbers"),
        ("claim Cov[▸A] = A", "expected a column"),
        ("claim E[x | ▸A] = u", "expected a column"),
        ("claim x ~ Normal(u, ▸G)", "the covariance to be n x n, found p x p"),
        ("random z ~ Normal(u, ▸G)", "to be n x n, found p x p"),
        ("random [a; b] ~ Normal(0, ▸A)", "2 x 2 blocks"),
        ("claim A▸", "expected a relation"),
        ("claim A = ▸= A", "expected an expression, found `=`"),
        ("claim A = A ▸; claim A = A", "expected the end of the line"),
        ("claim A = A▸\u202e", r"'\u202e'"),
        ("claim ▸(A = A\nclaim A = A", "never closed"),
        ("claim (A▸] = A", "expected `)`"),
        ("claim A▸) = A", "closes no bracket"),
        ("scalar e\nclaim s = ▸2e-3", "ambiguous"),
        ("▸end", "closes no"),
        ("▸repeat\nclaim A = A", "never closed"),
        ("▸next A = A", "only directly inside `repeat`"),
        (LOOP + "▸repeat\nend\nend", "cannot stand inside `repeat`"),
        (LOOP + "▸scalar t\nend", "`choose` it"),
        (LOOP + "suppose\n▸next P = A\nend\nend", "only directly inside"),
        (LOOP + "next ▸A = A\nend", "expected a state"),
        (LOOP + "next P = ▸a\nend", "the next value of `P` to be n x n"),
        (LOOP + "next P = A\nnext ▸P = A\nend", "already has a `next`"),
        (LOOP + "invariant ▸a = m\nend", "unknown name `a`"),
        (LOOP + "end\nclaim ▸a = m", "unknown name `a`"),
        ("suppose\nscalar t\nend\nclaim ▸t = s", "unknown name `t`"),
        ("suppose\n▸observe o = x\nend", "cannot stand inside `suppose`"),
        ("let z = 2 x\n▸assume z = u", "this one is random"),
        ("observe o = x\n▸assume o = u", "this one is random"),
        ("▸assume E[x | y] = u", "this one is random"),
        ("▸assume x independent of y", "cannot be assumed"),
        (LOOP + "▸assume a' x > 0\nend", "a function of the history"),
        (LOOP + "▸assume m = u\nnext m = x\nend", "a function of the history"),
        (LOOP + "next P = a a'\nend\n▸assume P is pd", "this one is random"),
    ],
)
def test_bad_input_is_placed_and_explained(marked, message):
    above = (PREAMBLE + marked).partition("▸")[0].split("\n")
    error = refusal(PREAMBLE + marked.replace("▸", ""))
    assert message in error.message
    assert (error.line, error.column) == (len(above), len(above[-1]) + 1)


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("claim " + "(" * 100_000 + "A" + ")" * 100_000 + " = A", limits.BRACKETS),
        ("claim (A + A)^999999999 = A", limits.POWER),
        ("claim ((2^100)^100)^100 = s", limits.POWER),
        ("let v = " + "Cov[" * 40 + "s" + "]" * 40, limits.POWER),
        ("claim A" + "'" * 20_000 + " = A", limits.DEPTH),
        ("claim " + "-" * 20_000 + "A = A", limits.DEPTH),
        ("claim " + "A " * 20_000 + "= A", limits.DEPTH),
        ("claim s = " + "9" * 5000, limits.DIGITS),
        ("claim s = 1e999999999", limits.DIGITS),
        ("claim s^" + "9" * 5000 + " = s", limits.DIGITS),
        ("vector v : 999999999", limits.SIZE),
        ("let v = I_999999999", limits.SIZE),
        (
            "let v0 = u\n" + "".join(f"let v{i + 1} = [v{i}; v{i}]\n" for i in range(99)),
            limits.SIZE,
        ),
        ("let v = diag(" + "s, " * 500 + "s)", limits.BLOCKS),
        ("let v = A" + " + I" * 5000, limits.UNSIZED),
        ("suppose\n" * 5000, limits.NESTED_BLOCKS),
        ("#" * limits.CHARACTERS, f"{limits.CHARACTERS:,}"),
    ],
    ids=lambda case: str(case)[:20],
)
def test_input_past_a_limit_is_refused(text, limit):
    assert f"limit of {limit}" in refusal(PREAMBLE + text).message


def test_input_at_the_limits_can_be_parsed_printed_and_compared():
    depth = limits.BRACKETS - 1
    for deep in ("[" * depth + "A" + "]" * depth, "A " * limits.DEPTH, "-" * 98 + "A"):
        program = parse(f"{PREAMBLE}assume {deep} = I")
        assert hash(program) and to_text(program)


def test_a_file_that_cannot_be_read(tmp_path):
    (tmp_path / "latin.schur").write_bytes("scalar é".encode("latin-1"))
    for name, message in [("latin.schur", "UTF-8"), ("none.schur", "cannot read"), ("", "cannot")]:
        with pytest.raises(SourceError, match=message):
            load(tmp_path / name)


SAMPLE = re.findall(
    r"\w+|\S|\n",
    LOOP
    + """random [e; f] ~ Normal(0, diag(1, s I_2))
observe o = a' x + e
assume o > 0
next P = (I - P a a' / 2)^-1 [I, 0] [A; X']
invariant P is psd
end
step 1.1
suppose tr(A) >= n
claim Cov[x, y | history, m] = 0 = X^+'
derive x | y
end
fact F1 by rule moments
""",
)


@settings(max_examples=400)
@given(st.data())
def test_a_spoilt_file_gives_a_tree_or_a_source_error(data):
    words = list(SAMPLE)
    for _ in range(data.draw(st.integers(1, 3))):
        place = data.draw(st.integers(0, len(words) - 1))
        words[place] = data.draw(st.sampled_from(SAMPLE) | st.text(max_size=2))
    try:
        program = parse(PREAMBLE + " ".join(words))
    except SourceError as error:
        assert error.line > 11 and error.column
    else:
        assert isinstance(program, tree.Program)
        assert parse(to_text(program)) == program
