"""Random well-shaped files whose claims are often true, and often nearly so.

Each generator takes a `random.Random` and gives a text. Claims are textbook patterns filled in
blindly, so whether one holds depends on hypotheses that the file may or may not have.
"""

import re

PROPERTIES = {
    "square": ["", "symmetric", "psd", "psd", "pd", "pd", "pd", "invertible", "orthogonal"]
    + ["idempotent", "symmetric, idempotent", "nonzero"],
    "other": ["", "", "full_column_rank", "full_row_rank", "nonzero"],
    "scalar": ["", "positive", "positive", "nonnegative", "nonzero"],
}
NAMES = {"nn": "ABC", "np": "XZ", "pp": "GH", "n1": "uv", "p1": "b", "11": "st"}

# <np> is any n x p expression; <np:1> is the same one wherever it recurs in the pattern.
HYPOTHESES = """
A B = B A
A B = 0
A B A = A
A >= B
A > <nn>
<nn> is pd
<nn> is psd
<nn> is invertible
[A, X; X', G] is psd
[A, X; X', G] is pd
[A, X; Z', G] is invertible
Z' X = 0
Z' X = I
A X = X G
A = C A C' + B
C A + A C' + B = 0
s > t
s A = 0
u' v > 0
X' A X = 0
tr(A) = 0
det(A) is nonzero
""".strip().splitlines()

CLAIMS = """
(<nn:1> <nn:2>)^-1 = <nn:2>^-1 <nn:1>^-1
(<nn:1> <np:2>)^+ = <np:2>^+ <nn:1>^+
<np:1> <np:1>^+ <np:1> = <np:1>
<np:1>^+ <np:1> = I
<np:1> <np:1>^+ <= I
<np:1>^+ = (<np:1>' <np:1>)^+ <np:1>'
(<11:1> <np:2>)^+ = <np:2>^+ <11:1>^+
(A + X G Z')^-1 = A^-1 - A^-1 X (G^-1 + Z' A^-1 X)^-1 Z' A^-1
(<nn:1> + <np:2> <np:2>')^-1 <np:2> = <nn:1>^-1 <np:2> (I + <np:2>' <nn:1>^-1 <np:2>)^-1
<nn:1> <nn:2> = <nn:2> <nn:1>
<nn> is psd
<nn> is pd
<nn> is symmetric
<nn> is invertible
<nn> is idempotent
<nn> is orthogonal
<np> is nonzero
<np> is full_column_rank
<11> > 0
<11> >= 0
<nn> = 0
<np> = 0
<np:1>' <nn> <np:1> is psd
<np:1>' <nn> <np:1> is pd
<nn:1> + <nn> >= <nn:1>
<nn:1> + <nn> > <nn:1>
(<nn:1> + <nn>)^-1 <= <nn:1>^-1
(<nn:1> + <nn>)^+ <= <nn:1>^+
<nn:1> + <nn:1>^-1 >= 2 I
<nn:1>^2 <= (<nn:1> + <nn>)^2
<nn:1> <= tr(<nn:1>) I
G - X' A^+ X is psd
A A^+ X = X
<nn:1> - <nn:1> <np:2> (<np:2>' <nn:1> <np:2> + <pp>)^+ <np:2>' <nn:1> is psd
[<nn:1>, <nn:1> <np:2>; <np:2>' <nn:1>, <np:2>' <nn:1> <np:2> + <pp>] is psd
[<nn>, <np>; 0, <pp>] is invertible
[<nn:1>, <np:2>; 0, <pp:3>]^-1 = [<nn:1>^-1, -<nn:1>^-1 <np:2> <pp:3>^-1; 0, <pp:3>^-1]
[<np:1>, <n1:2>] [<pp:3>; <1p:4>] = <np:1> <pp:3> + <n1:2> <1p:4>
[<n1:1>; <p1:2>]' [<p1:2>; <n1:1>] = <n1:1>' <n1:1> + <p1:2>' <p1:2>
tr([<nn:1>, <np>; <pn>, <pp:2>]) = tr(<nn:1>) + tr(<pp:2>)
tr(<np:1> <pn:2>) = tr(<pn:2> <np:1>)
tr(<nn:1> <nn:2> <nn:3>) = tr(<nn:3> <nn:2> <nn:1>)
tr(<nn> <nn>) >= 0
tr(<nn>) > 0
tr(<np:1> <np:1>^+) = p
tr(<np:1> <np:1>^+) <= n
(<n1:1>' <nn:2> <n1:3>)^2 <= (<n1:1>' <nn:2> <n1:1>) (<n1:3>' <nn:2> <n1:3>)
<n1:1> <n1:2>' <n1:3> = <n1:2>' <n1:3> <n1:1>
det(<nn:1> <nn:2>) = det(<nn:2>) det(<nn:1>)
det(I + <np:1> <pn:2>) = det(I + <pn:2> <np:1>)
det(<nn:1> + <n1:2> <1n:3>) = det(<nn:1>) (1 + <1n:3> <nn:1>^-1 <n1:2>)
det([<nn:1>, <np:2>; <pn:3>, <pp:4>]) = det(<nn:1>) det(<pp:4> - <pn:3> <nn:1>^-1 <np:2>)
det([<11:1>, <11:2>; <11:3>, <11:4>]) = <11:1> <11:4> - <11:2> <11:3>
det(<nn:1> + <nn>) >= det(<nn:1>)
det(<nn>) > 0
det(<nn>) >= 0
""".strip().splitlines()

