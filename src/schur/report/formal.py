"""The formal side of a result: claims, derivations, printed formulas, and what is trusted."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from schur import tree
from schur.kernel import RULES
from schur.language.typeset import to_latex
from schur.library.markup import Formula
from schur.library.page import Passage
from schur.proofs.derivation import derivation
from schur.report.counterexample import counterexample_html
from schur.report.html import Content, Html, folded, join, separated, table, tag
from schur.report.maths import formula
from schur.report.parts import badge, inline_link, mark, message, result_list
from schur.report.view import View
from schur.results import WORST_FIRST, ClaimResult
from schur.survey.evidence import Evidence
from schur.survey.words import Status, counted

if TYPE_CHECKING:
    from schur.printed import PrintedResult

# Worst first: a formula takes the status of its worst link.
_PRINTED_TONES: dict[str, Status] = {
    "refuted": "refuted",
    "unreadable": "error",
    "undecided": "unknown",
    "set aside": "cited",
    "outside": "missing",
    "proved": "proved",
}


class Formal:
    def __init__(self, view: View, evidence: Evidence) -> None:
        self._view = view
        self._evidence = evidence
        self._claims = evidence.result.claims
        self._relations = evidence.printed.relations if evidence.printed else ()
        self._blocks = [block for block in evidence.statements(tree.Suppose) if block.body]
        proved = evidence.result.verdict == "proved"
        self._derivation = derivation(evidence.result) if proved else None

    def failures(self) -> Html:
        error = self._evidence.error
        shown = str(error).replace(f"{self._view.folder}/", "")
        return join(
            tag("pre.failure", shown) if error else None,
            (_failed_claim(claim) for claim in self._claims if claim.verdict != "proved"),
            (_failed_relation(r) for r in self._relations if r.fails),
        )

    def statement(self, whole: bool) -> Content:
        """The claims outside the steps, or with `whole` all of them, and the companion's text."""
        if not self._claims:
            return None
        claims = [claim for claim in self._claims if whole or not claim.step]
        lines = (tag("span", line, "\n") for line in self._evidence.source.splitlines())
        listing = tag("pre.listing", tag("code", lines))
        return (
            tag("p", "A claim is about all dimensions, and all values that meet the hypotheses."),
            self._claim_list(claims),
            folded(
                ("The companion, ", tag("code", self._view.entry.companion)), listing, is_open=whole
            ),
            self._derivation_of({claim.step for claim in claims} | {""}),
        )

    def beside(self, passage: Passage) -> Content:
        """What stands behind one fact or step of the page."""
        if passage.kind == "fact":
            return self._basis(passage.label)
        claims = [claim for claim in self._claims if claim.step == passage.label]
        status = self.step_status(passage.label)
        if not (claims and status):
            return tag("p.formal", badge("cited", "no formal claim"))
        summary = (badge(status), " ", counted(len(claims), "formal claim"))
        return tag(
            "details.formal",
            tag("summary", summary),
            self._claim_list(claims),
            self._derivation_of({passage.label}),
        )

    def step_status(self, label: str) -> Status | None:
        """The worst among the step's claims and its printed formulas."""
        found: list[Status] = [claim.verdict for claim in self._claims if claim.step == label]
        found += [_PRINTED_TONES[r.status] for r in self._relations if r.step == label and r.fails]
        return next((verdict for verdict in WORST_FIRST if verdict in found), None)

    def mark_formula(self, printed: Formula, typeset: Html) -> Html:
        links = [relation for relation in self._relations if relation.formula == printed]
        if not links:
            return typeset
        worst = min(links, key=lambda link: list(_PRINTED_TONES).index(link.status))
        words = "; ".join((worst.status, *_remarks(worst)))
        tone = _PRINTED_TONES[worst.status]
        form = "block" if printed.display else "inline"
        return tag(f"span.printed.{form}.is-{tone}", typeset, mark(tone, words))

    def printed(self) -> Content:
        if not self._relations:
            return None
        statuses = [relation.status for relation in self._relations]
        counts = (
            badge(tone, f"{statuses.count(status)} {status}")
            for status, tone in reversed(_PRINTED_TONES.items())
            if status in statuses
        )
        rows = (
            (
                r.line,
                formula(r.link),
                (
                    badge(_PRINTED_TONES[r.status], r.status),
                    tag("small", message("; ".join(_remarks(r)))),
                ),
            )
            for r in self._relations
        )
        return (
            tag(
                "p", "Each relation is read from the page's own LaTeX, and marked where it stands."
            ),
            tag("p.badges", counts),
            folded("Every relation", table(("Line", "Relation", "Status"), rows)),
        )

    def trust(self) -> Content:
        rules, beneath = self._evidence.rules, self._view.unproved_beneath
        cited, grounded = self._evidence.cited_facts, self._view.status == "grounded"
        statements = (
            (tag("dt", tag("code", r), id=f"rule-{r}"), tag("dd", RULES[r])) for r in rules
        )
        return (
            tag(
                "p",
                "The parser, the shape checker and the kernel are trusted. The kernel's rules are "
                "stated and tested, not derived from measure theory.",
            ),
            rules
            and folded(f"{counted(len(rules), 'kernel rule')} used", tag("dl.rules", statements)),
            beneath
            and folded(
                f"{counted(len(beneath), 'result')} beneath it, not proved here",
                result_list(beneath),
            ),
            cited and tag("p", "Facts with nothing formal behind them: ", separated(cited), "."),
            tag("p", "Every result beneath it is proved.") if grounded else None,
        )

    def _basis(self, label: str) -> Html:
        for basis in self._evidence.bases:
            if basis.label == label and basis.kind == "rule":
                rules = (tag("code", rule, title=RULES.get(rule)) for rule in basis.names)
                return tag("p.formal", "Kernel rule ", separated(rules))
            if basis.label == label and basis.kind == "theorem":
                return tag("p.formal", "By ", separated(map(self._theorem, basis.names)))
        return tag("p.formal", "Cited only")

    def _theorem(self, name: str) -> Content:
        ref = self._view.links.get(name)
        return (mark(ref.status), inline_link(ref)) if ref else tag("code", name)

    def _claim_list(self, claims: Sequence[ClaimResult]) -> Html:
        return tag("ul.results.claims", map(self._claim, claims))

    def _claim(self, claim: ClaimResult) -> Html:
        notes: list[Content] = [f"line {claim.line}"]
        for block in self._blocks:
            if isinstance(first := block.body[0], tree.Assume) and _holds(block, claim):
                notes.append(("supposing ", _relations(first.relations)))
        if claim.lemmas:
            notes.append(("applies ", separated(map(self._theorem, claim.lemmas))))
        if claim.rules:
            notes.append(("rules: ", separated(claim.rules)))
        if claim.verdict == "proved" and not claim.witnessed:
            notes.append("no instance of its hypotheses was found")
        return tag(
            "li",
            mark(claim.verdict),
            tag("span", _relations(claim.claim.relations), tag("small", separated(notes, " · "))),
        )

    def _derivation_of(self, steps: Iterable[str]) -> Content:
        wanted = set(steps)
        passages = self._derivation.passages if self._derivation else ()
        code = "\n".join(passage.code for passage in passages if passage.step in wanted).strip()
        return code and folded("Derivation in SymPy", tag("pre", tag("code", code)))


