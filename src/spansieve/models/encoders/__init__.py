"""Encoders turn pieces into a vector for each word. `options.models.ENCODERS` lists them."""

from pkgutil import resolve_name

from spansieve.models.encoders.base import Encoder
from spansieve.options.models import ENCODERS


def encoder_class(kind: str) -> type[Encoder]:
    found: type[Encoder] = resolve_name(f"{__name__}.{ENCODERS[kind].encoder}")
    return found
