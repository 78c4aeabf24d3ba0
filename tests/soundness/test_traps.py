"""False statements that each sit one step away from something a rule does prove."""

import pytest

from schur.checking import check_program
from schur.language import load

NOISE = """random z ~ Moments(0, 1)
random w ~ Moments(0, 1)
random g ~ Normal(0, 1)
"""
PRIOR = "random f ~ Normal(0, 1)\n"
MATRICES = """dim n
matrix A, B : n x n
vector u, v : n
"""
MEASURE = """choose scalar a from history
random e ~ Normal(0, 1)
observe y = a f + e
"""
POSTERIOR = "claim f | history ~ Normal(mu, P)"


def filtering(body: str, below: str = POSTERIOR, above: str = "") -> str:
    """A scalar filter, which is right for the body `MEASURE`."""
    return f"""{PRIOR}{above}
        state mu = 0
        state P = 1
        repeat
          {body}
          next mu = mu + P a (y - a mu) / (a P a + 1)
          next P = P - P a a P / (a P a + 1)
        end
        {below}"""


THEOREMS = {
    "chain": "scalar c\nassume 0 < c <= 1/c\nclaim c > 0",
    "local-chain": "scalar c\nsuppose 0 < c <= 1/c\nclaim c > 0\nend",
    "local": "scalar c\nsuppose c > 0\nclaim c / c = 1\nend",
    "undefined-below": "scalar c\nclaim c = c\nlet d = 1/c",
    "constant": "scalar c\nclaim E[c] = c",
    "pair": "random a ~ Moments(0, 1)\nrandom b ~ Moments(0, 1)\nclaim E[a | b] = 0",
}
TRAPS = {
    "the best linear predictor of noise that is not Gaussian": (
        NOISE + "claim E[z | z + g] = (z + g) / 2"
    ),
    "a Gaussian target with data that is not": NOISE + "claim Cov[g | z + g] = 1/2",
    "uncorrelated sums of noise that is not Gaussian": NOISE + "claim z + w independent of z - w",
    "the coordinates of one draw": """
        random [a; b] ~ Moments(0, [1, 0; 0, 1])
        claim E[a | b] = 0""",
    "data that may be scaled to nothing": NOISE + "scalar s\nclaim E[g | s g] = g",
    "a choice that looks at the noise to come": filtering("""
        random e ~ Normal(0, 1)
        choose scalar a from history, e
        observe y = a f + e"""),
    "an unused choice that looks at the noise": filtering(
        MEASURE + "choose scalar b from history, e"
    ),
    "one noise for all rounds": f"""{PRIOR}
        state total = 0
        state count = 0
        repeat
          next total = total + f
          next count = count + 1
        end
        claim total ~ Normal(0, count)""",
    "an observation above the loop": filtering(MEASURE, above="observe first = f"),
    "an observation below the loop": filtering(MEASURE, "observe last = f\n" + POSTERIOR),
    "a second loop that does not update": filtering(MEASURE, f"repeat\n{MEASURE}end\n{POSTERIOR}"),
    "a posterior variance taken for a constant": filtering(MEASURE, "claim Cov[f - mu] = P"),
    "a prior mean on a selected history": filtering(MEASURE + "assume y > 0", "claim E[f] = 0"),
    "a prior mean in a block that selects": f"""{PRIOR}
        repeat
          {MEASURE}
          suppose y > 0
            claim E[e] = 0
          end
        end""",
    "noise whose variance was chosen": f"""{PRIOR}
        observe y = f
        repeat
          choose scalar a from history
          random e ~ Normal(0, a^2)
          claim e independent of f
        end""",
    "a state with the law of the prior, and not independent of it": f"""{PRIOR}
        state x = f
        repeat
          invariant x ~ Normal(0, 1)
          next x = -x
        end
        claim Cov[x + f] = 2""",
    "an unnamed posterior mean taken for a constant": f"""{PRIOR}
        repeat
          invariant f | history ~ Normal(E[f | history], Cov[f | history])
          {MEASURE}
        end
        claim Cov[E[f | history]] = 0""",
    "a state that only the first loop keeps symmetric": f"""{MATRICES}
        state W = A A'
        repeat
          invariant W is psd
          next W = W
        end
        repeat
          next W = A
        end
        claim W = W'""",
    "a hypothesis of a round that may not be run": """
        scalar s
        repeat
          assume s = 0
        end
        claim s = 0""",
    "a quotient that fails in the second round": """
        state k = 1
        repeat
          let r = 1/k
          next k = k - 1
        end
        claim 1 = 1""",
    "a dimension that is declared again": """
        suppose
          dim k
          assume k = 1
        end
        dim k
        claim k = 1""",
    "a hypothesis that defines its own quotient": "scalar s\nassume 0 < s < 1/s\nclaim s > 0",
    "a theorem with such a hypothesis": "use chain with c = 0\nclaim 1 = 0",
    "a theorem with such a block": "scalar c\nuse local-chain\nclaim c is nonzero",
    "a quotient in a block that does not apply": "scalar c\nuse local\nclaim c is nonzero",
    "a theorem's undefined last line": "scalar c\nuse undefined-below\nclaim c is nonzero",
    "a random value for a theorem's constant": NOISE + "use constant with c = g\nclaim g = 0",
    "uncorrelated values for a theorem's separate draws": f"""{NOISE}
        use pair with a = (3 z + 4 w) / 5, b = (4 z - 3 w) / 5
        claim E[3 z + 4 w | 4 z - 3 w] = 0""",
    "blocks that may overlap": MATRICES + "claim [1; 0 u]' [u; 0_(1 x 1)] = 0",
    "a determinant that vanishes unless n is 1": MATRICES + "claim det(u v') = 0",
    "a trace in another order": MATRICES + "claim tr(A B A' B') = tr(A A' B B')",
    "an order without symmetry": MATRICES + "assume A + A' is psd\nclaim A >= 0",
}


def last_verdict(text, folder):
    for name, theorem in THEOREMS.items():
        (folder / f"{name}.schur").write_text(theorem)
    (folder / "main.schur").write_text(text)
    return check_program(load(folder / "main.schur"), refute=False).claims[-1].verdict


@pytest.mark.parametrize("name", TRAPS)
def test_a_trap_is_not_proved(name, tmp_path):
    assert last_verdict(TRAPS[name], tmp_path) == "unknown"


def test_the_filter_that_the_traps_spoil_is_proved(tmp_path):
    assert last_verdict(filtering(MEASURE), tmp_path) == "proved"
