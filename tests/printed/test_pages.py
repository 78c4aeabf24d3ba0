"""`schur check page.md`: what is checked, where, and what may go unchecked."""

import json

import pytest

from schur.cli.main import main
from schur.printed import check_page

MODEL = """\
dim n, p
matrix X : n x p
matrix V : n x n, pd
matrix A, B : n x n
vector m : n
random x ~ Normal(m, V)
random e ~ Normal(0, I_n)
let Y = x + e
let S = V + I
"""


@pytest.fixture
def write(tmp_path):
    def write(page, companion=""):
        (tmp_path / "result.schur").write_text(MODEL + companion, encoding="utf-8")
        (tmp_path / "result.md").write_text(page, encoding="utf-8")
        return tmp_path / "result.md"

    return write


@pytest.fixture
def statuses(write):
    def statuses(page, companion=""):
        result = check_page(write(page, companion))
        assert not result.error
        return [link.status for link in result.relations]

    return statuses


def test_a_broken_link_is_shown_with_its_line_and_a_counterexample(write, capsys):
    page = write("## Statement\n$$\n(AB)^T=B^TA^T\n=A^TB^T\n$$\nand $S=V+I$.")
    assert main(["check", str(page)]) == 1
    shown = capsys.readouterr().out
    assert "line 4: refuted: B^TA^T = A^TB^T" in shown
    assert "2 proved, 1 refuted" in shown
    assert main(["check", str(page), "--json"]) == 1
    (result,) = json.loads(capsys.readouterr().out)["results"]
    assert [(c["line"], c["verdict"]) for c in result["claims"]] == [
        (3, "proved"),
        (4, "refuted"),
        (6, "proved"),
    ]
    assert {"A", "B"} <= result["claims"][1]["counterexample"]["values"].keys()


def test_an_undefined_formula_spoils_no_other(write):
    first, second = check_page(write("$AA^{-1}=I$ and $S=V+I$")).relations
    assert (first.status, second.status) == ("refuted", "proved")
    assert first.reason.startswith("it is undefined")


def test_a_formula_sees_its_own_step_and_no_later_one(statuses):
    page = "$A=A^T$\n## Proof\n1.1 $A=A^T$, $H=A$ [given]\n\n2.1 $A=A^T$, $H=A$ [given]"
    companion = "step 1.1\nstep 2.1\nassume A is symmetric\nlet H = A\n"
    assert statuses(page, companion) == ["refuted", "refuted", "unreadable", "proved", "proved"]


def test_remarks_and_code_are_not_checked(statuses):
    assert statuses("$S=V+I$, not `$S=V$`.\n## Remarks\nIt is false that $AB=BA$.") == ["proved"]


def test_sections_that_are_not_checked_are_named(write, capsys):
    assert main(["check", str(write("$S=V+I$\n## Gain\n$AB=BA$"))]) == 0
    assert "sections not checked: Gain" in capsys.readouterr().out


def test_a_formula_in_a_loop_is_checked_in_every_round(statuses):
    companion = (
        "state P = V\nstep 1.1\nrepeat\nchoose vector a : n from history\n"
        "next P = P + a a'\nend\nnotation $H_t$ = history\n"
    )
    page = "$x\\mid H_t\\sim N(m,V)$\n## Proof\n1.1 $a^TPa\\ge0$ but not $a^TPa=a^TVa$. [given]"
    assert statuses(page, companion) == ["proved", "proved", "refuted"]


@pytest.mark.parametrize(
    ("printed", "status"),
    [
        ("S:=V+I", "proved"),
        ("S:=V-I", "refuted"),
        (r"V\succ0", "proved"),
        (r"V\succeq0", "undecided"),
        (r"A\succ0", "refuted"),
        (r"e\sim N(0,V)", "refuted"),
        (r"X\in\mathbb R^{n\times p}", "proved"),
        (r"X\in\mathbb R^{n\times n}", "unreadable"),
    ],
)
def test_definitions_and_hypotheses_must_agree(statuses, printed, status):
    assert statuses(f"Let ${printed}$.") == [status]


def test_a_weak_form_is_a_consequence_in_a_step_or_beside_the_strict_one(statuses):
    page = "$V\\succeq0$, even $0\\prec V$.\n## Proof\n1.1 $V\\succeq0$. [given]"
    assert statuses(page) == ["proved"] * 3


