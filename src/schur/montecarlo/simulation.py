"""One trial: a model with its claims, run on fresh noise in batches and judged.

The draws are cut into spans, each with a random stream of its own. A span can run anywhere, and
tallies are added in the order of the spans, so a seed gives one result for any number of workers.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from schur import tree
from schur.montecarlo.evidence import Evidence, Probe, Statistic, Tally
from schur.montecarlo.model import Model, Setup
from schur.montecarlo.paths import Batch, batch_size
from schur.montecarlo.probes import probe
from schur.montecarlo.tape import Node, Untestable

FIRST_BATCH = 1024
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

    @property
    def chooses(self) -> bool:
        return any(isinstance(node, tree.Choose) for node in tree.walk(tree.Program(self.lines)))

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


class _Recording(NamedTuple):
    probes: list[Probe | str]
    """For each claimed relation; or why it has none."""
    kept: dict[Statistic, Node]

    @property
    def untested(self) -> set[int]:
        return {place for place, each in enumerate(self.probes) if isinstance(each, str)}


def _record(trial: Trial) -> _Recording:
    recording = _Recording([], {})

    def reach(model: Model, relation: tree.Relation) -> Probe:
        if not model.kept.value.any():
            raise Untestable("the policy does not meet the `assume` lines")
        found = probe(model, relation)
        if found.statistic:
            recording.kept[found.statistic] = model.kept
        return found

    for reached in trial.relations():
        try:
            recording.probes.append(reached if isinstance(reached, str) else reach(*reached))
        except Untestable as reason:
            recording.probes.append(str(reason))
    return recording


class Simulation:
    """A trial recorded on its tape, with a probe for each claimed relation."""

    @np.errstate(all="ignore")
    def __init__(self, trial: Trial) -> None:
        _keep_freed_memory()
        self._trial = trial
        recording = _record(trial)
        # Large options can outgrow float64, and negative ones fail `assume` lines. The pilot alone
        # decides this, so the null laws still hold.
        if recording.untested and trial.chooses:
            mild = _record(replace(trial, setup=replace(trial.setup, mild=True)))
            recording = mild if mild.untested < recording.untested else recording
        self._probes, self._kept = recording

    @np.errstate(all="ignore")
    def tally(self, span: int, stages: bool = False) -> list[Tallies]:
        """The tallies of a span, last in the list. With `stages`, those at each doubling too."""
        outputs = [
            node for each, kept in self._kept.items() for node in (*each.nodes, *each.steady, kept)
        ]
        if not outputs:
            return [[]]
        steps, rng = outputs[0].tape.steps(outputs), self._trial.generator(span + 1)
        size, draws = batch_size(steps), min(SPAN, self._trial.draws - span * SPAN)
        done, total, history = 0, Tallies(), []
        while done < draws:
            stop = min(draws, max(FIRST_BATCH, 1 << done.bit_length())) if stages else draws
            count = min(size, stop - done)
            try:
                batch = Batch(steps, rng, count)
            except (Untestable, np.linalg.LinAlgError):  # NaN survives the sum over spans.
                return [[(np.array(np.nan),)] * len(self._kept)]
            total = add(total, [_tally(*each, batch, rng) for each in self._kept.items()])
            del batch  # Before the next one is built.
            done += count
            if done == stop:
                history.append(total)
        return history

    @np.errstate(all="ignore")
    def judge(self, tallies: Tallies, level: float) -> list[Finding]:
        """A finding for each claimed relation."""
        found: dict[Statistic | None, Tally] = dict(zip(self._kept, tallies, strict=True))
        findings = {each: _judge(each, found, level) for each in set(self._probes)}
        return [findings[each] for each in self._probes]


def _keep_freed_memory() -> None:
    """glibc keeps up to twice the largest block that it has freed, if that is under 32 MB.

    Without this it returns each batch's memory to the system, and faults it in again for the next.
    """
    np.empty(31 << 20, dtype=np.uint8)


def _tally(statistic: Statistic, kept: Node, batch: Batch, rng: np.random.Generator) -> Tally:
    """Over the replicates that no `assume` line excludes."""
    tables, runs = batch.tables(statistic.nodes), [*map(batch.runs, statistic.steady)]
    if not batch.runs(kept).columns.all():
        mask = batch.tables([kept])[0][0] > 0
        tables = [table.compress(mask, axis=1) for table in tables]
        runs = [each.compress(mask) for each in runs]
    return statistic.tally(rng, *tables, *runs)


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
