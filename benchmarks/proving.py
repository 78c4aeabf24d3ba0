"""The time for a statement, from its text to its verdict, against a SymPy script.

Our time covers parsing, search, the certificate, its replay and a witness. SymPy's covers building
the expressions and deciding. It is told each declared property, gets symmetric matrices
substituted, and tries its tools from the cheapest, stopping at the first that succeeds. Each side
has its best of several runs; SymPy's cache is cleared before each, as for a new statement.
"""

import signal
import statistics
import subprocess
import sys
import time
import warnings
from pathlib import Path

import sympy as sp
from sympy.core.cache import clear_cache

import schur
from schur import tree, views
from schur.language import parse
from schur.symbolic import to_sympy

CORPUS = Path(__file__).parent.parent / "tests" / "corpus"
HELD_OUT = Path(__file__).parent / "held_out"
"""Written when the tuning was over. Tune on one of these, and the folder needs replacing."""
PEER_SECONDS = 2
ALGEBRA = (tree.Dims, tree.Declare, tree.Let, tree.Assume, tree.Claim)


def best_time(job, runs=3):
    times = []
    for _ in range(runs):
        clear_cache()
        start = time.perf_counter()
        outcome = job()
        times.append(time.perf_counter() - start)
    return min(times), outcome


def peer_problem(program):
    """The hypotheses and claims with each `let` written out, or None if anything is random."""
    lets, hypotheses, claims = {}, [], []

    def inline(node):
        return tree.rewrite(node, lambda n: lets.get(n.name) if isinstance(n, tree.Name) else None)

    for line in program.statements:
        if not isinstance(line, ALGEBRA):
            return None
        if isinstance(line, tree.Let):
            lets[line.name] = inline(line.value)
        elif isinstance(line, tree.Declare):
            hypotheses += [tree.Is(tree.Name(line.shape, line.name), p) for p in line.properties]
        elif not isinstance(line, tree.Dims):
            (claims if isinstance(line, tree.Claim) else hypotheses).extend(inline(line.relations))
    return hypotheses, claims


def peer_proves(hypotheses, claims):
    given = [to_sympy(hypothesis) for hypothesis in hypotheses]
    facts = sp.And(*(fact for fact in given if isinstance(fact, sp.AppliedPredicate)))
    symmetric = [
        to_sympy(h.operand)
        for h in hypotheses
        if isinstance(h, tree.Is) and h.property in ("symmetric", "psd", "pd")
    ]
    flips = {m.T: m for m in symmetric if isinstance(m, sp.MatrixSymbol)}
    tools = (
        lambda e: sp.block_collapse(e).doit(),
        lambda e: e.expand().doit().xreplace(flips).doit(),
        lambda e: sp.refine(e, facts).doit(),
        sp.simplify,
    )

    def holds(claim):
        if not isinstance(claim, sp.Equality):
            return sp.ask(claim, facts) is True
        gap = claim.lhs - claim.rhs
        for tool in tools:
            gap = tool(gap)
            blocks = gap.blocks if isinstance(gap, sp.BlockMatrix) else [gap]
            if all(block == 0 or isinstance(block, sp.ZeroMatrix) for block in blocks):
                return True
        return False

    return all(holds(to_sympy(claim)) for claim in claims)


def peer_time(text):
    """None unless SymPy proves it. Whatever it raises counts as not proving."""
    problem = peer_problem(parse(text))
    signal.alarm(PEER_SECONDS)
    try:
        if not (problem and peer_proves(*problem)):
            return None
        signal.alarm(0)
        return best_time(lambda: peer_proves(*problem))[0]
    except Exception:
        return None
    finally:
        signal.alarm(0)


def cold(*arguments):
    command = [sys.executable, *arguments]
    return best_time(lambda: subprocess.run(command, capture_output=True, check=True), runs=10)[0]


def give_up(*_):
    raise TimeoutError


def main():
    signal.signal(signal.SIGALRM, give_up)
    warnings.simplefilter("ignore", DeprecationWarning)
    pairs = []
    for folder in (*sorted(CORPUS.iterdir()), HELD_OUT):
        times, verdicts = {}, []
        for path in sorted(folder.glob("*.schur")):
            text = path.read_text()
            times[path.stem], result = best_time(lambda text=text: schur.check(text))
            verdicts.append(result.verdict)
            if result.verdict == "proved" and (peer := peer_time(text)):
                pairs.append((times[path.stem], peer))
        worst = max(times, key=times.get)
        print(
            f"{folder.name:9}{views.tally(verdicts):24}"
            f"median {statistics.median(times.values()) * 1e3:6.1f} ms   "
            f"worst {times[worst] * 1e3:5.0f} ms ({worst})"
        )
    ours, theirs = (statistics.median(side) * 1e3 for side in zip(*pairs, strict=True))
    ratio = statistics.median(peer / own for own, peer in pairs)
    total = sum(peer for _, peer in pairs) / sum(own for own, _ in pairs)
    print(f"SymPy proves {len(pairs)} of these: median {theirs:.1f} ms against our {ours:.1f} ms")
    print(f"its time over ours: {ratio:.1f} at the median, {total:.1f} in total")
    check = cold("-m", "schur", "check", str(CORPUS / "true" / "mixed-core-mean.schur"))
    print(f"cold `schur check`: {check:.3f} s; `import sympy`: {cold('-c', 'import sympy'):.3f} s")


if __name__ == "__main__":
    main()
