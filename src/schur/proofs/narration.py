"""Follows the kernel from line to line of a file, and writes the code for what happens there."""

from __future__ import annotations

from schur import tree
from schur.kernel.ledger import Entry
from schur.kernel.ring import Poly
from schur.kernel.rules import ALGEBRA, Fact
from schur.language.text import to_text
from schur.proofs import trace
from schur.proofs.code import as_matrix, quoted
from schur.proofs.conditioning import Conditioning, Moments
from schur.proofs.expressions import Expressions
from schur.proofs.reasons import Reasons
from schur.proofs.sheet import Line, Paragraph
from schur.proofs.spelling import Speller
from schur.proofs.unfolding import only_letter

_REMARKS = {"invariant": "induction hypothesis", "observed": "what was observed"}


class Narrator:
    """What lasts from one line to the next."""

    def __init__(self, speller: Speller) -> None:
        self.speller, self.sheet = speller, speller.sheet
        self.reasons = Reasons(speller)
        self.conditioning = Conditioning(self.reasons)
        self.noise: set[str] = set()
        self._step = ""
        self._outer: list[
            tuple[tree.Statement, dict[str, Poly], dict[Fact, str], dict[str, str]]
        ] = []
        self._looped: set[str] = set()
        """The states of the loops that have ended."""
        self._uncut = dict(speller.unfold.cuts)

    def visit(self, visit: trace.Visit) -> None:
        statement = visit.statement
        if isinstance(statement, tree.Step):
            self._step = statement.label
        rules = set() if isinstance(statement, tree.Use | tree.Observe) else set(visit.rules)
        names = {node.name for node in tree.walk(statement) if isinstance(node, tree.Name)}
        if isinstance(statement, tree.Claim) and names & self._looped:
            rules.add("induction")
        self.sheet.paragraphs.append(Paragraph(self._step, statement.line, _heading(visit), rules))
        if isinstance(statement, tree.Dims):
            variables = list(map(self.sheet.variable, statement.names))
            symbols = ", ".join(f"dimension({quoted(variable)})" for variable in variables)
            self.sheet.write(Line(", ".join(variables), symbols))
        _LineTeller(self, statement).tell_all(visit.events)

    def cut(self, size: tree.Size) -> None:
        if parts := self._uncut.pop(size, None):
            sizes, ring = ", ".join(map(self.speller.size, parts)), self.speller.ring
            columns = ring.partition(parts)
            self.speller.resolved.append(ring.total((size, size), (e @ e.T for e in columns)))
            self.sheet.write(Line("", f"cut({sizes})", remark="compare block by block"))

    def open(self, block: tree.Statement) -> None:
        names, known, written = self.speller.names, self.reasons.known, self.conditioning.written
        self._outer.append((block, dict(names), dict(known), dict(written)))

    def close(self) -> None:
        block, self.speller.names, self.reasons.known, self.conditioning.written = self._outer.pop()
        if isinstance(block, tree.Loop):
            text, rules = "end: so the invariants hold after any number of rounds", {"induction"}
            self._looped |= {line.name for line in block.body if isinstance(line, tree.Next)}
        else:
            text, rules = f"end of what was supposed on line {block.line}", set()
        self.sheet.paragraphs.append(Paragraph(self._step, block.line, text, rules))