BINDINGS = 'notation $y$ = Y\nprinted display 1 as E[x | Y]\nprinted after "the law" as x | Y\n'
BARE = "The mean is\n$$m+VS^{-1}(y-m),$$\nand the law $N(m+VS^{-1}(y-m),V-VS^{-1}V)$."


def test_a_bound_formula_is_what_gets_proved(statuses):
    assert statuses(BARE, BINDINGS) == ["proved", "proved"]
    assert statuses(BARE.replace("m+V", "m-V", 1), BINDINGS) == ["refuted", "proved"]
    assert statuses(BARE.replace("V-V", "V+V"), BINDINGS) == ["proved", "refuted"]


def test_bindings_take_the_items_of_a_list_in_turn(statuses):
    bindings = "printed display 1 as E[Y]\nprinted display 1 as Cov[Y]\n"
    assert statuses(r"$$m,\qquad V+I.$$", bindings) == ["proved", "proved"]


def test_a_binding_that_loses_its_formula_fails_unless_it_is_optional(statuses):
    page = BARE.replace("the law", "the distribution")
    assert sorted(statuses(page, BINDINGS)) == ["proved", "unreadable"]
    assert statuses(page, BINDINGS.replace("printed after", "printed any after")) == ["proved"]


@pytest.mark.parametrize(
    "latex",
    [
        r"S V+I",
        r"S-V I+0",
        r"V 0",
        r"\operatorname{Cov}(Y) S",
        r"\mathbb E Y m",
        r"x N(m,V)",
        r"X \mathbb R^{n\times p}",
        r"Y x+e",
    ],
)
def test_a_relation_that_has_lost_its_sign_fails(write, latex):
    _, lost = check_page(write(f"$S=V+I$ and ${latex}$")).relations
    assert lost.fails and "a sign seems to be missing" in lost.reason


def test_an_ordinary_bare_formula_is_not_taken_for_a_relation(statuses):
    bare = r"$AB$, $VV^T$, $S-V$, $nI$, $X^TVX$, $N(m,V)$, $x\mid Y$, $A,B$, $\mathbb E xx^T$"
    assert statuses(f"$S=V+I$, {bare}") == ["proved"]


def test_a_binding_says_that_a_product_is_meant(statuses):
    assert statuses("the sum $SV+I$", 'printed after "the sum" as S V + I\n') == ["proved"]


def test_an_unbound_display_is_counted(statuses):
    assert statuses("$S=V+I$ $$V-VS^{-1}V$$") == ["proved", "outside"]


SUPPOSITION = "suppose A B = B A\nprinted $(A+B)^2=A^2+2AB+B^2$\nend\n"


def test_a_supposition_holds_for_its_formula_alone(write):
    page = write("$B^2+A^2+2(AB)=(B+A)^2$ and $AB=BA$", SUPPOSITION)
    first, second = check_page(page).relations
    assert (first.status, first.supposing) == ("proved", ("A B = B A",))
    assert second.status == "refuted"


def test_an_edited_formula_loses_its_supposition_and_is_still_checked(statuses):
    assert statuses("$(A+B)^2=A^2-2AB+B^2$", SUPPOSITION) == ["refuted"]


def test_a_formula_is_checked_in_the_block_that_declares_its_names(write):
    page = write("$v^TVv>0$", "suppose\nvector v : n, nonzero\nend\n")
    assert check_page(page).verdict == "proved"


def test_contradictory_suppositions_prove_nothing(write):
    page = write("$S=V+I$", "suppose 1 = 0\nprinted $S=V+I$\nend\n")
    (link,) = check_page(page).relations
    assert link.fails
    assert "contradict" in link.reason


ASIDE = 'aside $AB=BA$ because "it is the fallacy"\nclaim S is pd\n'


def test_an_aside_covers_one_occurrence_of_its_text_in_its_section(statuses):
    assert statuses(r"$A\,B = {B}A$", ASIDE) == ["set aside"]
    assert statuses("$AB=BA$, $AB=BA$", ASIDE) == ["set aside", "refuted"]
    assert statuses("$AB=-BA$", ASIDE) == ["refuted"]
    assert statuses("## Proof\n1.1 $AB=BA$ [given]", ASIDE) == ["refuted"]


