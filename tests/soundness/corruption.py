"""Damaged certificates. A replay must refuse one cleanly, or else state only what is true."""

import json
import re
from contextlib import suppress

from soundness.polynomials import Interpretation, Irrational

from schur import exact, tree
from schur.kernel import RULES, Rejected, replay

JUNK = [None, True, -1, 10**30, 0.5, "", "x", [], {}, {"fact": 0}, {"fact": -1}, {"poly": "1|1|1"}]
JUNK += [{"ratio": "-1"}, {"ratio": "1/0"}, {"size": "0"}, {"node": ["Given"]}, {"poly": "0|0"}]


def corrupt(certificate, rng):
    """A copy with one value replaced, dropped, doubled or nudged."""
    copy = json.loads(json.dumps(certificate))
    slots = list(_slots(copy))
    holder, key = rng.choice(slots)
    how = rng.random()
    if how < 0.1:
        del holder[key]
    elif how < 0.15 and isinstance(holder, list):
        holder.insert(key, holder[key])
    elif how < 0.3:
        holder[key] = rng.choice(JUNK)
    elif how < 0.5:
        other, other_key = rng.choice(slots)
        holder[key] = json.loads(json.dumps(other[other_key]))
    else:
        holder[key] = _nudged(holder[key], rng)
    return copy


def _slots(data):
    keys = range(len(data)) if isinstance(data, list) else data if isinstance(data, dict) else ()
    for key in keys:
        yield data, key
        yield from _slots(data[key])


def _nudged(value, rng):
    if isinstance(value, int):
        return value + rng.choice([-1, 1])
    if isinstance(value, list):
        return rng.sample(value, len(value))
    if not isinstance(value, str):
        return rng.choice(JUNK)
    if value in RULES or not (numbers := list(re.finditer(r"-?\d+", value))):
        return rng.choice(list(RULES))
    number = rng.choice(numbers)
    old = int(number[0])
    new = rng.choice([-old, old + 1, old - 1, 0])
    return f"{value[: number.start()]}{new}{value[number.end() :]}"


def replayed(program, certificate):
    """None if it is refused. Any other exception is a fault of the reader."""
    try:
        return replay(program, certificate)
    except Rejected:
        return None


def false_facts(program, checked, seed):
    """The entries of a proof that fail on an instance. Only plain algebra is looked at."""
    plain = tree.Dims | tree.Declare | tree.Let | tree.Assume | tree.Claim
    if not all(isinstance(statement, plain) for statement in program.statements):
        return
    regime = exact.REGIMES[seed % len(exact.REGIMES)]
    if instance := next(exact.instances(program, None, regime, max_dim=3, seed=seed), None):
        interpretation = Interpretation(instance.dims, instance.values)
        for entry in checked.ledger.journal:
            # A damaged certificate may speak of a dimension that the file does not have.
            with suppress(Irrational, KeyError):
                if not interpretation.holds(entry.fact):
                    yield entry
