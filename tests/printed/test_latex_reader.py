"""LaTeX as people write it gives the tree of the typed claim, or is refused with the reason."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from schur.checking import check
from schur.errors import SourceError
from schur.language import parse

MODEL = """\
dim n, p
matrix A, B, V, P, P_minus, K_XX, C_t1, E : n x n
matrix X : n x p
matrix K_sX : p x n
vector u, v, xi, x_i, m, fstar : n
vector beta, beta_hat_GLS, b_hat : p
scalar s, t, sigma2, λ
random x ~ Normal(m, V)
random Y ~ Normal(x, V)
random eps ~ Normal(0, V)
"""


def relations(claim, model=MODEL):
    return parse(f"{model}claim {claim}\n").statements[-1].relations


@pytest.mark.parametrize(
    ("latex", "typed"),
    [
        (r"AXX^TV^{-1}", "A X X' V^-1"),
        (r"A^\top+A^{\mathsf T}+A'+A^{\intercal}+A^\prime+A^{\rm T}", "A'+A'+A'+A'+A'+A'"),
        (r"A^{-T}+A^{-\top}+{A^T}^{-1}+A'^{-1}", "A'^-1 + A'^-1 + A'^-1 + A'^-1"),
        (r"X^\dagger+X^+", "X^+ + X^+"),
        (r"{A+B}^T", "A + B'"),
        (r"K_{*X}K_{XX}", "K_sX K_XX"),
        (
            r"\widehat\beta_{\mathrm{GLS}}-\hat{\boldsymbol\beta}_\text{GLS}",
            "beta_hat_GLS - beta_hat_GLS",
        ),
        (r"\hat b+\widehat{\mathbf b}", "b_hat + b_hat"),
        (r"P^--P^{-}P^T", "P_minus - P_minus P'"),
        (r"(P^-)^{-1}{P^-}^T", "P_minus^-1 P_minus'"),
        (r"\xi+x_i+f^*+\varepsilon+\epsilon+ε", "xi + x_i + fstar + eps + eps + eps"),
        (r"C_{t+1}+\lambda I", "C_t1 + λ I"),
        (r"\sigma^2A+\sigma^{-2}B", "sigma2 A + sigma2^-1 B"),
        (r"\frac12A+\tfrac{B}{s+t}+1/2\,A", "1/2 A + B / (s + t) + 1/2 A"),
        (r"2\cdot3\times s", "2 * 3 * s"),
        (r"\bigl(A+B\bigr)\!\left[A-B\right]\left\{A+B\right\}", "(A + B) (A - B) (A + B)"),
        (r"\begin{pmatrix}A&X\\X^T&0\\\end{pmatrix}", "[A, X; X', 0]"),
        (r"\left[\begin{array}{c|c}A&0\\\hline0&I_p\end{array}\right]", "diag(A, I_p)"),
        (r"\begin{vmatrix}A&0\\0&B\end{vmatrix}", "det(diag(A, B))"),
        (r"(u,\beta)", "[u; beta]"),
        (r"(u^T,\beta^T)^T", "[u', beta']'"),
        (r"\operatorname{tr}(AB)+\det A\det B+\mathrm{Tr}\,A", "tr(A B) + det(A) det(B) + tr(A)"),
        (r"\|u\|_2^2+\lVert A\rVert_F^2+\langle u,v\rangle", "u' u + tr(A' A) + u' v"),
        (
            r"\mathbb E[x\mid Y]+\mathbb{E}x+\mathbb E_\beta(x|Y,\epsilon)",
            "E[x | Y] + E[x] + E[x | Y, eps]",
        ),
        (
            r"\operatorname{Cov}(x,Y)+\mathrm{Var}[x\,\vert\,Y]+Cov(x)",
            "Cov[x, Y] + Cov[x | Y] + Cov[x]",
        ),
        (r"E(A+B)", "E (A + B)"),
        (r"\underbrace{A+B}_{=\text{sum}}V", "(A + B) V"),
    ],
)
def test_an_expression_is_read(latex, typed):
    assert relations(f"${latex}$ = 0") == relations(f"{typed} = 0")


@pytest.mark.parametrize(
    ("latex", "typed"),
    [
        (r"A:=B=V\succeq0.", ["A = B", "B = V", "V >= 0"]),
        (r"A\prec B,\qquad s\leq t", ["A < B", "s <= t"]),
        (r"A=B\quad V=P", ["A = B", "V = P"]),
        (r"A=B\text{ and }V=P\quad\text{for all }V", ["A = B", "V = P"]),
        (r"A,B\succ0", ["A > 0", "B > 0"]),
        (
            r"\begin{aligned}A&=B\\&\quad+V\\&=P\\u&=v&s&=t\end{aligned}",
            ["A = B + V = P", "u = v", "s = t"],
        ),
        (r"\boxed{A=B}\tag{3}\label{eq:a=b}", ["A = B"]),
        (r"A&\overset{(a)}{=}B&&\text{(Woodbury)}\\&=V\quad\text{by step 1}", ["A = B = V"]),
        (r"\mathbb V[x]=V\qquad(3)\quad\square", ["Cov[x] = V"]),
        (r"u=\beta=0", ["u = 0", "beta = 0"]),
        (r"Au\neq0\text{ a.s.}", ["A u is nonzero"]),
        (r"x\sim N_n(m,V)", ["x ~ Normal(m, V)"]),
        (r"x\mid Y,\epsilon\sim\mathcal N(Y,V)", ["x | Y, eps ~ Normal(Y, V)"]),
        (r"x\mid Y=y\sim\mathcal N(Ay,V)", ["x | Y ~ Normal(A Y, V)"]),
        (r"\mathcal L(x\mid Y=y)=N(y,V)=N(y,P)", ["x | Y ~ Normal(Y, V)", "Y = Y", "V = P"]),
        (r"p(x\mid Y)=\mathcal N(x;Y,V)", ["x | Y ~ Normal(Y, V)"]),
        (r"\mathbb E[x\mid Y=y]=Ay=By", ["E[x | Y] = A Y = B Y"]),
        (r"x\perp\!\!\!\perp Y\mid\epsilon,u", ["x independent of Y | eps, u"]),
        (r"V\text{ is symmetric positive-definite}", ["V is symmetric", "V is pd"]),
        (r"X\in\mathbb R^{n\times p}", ["X = X"]),
    ],
)
def test_relations_are_read(latex, typed):
    assert relations(f"${latex}$") == sum(map(relations, typed), ())


@pytest.mark.parametrize(
    "latex",
    [
        r"u/st=v",
        r"\operatorname{tr}AB=s",
        r"\mathbb E(x-m)(x-m)^T=V",
        r"E[x]=m",
        r"|A|=s",
        r"(A,B)=0",
        r"\|A\|^2=s",
        r"2\,3=s",
        r"x,Y\perp\epsilon",
        r"A=B\\-V=P",
    ],
)
def test_an_ambiguous_reading_is_reported(latex):
    with pytest.raises(SourceError, match="ambiguous"):
        relations(f"${latex}$")


@pytest.mark.parametrize(
    ("names", "latex"),
    [("A, B, AB", "AB"), ("P, P_plus", "P^+"), ("K_s, Kstar", "K_*"), ("A, Astar", "A^*")],
)
def test_a_symbol_with_two_declared_readings_is_ambiguous_until_notation_settles_it(names, latex):
    model, meant = f"dim n\nmatrix {names} : n x n\n", names.split()[-1]
    with pytest.raises(SourceError, match="ambiguous"):
        relations(f"${latex}=0$", model)
    settled = relations(f"${latex}=0$", f"{model}notation ${latex}$ = {meant}\n")
    assert settled == relations(f"{meant} = 0", model)


@pytest.mark.parametrize(
    ("latex", "message"),
    [
        ("A=W_c", "unknown symbol `W_c`"),
        ("C_{t-1}=A", "unknown symbol"),
        ("XA=0", "cannot multiply"),
        ("A^-1=B", "superscript"),
        ("A^{1/2}=B", "superscript"),
        ("A=(B", "no partner"),
        ("A={B", "closing brace"),
        ("A=B+", "missing"),
        ("A=B,V", "not a relation"),
        (r"A\approx B", "outside the language"),
        (r"A\not\succ B", "not read"),
        (r"\text{not }A=B", "unknown symbol"),
        (r"A=B\implies V=P", "outside the language"),
        (r"x\sim N_p(m,V)", "shapes disagree"),
        (r"X\in\mathbb R^{p\times n}", "shapes disagree"),
        (r"p(x)=\mathcal N(Y;m,V)", "different variables"),
        (r"\mathbb E_x[Y]=m", "scripts"),
        (r"\mathbb E[x\mid Y=0]=m", "a condition"),
        (r"\operatorname{diag}(u)=A", "diag"),
        ("(" * 500 + "A" + ")" * 500 + "=B", "nest"),
        ("{" * 500 + "A" + "}" * 500 + "=B", "nest"),
        ("A" * 30_000 + "=B", "characters"),
        ("A^{999999999}=B", "limit"),
    ],
    ids=lambda text: text[:30],
)
def test_what_has_no_reading_is_refused(latex, message):
    with pytest.raises(SourceError, match=message):
        relations(f"${latex}$")


def test_a_fault_points_into_the_formula():
    with pytest.raises(SourceError) as raised:
        relations("$A=B+W$")
    assert raised.value.column == len("claim $A=B+W")


def test_notation_keeps_the_operations_on_it_and_ends_with_its_block():
    block = "suppose\nnotation $k(X,X)$ = A + B\nclaim $k(X,X)^{-1}=V$\nend\n"
    assert parse(MODEL + block).statements[-1].body[-1].relations == relations("(A + B)^-1 = V")
    with pytest.raises(SourceError, match="unknown symbol `k`"):
        relations("$k(X,X)=V$", MODEL + block)


def test_a_claim_in_latex_is_proved_or_refuted():
    model = "dim n\nmatrix A, B : n x n, invertible\n"
    assert check(model + "claim $(AB)^{-1}=B^{-1}A^{-1}$").verdict == "proved"
    assert check(model + "claim $(AB)^{-1}=A^{-1}B^{-1}$").verdict == "refuted"


PIECES = r"""
A X u x Y s I 0 2 N E T p n ^ _ ' { } ( ) [ ] + - / * , ; . | = < & \\ \| \, \mid \sim \in \perp
\frac \hat \mathbb \mathrm \text \rm \left \right \det \quad \langle \rangle \times \not is
\operatorname{Cov} \operatorname{diag} \mathbb{R} \begin{pmatrix} \end{pmatrix} \begin{aligned}
\end{aligned} \underbrace \sigma ^{-1} ^{} {} () N(m,V) for all % ² β
"""


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES.split()), min_size=1, max_size=9))
def test_any_run_of_tokens_is_read_or_refused(pieces):
    try:
        read = relations(f"${' '.join(pieces)}$")
    except SourceError as error:
        assert error.line == MODEL.count("\n") + 1
    else:
        assert read
