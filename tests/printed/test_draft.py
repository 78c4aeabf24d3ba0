"""`schur draft` gives a companion that can be checked as it stands."""

from schur.cli.main import main
from schur.language import parse
from schur.library.page import parse_page
from schur.printed import check_page
from schur.printed.draft import draft_companion

PAGE = r"""
## Statement
Let $H\in\mathbb R^{k\times d}$, $x\sim N(\mu,P^-)$ and $e\sim N(0,\sigma^2I)$. Put $z=Hx+e$ and
$S=HP^-H^T+\sigma^2I$, and suppose $S\succ0$. Then $\operatorname{Cov}(z)=S$, with gain
$$P^-H^TS^{-1}.$$
## Facts
[F1] Covariance is bilinear. [[thm-bilinear]]
## Proof
1.1 With $\widehat x=\mu+L(z-H\mu)$ we have $\mathbb E\widehat x=\mu$. [F1]

2.1 So $\operatorname{Cov}(x,z)=P^-H^T$. [step 1.1]
"""


def test_a_draft_has_the_steps_facts_symbols_and_forced_shapes(tmp_path, capsys):
    page = tmp_path / "update.md"
    page.write_text(PAGE)
    assert main(["draft", str(page)]) == 0
    draft = capsys.readouterr().out
    lines = [line.partition("  #")[0].strip() for line in draft.splitlines()]
    for expected in (
        "matrix H : k x d",
        "matrix P_minus : d x d, psd",
        "scalar sigma",
        "random x ~ Normal(mu, P_minus)",
        "assume S is pd",
        "fact F1 cited",
        "step 2.1",
    ):
        assert expected in lines
    assert lines.index("step 1.1") < lines.index("matrix L : d x k")
    assert "# printed display 1 as" in draft
    page.with_suffix(".schur").write_text(draft)
    assert check_page(page).verdict == "proved"


def test_a_draft_sets_nothing_aside_by_itself(tmp_path):
    page = tmp_path / "misfit.md"
    page.write_text(r"$X\in\mathbb R^{n\times p}$, $G=XX$")
    draft = draft_companion(parse_page(page.read_text()))
    assert "# aside $G = XX$" in draft
    page.with_suffix(".schur").write_text(draft)
    assert check_page(page).coverage["unreadable"] == 1


def test_a_draft_does_not_assume_what_a_proof_asserts():
    page = "## Statement\n$X\\in\\mathbb R^{n\\times p}$, $A=X^TX$\n## Proof\nSo $A\\succ0$."
    assert "assume" not in draft_companion(parse_page(page))


def test_circular_definitions_and_a_page_without_formulas_give_drafts_that_parse():
    assert parse(draft_companion(parse_page("$A=B+C$, $B=A-C$"))).statements
    assert not parse(draft_companion(parse_page("Only words."))).statements