class _LineTeller:
    """Tells one visit to one line."""

    def __init__(self, narrator: Narrator, statement: tree.Statement) -> None:
        self.narrator, self.statement = narrator, statement
        self.speller, self.sheet, self.reasons = narrator.speller, narrator.sheet, narrator.reasons
        self.unfold = self.speller.unfold
        self.expressions = Expressions(self.speller)
        self.speller.nearby = []
        self._stated: dict[int, str] = {}
        """By the identity of a fact: code for it, in the form that the user gave it."""
        self._moments = Moments("", "")
        self._hypotheses: list[str] = []
        self._granted: set[str] = set()

    def tell_all(self, events: list[trace.Event]) -> None:
        if isinstance(self.statement, tree.Claim):
            # What a claim says is at hand from the start, to spell the steps that lead to it.
            early = [e for e in events if isinstance(e, trace.Evaluated) and _is_plain(e.expr)]
            events = [*early, *events]
        elif isinstance(self.statement, tree.Observe):
            # The symbol is named before the equation that defines it.
            events = sorted(events, key=lambda e: isinstance(e, Entry) and e.reason == "observed")
        for event in events:
            self._tell(event)

    def _tell(self, event: trace.Event) -> None:
        match event:
            case Entry():
                self._enter(event)
            case trace.Evaluated():
                self._evaluate(event)
            case trace.Meant():
                self._state(event)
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
                self.narrator.open(self.statement)
            case trace.Scoped():
                self.narrator.close()

    def _enter(self, entry: Entry) -> None:
        if entry.reason == "blocks":
            self.narrator.cut(entry.fact.poly.side)
        if entry.reason in ALGEBRA:
            self.reasons.follow(entry)
        elif entry.reason not in ("goal", "simplified", "claim"):
            self._take(entry, self.unfold.fact(entry.fact))

    def _take(self, entry: Entry, fact: Fact) -> None:
        """Writes down a fact that is given, and not derived."""
        if entry.reason == "lemma" and self.reasons.known.get(fact) in self._granted:
            del self.reasons.known[fact]  # The theorem is a better reason than the kernel's rule.
        if not fact.poly.terms or fact in self.reasons.known:
            return
        if entry.reason == "covariance":
            self.reasons.grant(fact, entry.reason, [])
            self._granted.add(self.reasons.known[fact])
            return
        statement = self._stated.get(id(entry.fact)) or self.speller.statement(fact)
        if isinstance(self.statement, tree.Use):
            arguments = [statement, *self._hypotheses]
            self.reasons.record(fact, f"by_lemma({', '.join(arguments)})", True, rule="lemma")
        else:
            self.reasons.record(fact, f"assume({statement})", True, _REMARKS.get(entry.reason, ""))

    def _evaluate(self, event: trace.Evaluated) -> None:
        expr, code = event.expr, ""
        if isinstance(expr, tree.Covariance):
            code = self._moments.covariance
        elif isinstance(expr, tree.Expectation):
            code = self._expectation(expr, self.unfold(event.value))
        phrase = self.expressions.add(expr, event.value, code)
        is_scalar_product = isinstance(expr, tree.Product) and expr.shape == tree.SCALAR
        is_whole = isinstance(expr, tree.Sum | tree.Block) or is_scalar_product
        if is_whole and _is_plain(expr) and phrase not in self.speller.nearby:
            self.speller.nearby.append(phrase)

    def _expectation(self, expr: tree.Expectation, value: Poly) -> str:
        operand = self.expressions.phrases[expr.operand]
        if expr.shape[1] == tree.ONE and expr.given != tree.Given():
            return self._moments.mean
        if expr.shape[1] == tree.ONE and _affine_mean(operand.value, self.narrator.noise) == value:
            return f"E({as_matrix(operand.code)})"
        code, remark = as_matrix(self.speller.say(value)), f"{to_text(expr)}, by the rule `moments`"
        return self.sheet.write(Line(self.sheet.fresh("mean"), code, remark=remark))

    def _state(self, event: trace.Meant) -> None:
        statements = self.expressions.statements(event.relation, self._moments)
        self._stated.update(zip((id(fact) for fact, _ in event.goals), statements, strict=False))
        # The kernel's own reading of the other facts serves for them.
        self._stated.update((id(fact), "") for fact, _ in event.goals[len(statements) :])

    def _require(self, event: trace.Required) -> None:
        fact, is_claimed = self.unfold.fact(event.goal), id(event.goal) in self._stated
        if isinstance(self.statement, tree.Use):
            if event.proof and self.reasons.needs_facts(event.proof):
                variable = self.reasons.variable(event.proof)
                self._hypotheses += [variable] * (variable not in self._hypotheses)
        elif is_claimed or (fact.poly.terms and fact not in self.reasons.known):
            statement = self._stated.get(id(event.goal)) or self.speller.statement(fact)
            left, _, right = statement.partition(" == ")
            if not (left == right and left.isidentifier()):
                remark = "" if is_claimed else event.purpose
                self.reasons.shorten(event.proof)
                self.reasons.prove(fact, statement, event.proof, False, remark)

    def _simplify(self, event: trace.Simplified) -> None:
        match self.statement:
            case tree.Let(name, expr) | tree.State(name, expr) if event.role.startswith("let"):
                self._define(self.sheet.variable(name), expr, event)
            case tree.Next(name, expr) if event.role == "next":
                self._define(self.sheet.fresh(f"{name}_next"), expr, event)
            case tree.Use():
                pass
            case _ if event.proof and self.reasons.needs_facts(event.proof):
                fact = self.unfold.fact(event.proof.fact)
                if fact not in self.reasons.known:
                    old, new = (
                        self.speller.say(self.unfold(p)) for p in (event.before, event.after)
                    )
                    self.reasons.prove(fact, f"{as_matrix(old)} == {new}", event.proof, False)

    def _define(self, variable: str, expr: tree.Expr, event: trace.Simplified) -> None:
        written, value = self.expressions.matrix(expr), self.unfold(event.after)
        if not (event.proof and self.reasons.needs_facts(event.proof)):
            self.speller.define(variable, written, value)
            return
        self.speller.define(variable, self.speller.say(value), value)
        fact = self.unfold.fact(event.proof.fact)
        self.reasons.prove(fact, f"{written} == {variable}", event.proof, optional=False)

    def _bind(self, name: str, value: Poly) -> None:
        speller, statement, variable = self.speller, self.statement, self.sheet.variable(name)
        char = only_letter(value)
        if isinstance(statement, tree.Observe) and not (char and speller.is_new_symbol(char)):
            speller.define(variable, self.expressions.code(statement.value), value)
            return
        if char and isinstance(statement, tree.Declare | tree.Choose | tree.Observe | tree.Loop):
            if isinstance(statement, tree.Loop):
                self.narrator.conditioning.written.clear()
                if variable in speller.letters.values():  # Facts about that symbol live on.
                    variable = self.sheet.fresh(variable)
            speller.declare(char, variable)
        speller.names[variable] = value

    def _draw(self, event: trace.Drawn) -> None:
        speller, draw, (char,) = self.speller, self.statement, event.noise.letters
        covariance = self.unfold(event.covariance)
        self.narrator.noise |= {char, speller.ring.flip(char)}
        self.narrator.conditioning.is_symmetric &= covariance == covariance.T
        if not isinstance(draw, tree.Random):
            self._noise(char, self.sheet.fresh("residual"), as_matrix(speller.say(covariance)))
            return
        names = [self.sheet.variable(part.name) for part in draw.parts]
        is_centred, spread = (
            isinstance(draw.mean, tree.Zero),
            self.expressions.matrix(draw.covariance),
        )
        if is_centred and len(names) == 1:
            self._noise(char, names[0], spread)
            return
        whole = self._noise(char, self.sheet.fresh(f"{'_'.join(names)}_noise"), spread)
        whole = whole if is_centred else f"{self.expressions.code(draw.mean)} + {whole}"
        heights = ", ".join(speller.size(part.shape[0]) for part in draw.parts)
        code = whole if len(names) == 1 else f"split({whole}, {heights})"
        self.sheet.write(Line(", ".join(names), code))

    def _noise(self, char: str, variable: str, covariance: str) -> str:
        self.speller.letters[char] = variable
        return self.sheet.write(Line(variable, f"noise({quoted(variable)}, {covariance})"))

    def _condition(self, event: trace.Conditioned) -> None:
        for inner in event.events:
            is_rewriting = isinstance(inner, trace.Simplified) and inner.role == "random"
            if isinstance(inner, Entry) or is_rewriting:
                self._tell(inner)
        if isinstance(self.statement, tree.Use) or not event.targets:
            return
        self._moments = self.narrator.conditioning.tell(event)
        told = [required for _, required in event.gains]
        for inner in event.events:
            if isinstance(inner, trace.Required) and inner not in told:
                self._require(inner)