@pytest.mark.parametrize(
    "edited",
    [
        r"$\operatorname{Cov}(x,w)=0$",
        r"$w=0$",
        r"$\operatorname{Cov}(x,e=0$",
        r"$\operatorname{Cov}(x,e=0)$",
        r"$\operatorname{Cov(x,e)=0$",
        r"$\operatorname{Corr}(x,e)=0$",
        r"$\Cov(x,e)=0$",
        r"$\operatorname{Cov}(x,e)=$",
        r"$\operatorname{Cov}(x,e)\approx0$",
        r"$\operatorname{Cov}(x,e)\to0$",
        r"$\operatorname{Cov}(x,e)\eq0$",
        r"$\operatorname{Cov}(x,e)=\sum_i0$",
        r"$\int\operatorname{Cov}(x,e)=0$",
        r"$\operatorname{Cov}(x,e)=0",
        r"\begin{equation}\operatorname{Cov}(x,e)=0\end{equation}",
        r"$W\in\mathbb R^{n\times p}$",
        r"$X\in\mathbb C^{n\times p}$",
    ],
)
def test_an_edit_that_leaves_a_formula_unreadable_fails(write, edited):
    assert main(["check", str(write(f"$S=V+I$\n\n{edited}"))]) == 1


def test_orthogonality_does_not_pass_as_independence(statuses):
    assert statuses(r"$x\perp e$ and $Sm\perp m$") == ["proved", "unreadable"]


def test_other_mathematics_is_counted_as_outside(write):
    page = write(
        r"$S=V+I$, $k:T\times T\to\mathbb R$, $\sigma(x)\subseteq\sigma(x,e)$, $i=1,\dots,n$, "
        r"$\mathbb P(x\in F)=\int_F\rho$. It costs \$5."
    )
    result = check_page(page)
    assert result.verdict == "proved"
    assert result.coverage["proved"] == 1
    assert {link.status for link in result.relations[1:]} == {"outside"}


def test_a_false_claim_of_the_companion_fails_the_page(write, capsys):
    assert main(["check", str(write("$S=V+I$", "claim A B = B A\n"))]) == 1
    assert "refuted: claim A B = B A" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("page", "companion", "message"),
    [
        ("Only words.", "", "nothing to check"),
        ("## Gain\n$AB=BA$", "claim S is pd\n", "nothing to check"),
        pytest.param("$S=V+I$ " * 3001, "", "past the limit", id="too-long"),
        ("$S=V+I$", "aside $A=B$\n", "expected `because`"),
        ("$S=V+I$", 'aside $A=B$ because ""\n', "a reason"),
        ("$S=V+I$", 'aside $A$ because "bare"\n', "expected a relation"),
        ("$S=V+I$", "printed display 0 as A\n", "from 1"),
        ("$S=V+I$", "printed $A=W$\n", "unknown symbol `W`"),
        ("$S=V+I$", "notation $Q$ = X X\n", "cannot multiply"),
    ],
)
def test_bad_input_is_an_error(write, capsys, page, companion, message):
    assert main(["check", str(write(page, companion))]) == 2
    assert message in capsys.readouterr().out


def test_a_companion_may_be_in_another_folder(write, tmp_path, capsys):
    elsewhere = tmp_path / "pages"
    elsewhere.mkdir()
    page = write("---\nid: result\n---\n$S=V+I$").rename(elsewhere / "renamed.md")
    (elsewhere / "alone.md").write_text("$A=B$")
    assert main(["check", str(page)]) == 2
    assert "no companion" in capsys.readouterr().out
    for path, companion in [
        (page, tmp_path),
        (page, tmp_path / "result.schur"),
        (elsewhere, tmp_path),
    ]:
        assert main(["check", str(path), "--companion", str(companion)]) == 0


def test_a_folder_checks_its_pages_too(write, tmp_path):
    write("$S=V+I$", "claim S is pd\n")
    assert main(["check", str(tmp_path)]) == 0
    write("$S=V-I$", "claim S is pd\n")
    assert main(["check", str(tmp_path)]) == 1


def test_a_page_saved_on_windows_gives_the_same_result(write):
    text = "## Statement\n$$S=V+I\n=V$$\n"
    clean = check_page(write(text)).relations
    page = write("")
    page.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert check_page(page).relations == clean
