"""Drafts a companion from a page: its symbols with their shapes, its facts and its steps."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress

from schur import tree
from schur.language import parse
from schur.language.resolve import resolve_expression, resolve_relation
from schur.language.scope import Scope
from schur.language.surface import Fault, Term
from schur.language.text import to_text
from schur.library.page import Page
from schur.printed.formulas import Occurrence, occurrences
from schur.printed.places import Places
from schur.printed.reading import LOST_SIGN, UNBOUND, read_links
from schur.printed.survey import Survey, survey_page, terms_within

_DEEPEST_DEFINITION = 50
_HEADING = """\
# A draft. Compare each line with the page, and add the hypotheses that it states in words.
# Then `schur check` the page."""


def draft_companion(page: Page) -> str:
    printed = occurrences(page)
    model = _Model(survey_page(printed))
    sections = {"": [_HEADING, *model.lines[""]]}
    if page.facts:
        sections[""] += ["", *(_fact(fact.label, fact.links) for fact in page.facts)]
    for step in page.steps:
        sections[step.label] = [f"step {step.label}", *model.lines[step.label]]
    _add_advice(sections, printed)
    return _joined(sections)


def _fact(label: str, cited: tuple[str, ...]) -> str:
    return f"fact {label} cited" + (f"    # {' '.join(' '.join(cited).split())}" if cited else "")


def _joined(sections: dict[str, list[str]]) -> str:
    return "\n\n".join("\n".join(lines) for lines in sections.values()) + "\n"


def _add_advice(sections: dict[str, list[str]], printed: list[Occurrence]) -> None:
    """As comments: nothing is set aside unless a person decides so."""
    program = parse(_joined(sections) + "statement\n")
    for reading in read_links(printed, Places(program)):
        result, display = reading.result, reading.occurrence.display
        if result.status == "unreadable" and not result.reason.startswith(LOST_SIGN):
            sections[result.step].append(f'# aside ${result.link}$ because "..."')
        elif result.status == "outside" and result.reason == UNBOUND:
            sections[result.step].append(f"# printed display {display} as ...    # ${result.link}$")


class _Model:
    """The lines that introduce each symbol, in the section that first uses it."""

    def __init__(self, survey: Survey) -> None:
        self._shapes = survey.shapes
        self._definitions: dict[str, Term] = {}
        self._laws: dict[str, Term] = {}
        self._moments: dict[tuple[str, str], Term] = {}
        self._properties: dict[str, tree.Property] = {}
        self._under_moments: set[str] = set()
        self._seen: set[str] = set()
        for occurrence, relation in survey.relations:
            self._learn(relation, in_proof=occurrence.role == "proof")
            self._seen.update(_names(relation))
        self._scope = Scope()
        self._open: list[str] = []
        self.lines: dict[str, list[str]] = defaultdict(list)
        self._section = self.lines[""]
        if survey.dims:
            self._add(tree.Dims(survey.dims))
        for occurrence, relation in sorted(survey.relations, key=lambda item: bool(item[0].step)):
            self._section = self.lines[occurrence.step]
            self._introduce_all(relation)

    def _learn(self, relation: Term, in_proof: bool) -> None:
        for term in terms_within(relation):
            if term.kind in ("expectation", "covariance") and term.parts[0].kind == "name":
                self._under_moments.add(term.parts[0].value)
        match relation:
            case Term("law", parts=(Term("name", value=name), given, _, _)) if not in_proof:
                if not (given.parts or given.value):
                    self._laws.setdefault(name, relation)
            case Term("chain", parts=(Term("name", value=name), right), value=("=",)):
                if right.kind not in ("zero", "number") and name not in _names(right):
                    self._definitions.setdefault(name, right)
            case Term("chain", parts=(left, Term("name", value=name)), value=("=",)) if (
                name not in self._seen and name not in _names(left) and not _has_moment(left)
            ):
                self._definitions[name] = left
            case Term("chain", parts=(left, Term("zero")), value=(">" | ">=" as sign,)):
                # `S = H P H' + R > 0` is about `S`.
                defined = (name for name, value in self._definitions.items() if value == left)
                name = left.value if left.kind == "name" else next(defined, "")
                if not in_proof:
                    self._properties.setdefault(name, self._sign_property(name, sign))
            case Term("chain", parts=(Term(kind, parts=(Term("name", value=name), given)), right)):
                if given.kind == "given" and not (given.parts or given.value or in_proof):
                    self._moments.setdefault((name, kind), right)

    def _sign_property(self, name: str, sign: str) -> tree.Property:
        if self._shapes.get(name) == tree.SCALAR:
            return "positive" if sign == ">" else "nonnegative"
        return "pd" if sign == ">" else "psd"

    def _introduce_all(self, term: Term) -> None:
        for name in _names(term):
            if name in self._shapes and name not in self._scope and name not in self._open:
                self._open.append(name)
                self._introduce(name)
                self._open.pop()

    def _introduce(self, name: str) -> None:
        held = self._properties.get(name)
        if len(self._open) < _DEEPEST_DEFINITION:
            with suppress(Fault):
                if self._define(name):
                    if held:
                        stated = Term("is", 0, (Term("name", 0, (), name),), held)
                        self._add(tree.Assume(resolve_relation(stated, self._scope)))
                    return
        comment = "    # random on the page: give its law" * (name in self._under_moments)
        self._add(tree.Declare(name, self._shapes[name], (held,) if held else ()), comment)

    def _define(self, name: str) -> bool:
        shape = self._shapes[name]
        if name in self._definitions:
            self._add(tree.Let(name, self._resolved(self._definitions[name], shape)))
            return True
        law = self._laws.get(name)
        moments = [self._moments.get((name, kind)) for kind in ("expectation", "covariance")]
        mean, covariance = law.parts[2:] if law else moments
        if not (mean and covariance):
            return False
        if covariance.kind == "name":
            self._properties.setdefault(
                covariance.value, self._sign_property(covariance.value, ">=")
            )
        self._add(
            tree.Random(
                (tree.Name(shape, name),),
                law.value if law else "Moments",
                self._resolved(mean, shape),
                self._resolved(covariance, (shape[0], shape[0])),
            )
        )
        return True

    def _resolved(self, term: Term, shape: tree.Shape) -> tree.Expr:
        self._introduce_all(term)
        value = resolve_expression(term, self._scope, shape)
        if value.shape != shape:
            raise Fault("the shapes do not fit", term.at)
        return value

    def _add(self, statement: tree.Statement, comment: str = "") -> None:
        self._scope.add(statement)
        self._section.append(to_text(statement) + comment)


def _names(term: Term) -> list[str]:
    return [inner.value for inner in terms_within(term) if inner.kind == "name"]


def _has_moment(term: Term) -> bool:
    return any(inner.kind in ("expectation", "covariance") for inner in terms_within(term))
