"""Bringing what earlier releases stored up to today's format, in memory. Their files are never rewritten."""

from collections.abc import Mapping
from typing import Any

from spansieve.storage.tensors import Tensors

_FORMAT_1_SPEC = (
    *("model", "span", "decoder", "nested", "max_width", "hidden_size", "word_evidence", "free_null"),
    *("global_loss", "transitions", "span_selection", "context", "window"),
)
# What format 1 did, for each setting that it lacks or whose default has changed since.
FORMAT_1_DEFAULTS: dict[str, Any] = {
    "block": 0,
    "evidence": "tags",
    "starter": "none",
    "folds": None,
    "consistent": False,
    "rules": None,
}
FORMAT_2_DEFAULTS: dict[str, Any] = {"probe": False, "rule_dropout": 0.0, "freeze_pieces": False}


def current_config(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 has the spec and the recipe in one table, and binds no files to them."""
    if stored["format_version"] > 1:
        return stored
    recipe = dict(stored["settings"])
    spec = {name: recipe.pop(name) for name in _FORMAT_1_SPEC}
    spec |= {"scheme": stored["scheme"], "word_features": {"shape": {}} if recipe.pop("word_shape") else {}}
    return stored | {"spec": spec, "recipe": recipe, "binding": None}


def current_tensors(tensors: Tensors) -> Tensors:
    """Format 1 has one word feature, under a name of its own, in weights and in checkpoints."""
    return {
        f"features.shape.{name.partition('.')[2]}" if name.startswith("shapes.") else name: each
        for name, each in tensors.items()
    }


def current_record(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Formats 1 and 2 keep only what a run was asked for. Its `rules` say by which of the two that is resolved."""
    if "resolved" in stored:
        return {key: value for key, value in stored.items() if key != "format_version"}
    settings = FORMAT_1_DEFAULTS | FORMAT_2_DEFAULTS | stored["settings"]
    return {"settings": settings, "data": stored["data"], "resolved": None, "rules": stored.get("rules", 1)}
