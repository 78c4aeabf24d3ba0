"""A file's theorem without its proof, and each way of weakening one of its hypotheses."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from schur import tree
from schur.language.text import to_text

WEAKER: dict[tree.Property, tree.Property] = {
    "pd": "psd",
    "psd": "symmetric",
    "positive": "nonnegative",
    "orthogonal": "invertible",
}


@dataclass(frozen=True)
class Weakening:
    before: tree.Statement
    after: tree.Statement
    change: str

    def applied_to(self, program: tree.Program) -> tree.Program:
        def change(node: tree.Node) -> tree.Node | None:
            if not isinstance(node, tree.Statement):
                return None if node is program else node
            return self.after if node.line == self.before.line and node == self.before else None

        return tree.rewrite(program, change)


def bare_theorem(program: tree.Program) -> tree.Program:
    """Only the statement's claims, if it has any, and the lines that they need."""
    marks = [node for node in program.nodes if isinstance(node, tree.Step)]

    def in_statement(claim: tree.Claim) -> bool:
        return not next((mark.label for mark in reversed(marks) if mark.line < claim.line), "")

    claims = tree.claims(program.statements)
    goals = [claim for claim in claims if claim.role == "claim" and in_statement(claim)] or claims
    return tree.Program(_needed(program.statements, {claim.line for claim in goals}, set()))


def _needed(
    statements: tuple[tree.Statement, ...], goals: set[int], used: set[str]
) -> tuple[tree.Statement, ...]:
    """Works upwards, and adds to `used` the names that the lines kept so far mention."""
    kept: list[tree.Statement] = []
    for line in reversed(statements):
        if isinstance(line, tree.Loop):
            invariants = tuple(claim for claim in line.invariants if claim.line in goals)
            line = replace(line, body=_needed(line.body, goals, used), invariants=invariants)
        elif isinstance(line, tree.Suppose) and _has_goal(line.body, goals):
            line = replace(line, body=_needed(line.body, goals, used))
        elif (
            isinstance(line, tree.Suppose | tree.Use | tree.Note | tree.Derive)
            or (isinstance(line, tree.Claim) and line.line not in goals)
            or (isinstance(line, tree.Let | tree.Declare) and line.name not in used)
        ):
            continue
        used.update(node.name for node in tree.walk(line) if isinstance(node, tree.Name))
        kept.append(line)
    return tuple(reversed(kept))


def _has_goal(statements: tuple[tree.Statement, ...], goals: set[int]) -> bool:
    return any(claim.line in goals for claim in tree.claims(statements))


def weakenings(program: tree.Program) -> Iterator[Weakening]:
    hidden = next((line for line in program.statements if isinstance(line, tree.Random)), None)
    for line in program.nodes:
        if isinstance(line, tree.Declare | tree.Choose):
            yield from _weaker_properties(line)
        if isinstance(line, tree.Choose):
            if hidden and hidden.line < line.line and not line.looks_at:
                change = f"{line.name} may look at {hidden.parts[0].name}"
                yield Weakening(line, replace(line, looks_at=hidden.parts[:1]), change)
        elif isinstance(line, tree.Random) and line.family == "Normal":
            yield Weakening(line, replace(line, family="Moments"), "Moments in place of Normal")
        elif isinstance(line, tree.Assume):
            yield from _weaker_assumptions(line)


def _weaker_properties(line: tree.Declare | tree.Choose) -> Iterator[Weakening]:
    for quality in line.properties:
        others = tuple(other for other in line.properties if other != quality)
        if weaker := WEAKER.get(quality):
            change = f"{line.name} only {weaker}"
            yield Weakening(line, replace(line, properties=(*others, weaker)), change)
        else:
            yield Weakening(
                line, replace(line, properties=others), f"{line.name} need not be {quality}"
            )


def _weaker_assumptions(line: tree.Assume) -> Iterator[Weakening]:
    for relation in line.relations:
        others = tuple(other for other in line.relations if other is not relation)
        weaker: tree.Relation
        match relation:
            case tree.Is(_, quality) if quality in WEAKER:
                weaker = replace(relation, property=WEAKER[quality])
            case tree.Compare(_, ">" | "<" as operator, _):
                weaker = replace(relation, operator=">=" if operator == ">" else "<=")
            case _:
                yield Weakening(
                    line, replace(line, relations=others), f"without {to_text(relation)}"
                )
                continue
        yield Weakening(line, replace(line, relations=(*others, weaker)), f"only {to_text(weaker)}")
