"""Span representations. `options.models.SPANS` lists them."""

from pkgutil import resolve_name

from spansieve.models.spans.representations import SpanRepresentation
from spansieve.options.models import SPANS


def representation_class(span: str) -> type[SpanRepresentation]:
    found: type[SpanRepresentation] = resolve_name(f"{__name__}.{SPANS[span]}")
    return found
