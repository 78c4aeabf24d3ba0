"""A derivation written by `schur prove`. To check it, run this file; it needs only SymPy.

Each line of the theorem's file appears as a comment, with the code that goes with it.

    prove(A == B)            SymPy expands A - B, and finds zero.
    prove(A == B, by=...)    A - B expands to that combination of earlier equations, each read as
                             left side minus right side. So it is zero too.
    prove(A >= B, by=...)    Likewise for the semidefinite order. square(W, P_psd) is W' P W.
    assume(...)              A hypothesis. Those that no step needs are left as comments.
    by_lemma, by_rule        Not algebra: taken from another theorem, or from a rule of the kernel.

Sizes stay symbolic. An inverse is a fresh symbol, of which only the stated equations are known.
A `use` has code only where a later identity needs what the theorem gives.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import sympy

# Theorem: thm-reml-projector
#
# These steps rest on rules of the kernel, and not on algebra alone.
#
# lemma (1.2): A proved theorem holds for any dimensions, values and random vectors that are
#     proved to satisfy its hypotheses.
# penrose (statement, 2.1): `X = A^+` satisfies `A X A = A` and `X A X = X`, and `A X` and `X A`
#     are symmetric.
# trace_bound (2.1): A semidefinite `P` satisfies `P <= tr(P) I`.
# trace_of_zero (2.1, 3.1): If `F = 0`, then `tr(F) = 0`. That the trace is linear and cyclic is
#     in the normal form.
# vanishing (statement, 2.1): If `P` and `-W' P W` are both semidefinite, then `P W = 0`.


def derivation():
    # ==== The model ===============================================================================

    p, k = dimension("p"), dimension("k")         # dim p, k

    # matrix X : p + k x p, full_column_rank
    X = matrix("X", k + p, p)
    X_pinv = matrix("X_pinv", p, k + p)  # stands for the pseudo inverse of X
    X_full_rank = assume(X_pinv*X == I(p))

    # matrix V : p + k x p + k, pd
    V = symmetric("V", k + p)
    V_psd = assume(V >= 0)
    V_inv = symmetric("V_inv", k + p)  # stands for the inverse of V
    V_invertible = assume(V_inv*V == I(k + p))

    # matrix K : p + k x k, full_column_rank
    K = matrix("K", k + p, k)
    K_pinv = matrix("K_pinv", k, k + p)  # stands for the pseudo inverse of K
    K_full_rank = assume(K_pinv*K == I(k))

    # assume K' X = 0
    line_6 = assume(K.T*X == 0)

    # let C = (X' V^-1 X)^-1
    #     [rests on: penrose, vanishing]
    inverse = symmetric("inverse", p)  # stands for the inverse of X.T*V_inv*X
    line_7 = by_rule("penrose", X.T*V_inv*X*inverse*X.T*V_inv*X == X.T*V_inv*X)
    line_7_2 = prove(
        -X.T*V_inv*X*(I(p) - inverse*X.T*V_inv*X*(2*I(p) - inverse*X.T*V_inv*X)) >= 0,
        by=(I(p) - X.T*V_inv*X*inverse)*line_7
    )
    V_inv_psd = prove(V_inv >= 0, by=square(V_inv, V_psd) - V_invertible*V_inv)
    line_7_3 = by_rule("vanishing", V_inv*X == V_inv*X*inverse*X.T*V_inv*X, V_inv_psd, line_7_2)
    # an inverted matrix is invertible
    line_7_4 = prove(
        inverse*X.T*V_inv*X == I(p),
        by=X_full_rank*(I(p) - inverse*X.T*V_inv*X)
        + X_pinv*V_invertible.T*(X - X*inverse*X.T*V_inv*X) - X_pinv*V*line_7_3
    )
    C = inverse

    P = V_inv - V_inv*X*C*X.T*V_inv               # let P = V^-1 - V^-1 X C X' V^-1

    # ==== Step 1.1 ================================================================================

    # claim P X = 0
    prove(P*X == 0, by=line_7_3)

    # claim P V P = P
    line_16 = prove(
        P*V*P == P, by=(I(k + p) - V_inv*X*C*X.T)*V_invertible*P + V_inv*X*line_7_4*C*X.T*V_inv
    )

    # claim P is psd
    P_psd = prove(
        P >= 0, by=square(I(k + p) - X*C*X.T*V_inv, V_inv_psd) - V_inv*X*line_7_4*C*X.T*V_inv
    )

    # ==== Step 1.2 ================================================================================

    # use lem-reml-error-contrast-covariance-is-positive-definite
    #     [rests on: lemma]
    W_inv = symmetric("W_inv", k)  # stands for the inverse of K.T*V*K
    W_invertible = by_lemma(W_inv*K.T*V*K == I(k), K_full_rank, V_psd, V_invertible)

    W = K.T*V*K                                   # let W = K' V K

    # claim [C X' V^-1; W^-1 K'] [X, V K] = I
    cut(p, k)  # compare block by block
    top = block([I(p)], [zeros(k, p)])
    bottom = block([zeros(p, k)], [I(k)])
    prove(
        block([C*X.T*V_inv], [W_inv*K.T])*block([X, V*K]) == I(k + p),
        by=top*C*X.T*V_invertible*K*bottom.T + bottom*W_invertible*bottom.T + top*line_7_4*top.T
        + bottom*W_inv*line_6*top.T + top*C*line_6.T*bottom.T
    )

    # ==== Step 2.1 ================================================================================

    # claim [X, V K] [C X' V^-1; W^-1 K'] = I
    #     [rests on: penrose, trace_bound, trace_of_zero, vanishing]
    # stands for the pseudo inverse of I(k + p) - X*C*X.T*V_inv - V*K*W_inv*K.T
    pseudo_inverse = matrix("pseudo_inverse", k + p, k + p)
    line_25 = prove(
        pseudo_inverse.T*(V_inv*X*C*X.T*(X*C*X.T*V_inv + V*K*W_inv*K.T - I(k + p))
        + K*W_inv*K.T*V*(X*C*X.T*V_inv + V*K*W_inv*K.T - I(k + p)) + I(k + p) - X*C*X.T*V_inv
        - V*K*W_inv*K.T)*pseudo_inverse >= 0,
        by=square(-(X*C*X.T*V_inv + V*K*W_inv*K.T - I(k + p))*pseudo_inverse)
    )
    line_25_2 = by_rule(
        "trace_bound",
        tr(V_inv*pseudo_inverse*pseudo_inverse.T*V_inv*X*C*X.T*X*C*X.T)*I(k + p)
        + 2*tr(V_inv*pseudo_inverse*pseudo_inverse.T*K*W_inv*K.T*V*X*C*X.T)*I(k + p)
        + tr(K*W_inv*K.T*pseudo_inverse*pseudo_inverse.T*K*W_inv*K.T*V*V)*I(k + p)
        + tr(pseudo_inverse*pseudo_inverse.T)*I(k + p)
        - 2*tr(pseudo_inverse*pseudo_inverse.T*V_inv*X*C*X.T)*I(k + p)
        - 2*tr(pseudo_inverse*pseudo_inverse.T*K*W_inv*K.T*V)*I(k + p)
        - pseudo_inverse.T*(V_inv*X*C*X.T*(X*C*X.T*V_inv + V*K*W_inv*K.T - I(k + p))
        + K*W_inv*K.T*V*(X*C*X.T*V_inv + V*K*W_inv*K.T - I(k + p)) + I(k + p) - X*C*X.T*V_inv
        - V*K*W_inv*K.T)*pseudo_inverse >= 0, line_25
    )
    line_25_3 = prove(W_inv*K.T*V*K == I(k), by=W_invertible)
    line_25_4 = by_rule(
        "trace_of_zero",
        tr(bottom*bottom.T*K*W_inv*K.T*bottom*bottom.T*V)
        + 2*tr(bottom*bottom.T*K*W_inv*K.T*top*top.T*V) + tr(top*top.T*K*W_inv*K.T*top*top.T*V)
        == tr(I(k)), line_25_3
    )
    line_25_5 = prove(V*K*W_inv*K.T == V*(top*top.T + bottom*bottom.T)*K*W_inv*K.T)
    line_25_6 = by_rule(
        "trace_of_zero",
        tr(K*W_inv*K.T*V)
        == tr(top*top.T*K*W_inv*K.T*top*top.T*V) + 2*tr(bottom*bottom.T*K*W_inv*K.T*top*top.T*V)
        + tr(bottom*bottom.T*K*W_inv*K.T*bottom*bottom.T*V), line_25_5
    )
    line_25_7 = prove(C*X.T*V_inv*X == I(p), by=line_7_4)
    line_25_8 = by_rule(
        "trace_of_zero",
        tr(bottom*bottom.T*V_inv*bottom*bottom.T*X*C*X.T)
        + 2*tr(bottom*bottom.T*V_inv*top*top.T*X*C*X.T) + tr(top*top.T*V_inv*top*top.T*X*C*X.T)
        == tr(I(p)), line_25_7
    )
    line_25_9 = prove(
        X*C*X.T*bottom*bottom.T*V_inv == (top*top.T + bottom*bottom.T)*X*C*X.T*bottom*bottom.T*V_inv
    )
    line_25_10 = by_rule(
        "trace_of_zero",
        tr(bottom*bottom.T*V_inv*X*C*X.T)
        == tr(bottom*bottom.T*V_inv*top*top.T*X*C*X.T)
        + tr(bottom*bottom.T*V_inv*bottom*bottom.T*X*C*X.T), line_25_9
    )
    line_25_11 = prove(
        X*C*X.T*top*top.T*V_inv == (top*top.T + bottom*bottom.T)*X*C*X.T*top*top.T*V_inv
    )
    line_25_12 = by_rule(
        "trace_of_zero",
        tr(top*top.T*V_inv*X*C*X.T)
        == tr(top*top.T*V_inv*top*top.T*X*C*X.T) + tr(bottom*bottom.T*V_inv*top*top.T*X*C*X.T),
        line_25_11
    )
    line_25_13 = prove(X*C*X.T*V_inv == (top*top.T + bottom*bottom.T)*X*C*X.T*V_inv)
    line_25_14 = by_rule(
        "trace_of_zero",
        tr(V_inv*X*C*X.T) == tr(top*top.T*V_inv*X*C*X.T) + tr(bottom*bottom.T*V_inv*X*C*X.T),
        line_25_13
    )
    line_25_15 = by_rule(
        "penrose",
        pseudo_inverse.T + X*C*X.T*V_inv*pseudo_inverse + V*K*W_inv*K.T*pseudo_inverse
        == pseudo_inverse.T*V_inv*X*C*X.T + pseudo_inverse.T*K*W_inv*K.T*V + pseudo_inverse
    )
    # projects onto the null space of I(k + p) - X*C*X.T*V_inv - V*K*W_inv*K.T
    null = pseudo_inverse*(X*C*X.T*V_inv + V*K*W_inv*K.T - I(k + p)) + I(k + p)
    line_25_16 = by_rule("penrose", X*C*X.T*V_inv*null + V*K*W_inv*K.T*null == null)
    line_25_17 = prove(
        (pseudo_inverse.T*(V_inv*X*C*X.T*(X*C*X.T*V_inv + V*K*W_inv*K.T)
        + K*W_inv*K.T*V*(X*C*X.T*V_inv + V*K*W_inv*K.T) + I(k + p)) + V*K*W_inv*K.T
        + X*C*X.T*P)*pseudo_inverse
        + X*C*X.T*V_inv*(pseudo_inverse*X*C*X.T*V_inv + pseudo_inverse*V*K*W_inv*K.T + I(k + p))
        + V*K*W_inv*K.T*(pseudo_inverse*X*C*X.T*V_inv + pseudo_inverse*V*K*W_inv*K.T + I(k + p))
        == (pseudo_inverse.T*(V_inv*X*C*X.T + K*W_inv*K.T*V + X*C*X.T*V_inv + V*K*W_inv*K.T)
        + V*K*W_inv*(W*W_inv*K.T + K.T*X*C*X.T*V_inv) + X*C*X.T*V_inv*V*K*W_inv*K.T)*pseudo_inverse
        + pseudo_inverse*X*C*X.T*V_inv + pseudo_inverse*V*K*W_inv*K.T + I(k + p),
        by=line_25_15*(-(X*C*X.T*V_inv + V*K*W_inv*K.T - I(k + p))*pseudo_inverse)
        + line_25_16*(pseudo_inverse + I(k + p)) - V*K*line_25_3*W_inv*K.T*pseudo_inverse
        - V*K*W_inv*line_6*C*X.T*V_inv*pseudo_inverse
        - X*C*X.T*V_invertible*K*W_inv*K.T*pseudo_inverse - X*C*line_6.T*W_inv*K.T*pseudo_inverse
        - X*line_25_7*C*X.T*V_inv*pseudo_inverse
    )
    line_25_18 = by_rule(
        "trace_of_zero",
        tr(V_inv*pseudo_inverse*pseudo_inverse.T*V_inv*X*C*X.T*X*C*X.T)
        + 2*tr(V_inv*pseudo_inverse*pseudo_inverse.T*K*W_inv*K.T*V*X*C*X.T)
        + tr(K*W_inv*K.T*pseudo_inverse*pseudo_inverse.T*K*W_inv*K.T*V*V)
        + tr(pseudo_inverse*pseudo_inverse.T) + tr(V_inv*X*C*X.T) + tr(K*W_inv*K.T*V)
        == 2*tr(pseudo_inverse*pseudo_inverse.T*V_inv*X*C*X.T)
        + 2*tr(pseudo_inverse*pseudo_inverse.T*K*W_inv*K.T*V) + tr(I(k)) + tr(I(p)), line_25_17
    )
    line_25_19 = prove(
        tr(I(k)) + tr(I(p)) == tr(K*W_inv*K.T*V) + tr(V_inv*X*C*X.T),
        by=-line_25_4 - line_25_6 - line_25_8 - line_25_10 - line_25_12 - line_25_14
    )
    line_25_20 = prove(
        2*tr(pseudo_inverse*pseudo_inverse.T*V_inv*X*C*X.T)
        + 2*tr(pseudo_inverse*pseudo_inverse.T*K*W_inv*K.T*V)
        - tr(V_inv*pseudo_inverse*pseudo_inverse.T*V_inv*X*C*X.T*X*C*X.T)
        - 2*tr(V_inv*pseudo_inverse*pseudo_inverse.T*K*W_inv*K.T*V*X*C*X.T)
        - tr(K*W_inv*K.T*pseudo_inverse*pseudo_inverse.T*K*W_inv*K.T*V*V)
        - tr(pseudo_inverse*pseudo_inverse.T) >= 0,
        by=-line_25_19 - line_25_18
    )
    line_25_21 = prove(
        -pseudo_inverse.T*(V_inv*X*C*X.T*(X*C*X.T*V_inv + V*K*W_inv*K.T - I(k + p))
        + K*W_inv*K.T*V*(X*C*X.T*V_inv + V*K*W_inv*K.T - I(k + p)) + I(k + p) - X*C*X.T*V_inv
        - V*K*W_inv*K.T)*pseudo_inverse >= 0,
        by=line_25_2 + square(I(k + p), times=[line_25_20])
    )
    line_25_22 = prove(I(k + p) >= 0, by=square(I(k + p)))
    line_25_23 = by_rule(
        "vanishing", pseudo_inverse == X*C*X.T*V_inv*pseudo_inverse + V*K*W_inv*K.T*pseudo_inverse,
        line_25_22, line_25_21
    )
    line_25_24 = prove(
        block([X, V*K])*block([C*X.T*V_inv], [W_inv*K.T]) == I(k + p),
        by=line_25_23*(X*C*X.T*V_inv + V*K*W_inv*K.T - I(k + p)) + line_25_16
    )

    # claim X C X' V^-1 + V K W^-1 K' = I
    prove(X*C*X.T*V_inv + V*K*W_inv*K.T == I(k + p), by=line_25_24)

    # claim P = K W^-1 K'
    line_27 = prove(P == K*W_inv*K.T, by=V_invertible*K*W_inv*K.T - V_inv*line_25_24)

    # ==== Step 3.1 ================================================================================

    # claim tr(P V) = tr(W^-1 W) = k
    #     [rests on: trace_of_zero]
    line_30 = prove(
        bottom.T*V_inv*V*bottom*bottom.T*V_inv*X*C*X.T*bottom == bottom.T*V_inv*X*C*X.T*bottom,
        by=bottom.T*V_invertible*bottom*bottom.T*V_inv*X*C*X.T*bottom
    )
    line_30_2 = by_rule(
        "trace_of_zero",
        tr(bottom*bottom.T*V_inv*bottom*bottom.T*V*bottom*bottom.T*V_inv*X*C*X.T)
        + tr(bottom*bottom.T*V_inv*top*top.T*V*bottom*bottom.T*V_inv*X*C*X.T)
        == tr(bottom*bottom.T*V_inv*X*C*X.T), line_30
    )
    line_30_3 = prove(
        V*V_inv*X*C*X.T*bottom*bottom.T*V_inv
        == V*(top*top.T + bottom*bottom.T)*V_inv*X*C*X.T*bottom*bottom.T*V_inv
    )
    line_30_4 = by_rule(
        "trace_of_zero",
        tr(bottom*bottom.T*V_inv*V*V_inv*X*C*X.T)
        == tr(bottom*bottom.T*V_inv*top*top.T*V*top*top.T*V_inv*X*C*X.T)
        + tr(bottom*bottom.T*V_inv*top*top.T*V*bottom*bottom.T*V_inv*X*C*X.T)
        + tr(bottom*bottom.T*V_inv*bottom*bottom.T*V*top*top.T*V_inv*X*C*X.T)
        + tr(bottom*bottom.T*V_inv*bottom*bottom.T*V*bottom*bottom.T*V_inv*X*C*X.T), line_30_3
    )
    line_30_5 = prove(X*C*X.T*V_inv*V*V_inv == (top*top.T + bottom*bottom.T)*X*C*X.T*V_inv*V*V_inv)
    line_30_6 = by_rule(
        "trace_of_zero",
        tr(V_inv*V*V_inv*X*C*X.T)
        == tr(top*top.T*V_inv*V*V_inv*X*C*X.T) + tr(bottom*bottom.T*V_inv*V*V_inv*X*C*X.T),
        line_30_5
    )
    line_30_7 = prove(
        X*C*X.T*V_inv*top*top.T*V*bottom*bottom.T*V_inv
        == (top*top.T + bottom*bottom.T)*X*C*X.T*V_inv*top*top.T*V*bottom*bottom.T*V_inv
    )
    line_30_8 = by_rule(
        "trace_of_zero",
        tr(V_inv*bottom*bottom.T*V*top*top.T*V_inv*X*C*X.T)
        == tr(top*top.T*V_inv*bottom*bottom.T*V*top*top.T*V_inv*X*C*X.T)
        + tr(bottom*bottom.T*V_inv*bottom*bottom.T*V*top*top.T*V_inv*X*C*X.T), line_30_7
    )
    line_30_9 = prove(
        X.T*V_inv*top*top.T*V*bottom*bottom.T*V_inv*X*C
        == X.T*(top*top.T + bottom*bottom.T)*V_inv*top*top.T*V*bottom*bottom.T*V_inv*X*C
    )
    line_30_10 = by_rule(
        "trace_of_zero",
        tr(V_inv*bottom*bottom.T*V*top*top.T*V_inv*X*C*X.T)
        == tr(top*top.T*V_inv*top*top.T*V*bottom*bottom.T*V_inv*X*C*X.T)
        + tr(bottom*bottom.T*V_inv*top*top.T*V*bottom*bottom.T*V_inv*X*C*X.T), line_30_9
    )
    line_30_11 = prove(
        X*C*X.T*V_inv*top*top.T*V*top*top.T*V_inv
        == (top*top.T + bottom*bottom.T)*X*C*X.T*V_inv*top*top.T*V*top*top.T*V_inv
    )
    line_30_12 = by_rule(
        "trace_of_zero",
        tr(V_inv*top*top.T*V*top*top.T*V_inv*X*C*X.T)
        == tr(top*top.T*V_inv*top*top.T*V*top*top.T*V_inv*X*C*X.T)
        + tr(bottom*bottom.T*V_inv*top*top.T*V*top*top.T*V_inv*X*C*X.T), line_30_11
    )
    line_30_13 = prove(
        V*top*top.T*V_inv*bottom*bottom.T*X*C*X.T*V_inv
        == (top*top.T + bottom*bottom.T)*V*top*top.T*V_inv*bottom*bottom.T*X*C*X.T*V_inv
    )
    line_30_14 = by_rule(
        "trace_of_zero",
        tr(bottom*bottom.T*V_inv*top*top.T*V*V_inv*X*C*X.T)
        == tr(bottom*bottom.T*V_inv*top*top.T*V*top*top.T*V_inv*X*C*X.T)
        + tr(bottom*bottom.T*V_inv*top*top.T*V*bottom*bottom.T*V_inv*X*C*X.T), line_30_13
    )
    line_30_15 = prove(
        V*top*top.T*V_inv*top*top.T*X*C*X.T*V_inv
        == (top*top.T + bottom*bottom.T)*V*top*top.T*V_inv*top*top.T*X*C*X.T*V_inv
    )
    line_30_16 = by_rule(
        "trace_of_zero",
        tr(top*top.T*V_inv*top*top.T*V*V_inv*X*C*X.T)
        == tr(top*top.T*V_inv*top*top.T*V*top*top.T*V_inv*X*C*X.T)
        + tr(top*top.T*V_inv*top*top.T*V*bottom*bottom.T*V_inv*X*C*X.T), line_30_15
    )
    line_30_17 = prove(
        top.T*V_inv*V*bottom*bottom.T*V_inv*X*C*X.T*top == 0,
        by=top.T*V_invertible*bottom*bottom.T*V_inv*X*C*X.T*top
    )
    line_30_18 = by_rule(
        "trace_of_zero",
        tr(top*top.T*V_inv*bottom*bottom.T*V*bottom*bottom.T*V_inv*X*C*X.T)
        + tr(top*top.T*V_inv*top*top.T*V*bottom*bottom.T*V_inv*X*C*X.T) == 0, line_30_17
    )
    line_30_19 = prove(
        V*V_inv*X*C*X.T*top*top.T*V_inv
        == V*(top*top.T + bottom*bottom.T)*V_inv*X*C*X.T*top*top.T*V_inv
    )
    line_30_20 = by_rule(
        "trace_of_zero",
        tr(top*top.T*V_inv*V*V_inv*X*C*X.T)
        == tr(top*top.T*V_inv*top*top.T*V*top*top.T*V_inv*X*C*X.T)
        + tr(top*top.T*V_inv*top*top.T*V*bottom*bottom.T*V_inv*X*C*X.T)
        + tr(top*top.T*V_inv*bottom*bottom.T*V*top*top.T*V_inv*X*C*X.T)
        + tr(top*top.T*V_inv*bottom*bottom.T*V*bottom*bottom.T*V_inv*X*C*X.T), line_30_19
    )
    line_30_21 = prove(
        V_inv*bottom*bottom.T*V*bottom*bottom.T*V_inv*X*C*X.T
        == (top*top.T + bottom*bottom.T)*V_inv*bottom*bottom.T*V*bottom*bottom.T*V_inv*X*C*X.T
    )
    line_30_22 = by_rule(
        "trace_of_zero",
        tr(V_inv*bottom*bottom.T*V*bottom*bottom.T*V_inv*X*C*X.T)
        == tr(top*top.T*V_inv*bottom*bottom.T*V*bottom*bottom.T*V_inv*X*C*X.T)
        + tr(bottom*bottom.T*V_inv*bottom*bottom.T*V*bottom*bottom.T*V_inv*X*C*X.T), line_30_21
    )
    line_30_23 = prove(V*V_inv*X*C*X.T*V_inv == V*(top*top.T + bottom*bottom.T)*V_inv*X*C*X.T*V_inv)
    line_30_24 = by_rule(
        "trace_of_zero",
        tr(V_inv*V*V_inv*X*C*X.T)
        == tr(V_inv*top*top.T*V*top*top.T*V_inv*X*C*X.T)
        + 2*tr(V_inv*bottom*bottom.T*V*top*top.T*V_inv*X*C*X.T)
        + tr(V_inv*bottom*bottom.T*V*bottom*bottom.T*V_inv*X*C*X.T), line_30_23
    )
    line_30_25 = prove(
        top.T*V_inv*V*top*top.T*V_inv*X*C*X.T*top == top.T*V_inv*X*C*X.T*top,
        by=top.T*V_invertible*top*top.T*V_inv*X*C*X.T*top
    )
    line_30_26 = by_rule(
        "trace_of_zero",
        tr(top*top.T*V_inv*bottom*bottom.T*V*top*top.T*V_inv*X*C*X.T)
        + tr(top*top.T*V_inv*top*top.T*V*top*top.T*V_inv*X*C*X.T) == tr(top*top.T*V_inv*X*C*X.T),
        line_30_25
    )
    line_30_27 = prove(
        V*bottom*bottom.T*V_inv*top*top.T*X*C*X.T*V_inv
        == (top*top.T + bottom*bottom.T)*V*bottom*bottom.T*V_inv*top*top.T*X*C*X.T*V_inv
    )
    line_30_28 = by_rule(
        "trace_of_zero",
        tr(top*top.T*V_inv*bottom*bottom.T*V*V_inv*X*C*X.T)
        == tr(top*top.T*V_inv*bottom*bottom.T*V*top*top.T*V_inv*X*C*X.T)
        + tr(top*top.T*V_inv*bottom*bottom.T*V*bottom*bottom.T*V_inv*X*C*X.T), line_30_27
    )
    line_30_29 = prove(
        V_inv*V*V_inv*X*C*X.T*top*top.T
        == V_inv*(top*top.T + bottom*bottom.T)*V*V_inv*X*C*X.T*top*top.T
    )
    line_30_30 = by_rule(
        "trace_of_zero",
        tr(top*top.T*V_inv*V*V_inv*X*C*X.T)
        == tr(top*top.T*V_inv*top*top.T*V*V_inv*X*C*X.T)
        + tr(top*top.T*V_inv*bottom*bottom.T*V*V_inv*X*C*X.T), line_30_29
    )
    line_30_31 = prove(
        bottom.T*V_inv*V*top*top.T*V_inv*X*C*X.T*bottom == 0,
        by=bottom.T*V_invertible*top*top.T*V_inv*X*C*X.T*bottom
    )
    line_30_32 = by_rule(
        "trace_of_zero",
        tr(bottom*bottom.T*V_inv*bottom*bottom.T*V*top*top.T*V_inv*X*C*X.T)
        + tr(bottom*bottom.T*V_inv*top*top.T*V*top*top.T*V_inv*X*C*X.T) == 0, line_30_31
    )
    line_30_33 = prove(
        V*bottom*bottom.T*V_inv*bottom*bottom.T*X*C*X.T*V_inv
        == (top*top.T + bottom*bottom.T)*V*bottom*bottom.T*V_inv*bottom*bottom.T*X*C*X.T*V_inv
    )
    line_30_34 = by_rule(
        "trace_of_zero",
        tr(bottom*bottom.T*V_inv*bottom*bottom.T*V*V_inv*X*C*X.T)
        == tr(bottom*bottom.T*V_inv*bottom*bottom.T*V*top*top.T*V_inv*X*C*X.T)
        + tr(bottom*bottom.T*V_inv*bottom*bottom.T*V*bottom*bottom.T*V_inv*X*C*X.T), line_30_33
    )
    line_30_35 = prove(V_inv*V*V_inv*X*C*X.T == V_inv*(top*top.T + bottom*bottom.T)*V*V_inv*X*C*X.T)
    line_30_36 = by_rule(
        "trace_of_zero",
        tr(V_inv*V*V_inv*X*C*X.T)
        == tr(top*top.T*V_inv*top*top.T*V*V_inv*X*C*X.T)
        + tr(top*top.T*V_inv*bottom*bottom.T*V*V_inv*X*C*X.T)
        + tr(bottom*bottom.T*V_inv*top*top.T*V*V_inv*X*C*X.T)
        + tr(bottom*bottom.T*V_inv*bottom*bottom.T*V*V_inv*X*C*X.T), line_30_35
    )
    line_30_37 = prove(
        tr(bottom*bottom.T*V_inv*bottom*bottom.T*V*top*top.T*V_inv*X*C*X.T)
        + tr(V_inv*top*top.T*V*top*top.T*V_inv*X*C*X.T) + tr(top*top.T*V_inv*V*V_inv*X*C*X.T)
        == tr(top*top.T*V_inv*bottom*bottom.T*V*bottom*bottom.T*V_inv*X*C*X.T)
        + tr(bottom*bottom.T*V_inv*top*top.T*V*V_inv*X*C*X.T)
        + 2*tr(top*top.T*V_inv*top*top.T*V*V_inv*X*C*X.T),
        by=line_30_22 + line_30_24 + line_30_30 + 2*line_30_10 + 2*line_30_12 - line_30_34
        - line_30_36 - 2*line_30_14 - 2*line_30_16
    )
    line_30_38 = prove(
        tr(bottom*bottom.T*V_inv*X*C*X.T) + tr(top*top.T*V_inv*top*top.T*V*V_inv*X*C*X.T)
        + tr(bottom*bottom.T*V_inv*top*top.T*V*V_inv*X*C*X.T) == tr(V_inv*V*V_inv*X*C*X.T),
        by=line_30_16 + line_30_14 - line_30_2 - line_30_22 - line_30_24 - 2*line_30_10 - line_30_12
        - line_30_18
    )
    line_30_39 = prove(top.T*(V*K*W_inv*K.T + X*C*X.T*V_inv)*top == I(p), by=top.T*line_25_24*top)
    line_30_40 = by_rule(
        "trace_of_zero",
        tr(bottom*bottom.T*K*W_inv*K.T*top*top.T*V) + tr(top*top.T*K*W_inv*K.T*top*top.T*V)
        + tr(bottom*bottom.T*V_inv*top*top.T*X*C*X.T) + tr(top*top.T*V_inv*top*top.T*X*C*X.T)
        == tr(I(p)), line_30_39
    )
    line_30_41 = prove(
        tr(bottom*bottom.T*V_inv*X*C*X.T) + tr(top*top.T*V_inv*X*C*X.T)
        == tr(V_inv*V*V_inv*X*C*X.T),
        by=line_30_37 + line_30_38 - line_30_32 - line_30_12 - line_30_26 - line_30_28 - line_30_30
    )
    line_30_42 = prove(
        tr(bottom*bottom.T*V_inv*bottom*bottom.T*V*bottom*bottom.T*V_inv*X*C*X.T)
        + tr(top*top.T*V_inv*V*V_inv*X*C*X.T) + tr(top*top.T*V_inv*top*top.T*V*V_inv*X*C*X.T)
        + 2*tr(bottom*bottom.T*V_inv*top*top.T*V*V_inv*X*C*X.T)
        == tr(V_inv*V*V_inv*X*C*X.T) + tr(top*top.T*V_inv*bottom*bottom.T*V*top*top.T*V_inv*X*C*X.T)
        + tr(top*top.T*V_inv*top*top.T*V*top*top.T*V_inv*X*C*X.T)
        + tr(bottom*bottom.T*V_inv*top*top.T*V*top*top.T*V_inv*X*C*X.T),
        by=line_30_8 + 2*line_30_14 + line_30_16 - line_30_4 - line_30_6 - line_30_10
    )
    line_30_43 = prove(
        tr(bottom*bottom.T*V_inv*X*C*X.T) + tr(I(p))
        == tr(V_inv*V*V_inv*X*C*X.T) + tr(bottom*bottom.T*K*W_inv*K.T*top*top.T*V)
        + tr(top*top.T*K*W_inv*K.T*top*top.T*V),
        by=line_30_28 + line_30_30 + line_30_16 + line_30_41 - line_30_20 - line_25_12 - line_30_40
    )
    line_30_44 = prove(bottom.T*V_inv*V*bottom == I(k), by=bottom.T*V_invertible*bottom)
    line_30_45 = by_rule(
        "trace_of_zero",
        tr(bottom*bottom.T*V_inv*bottom*bottom.T*V) + tr(bottom*bottom.T*V_inv*top*top.T*V)
        == tr(I(k)), line_30_44
    )
    line_30_46 = prove(V*V_inv == V*(top*top.T + bottom*bottom.T)*V_inv)
    line_30_47 = by_rule(
        "trace_of_zero",
        tr(V_inv*V)
        == tr(top*top.T*V_inv*top*top.T*V) + 2*tr(bottom*bottom.T*V_inv*top*top.T*V)
        + tr(bottom*bottom.T*V_inv*bottom*bottom.T*V), line_30_46
    )
    line_30_48 = prove(top.T*V_inv*V*top == I(p), by=top.T*V_invertible*top)
    line_30_49 = by_rule(
        "trace_of_zero",
        tr(bottom*bottom.T*V_inv*top*top.T*V) + tr(top*top.T*V_inv*top*top.T*V) == tr(I(p)),
        line_30_48
    )
    line_30_50 = prove(
        tr(V_inv*V*V_inv*X*C*X.T) == tr(I(p)),
        by=line_30_2 + line_30_14 + line_30_18 + line_30_20 + line_30_38 + line_25_8 + line_25_10
        - line_30_42 - line_30_43 - line_30_40
    )
    prove(
        tr(P*V) == tr(W_inv*W),
        by=line_30_45 + line_30_47 + line_30_49 - line_30_50 - line_25_4 - line_25_6
    )
    prove(tr(W_inv*W) == tr(I(k)), by=line_25_4 + line_25_6)

    # ==== The statement ===========================================================================

    # claim P X = 0
    prove(P*X == 0, by=line_7_3)

    # claim P V P = P
    prove(P*V*P == P, by=line_16)

    # claim P is psd
    prove(P >= 0, by=P_psd)

    # claim P = K (K' V K)^-1 K'
    prove(P == K*W_inv*K.T, by=line_27)

    # claim tr(P V) = k
    prove(tr(P*V) == tr(I(k)), by=line_30_45 + line_30_47 + line_30_49 - line_30_50)


# What follows is the same for every theorem: matrices, facts and their checks.

Word = tuple[sympy.Symbol, ...]
SHAPE: dict[sympy.Symbol, tuple[Any, Any]] = {}
TRANSPOSE: dict[sympy.Symbol, sympy.Symbol] = {}
SCALARS: dict[Word, sympy.Symbol] = {}
PLACES: dict[sympy.Symbol, tuple[Any, Any, Any]] = {}
CUTS: dict[Any, Any] = {}


class Matrix:
    """A matrix of symbolic size: an expanded polynomial in symbols that do not commute."""

    def __init__(self, polynomial: Any, rows: Any, columns: Any, is_expanded: bool = False) -> None:
        if not is_expanded:
            polynomial = sympy.expand(polynomial, power_base=False, power_exp=False, log=False)
            polynomial = sympy.Add(*(c * tidy(word) for c, word in terms(polynomial)))
        self.polynomial, self.shape = polynomial, (rows, columns)

    def __add__(self, other: Any) -> Matrix:
        if isinstance(other, int):
            other = number(other) if other else Matrix(0, *self.shape)
        if other.shape != self.shape:
            raise ValueError(f"cannot add the shapes {self.shape} and {other.shape}")
        return Matrix(self.polynomial + other.polynomial, *self.shape, is_expanded=True)

    def __mul__(self, other: Any) -> Matrix:
        if isinstance(other, Fact):
            return NotImplemented
        other = number(other) if isinstance(other, int) else other
        if self.shape[1] == other.shape[0]:
            shape = (self.shape[0], other.shape[1])
        elif (1, 1) in (self.shape, other.shape):
            shape = other.shape if self.shape == (1, 1) else self.shape
        else:
            raise ValueError(f"cannot multiply the shapes {self.shape} and {other.shape}")
        return Matrix(self.polynomial * other.polynomial, *shape)

    __radd__, __rmul__ = __add__, __mul__  # The other operand is a whole number.

    def __neg__(self) -> Matrix:
        return -1 * self

    def __sub__(self, other: Any) -> Matrix:
        return self + -other

    def __rsub__(self, other: int) -> Matrix:
        return -self + other

    def __pow__(self, exponent: int) -> Matrix:
        return Matrix(sympy.Mul(*[self.polynomial] * exponent), *self.shape)

    @property
    def T(self) -> Matrix:
        flipped = (c * sympy.Mul(*flip(word)) for c, word in terms(self.polynomial))
        return Matrix(sympy.Add(*flipped), self.shape[1], self.shape[0], is_expanded=True)

    def __eq__(self, other: Any) -> Any:
        return Statement(self - other, "zero")

    def __ge__(self, other: Any) -> Statement:
        return Statement(self - other, "psd")


@dataclass
class Statement:
    """That a matrix is zero, or that it is positive semidefinite."""

    matrix: Matrix
    kind: str


@dataclass
class Fact:
    """A statement that holds. Sums and products of facts are allowed where they hold too."""

    matrix: Matrix
    kind: str

    def __add__(self, other: Fact) -> Fact:
        return Fact(self.matrix + other.matrix, self.kind if other.kind == "zero" else other.kind)

    def __sub__(self, other: Fact) -> Fact:
        return self + -other

    def __neg__(self) -> Fact:
        return -1 * self

    def __mul__(self, right: Any) -> Fact:
        return Fact(self.holding("zero") * right, "zero")

    def __rmul__(self, left: Any) -> Fact:
        return Fact(left * self.holding("zero"), "zero")

    @property
    def T(self) -> Fact:
        return Fact(self.matrix.T, self.kind)

    def holding(self, kind: str) -> Matrix:
        if self.kind not in ("zero", kind):
            raise ValueError("an inequality is used as an equation")
        return self.matrix


def prove(statement: Statement, by: Fact | None = None) -> Fact:
    """Left side minus right side must expand to what `by` is about, or without it to zero."""
    rest = statement.matrix - (by.holding(statement.kind) if by else 0)
    if rest.polynomial != 0 and (not CUTS or in_blocks(rest).polynomial != 0):
        raise AssertionError(f"the identity is off by {rest.polynomial}")
    return assume(statement)


def assume(statement: Statement) -> Fact:
    """A hypothesis."""
    return Fact(statement.matrix, statement.kind)


def by_rule(name: str, statement: Statement, *premises: Fact) -> Fact:
    """Not checked here: the kernel's rule of that name gives it from the premises."""
    return assume(statement)


