"""Sets the kernel against exact evaluation: whatever it accepts is attacked."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

from outside import ROOT
from soundness.corruption import corrupt, false_facts, replayed
from soundness.generators import GENERATORS
from soundness.mutants import mutant

from schur import exact, tree
from schur.errors import SourceError
from schur.kernel import replay
from schur.language import parse
from schur.prover.knowledge import QUICK
from schur.prover.search import search

FOLDERS = {"corpus mutants": ROOT / "tests" / "corpus", "theorem mutants": ROOT / "theorems"}
BESIDE_THE_LEMMA = str(ROOT / "tests" / "soundness" / "generated.schur")
KINDS = (*GENERATORS, *FOLDERS)


@dataclass
class Tally:
    counts: Counter = field(default_factory=Counter)
    holes: list = field(default_factory=list)
    """Each false thing that was accepted, with the text of its file."""


def sample(kind, rng):
    """The text, the tree and the path of a file of that kind."""
    while kind in GENERATORS:
        text = GENERATORS[kind](rng)
        # The parser refuses a few, for an `assume` about something unobserved.
        with suppress(SourceError):
            return text, parse(text, BESIDE_THE_LEMMA), BESIDE_THE_LEMMA
    path = rng.choice(_files(kind))
    return *mutant(path.read_text(encoding="utf-8"), rng, str(path)), str(path)


@cache
def _files(kind):
    return sorted(FOLDERS[kind].rglob("*.schur"))


def trial(kind, rng, effort, tally, corruptions=2, proving=QUICK):
    """The prover works alone here, so that no counterexample turns it away from a false claim."""
    text, program, path = sample(kind, rng)
    certificate = search(program, proving).certificate()
    checked = replay(program, certificate)
    tally.counts.update(files=1, claims=len(checked.outcomes))
    tally.counts["proved"] += _attack(text, program, checked, rng, effort, tally)
    if not checked.complete:
        return
    near_text, near = mutant(text, rng, path)
    forgeries = [(near_text, near, certificate)]
    for _ in range(corruptions):
        target = rng.choice([(text, program), (near_text, near)])
        forgeries.append((*target, corrupt(certificate, rng)))
    for forged_text, forged, forgery in forgeries:
        tally.counts["forgeries"] += 1
        if survivor := replayed(forged, forgery):
            _attack(forged_text, forged, survivor, rng, 0 if forged is program else effort, tally)
        else:
            tally.counts["refused"] += 1


def _attack(text, program, checked, rng, effort, tally):
    """Records what is false among the kernel's facts and claims, and counts the claims."""
    for entry in false_facts(program, checked, rng.randrange(10**6)):
        tally.holes.append(f"{text}\nline {entry.statement.line}: a false {entry.reason}")
    pairs = zip(tree.claims(program.statements), checked.outcomes, strict=True)
    proved = [claim for claim, outcome in pairs if outcome.proved]
    for claim in proved if effort else ():
        if found := exact.refute(program, claim, max(effort // len(proved), exact.QUICK)):
            tally.holes.append(f"{text}\nline {claim.line}: {found.reason}\n{found}")
    return len(proved)
