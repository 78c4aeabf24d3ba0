"""What `schur prove` writes for each theorem: its certificate, and a derivation in SymPy.

`store` keeps certificates and replays them; it needs only the kernel. The rest is not trusted:

    trace        what the kernel does at each line, in a replay
    narration    the code for each such event, helped by `conditioning` and `expressions`
    reasons      what stands after `by=`, made of `combinations` of named facts
    spelling     polynomials in the user's names, after `unfolding` and `folding`
    sheet, code  variables, lines and their layout
    script       the file, which carries its own `toolkit`
"""