def by_lemma(statement: Statement, *hypotheses: Fact) -> Fact:
    """Not checked here: the theorem that is used gives it, and has a derivation of its own."""
    return assume(statement)


def square(w: Matrix, middle: Fact | None = None, times: Sequence[Any] = ()) -> Fact:
    """`W' P W` is semidefinite if `P` is, and so is its multiple by nonnegative scalars."""
    product = w.T * middle.holding("psd") * w if middle else w.T * w
    for factor in times:
        if not isinstance(factor, Fact) and not (number(1) * factor).polynomial.is_positive:
            raise ValueError("a weight is not a positive number")
        product = (factor.holding("psd") if isinstance(factor, Fact) else factor) * product
    return Fact(product, "psd")


def dimension(name: str) -> sympy.Symbol:
    return sympy.Dummy(name, integer=True, nonnegative=True)


def matrix(name: str, rows: Any, columns: Any) -> Matrix:
    return Matrix(letter(name, rows, columns), rows, columns)


def symmetric(name: str, size: Any) -> Matrix:
    symbol = letter(name, size, size)
    TRANSPOSE[symbol] = symbol
    return Matrix(symbol, size, size)


def number(numerator: int, denominator: int = 1) -> Matrix:
    return Matrix(sympy.Rational(numerator, denominator), 1, 1)


