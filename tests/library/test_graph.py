from hypothesis import given, settings
from hypothesis import strategies as st

from schur.library import graph as module
from schur.library.graph import Graph

NAMES = "abcdefg"
graphs = st.fixed_dictionaries(
    {name: st.lists(st.sampled_from(NAMES), unique=True, max_size=2) for name in NAMES}
)


def reachable(deps, name):
    found = set(deps[name])
    for _ in deps:
        found |= {further for near in found for further in deps[near]}
    return found


def test_each_result_stands_at_its_shortest_distance():
    graph = Graph({"top": ["mid", "low"], "mid": ["low", "base"], "low": ["base"], "base": []})
    assert graph.beneath("top") == [["low", "mid"], ["base"]]
    assert graph.beneath("top", 1) == [["low", "mid"]]
    assert graph.above("base") == [["low", "mid"], ["top"]]


@settings(derandomize=True, deadline=None)
@given(graphs, st.sets(st.sampled_from(NAMES)))
def test_against_brute_force(deps, unsound):
    graph = Graph(deps)
    beneath = {name: reachable(deps, name) for name in deps}
    circular = {name for name in deps if name in beneath[name]}
    assert graph.held_up == {n: sum(n in beneath[u] for u in deps if u != n) for n in deps}
    assert bool(graph.cycles()) == bool(circular)
    for cycle in graph.cycles():
        assert cycle[0] == cycle[-1]
        assert all(below in deps[above] for above, below in zip(cycle, cycle[1:], strict=False))
    solid = {name for name in deps if not (beneath[name] | {name}) & (unsound | circular)}
    assert graph.solid(set(deps) - unsound) == solid


def test_a_chain_longer_than_the_recursion_limit_and_one_pass():
    length = module._BITS_A_PASS + 10
    graph = Graph({str(i): [str(i - 1)] if i else [] for i in range(length)})
    assert graph.cycles() == []
    assert graph.held_up == {str(i): length - 1 - i for i in range(length)}
