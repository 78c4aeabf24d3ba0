"""Groups a file's claims by the hypotheses that they stand under, so that they share instances."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from schur import tree


@dataclass(frozen=True)
class Scope:
    lines: tuple[tree.Statement, ...]
    """What leads to its claims, with them in place. Inside a loop: the loop, then a part-round."""

    @property
    def claims(self) -> list[tree.Claim]:
        return [line for line in self.lines if isinstance(line, tree.Claim)]

    def places(self, program: tree.Program) -> list[int]:
        """Of its claims, among those of the program."""
        order = {id(claim): place for place, claim in enumerate(tree.claims(program.statements))}
        return [order[id(claim)] for claim in self.claims]

    def nodes(self) -> Iterator[tree.Node]:
        return tree.walk(tree.Program(self.lines))

    @cached_property
    def conditioned(self) -> list[tuple[tree.Expr, tree.Given]]:
        """Each column whose conditional law or moment its claims mention, with what is given."""
        found = []
        for node in tree.walk(tree.Program(tuple(self.claims))):
            match node:
                case (
                    tree.Law(operand, given)
                    | tree.Expectation(_, operand, given)
                    | tree.Covariance(_, operand, _, given)
                ) if given != tree.Given() and operand.shape[1] == tree.ONE:
                    found.append((operand, given))
        return list(dict.fromkeys(found))

    @property
    def claims_anything_random(self) -> bool:
        random: set[str] = set()
        for line in self.nodes():
            if isinstance(line, tree.Random):
                random.update(part.name for part in line.parts)
            elif isinstance(line, tree.State | tree.Choose) or (
                isinstance(line, tree.Let | tree.Observe) and _mentions(line, random)
            ):
                random.add(line.name)
        return any(_mentions(claim, random) for claim in self.claims)

    @property
    def has_loop(self) -> bool:
        return any(isinstance(line, tree.Loop) for line in self.lines)


def scopes(
    statements: Sequence[tree.Statement], above: Sequence[tree.Statement] = ()
) -> Iterator[Scope]:
    lines = _without_claims(above)
    for statement in statements:
        if isinstance(statement, tree.Assume | tree.Loop):
            yield from _up_to_last_claim(lines)
            lines = _without_claims(lines)
        if not isinstance(statement, tree.Suppose | tree.Use | tree.Note):
            lines.append(statement)
        if isinstance(statement, tree.Suppose | tree.Loop):
            yield from scopes(statement.body, lines)
        if isinstance(statement, tree.Loop):
            lines += statement.invariants
    yield from _up_to_last_claim(lines)


def _mentions(line: tree.Statement, names: set[str]) -> bool:
    return any(isinstance(node, tree.Name) and node.name in names for node in tree.walk(line))


def _without_claims(lines: Sequence[tree.Statement]) -> list[tree.Statement]:
    return [line for line in lines if not isinstance(line, tree.Claim)]


def _up_to_last_claim(lines: list[tree.Statement]) -> Iterator[Scope]:
    if places := [i for i, line in enumerate(lines) if isinstance(line, tree.Claim)]:
        yield Scope(tuple(lines[: places[-1] + 1]))