def I(size: Any) -> Matrix:  # noqa: E743
    return Matrix(1, size, size)


def zeros(rows: Any, columns: Any) -> Matrix:
    return Matrix(0, rows, columns)


def letter(name: str, rows: Any, columns: Any) -> sympy.Symbol:
    """A new symbol, with another for its transpose."""
    symbol, transpose = (sympy.Dummy(text, commutative=False) for text in (name, f"{name}'"))
    SHAPE.update({symbol: (rows, columns), transpose: (columns, rows)})
    TRANSPOSE.update({symbol: transpose, transpose: symbol})
    return symbol


def flip(word: Word) -> Word:
    return tuple(TRANSPOSE[symbol] for symbol in reversed(word))


def terms(polynomial: Any) -> Iterator[tuple[Any, Word]]:
    """An expanded polynomial, as coefficients and products of matrix symbols."""
    for term in sympy.Add.make_args(polynomial):
        coefficients, factors = term.args_cnc()
        powers = (factor.as_base_exp() for factor in factors)
        yield sympy.Mul(*coefficients), tuple(s for s, count in powers for _ in range(count))


def tidy(word: Word) -> Any:
    """A product in which each stretch of shape 1 x 1 has become a symbol that commutes."""
    joined = join_blocks(word) if PLACES else word
    if joined is None:
        return 0
    factors: list[Any] = []
    start = None
    for symbol in joined:
        start = len(factors) if SHAPE[symbol][0] == 1 else start
        factors.append(symbol)
        if start is not None and SHAPE[symbol][1] == 1:
            factors[start:], start = [commuting([tuple(factors[start:])])], None
    return sympy.Mul(*factors)


