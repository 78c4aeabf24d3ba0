"""The graph for other programs: as JSON, and as DOT for Graphviz."""

import json

from schur.survey.standing import Survey
from schur.survey.words import STATUS_WORDS


def graph_json(survey: Survey) -> str:
    nodes = [
        {
            "id": name,
            "kind": entry.kind,
            "title": entry.title,
            "status": "proved" if survey.status[name] == "grounded" else survey.status[name],
            "everything_beneath_proved": survey.status[name] == "grounded",
            "holds_up": survey.graph.held_up[name],
        }
        for name, entry in survey.entries.items()
    ]
    graph = {"nodes": nodes, "edges": list(survey.graph.edges()), "used": used_edges(survey)}
    return json.dumps(graph, ensure_ascii=False) + "\n"


def graph_dot(survey: Survey) -> str:
    names = {name: _quoted(name) for name in survey.entries}
    used = set(used_edges(survey))
    lines = ["digraph library {", "  rankdir=LR", "  node [shape=box]", "  edge [style=dashed]"]
    for name, quoted in names.items():
        label = _quoted(f"{name}\n{STATUS_WORDS[survey.status[name]]}")
        lines.append(f"  {quoted} [label={label}]")
    for edge in survey.graph.edges():
        lines.append(f"  {names[edge[0]]} -> {names[edge[1]]}{' [style=bold]' * (edge in used)}")
    return "\n".join([*lines, "}\n"])


def used_edges(survey: Survey) -> list[tuple[str, str]]:
    """The edges that a certificate applies, and does not merely cite."""
    return [
        (lemma, name)
        for name, evidence in survey.evidence.items()
        for lemma in evidence.lemmas
        if lemma in survey.graph.deps[name]
    ]


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