# <x> is any random column of n rows.
LAWS = """
<x:1> | <x:2> ~ Normal(E[<x:1> | <x:2>], Cov[<x:1> | <x:2>])
<x:1> ~ Normal(E[<x:1>], Cov[<x:1>])
<x:1> | <x:2> ~ Moments(E[<x:1>], Cov[<x:1>])
<x> independent of <x>
<x> independent of <x> | <x>
<x:1> - E[<x:1> | <x:2>] independent of <x:2>
<x:1> - Cov[<x:1>, <x:2>] Cov[<x:2>]^+ <x:2> independent of <x:2>
E[<x:1> | <x:2>] = E[<x:1>] + Cov[<x:1>, <x:2>] Cov[<x:2>]^+ (<x:2> - E[<x:2>])
E[<x:1> | <x:2>] = E[<x:1>] + Cov[<x:1>, <x:2>] Cov[<x:2>]^-1 (<x:2> - E[<x:2>])
Cov[<x:1> | <x:2>] = Cov[<x:1>] - Cov[<x:1>, <x:2>] Cov[<x:2>]^+ Cov[<x:2>, <x:1>]
E[<x:1> | <x>] = E[<x:1>]
E[<x:1> | <x>] = <x:1>
E[<x:1> | <x:2>, <x>] = E[<x:1> | <x:2>]
E[E[<x:1> | <x:2>, <x>] | <x:2>] = E[<x:1> | <x:2>]
E[E[<x:1> | <x>]] = E[<x:1>]
Cov[<x:1>] = E[Cov[<x:1> | <x:2>]] + Cov[E[<x:1> | <x:2>]]
Cov[<x:1> | <x>] <= Cov[<x:1>]
Cov[<x> | <x>] = 0
Cov[<x>, <x> | <x>] = 0
Cov[<x:1>, <x:2>] = Cov[<x:2>, <x:1>]
Cov[<x>] is pd
E[<x:1> <x:2>'] = Cov[<x:1>, <x:2>] + E[<x:1>] E[<x:2>]'
E[<x:1>' A <x:2>] = tr(A Cov[<x:2>, <x:1>]) + E[<x:1>]' A E[<x:2>]
E[<x:1> u' <x:2>] = Cov[<x:1>, <x:2>] u + E[<x:1>] u' E[<x:2>]
E[<x:1>' u <x:2>'] = u' Cov[<x:1>, <x:2>] + E[<x:1>]' u E[<x:2>]'
Cov[<x:1>] Cov[<x:1>]^+ <x:1> = <x:1>
""".strip().splitlines()

