"""Three things that a reader must not confuse: our evidence, provenance, and recorded reviews."""

from __future__ import annotations

from schur.library.page import Page
from schur.report.html import Content, Html, folded, join, tag
from schur.report.parts import ORIGINS, STATUS_MEANINGS, badge, graph_address
from schur.report.view import View
from schur.survey.words import counted


def cards(view: View, page: Page | None) -> Html:
    return join(_evidence(view), (_provenance(page), _reviews(page)) if page else None)


def rejection(view: View) -> Content:
    """Stands beside the status, so that a rejected result never looks sound."""
    rejected = view.validation and view.validation.status == "rejected"
    return badge("refuted", "rejected by validation") if rejected else None


def all_on_trust(view: View) -> Html:
    why = "It has no companion" if view.entry.page else "It is only listed in the catalogue"
    beneath = tag("a", "the results beneath it", href=graph_address(view.entry.id, "beneath"))
    return tag(
        "p",
        f"All of it. {why}, so nothing here is checked",
        view.deps and (", and it rests on ", beneath),
        ".",
    )


def _card(name: str, heading: str, *body: Content) -> Html:
    return tag(f"section.card.{name}", tag("h2", heading), body)


def _rows(rows: list[tuple[Content, Content]]) -> Content:
    return rows and tag("dl", ((tag("dt", term), tag("dd", value)) for term, value in rows))


def _evidence(view: View) -> Html:
    rows: list[tuple[Content, Content]] = []
    if evidence := view.evidence:
        claims = evidence.result.claims
        proved = sum(claim.verdict == "proved" for claim in claims)
        rows.append(("Claims", f"{proved} of {len(claims)} proved"))
        if evidence.printed and (relations := evidence.printed.relations):
            proved = sum(relation.status == "proved" for relation in relations)
            rows.append(("Printed", f"{proved} of {counted(len(relations), 'relation')} proved"))
        rows.append(("Validation", view.validation.status if view.validation else "not run"))
        rows.append(("On trust", counted(len(view.unproved_beneath), "result") + " beneath"))
    return _card("evidence", "Our evidence", tag("p", STATUS_MEANINGS[view.status]), _rows(rows))


def _provenance(page: Page) -> Html:
    rows: list[tuple[Content, Content]] = []
    for part, origin in page.provenance.items():
        if origin in ORIGINS:
            name, meaning = ORIGINS[origin]
            rows.append((part.capitalize(), (tag("span.chip", name), tag("small", meaning))))
        else:
            rows.append((part.capitalize(), origin.replace("-", " ")))
    note = "This says where the text came from, not whether it is right."
    return _card(
        "provenance", "Provenance", _rows(rows), tag("p", note if rows else "Not recorded.")
    )


def _reviews(page: Page) -> Content:
    rows: list[tuple[Content, Content]] = [
        (key.replace("_", " ").capitalize(), text) for key, text in page.reviews.items()
    ]
    note = tag("p", "As the page records them. We have not checked these.")
    return rows and _card(
        "reviews", "Recorded reviews", note, folded(counted(len(rows), "record"), _rows(rows))
    )
