"""Refuses an `assume` about something that is plainly random, or in a loop plainly unobserved.

This is a courtesy that turns a puzzling verdict into a message. The kernel makes its own check.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import fields

from schur import tree
from schur.tree import Expr, Statement

FIXED, OBSERVED, HIDDEN = range(3)


def misplaced_assumption(program: tree.Program) -> tuple[Statement, str] | None:
    """The first such `assume`, and what is wrong with it."""
    tracker = _Tracker()
    tracker.run(program.statements, FIXED)
    return tracker.faults[0] if tracker.faults else None


class _Tracker:
    def __init__(self) -> None:
        self.faults: list[tuple[Statement, str]] = []
        self._levels: dict[str, int] = {}
        self._observed: set[Expr] = set()

    def run(self, statements: tuple[Statement, ...], allowed: int) -> None:
        for statement in statements:
            match statement:
                case tree.Declare():
                    self._levels[statement.name] = FIXED
                case tree.Random():
                    self._levels.update({part.name: HIDDEN for part in statement.parts})
                case tree.Let() | tree.State():
                    self._levels[statement.name] = self._level(statement.value)
                case tree.Choose():
                    self._levels[statement.name] = OBSERVED
                case tree.Observe():
                    self._levels[statement.name] = min(self._level(statement.value), OBSERVED)
                    self._observed.add(statement.value)
                case tree.Assume():
                    self._check(statement, allowed)
                case tree.Suppose():
                    self.run(statement.body, allowed)
                case tree.Loop():
                    self._loop(statement)

    def _loop(self, loop: tree.Loop) -> None:
        """Two rounds: the second sees what the first made of the states."""
        updates = [statement for statement in loop.body if isinstance(statement, tree.Next)]
        observed = self._observed
        for _ in range(2):
            self._observed = set(observed)
            self.run(loop.body, OBSERVED)
            self._levels |= {
                update.name: max(self._levels[update.name], self._level(update.value))
                for update in updates
            }

    def _check(self, assume: tree.Assume, allowed: int) -> None:
        if any(isinstance(link, tree.Law | tree.Independent) for link in assume.relations):
            message = "a law or independence cannot be assumed; state it with `random` lines"
        elif self._highest(assume.relations) <= allowed:
            return
        elif allowed == FIXED:
            message = "expected a hypothesis about non-random quantities, but this one is random"
        else:
            message = "expected a function of the history, but this depends on something unobserved"
        self.faults.append((assume, message))

    def _highest(self, nodes: Iterable[object]) -> int:
        return max(map(self._level, nodes), default=FIXED)

    def _level(self, node: object) -> int:
        match node:
            case tree.Name():
                level = self._levels[node.name]
            case tree.Covariance():
                level = FIXED
            case tree.Expectation():
                given = max(self._highest(node.given.values), OBSERVED * node.given.history)
                level = min(self._level(node.operand), given)
            case Expr() | tree.Relation():
                level = self._highest(
                    getattr(node, f.name) for f in fields(node) if f.name != "shape"
                )
            case tuple():
                return self._highest(node)
            case _:
                return FIXED
        return OBSERVED if level == HIDDEN and node in self._observed else level
