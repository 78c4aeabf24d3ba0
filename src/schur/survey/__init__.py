"""A library with its evidence: where each result stands, and what its proof really uses."""
