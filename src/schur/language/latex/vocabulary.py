"""The LaTeX commands that the reader knows, and the one spelling that it keeps of each."""

import re
import unicodedata
from functools import lru_cache

from schur.language import words
from schur.language.surface import Kind


def _each(commands: str, meaning: str) -> dict[str, str]:
    return dict.fromkeys(commands.split(), meaning)


def _set(commands: str) -> frozenset[str]:
    return frozenset(commands.split())


GREEK = _set(
    "alpha beta gamma delta eps zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon "
    "phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega ell"
)
_SYNONYMS = {
    **{"\\" + letter: letter for letter in GREEK},
    **{r"\var" + letter: letter for letter in GREEK},
    **_each(r"\epsilon \varepsilon", "eps"),
    **_each(r"\, \; \: \! \> ~ \thinspace \enspace \displaystyle \textstyle \scriptstyle", ""),
    **_each(r"\limits \nolimits \nonumber \notag \middle \hline \allowbreak \mathstrut", ""),
    **_each(r"\square \blacksquare \qed \qedhere ∎", ""),
    **{rf"\{size}{side}": "" for size in ("big", "Big", "bigg", "Bigg") for side in ("", *"lrm")},
    **_each(r":= =: \coloneqq \coloneq \eqqcolon \triangleq ≔", "="),
    **_each(r"\ge \geq \geqslant \succeq \succcurlyeq ≥ ⪰", ">="),
    **_each(r"\le \leq \leqslant \preceq \preccurlyeq ≤ ⪯", "<="),
    **_each(r"\gt \succ ≻", ">"),
    **_each(r"\lt \prec ≺", "<"),
    **_each(r"\neq ≠", r"\ne"),
    **_each("∼", r"\sim"),
    **_each("∈", r"\in"),
    **_each(r"\bot \Perp \indep ⊥ ⫫", r"\perp"),
    **_each(r"\mid \vert \lvert \rvert ∣", "|"),
    **_each(r"\Vert \lVert \rVert || ‖", r"\|"),
    **_each(r"\intercal ⊤ ᵀ", r"\top"),
    **_each(r"\prime ′ ’", "'"),
    **_each(r"\ast \star ∗", "*"),
    **_each("· ⋅", r"\cdot"),
    **_each("×", r"\times"),
    **_each("− –", "-"),
    **_each(r"\lbrack", "["),
    **_each(r"\rbrack", "]"),
    **_each(r"\qquad \newline", r"\quad"),
    **_each(r"\dfrac \tfrac \cfrac", r"\frac"),
    **_each(r"\widehat", r"\hat"),
    **_each(r"\widetilde", r"\tilde"),
    **_each(r"\overline", r"\bar"),
    **_each(r"\ldots \cdots \vdots \ddots \dotsc \dotsb ... …", r"\dots"),
    r"\det": "det",
    r"\tr": "tr",
    r"\cr": "\\\\",
}
_INVISIBLE = re.compile(r"%|\\\s|\s|\\(label|tag|[hvm]space|[hv]?phantom|color)\b.")

FONTS = {
    **_each(r"\mathrm \mathit \mathsf \mathtt \operatorname \operatorname*", ""),
    **_each(r"\text \textrm \textit \textsf \textup \textnormal \mbox", ""),
    **_each(r"\mathbf \boldsymbol \bm \pmb \textbf", "bold"),
    **_each(r"\mathcal \mathscr", "cal"),
    r"\mathbb": "bb",
    r"\mathfrak": "frak",
}
FONT_SWITCHES = {r"\rm": r"\mathrm", r"\sf": r"\mathsf", r"\bf": r"\mathbf", r"\cal": r"\mathcal"}
WRAPPERS = _set(r"\boxed \mathop \mathrel \mathbin \mathord \smash")
ANNOTATED = _set(r"\underbrace \overbrace")
STACKED = _set(r"\overset \underset \stackrel")
ACCENTS = _set(r"\hat \tilde \bar \check \dot \breve \vec \underline")
MATRICES = _set("matrix pmatrix bmatrix smallmatrix psmallmatrix bsmallmatrix array")
ALIGNMENTS = _set(
    "aligned align align* alignedat gathered gather gather* split equation equation* multline "
    "multline* eqnarray eqnarray*"
)
ENVIRONMENTS_WITH_LAYOUT = _set("array alignedat")
BREAKS = _set(r"\quad \\ &")
OPERATORS = BREAKS | _set(r"\cdot \times \pm \mp \circ \otimes \oplus \odot")
TRANSPOSES = {("T",), (r"\top",), ("'",)}

ORDER_SIGNS = _set("= >= > <= <")
SET_SIGNS = _set(
    r"\in \notin \ni \subset \subseteq \subsetneq \supset \supseteq \to \mapsto \longmapsto "
    r"\rightarrow \longrightarrow"
)
IMPLICATIONS = _set(
    r"\iff \implies \Rightarrow \Leftarrow \Leftrightarrow \Longrightarrow \Longleftrightarrow"
)
SIGNS = (
    ORDER_SIGNS
    | SET_SIGNS
    | IMPLICATIONS
    | _set(r"\sim \perp \ne is \approx \simeq \cong \equiv \propto \doteq \ll \gg \gets \leftarrow")
    | _set(r"\nsim \ngeq \nleq \ngtr \nless \nsucc \nprec \nsucceq \npreceq \gtrsim \lesssim ≈")
)
QUANTIFIERS = _set(r"all every each any \forall")
CONNECTIVES = QUANTIFIERS | _set(
    "and where with so hence thus then therefore since because if when whenever for almost surely"
)
JUSTIFICATIONS = _set("by using from")
OTHER_SUBJECTS = _set(
    r"\int \iint \oint \sum \prod \lim \limsup \liminf \sup \inf \max \min \arg \argmax \argmin "
    r"\Pr \dots \{ \cup \cap \bigcup \bigcap \setminus \emptyset \varnothing \infty \partial \nabla"
)
"""Signs of analysis, measure or set theory, on which the claim language has nothing to say."""

FUNCTIONS: dict[str, Kind] = {
    **{f: words.FUNCTIONS[f.lower()] for f in _set("E Cov cov Var var tr Tr trace det diag")},
    **dict.fromkeys(("blockdiag", "blkdiag"), "diagonal"),
}
FAMILIES = {name.capitalize(): family for name, family in words.FAMILIES.items()}


@lru_cache(maxsize=4096)
def canonical(token: str) -> str:
    """The spelling that the reader keeps of a token; empty for one that leaves no mark."""
    if _INVISIBLE.match(token):
        return ""
    if token.startswith("\\\\"):
        return "\\\\"
    if token.startswith((r"\begin", r"\end")):
        return "".join(token.split())
    return _SYNONYMS.get(token, greek_spelt_out(token))


def greek_spelt_out(text: str) -> str:
    return text if text.isascii() else "".join(map(_letter_name, text))


def _letter_name(character: str) -> str:
    described = unicodedata.name(unicodedata.normalize("NFKC", character)[0], "").split()
    if described[:1] != ["GREEK"] or "LETTER" not in described:
        return character
    name = described[-1].lower().replace("lamda", "lambda").replace("epsilon", "eps")
    return name.capitalize() if "CAPITAL" in described else name
