"""Each rule of algebra gives true facts from true ones, and has a case that it refuses."""

from fractions import Fraction
from types import SimpleNamespace

import pytest
import strategies
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from outside import ROOT
from soundness.polynomials import Interpretation

from schur import exact, tree
from schur.exact import linalg
from schur.exact.matrices import Drawer
from schur.exact.sampling import VARIED
from schur.kernel import RULES, Rejected
from schur.kernel.faults import Unsupported
from schur.kernel.laws import Laws
from schur.kernel.ledger import Ledger
from schur.kernel.meaning import Scope
from schur.kernel.ring import Ring
from schur.kernel.rules import ALGEBRA, left_invertible, psd, zero
from schur.tree import ONE, Size

N, P, THREE = Size(("n",)), Size(("p",)), Size((), 3)


class World(Interpretation):
    """Polynomials whose symbols have random values, and facts that are true of those values."""

    def __init__(self, rng):
        super().__init__({"n": rng.randint(1, 3), "p": rng.randint(1, 3)}, {})
        self.rng, self.ring, self.drawer = rng, Ring(), Drawer(rng, VARIED)
        self.a, self.b, self.c = rng.choices([N, P, ONE, N.plus(P), N.plus(ONE)], k=3)

    def named(self, value, rows, columns):
        name = f"M{len(self.symbols)}"
        self.symbols[name] = value
        return self.ring.symbol(name, (rows, columns))

    def symbol(self, rows, columns, *properties):
        value = self.drawer.draw(rows.value(self.dims), columns.value(self.dims), properties)
        return self.named(value, rows, columns)

    def any(self, rows, columns):
        inner = self.rng.choice([N, ONE])
        product = self.symbol(rows, inner) @ self.symbol(inner, columns)
        return product * self.symbol(ONE, ONE) + self.symbol(rows, columns)

    def copy(self, poly):
        """Equal to `poly` on this instance, and not as a polynomial."""
        return self.named(self.of(poly), *poly.shape)

    def zero(self, rows, columns):
        poly = self.any(rows, columns)
        return zero(poly - self.copy(poly))

    def psd(self, size):
        return psd(self.symbol(size, size, "psd"))

    def unit(self, size):
        return self.ring.identity(size)


def _identity_multiple(w):
    s = w.symbol(ONE, ONE)
    return [zero(w.unit(w.a) * (s - w.copy(s)))]


def _square_inverse(w):
    left = w.symbol(w.a, w.a, "invertible")
    right = w.named(w.of(left).inv(), w.a, w.a)
    return [left, right, zero(left @ right - w.unit(w.a))]


def _vanishing(w):
    p = w.psd(w.a)
    null = w.copy((w.unit(w.a) - w.ring.apply("pinv", p.poly) @ p.poly) @ w.any(w.a, w.b))
    return [p, null, psd(-(null.T @ p.poly @ null))]


def _square_root(w):
    root = w.psd(w.a).poly
    return [psd(w.copy(root @ root))]


def _lyapunov(w):
    s = w.psd(w.a).poly
    c = w.copy(s @ s + s)
    in_range = zero(c @ w.ring.apply("pinv", s) @ s - c)
    return [c, psd(s), psd(s @ c + c @ s), zero(c.T - c), in_range]


def _det_nonzero(w):
    a = w.symbol(w.a, w.a, "invertible")
    return [a, left_invertible(w.ring.apply("det", a))]


def _rectangular_inverse(w):
    left, right = w.symbol(P, N), w.symbol(N, P)
    return [left, right, zero(left @ right - w.unit(P))]


