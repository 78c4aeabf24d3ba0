"""Follows the kernel from line to line of a file, and writes the code for what happens there."""

from __future__ import annotations

from schur import tree
from schur.kernel.ledger import Entry
from schur.kernel.ring import Poly
from schur.kernel.rules import ALGEBRA, Fact
from schur.language.text import to_text
from schur.proofs import trace
from schur.proofs.conditioning import Moments, condition
from schur.proofs.expressions import Expressions
from schur.proofs.reasons import Reasons
from schur.proofs.sheet import Line, Paragraph, as_matrix, quoted
from schur.proofs.spelling import Speller

_MOMENTS = (tree.Expectation, tree.Covariance)
_STATED_GOALS = ("the two sides are equal", "the order holds", "it is ")


class Narrator:
    def __init__(self, speller: Speller) -> None:
        self.speller, self.sheet, self.unfold = speller, speller.sheet, speller.unfold
        self.reasons = Reasons(speller)
        self._step = ""
        self._outer: list[tuple[dict[str, Poly], dict[Fact, str]]] = []
        self._noise: set[str] = set()

    def visit(self, visit: trace.Visit) -> None:
        self.statement = statement = visit.statement
        if isinstance(statement, tree.Step):
            self._step = statement.label
        if isinstance(statement, tree.Note):
            return
        self.sheet.paragraphs.append(
            Paragraph(self._step, statement.line, _heading(visit), set(visit.rules))
        )
        self.expressions = Expressions(self.speller)
        self._stated: dict[int, str] = {}
        self._moments = Moments("", "")
        self.speller.nearby = []
        if isinstance(statement, tree.Dims):
            for variable in map(self.sheet.variable, statement.names):
                self.sheet.write(Line(variable, f"dimension({quoted(variable)})"))
        self._read_ahead(visit)
        for event in visit.events:
            self._tell(event)

    def _read_ahead(self, visit: trace.Visit) -> None:
        """What a claim says is at hand from the start, to spell the steps that lead to it."""
        if isinstance(visit.statement, tree.Claim):
            for event in visit.events:
                if isinstance(event, trace.Evaluated) and not _has_moment(event.expr):
                    self._evaluate(event)

    def _tell(self, event: trace.Event) -> None:
        match event:
            case Entry():
                self._enter(event)
            case trace.Evaluated():
                self._evaluate(event)
            case trace.Meant():
                self._mean(event)
            case trace.Required():
                self._require(event)
            case trace.Simplified():
                self._simplify(event)
            case trace.Bound():
                self._bind(event.name, self.unfold(event.value))
            case trace.Drawn():
                self._draw(event)
            case trace.Conditioned():
                self._condition(event)
            case trace.Scoped(opens=True):
                self._outer.append((dict(self.speller.names), dict(self.reasons.known)))
            case trace.Scoped():
                self.speller.names, self.reasons.known = self._outer.pop()
                self.sheet.paragraphs.append(Paragraph(self._step, 0, "end", set()))

    def _enter(self, entry: Entry) -> None:
        if entry.reason in ALGEBRA:
            return self.reasons.follow(entry)
        fact = self.unfold.fact(entry.fact)
        if entry.reason in ("goal", "simplified", "claim") or not fact.poly.terms:
            return None
        if fact in self.reasons.known:
            return None
        if entry.reason == "covariance":
            return self.reasons.grant(fact, entry.reason, [])
        statement = self._stated.get(id(entry.fact)) or self.speller.statement(fact)
        if isinstance(self.statement, tree.Use):
            code = f"by_lemma({quoted(self.statement.theorem_id)}, {statement})"
        else:
            code = f"assume({statement})"
        self.reasons.record(fact, code, optional=True)
        return None

    def _evaluate(self, event: trace.Evaluated) -> None:
        expr, code = event.expr, ""
        if isinstance(expr, tree.Covariance):
            code = self._moments.covariance
        elif isinstance(expr, tree.Expectation):
            code = self._expectation(expr, self.unfold(event.value))
        phrase = self.expressions.add(expr, event.value, code)
        if not _has_moment(expr) and phrase not in self.speller.nearby:
            self.speller.nearby.append(phrase)

    def _expectation(self, expr: tree.Expectation, value: Poly) -> str:
        operand = self.expressions.phrases[expr.operand]
        if expr.given != tree.Given() and expr.shape[1] == tree.ONE:
            return self._moments.mean
        if expr.shape[1] == tree.ONE and self._constant_part(operand.value) == value:
            return f"E({as_matrix(operand.code)})"
        code, remark = as_matrix(self.speller.say(value)), f"{to_text(expr)}, by the rule `moments`"
        return self.sheet.write(Line(self.sheet.fresh("mean"), code, remark=remark))

    def _constant_part(self, column: Poly) -> Poly | None:
        """The terms without noise, if the column is affine in the noise."""
        constant = {}
        for (scalars, word), coefficient in column.terms.items():
            letters = [column.ring.letters[char] for char in scalars]
            inner = (w for s in letters if s.kind == "trace" for _, w in s.argument.terms)
            degree = sum(char in self._noise for char in word + "".join(inner))
            if degree > 1:
                return None
            if not degree:
                constant[scalars, word] = coefficient
        return Poly(column.ring, column.shape, constant)

    def _mean(self, event: trace.Meant) -> None:
        match event.relation:
            case tree.Law(mean=mean, covariance=covariance):
                statements = [
                    f"{self._moments.mean} == {self._side(mean)}",
                    f"{self._moments.covariance} == {self._side(covariance)}",
                ]
            case tree.Independent():
                statements = [f"{self._moments.covariance} == 0"]
            case relation:
                statements = self.expressions.statements(relation)
        goals = (id(fact) for fact, _ in event.goals)
        self._stated.update(zip(goals, statements, strict=False))

    def _side(self, expr: tree.Expr) -> str:
        return "0" if isinstance(expr, tree.Zero) else self.expressions.code(expr)

    def _require(self, event: trace.Required) -> None:
        fact, statement = self.unfold.fact(event.goal), self._stated.get(id(event.goal))
        is_claimed = statement or event.purpose.startswith(_STATED_GOALS)
        if not is_claimed and (fact in self.reasons.known or not fact.poly.terms):
            return
        statement = statement or self.speller.statement(fact)
        self.reasons.prove(fact, statement, event.proof, False, "" if is_claimed else event.purpose)

    def _simplify(self, event: trace.Simplified) -> None:
        match self.statement:
            case tree.Let(name, expr) | tree.State(name, expr) if event.role.startswith("let"):
                variable = self.sheet.variable(name)
            case tree.Next(name, expr) if event.role == "next":
                variable = self.sheet.fresh(f"{name}_next")
            case _:
                return self._restate(event, optional=isinstance(self.statement, tree.Use))
        written, value = self.expressions.matrix(expr), self.unfold(event.after)
        if not (event.proof and self.reasons.needs_facts(event.proof)):
            return self.speller.define(variable, written, value)
        self.speller.define(variable, self.speller.say(value), value, "simplified")
        fact = self.unfold.fact(event.proof.fact)
        self.reasons.prove(fact, f"{written} == {variable}", event.proof, optional=False)
        return None

    def _restate(self, event: trace.Simplified, optional: bool) -> None:
        if not (event.proof and self.reasons.needs_facts(event.proof)):
            return
        fact = self.unfold.fact(event.proof.fact)
        if fact not in self.reasons.known:
            before, after = (self.speller.say(self.unfold(p)) for p in (event.before, event.after))
            self.reasons.prove(fact, f"{as_matrix(before)} == {after}", event.proof, optional)

    def _bind(self, name: str, value: Poly) -> None:
        speller, variable = self.speller, self.sheet.variable(name)
        if isinstance(self.statement, tree.Let | tree.State | tree.Random):
            speller.names[variable] = value
        elif (char := self._new_symbol(value)) is None:  # An `observe` that is only a `let`.
            assert isinstance(self.statement, tree.Observe)
            speller.define(variable, self.expressions.code(self.statement.value), value)
        else:
            if isinstance(self.statement, tree.Loop) and variable in speller.letters.values():
                variable = self.sheet.fresh(variable)  # Facts about the last loop's state live on.
            speller.declare(char, variable)
            speller.names[variable] = value

    def _new_symbol(self, value: Poly) -> str | None:
        char = value.letters[0] if value.letters else ""
        is_symbol = (
            char and value == value.ring.letter(char) and value.ring.letters[char].kind == "symbol"
        )
        declared = self.speller.letters.keys() & {char, value.ring.flip(char)}
        return char if is_symbol and not declared else None

    def _draw(self, event: trace.Drawn) -> None:
        speller, draw, (char,) = self.speller, self.statement, event.noise.letters
        self._noise |= {char, speller.ring.flip(char)}
        if not isinstance(draw, tree.Random):
            variable, covariance = (
                self.sheet.fresh("residual"),
                speller.say(self.unfold(event.covariance)),
            )
            speller.letters[char] = self._write_noise(variable, as_matrix(covariance))
            return
        names = [self.sheet.variable(part.name) for part in draw.parts]
        is_alone = isinstance(draw.mean, tree.Zero) and len(names) == 1
        variable = names[0] if is_alone else self.sheet.fresh(f"{'_'.join(names)}_noise")
        speller.letters[char] = self._write_noise(
            variable, self.expressions.matrix(draw.covariance)
        )
        whole = (
            variable
            if isinstance(draw.mean, tree.Zero)
            else f"{self.expressions.code(draw.mean)} + {variable}"
        )
        if len(names) > 1:
            heights = ", ".join(speller.size(part.shape[0]) for part in draw.parts)
            self.sheet.write(Line(", ".join(names), f"split({whole}, {heights})"))
        elif not is_alone:
            self.sheet.write(Line(names[0], whole))

    def _write_noise(self, variable: str, covariance: str) -> str:
        return self.sheet.write(Line(variable, f"noise({quoted(variable)}, {covariance})"))

    def _condition(self, event: trace.Conditioned) -> None:
        gain_goals = [required for _, required in event.gains]
        for inner in event.events:
            if (
                isinstance(inner, Entry)
                or isinstance(inner, trace.Simplified)
                and inner.role == "random"
            ):
                self._tell(inner)
        self._moments = condition(
            event, self.reasons, optional=isinstance(self.statement, tree.Use)
        )
        for inner in event.events:
            if isinstance(inner, trace.Required) and inner not in gain_goals:
                self._require(inner)


def _has_moment(expr: tree.Expr) -> bool:
    return any(isinstance(node, _MOMENTS) for node in tree.walk(expr))


def _heading(visit: trace.Visit) -> str:
    """The line's own text, or for a visit to a loop the part of the induction that it is."""
    purposes = (e.purpose for e in visit.events if isinstance(e, trace.Required))
    when = next((p for p in purposes if p.startswith("the invariant holds")), None)
    if when:
        relation = next(e.relation for e in visit.events if isinstance(e, trace.Meant))
        return f"{when}: {to_text(relation)}"
    if isinstance(visit.statement, tree.Loop):
        starts_round = any(isinstance(event, trace.Scoped) for event in visit.events)
        return "repeat (any round: the invariants are assumed)" if starts_round else ""
    return visit.statement.text
