"""What `schur prove` writes for each theorem: its certificate, and a derivation in SymPy.

`store` reads and writes certificates, and needs only the kernel. `derivation` retells a replay.
"""
