"""Reading, checking and writing data. `detection.FORMATS` and `writing.WRITERS` list the formats."""

from spansieve.formats.inputs import read, read_texts

__all__ = ["read", "read_texts"]
