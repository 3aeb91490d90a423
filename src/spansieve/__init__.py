"""Span-based named entity recognition."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from spansieve.core.document import Document, Entity
from spansieve.core.errors import InputError, SpansieveError

if TYPE_CHECKING:
    from spansieve.api import Recognizer, distill, load, pretrain, read, read_texts, score, train
    from spansieve.deploy.corpus import predict_corpus
    from spansieve.deploy.export import export
    from spansieve.deploy.push import push_to_hub
    from spansieve.formats import write
    from spansieve.formats.entity_table import to_frame
    from spansieve.labelling.start import label
    from spansieve.workflows.audit import audit
    from spansieve.workflows.index import index
    from spansieve.workflows.redact import redact, restore
    from spansieve.workflows.split import split
    from spansieve.workflows.suggest import suggest

__all__ = [
    "Document",
    "Entity",
    "InputError",
    "Recognizer",
    "SpansieveError",
    "audit",
    "distill",
    "export",
    "index",
    "label",
    "load",
    "predict_corpus",
    "pretrain",
    "push_to_hub",
    "read",
    "read_texts",
    "redact",
    "restore",
    "score",
    "split",
    "suggest",
    "to_frame",
    "train",
    "write",
]
__version__: str

_HOMES = {
    "export": "deploy.export",
    "label": "labelling.start",
    "predict_corpus": "deploy.corpus",
    "push_to_hub": "deploy.push",
    "restore": "workflows.redact",
    "to_frame": "formats.entity_table",
    "write": "formats",
    **{name: f"workflows.{name}" for name in ("audit", "index", "redact", "split", "suggest")},
}


if not TYPE_CHECKING:  # a type checker would take any misspelt name for one of these

    def __getattr__(name: str) -> Any:
        """Import the rest on first use, so that the command starts quickly."""
        if name == "__version__":
            return import_module("spansieve.core.environment").version()
        if name not in __all__:
            raise AttributeError(f"module 'spansieve' has no attribute {name!r}")
        return getattr(import_module(f"spansieve.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