# Each <a|b> is one of its options, and most often the first.
SEARCH = """
dim n
vector m, u : n
matrix K : n x n, <psd|pd>
matrix A, Q : n x n, psd
scalar c : <positive|nonnegative>
random f ~ <Normal|Normal|Moments>(m, K)
random e0 ~ <Normal|Moments>(0, 1)
<observe|let> y0 = <e0|e0|u' f + e0>
state x = <f|f|f + u e0>
state mu = m
state P = K
state z = <e0|y0|0 e0>
state g = <1|y0>
repeat
  <choose vector a : n from history|choose vector a : n from history, <x|y0|e0|z|mu>|let a = u>
  <choose scalar r : <positive|nonnegative> from history|let r = c|let r = 1 + g^2>
  <|||assume r = 1|assume a' P a + r is positive|assume A = 0|assume g is positive>
  random e ~ <Normal|Normal|Moments>(<0|0|0|e0>, r)
  random w ~ <Normal|Normal|Moments>(0, <Q|0 Q>)
  <observe|observe|let> y = a' x + <e|e|e|e0>
  <|||observe extra = <w|e|e0|a' f>>
  let k = P a <(a' P a + r)^+|/ (a' P a + r)>
  <|||claim <y @ history ~ Normal(y, 0)|e ~ Normal(0, r)|e independent of <y0|x|z>|P is psd>>
  <|||use noisy-sum with S = P, T = <Q|0 Q>, signal = x - mu, noise = w>
  <|||claim Cov[x - mu + w< @ history|>] = P + Q>
  <next x = x|next x = x + w|next x = A x>
  next mu = <|||A >(mu + k (y - a' mu))
  next P = <P - k a' P|P - k a' P + Q|A (P - k a' P) A>
  next z = <z|z + e|e|a' u y0|y|3/5 z + 4/5 e>
  next g = <g|r|g + r|y>
end
""".strip()
AFTER_SEARCH = """
<x|f> @ history ~ <Normal|Moments>(mu, P)
<x|f> @ history ~ Normal(E[x @ history], P)
E[x @ history] = mu
Cov[x @ history] <= <K|P>
x - mu ~ Normal(0, P)
x - mu independent of <y0|z|e0|mu>< @ history|>
E[<x|mu|f>] = m
E[z< @ history| @ y0|>] = <0|z|y0>
Cov[z< @ history| @ y0|>] = <0|1|g>
z ~ Normal(0, <1|g>)
f <|@ y0 >~ Normal(m, K)
e0 @ history ~ Normal(<y0, 0|0, 1>)
P is <psd|pd>
P <= K
g is <positive|nonnegative>
A = 0
""".strip().splitlines()


def algebra(rng):
    lines = _declarations(rng)
    lines += [
        f"assume {_fill(rng, h)}" for h in rng.sample(HYPOTHESES, rng.choice([0, 0, 1, 1, 2]))
    ]
    if rng.random() < 0.2:
        local = [f"suppose {_fill(rng, rng.choice(HYPOTHESES))}"]
        lines += [*local, f"claim {_fill(rng, rng.choice(CLAIMS))}", "end"]
    return "\n".join([*lines, f"claim {_fill(rng, rng.choice(CLAIMS))}", ""])


def laws(rng):
    return _model(rng, [f"claim {law}" for law in LAWS])


def _model(rng, endings):
    lines = ["dim n", "matrix A, B : n x n", "vector u : n", "scalar s : nonnegative"]
    lines += [f"matrix {name} : n x n, {rng.choice(['psd', 'pd'])}" for name in "PQ"]
    names = []

    def column():
        first, second = rng.choice(names), rng.choice(names)
        forms = [first] * 6 + [f"A {first}", f"{first} + {second}", f"{first} - B {second}"]
        return "(" + rng.choice([*forms, f"s {first}", f"u u' {first}", f"{first} + u"]) + ")"

    for name in "xyzw"[: rng.randint(2, 4)]:
        mean = column() if names and rng.random() < 0.6 else rng.choice(["0", "u"])
        covariance = rng.choice(["P", "Q", "P", "Q", "s I_n", "I_n", "A P A'", "0 P"])
        family = rng.choice(["Normal", "Normal", "Moments"])
        lines.append(f"random {name} ~ {family}({mean}, {covariance})")
        names.append(name)
    return "\n".join([*lines, _fill(rng, rng.choice(endings), lambda _: column()), ""])


