"""The refuter and the witness search on the corpus: how many they settle, and in what time."""

from pathlib import Path
from statistics import median
from time import process_time

from schur import exact, tree
from schur.language import load

CORPUS = Path(__file__).resolve().parent.parent / "tests" / "corpus"


def refuted(program: tree.Program) -> bool:
    claims = tree.claims(program.statements)
    return any(exact.refute(program, c, e) for e in (exact.QUICK, exact.FULL) for c in claims)


def witnessed(program: tree.Program) -> bool:
    return all(exact.witness(program, claim) for claim in tree.claims(program.statements))


def spared(program: tree.Program) -> bool:
    return not any(exact.refute(program, c, exact.QUICK) for c in tree.claims(program.statements))


def main() -> None:
    false = [load(path) for path in sorted(CORPUS.glob("false/*.schur"))]
    true = [load(path) for path in sorted(CORPUS.glob("*/*.schur")) if path.parent.name != "false"]
    print(f"{'job':<36}{'files':>12}{'median ms':>12}{'worst ms':>12}")
    for name, job, programs in (
        ("refute, shrink and replay", refuted, false),
        ("find a witness", witnessed, true),
        ("quick search that finds nothing", spared, true),
    ):
        done, times = 0, []
        for program in programs:
            start = process_time()
            done += job(program)
            times.append(1000 * (process_time() - start))
        print(f"{name:<36}{f'{done}/{len(programs)}':>12}{median(times):>12.2f}{max(times):>12.1f}")


if __name__ == "__main__":
    main()