def _is_plain(expr: tree.Expr) -> bool:
    return not any(isinstance(n, tree.Expectation | tree.Covariance) for n in tree.walk(expr))


def _affine_mean(column: Poly, noise: set[str]) -> Poly | None:
    """The terms without noise, if the column is affine in the noise."""
    constant = {}
    for (scalars, word), coefficient in column.terms.items():
        letters = [column.ring.letters[char] for char in scalars]
        inner = (w for s in letters if s.kind == "trace" for _, w in s.argument.terms)
        degree = sum(char in noise for char in word + "".join(inner))
        if degree > 1:
            return None
        if not degree:
            constant[scalars, word] = coefficient
    return Poly(column.ring, column.shape, constant)


def _heading(visit: trace.Visit) -> str:
    """The line's own text, or for a visit to a loop the part of the induction that it is."""
    purposes = (e.purpose for e in visit.events if isinstance(e, trace.Required))
    if when := next((p for p in purposes if p.startswith("the invariant holds")), None):
        relation = next(e.relation for e in visit.events if isinstance(e, trace.Meant))
        return f"{when}: {to_text(relation)}"
    match visit.statement:
        case tree.Loop() if any(isinstance(event, trace.Scoped) for event in visit.events):
            return "repeat: one round, from any state at which the invariants hold"
        case tree.Suppose(body=(first, *_)) if first.line == visit.statement.line:
            return ""
        case tree.Loop() | tree.Note():
            return ""
    return visit.statement.text
