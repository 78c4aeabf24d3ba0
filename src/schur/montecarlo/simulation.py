"""One trial: a model with its claims, run on fresh noise in batches and judged.

The draws are cut into spans, each with a random stream of its own. A span can run anywhere, and
tallies are added in the order of the spans, so a seed gives one result for any number of workers.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from schur import tree
from schur.montecarlo.arrays import Array
from schur.montecarlo.evidence import Evidence, Probe, Statistic, Tally
from schur.montecarlo.model import Model, Setup
from schur.montecarlo.probes import probe
from schur.montecarlo.tape import Node, Untestable

FIRST_BATCH = 1024
BATCH = 8192
SPAN = 2**21

Tallies = list[Tally]
"""One for each distinct statistic of a trial."""
Finding = Evidence | str
"""Or the reason why there is none."""


@dataclass(frozen=True)
class Trial:
    lines: tuple[tree.Statement, ...]
    """Run in order. Each claim among them is tested where it stands."""
    setup: Setup
    draws: int
    seed: tuple[int, ...]

    @property
    def spans(self) -> int:
        return -(-self.draws // SPAN)

    def generator(self, stream: int) -> np.random.Generator:
        sequence = np.random.SeedSequence(self.seed, spawn_key=(stream,))
        return np.random.Generator(np.random.SFC64(sequence))

    def relations(self) -> Iterator[tuple[Model, tree.Relation] | str]:
        """Each claimed relation with the model as it stands there, or why it was not reached."""
        model, obstacle = Model(self.setup, self.generator(0)), ""
        for line in self.lines:
            if isinstance(line, tree.Claim):
                yield from (obstacle or (model, relation) for relation in line.relations)
            elif not obstacle:
                try:
                    model.execute(line)
                except Untestable as reason:
                    obstacle = str(reason)


def add(first: Tallies, second: Tallies) -> Tallies:
    if not (first and second):
        return first or second
    return [tuple(map(np.add, *pair)) for pair in zip(first, second, strict=True)]


class Simulation:
    """A trial recorded on its tape, with a probe for each claimed relation."""

    @np.errstate(all="ignore")
    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._probes: list[Probe | str] = []
        self._kept: dict[Statistic, Node] = {}
        for reached in trial.relations():
            try:
                self._probes.append(reached if isinstance(reached, str) else self._probe(*reached))
            except Untestable as reason:
                self._probes.append(str(reason))

    def _probe(self, model: Model, relation: tree.Relation) -> Probe:
        if not model.kept.value.any():
            raise Untestable("the policy does not meet the `assume` lines")
        found = probe(model, relation)
        if found.statistic:
            self._kept[found.statistic] = model.kept
        return found

    @np.errstate(all="ignore")
    def tally(self, span: int, stages: bool = False) -> list[Tallies]:
        """The tallies of a span, last in the list. With `stages`, those at each doubling too."""
        outputs = [
            node for statistic, kept in self._kept.items() for node in (*statistic.nodes, kept)
        ]
        if not outputs:
            return [[]]
        tape, rng = outputs[0].tape, self._trial.generator(span + 1)
        run = tape.replay(outputs)
        draws = min(SPAN, self._trial.draws - span * SPAN)
        done, total, history = 0, Tallies(), []
        while done < draws:
            count = min(BATCH if span else max(done, FIRST_BATCH), BATCH, draws - done)
            try:
                values = run(tape.draw(rng, count))
            except (Untestable, np.linalg.LinAlgError):  # NaN survives the sum over spans.
                return [[(np.array(np.nan),)] * len(self._kept)]
            batch = [
                statistic.tally(rng, *_tables(values, statistic.nodes, kept, count))
                for statistic, kept in self._kept.items()
            ]
            total = add(total, batch)
            done += count
            if done == draws or (stages and done.bit_count() == 1):
                history.append(total)
        return history

    @np.errstate(all="ignore")
    def judge(self, tallies: Tallies, level: float) -> list[Finding]:
        """A finding for each claimed relation."""
        found: dict[Statistic | None, Tally] = dict(zip(self._kept, tallies, strict=True))
        return [_judge(each, found, level) for each in self._probes]


def _tables(
    values: Mapping[Node, Array], nodes: Sequence[Node], kept: Node, count: int
) -> Iterator[Array]:
    """Each node's entries by replicates, less those that an `assume` line excludes."""
    mask = values[kept].ravel() > 0
    for node in nodes:
        table = values[node].reshape(-1, values[node].shape[3])
        if table.shape[1] < count:
            table = np.broadcast_to(table, (len(table), count))
        yield table if mask.all() else table.compress(mask, axis=1)


def _judge(test: Probe | str, tallies: dict[Statistic | None, Tally], level: float) -> Finding:
    if isinstance(test, str):
        return test
    tally = tallies.get(test.statistic, ())
    if not all(np.isfinite(sums).all() for sums in tally):
        return "a value is undefined on some draws"
    try:
        return test.judge(tally, level)
    except np.linalg.LinAlgError:
        return "the sample is too degenerate to estimate from"
