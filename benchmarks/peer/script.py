"""What a practised SymPy user would try, from the cheapest tool, stopping at the first success."""

import sympy as sp

from schur import tree
from schur.symbolic import to_sympy


def proves(hypotheses, claims):
    given = [to_sympy(hypothesis) for hypothesis in hypotheses]
    facts = sp.And(*(fact for fact in given if isinstance(fact, sp.AppliedPredicate)))
    equations = [fact.args for fact in given if isinstance(fact, sp.Equality)]
    symmetric = [
        to_sympy(h.operand)
        for h in hypotheses
        if isinstance(h, tree.Is) and h.property in ("symmetric", "psd", "pd")
    ]
    flips = {m.T: m for m in symmetric if isinstance(m, sp.MatrixSymbol)}

    def expand(gap):
        """Inside inverses too, so that equal ones are written alike."""
        gap = gap.xreplace(flips).replace(sp.Inverse, lambda m, *_: expand(m).I)
        return gap.doit().expand().doit().xreplace(flips).doit()

    tools = (
        lambda gap: sp.block_collapse(gap).doit(),
        expand,
        lambda gap: gap.subs(equations).doit(),
        lambda gap: sp.refine(gap, facts).doit(),
        sp.simplify,
    )

    def vanishes(gap, tools):
        if gap == 0 or isinstance(gap, sp.ZeroMatrix):
            return True
        if not tools:
            return False
        gap = tools[0](gap)
        blocks = gap.blocks if isinstance(gap, sp.BlockMatrix) else [gap]
        return all(vanishes(block, tools[1:]) for block in blocks)

    def holds(claim):
        if isinstance(claim, sp.Equality):
            return vanishes(claim.lhs - claim.rhs, tools)
        return sp.ask(claim, facts) is True

    return all(holds(to_sympy(claim)) for claim in claims)