def commuting(words: list[Word]) -> sympy.Symbol:
    """One symbol for a number that each of these products, or its transpose, stands for."""
    least = min([*words, *map(flip, words)], key=lambda word: [s.dummy_index for s in word])
    return SCALARS.setdefault(least, sympy.Dummy(" ".join(s.name for s in least)))


def tr(a: Matrix) -> Matrix:
    """The trace: linear, and the same for every rotation of a product and for its transpose."""

    def of_word(word: Word, size: Any) -> Any:
        rotations = [word[i:] + word[:i] for i in range(len(word))]
        for rotation in rotations:
            joined, rows = join_blocks(rotation) if PLACES else rotation, SHAPE[rotation[0]][0]
            if joined != rotation:
                return 0 if joined is None else of_word(joined, rows)
            if rows == 1:
                return tidy(rotation)
        return commuting(rotations) if word else size

    return Matrix(sum(c * of_word(word, a.shape[0]) for c, word in terms(a.polynomial)), 1, 1)


def block(*rows: Sequence[Any]) -> Matrix:
    """The sum of `E_i A_ij E_j'`, where each `E` is a block column of an identity matrix."""
    grid = [[number(a) if isinstance(a, int) and a else a for a in row] for row in rows]
    heights = [next(a for a in row if a).shape[0] for row in grid]
    widths = [next(a for a in column if a).shape[1] for column in zip(*grid, strict=True)]
    whole = zeros(sum(heights), sum(widths))
    for left, row in zip(block_columns(heights), grid, strict=True):
        for right, a in zip(block_columns(widths), row, strict=True):
            whole += left * a * right.T if a else 0
    return whole