ACCEPTED = {
    "combination": lambda w: [
        (w.any(w.a, w.b), w.zero(w.b, w.c), w.any(w.c, w.a)),
        (w.any(w.a, ONE), w.zero(ONE, ONE), w.any(ONE, w.a)),
    ],
    "transpose": lambda w: [w.zero(w.a, w.b)],
    "definition": lambda w: [w.any(w.a, w.b)],
    "blocks": lambda w: [w.unit(w.a), w.unit(w.b), w.unit(w.c)],
    "one_by_one": lambda w: [w.any(ONE, w.a) @ w.any(w.a, ONE)],
    "identity_multiple": _identity_multiple,
    "penrose": lambda w: [w.any(w.a, w.b), w.rng.randrange(4)],
    "square_inverse": _square_inverse,
    "equal_arguments": lambda w: [w.rng.choice(["pinv", "det"]), w.any(N, N), w.zero(N, N)],
    "squares": lambda w: [
        (Fraction(1, 2), [w.psd(ONE)], w.psd(w.b), w.any(w.b, w.a)),
        (3, [], None, w.any(w.c, w.a)),
    ],
    "rewrite": lambda w: [w.psd(w.a), w.zero(w.a, w.a)],
    "symmetry": lambda w: [w.psd(w.a)],
    "vanishing": _vanishing,
    "square_root": _square_root,
    "lyapunov": _lyapunov,
    "trace_of_zero": lambda w: [w.zero(w.a, w.a)],
    "trace_sign": lambda w: [w.psd(w.a)],
    "trace_bound": lambda w: [w.psd(w.a)],
    "dimension": lambda w: [w.unit(w.a)],
    "det_product": lambda w: [w.any(w.a, w.a), w.any(w.a, w.a)],
    "det_triangular": lambda w: [w.any(w.a, w.a), w.any(w.a, w.b), w.any(w.b, w.b)],
    "det_sylvester": lambda w: [w.any(w.a, w.b), w.any(w.b, w.a)],
    "det_leibniz": lambda w: [w.symbol(THREE, THREE)],
    "det_nonzero": _det_nonzero,
    "det_monotone": lambda w: [w.psd(w.a), w.psd(w.a)],
    "det_sign": lambda w: [w.psd(w.a)],
    "det_tangent": lambda w: [w.psd(w.a), w.psd(w.a)],
}
REFUSED = {
    "combination": lambda w: [(w.unit(N), w.psd(N), w.unit(N))],
    "transpose": lambda w: [w.psd(N)],
    "blocks": lambda w: [w.any(N, P), w.unit(N)],
    "one_by_one": lambda w: [w.any(N, N)],
    "identity_multiple": lambda w: [zero(w.symbol(N, N) * w.symbol(ONE, ONE))],
    "square_inverse": _rectangular_inverse,
    "equal_arguments": lambda w: ["det", w.any(N, N), w.psd(N)],
    "squares": lambda w: [(-1, [], None, w.any(P, N))],
    "rewrite": lambda w: [w.zero(N, N), w.psd(N)],
    "symmetry": lambda w: [w.zero(N, N)],
    "vanishing": lambda w: [w.psd(N), w.any(N, P), w.psd(P)],
    "square_root": lambda w: [w.zero(N, N)],
    "lyapunov": lambda w: [*_lyapunov(w)[:4], w.zero(w.a, w.a)],
    "trace_of_zero": lambda w: [w.psd(N)],
    "trace_sign": lambda w: [w.zero(N, N)],
    "trace_bound": lambda w: [w.zero(N, N)],
    "dimension": lambda w: [w.any(N, P)],
    "det_product": lambda w: [w.any(N, P), w.any(P, N)],
    "det_triangular": lambda w: [w.any(N, P), w.any(N, N), w.any(P, N)],
    "det_sylvester": lambda w: [w.any(N, P), w.any(P, P)],
    "det_leibniz": lambda w: [w.any(N, N)],
    "det_nonzero": lambda w: [w.any(N, N), left_invertible(w.symbol(ONE, ONE))],
    "det_monotone": lambda w: [w.psd(N), w.zero(N, N)],
    "det_sign": lambda w: [w.zero(N, N)],
    "det_tangent": lambda w: [w.zero(N, N), w.psd(N)],
}
UNCONDITIONAL = {"definition": (), "penrose": (0,)}
"""These hold of every matrix, so what is refused is to pass them off as something more."""


def test_every_rule_has_its_cases():
    assert set(ACCEPTED) == set(REFUSED) | set(UNCONDITIONAL) == set(ALGEBRA)


@pytest.mark.parametrize("rule", ACCEPTED)
@settings(max_examples=25)
@given(rng=st.randoms(use_true_random=True))
def test_true_premises_give_a_true_fact(rule, rng):
    world = World(rng)
    assert world.holds(ALGEBRA[rule](*ACCEPTED[rule](world)))


@pytest.mark.parametrize("rule", REFUSED)
@settings(max_examples=2)
@given(rng=st.randoms(use_true_random=True))
def test_a_misuse_is_refused(rule, rng):
    arguments = REFUSED[rule](World(rng))
    with pytest.raises(Rejected):
        ALGEBRA[rule](*arguments)


@pytest.mark.parametrize("rule", UNCONDITIONAL)
def test_a_rule_without_premises_does_not_show_that_a_matrix_is_invertible(rule):
    def answer(ledger, *_):
        return (rule, a, *UNCONDITIONAL[rule]), SimpleNamespace(index=0)

    ledger = Ledger(SimpleNamespace(answer=answer))
    a = ledger.ring.symbol("A", (N, N))
    with pytest.raises(Rejected, match="does not show"):
        ledger.require(left_invertible(a), "A is invertible")


@settings(max_examples=150)
@given(strategies.expressions(), st.sampled_from(exact.REGIMES[:-1]), st.integers(0, 99))
def test_the_normal_form_keeps_the_value(expr, regime, seed):
    program = tree.Program(strategies.DECLARATIONS)
    instance = next(exact.instances(program, None, regime, max_dim=3, seed=seed))
    scope = Scope(Laws(Ledger(None), has_history=False), defined=True)
    for line in program.statements:
        if isinstance(line, tree.Declare):
            symmetric = not linalg.SYMMETRIC.isdisjoint(line.properties)
            scope.values[line.name] = scope.laws.ring.symbol(line.name, line.shape, symmetric)
    try:
        value, poly = exact.Evaluation(program, None, instance).value(expr), scope.value(expr)
    except (exact.Undefined, Unsupported):
        assume(False)
    assert Interpretation(instance.dims, instance.values).of(poly) == value


def test_the_manual_states_each_rule_as_the_kernel_does():
    manual = (ROOT / "docs" / "trust.md").read_text()
    rows = [f"| `{name}` | {' '.join(text.split())} |" for name, text in RULES.items()]
    assert [row for row in rows if row not in manual] == []
