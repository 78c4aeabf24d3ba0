"""Shows results in a notebook, typeset as in the report."""

from __future__ import annotations

from schur.language.typeset import to_latex
from schur.report.counterexample import counterexample_html
from schur.report.html import Html, tag
from schur.report.maths import formula
from schur.results import ClaimResult, FileResult, Verdict

_COLOURS = {"proved": "#1a7f37", "refuted": "#cf222e", "unknown": "#9a6700", "error": "#cf222e"}
# Jupyter would otherwise typeset whatever stands between dollars in a user's text.
_RESULT = "div.schur-result.tex2jax_ignore.mathjax_ignore"
_STYLE = tag("style", ".schur-result dd span { margin-right: 1.5em; display: inline-block }")


def file_html(result: FileResult) -> Html:
    if not result.claims:
        return tag(_RESULT, _badge("error"), tag("pre", str(result.error)))
    return tag("div", map(claim_html, result.claims))


def claim_html(result: ClaimResult) -> Html:
    example = result.counterexample
    return tag(
        _RESULT,
        tag("p", _badge(result.verdict), " ", formula(to_latex(result.claim))),
        tag("p", result.reason) if result.reason else None,
        tag("p", "Left to prove: ", tag("code", result.goal)) if result.goal else None,
        (_STYLE, counterexample_html(example)) if example else None,
    )


def _badge(verdict: Verdict) -> Html:
    style = f"background: {_COLOURS[verdict]}; color: white; padding: 0 .4em; border-radius: .3em"
    return tag("strong", verdict, style=style)