def cut(*sizes: Any) -> None:
    """From here on, matrices with `sum(sizes)` rows or columns are compared block by block."""
    CUTS[sum(sizes)] = sum(e * e.T for e in block_columns(sizes))


def in_blocks(a: Matrix) -> Matrix:
    """The same matrix, with each identity between two factors written as `sum E E'`."""

    def of_word(word: Word, size: Any) -> Matrix:
        product = CUTS.get(size) or I(size)
        for symbol in word:
            columns = SHAPE[symbol][1]
            product = product * Matrix(symbol, *SHAPE[symbol]) * (CUTS.get(columns) or I(columns))
        return product

    present = [(w, s) for w, s in SCALARS.items() if a.polynomial.has(s)]
    scalars = {s: tr(of_word(w, SHAPE[w[0]][0])).polynomial for w, s in present}
    parts = (
        c.xreplace(scalars) * of_word(w, a.shape[0]).polynomial for c, w in terms(a.polynomial)
    )
    return Matrix(sum(parts), *a.shape)


def block_columns(sizes: Sequence[Any]) -> list[Matrix]:
    places = ((sum(sizes[:i]), size, sum(sizes[i + 1 :])) for i, size in enumerate(sizes))
    return [Matrix(sympy.Mul(*block_column(*p)), sum(sizes), p[1]) for p in places]


