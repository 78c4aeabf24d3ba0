"""The static site: an index of the whole library, and a page for each result."""
