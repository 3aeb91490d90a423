"""Heads turn word vectors into a model's scores and loss. `options.models.MODELS` lists them."""

from pkgutil import resolve_name

from spansieve.models.heads.base import Head
from spansieve.options.models import MODELS


def head_class(model: str) -> type[Head]:
    found: type[Head] = resolve_name(f"{__name__}.{MODELS[model].head}")
    return found