def block_column(*place: Any) -> Word:
    """`[0; I; 0]`, for the heights of those three blocks."""
    above, height, below = place
    if above == below == 0:
        return ()
    if place not in PLACES.values():
        PLACES[letter(f"[0; I_({height}); 0]", above + height + below, height)] = place
    return tuple(symbol for symbol in PLACES if PLACES[symbol] == place)


def join_blocks(word: Word) -> Word | None:
    """The product with neighbouring block columns multiplied out, or None if that gives zero."""

    def fits(*gaps: Any) -> bool:
        return all(sympy.sympify(gap).is_nonnegative for gap in gaps)

    def join(first: sympy.Symbol, second: sympy.Symbol) -> Word | None:
        outer = PLACES.get(first) or PLACES.get(TRANSPOSE[first])
        if outer and second in PLACES:
            above, height, below = PLACES[second]
            if first in PLACES:
                return block_column(outer[0] + above, height, outer[2] + below)
            if fits(above - outer[0] - outer[1]):
                return None
            if fits(above - outer[0], below - outer[2]):
                return block_column(above - outer[0], height, below - outer[2])
        return first, second

    for i in range(len(word) - 1):
        pair = word[i : i + 2]
        joined = join(*pair)
        if joined == pair:
            joined = join(*flip(pair))
            joined = joined and flip(joined)
        if joined != pair:
            return None if joined is None else join_blocks(word[:i] + joined + word[i + 2 :])
    return word


if __name__ == "__main__":
    derivation()
    print("Every identity holds.")