def _holds(block: tree.Suppose, claim: ClaimResult) -> bool:
    return any(inner.line == claim.line for inner in tree.claims(block.body))


def _relations(relations: Iterable[tree.Relation]) -> Html:
    return separated((formula(_snug(to_latex(relation))) for relation in relations), "; ")


def _snug(latex: str) -> str:
    """Browsers pad a bracket that can stretch, so it stays fixed unless something tall is there."""
    is_tall = r"\begin" in latex or r"\frac" in latex
    return latex if is_tall else re.sub(r"\\(?:left|right)(?=[][()])", "", latex)


def _remarks(relation: PrintedResult) -> Iterator[str]:
    if relation.bound_to:
        yield f"as {relation.bound_to}"
    if relation.supposing:
        yield "supposing " + " and ".join(relation.supposing)
    if relation.reason:
        yield relation.reason


def _failed_claim(claim: ClaimResult) -> Html:
    return _failure(
        (badge(claim.verdict), f" The claim at line {claim.line} of the companion"),
        _relations(claim.claim.relations),
        claim,
        claim.goal and tag("p", "Left to prove: ", tag("code", claim.goal)),
    )


def _failed_relation(relation: PrintedResult) -> Html:
    status = badge(_PRINTED_TONES[relation.status], relation.status)
    place = f" The formula at line {relation.line} of the page"
    return _failure((status, place), formula(relation.link), relation)


def _failure(
    place: Content, what: Html, result: ClaimResult | PrintedResult, *more: Content
) -> Html:
    example = counterexample_html(result.counterexample) if result.counterexample else None
    return tag(
        "div.failure",
        tag("p.place", place),
        tag("p", what),
        tag("p", "Why: ", message(result.reason)),
        example,
        more,
    )
