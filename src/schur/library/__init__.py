"""A library of results: its pages, their facts and steps, and the graph of what rests on what."""
