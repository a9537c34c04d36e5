"""Upgrades the description of a model that an earlier release saved.

Format 2 holds the same values as format 1. Some have the field's usual names in place of our own,
and a recogniser's are gathered into its language, its search and its ranking.
"""

from typing import Any

# By the kind and name that a class has in format 1: its new name, and the new names of its fields.
_RENAMED_CLASSES = {
    ("core", "speller"): "grapheme-g2p",
    ("core", "take"): "ema-recording",
    ("stored", "contests"): "one-vs-one",
}
_RENAMED_FIELDS = {
    ("core", "alignment"): {"steps": "hmm_states"},
    ("core", "model"): {"speller": "g2p"},
    ("core", "search-graph"): {"states": "pdfs", "moves": "transitions"},
    ("core", "topology"): {"case_moves": "case_transitions"},
}


def upgraded_from_format_1(node: Any) -> Any:
    """Return the JSON data of a format 1 model, or of any part of one, as format 2 has it."""
    if isinstance(node, list):
        return [upgraded_from_format_1(item) for item in node]
    if not isinstance(node, dict) or "array" in node:
        return node
    if "map" in node:
        return {"map": {key: upgraded_from_format_1(item) for key, item in node["map"].items()}}
    kind, name, package = node["type"]
    new_names = _RENAMED_FIELDS.get((kind, name), {})
    fields = {
        new_names.get(field, field): upgraded_from_format_1(value)
        for field, value in node["fields"].items()
    }
    if (kind, name) == ("stored", "recogniser"):
        fields = _recogniser_fields(fields)
    return {"type": [kind, _RENAMED_CLASSES.get((kind, name), name), package], "fields": fields}


def _recogniser_fields(old: dict[str, Any]) -> dict[str, Any]:
    """Fields that later releases of format 1 added may be absent, and then keep their defaults."""

    def gathered(kind: str, name: str, /, **old_names: str) -> dict[str, Any]:
        fields = {new: old[source] for new, source in old_names.items() if source in old}
        return {"type": [kind, name, "sonorant"], "fields": fields}

    return {
        "acoustics": old["acoustics"],
        "language": gathered(
            "stored", "compiled-language", lexicon="lexicon", lm="lm", graph="graph"
        ),
        "search": gathered(
            "stored",
            "search-options",
            decoder="decoder",
            weights="search_weights",
            first_pass="rough",
            adaptations="adaptations",
        ),
        "ranking": gathered(
            "stored",
            "ranking",
            combiner="combiner",
            weights="weights",
            nbest="list_size",
            rescoring_beam="rescoring_beam",
            rescorers="rescorers",
        ),
        "request": gathered(
            "core",
            "decoding-request",
            larger_lm="larger_lm",
            candidates="candidates",
            keep_lattices="keeps_lattices",
        ),
    }