def lemmas(rng):
    """The application of a lemma, and then something that the lemma would give."""
    signal, noise = (rng.choice([f"(<x:{i}> - E[<x:{i}>])"] * 3 + [f"<x:{i}>"]) for i in (1, 2))
    spread = rng.choice(["Cov[<x:1>]", "Cov[<x:1>]", "P"])
    use = f"use noisy-sum with S = {spread}, T = Cov[<x:2>], signal = {signal}, noise = {noise}"
    total = f"{signal} + {noise}"
    goals = [
        f"Cov[{total}] = {spread} + Cov[<x:2>]",
        f"Cov[{total}] is pd",
        f"E[{signal} | {total}] = {spread} ({spread} + Cov[<x:2>])^+ ({total})",
    ]
    return _model(rng, [f"{use}\nclaim {goal}" for goal in goals])


def loops(rng):
    text = f"{SEARCH}\nclaim {rng.choice(AFTER_SEARCH)}\n".replace("<=", "≤")
    fidelity = rng.choice([0.5, 0.8, 0.9])

    def pick(match):
        options = match[1].split("|")
        return options[0] if rng.random() < fidelity else rng.choice(options)

    while "<" in text:
        text = re.sub(r"<([^<>]*)>", pick, text)
    return text.replace("@", "|").replace("≤", "<=")


def _declarations(rng):
    lines = ["dim n, p"]
    for shape, names in NAMES.items():
        kind = "scalar" if shape == "11" else "square" if shape[0] == shape[1] else "other"
        for name in names:
            wanted = rng.choice(PROPERTIES[kind][: 3 if shape[1] == "1" != shape[0] else None])
            lines.append(f"matrix {name} : {shape[0]} x {shape[1]}" + f", {wanted}" * bool(wanted))
    return lines


def _fill(rng, pattern, make=None):
    made = {}

    def replacement(match):
        if not match[2] or match[0] not in made:
            made[match[0]] = make(match[1]) if make else expression(rng, match[1])
        return made[match[0]]

    return re.sub(r"<(\w\w?)(:\d)?>", replacement, pattern)


def expression(rng, shape, depth=None):
    """A bracketed expression over `NAMES`; `shape` is two of the characters n, p and 1."""
    depth = rng.choice([0, 0, 0, 1, 1, 2]) if depth is None else depth
    rows, columns = shape
    if depth == 0:
        return (
            rng.choice(NAMES[shape]) if shape in NAMES else f"({rng.choice(NAMES[shape[::-1]])}')"
        )

    def part(part_shape):
        return expression(rng, part_shape, rng.randrange(depth))

    inner = rng.choice("np1")
    factor, middle = part(rows + inner), part(inner + inner)
    forms = [
        f"{part(shape)} + {part(shape)}",
        f"{part(shape)} - {part(shape)}",
        f"{factor} {part(inner + columns)}",
        f"{part('11')} {part(shape)}",
        f"{part(shape)} / {part('11')}",
        f"{part(columns + rows)}'",
        f"{part(columns + rows)}^+",
    ]
    if rows == columns:
        forms += [f"{factor} {factor}'", f"{factor} {middle} {factor}'", f"I + {part(shape)}"]
        forms += [f"{part(shape)}^-1", f"{part(shape)}^2"]
    if shape == "11":
        forms += [f"tr({middle})", f"det({middle})", "2", "n"]
    return f"({rng.choice(forms)})"


GENERATORS = {"algebra": algebra, "laws": laws, "lemmas": lemmas, "loops": loops}
