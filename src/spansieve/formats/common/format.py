"""What the module of a file format provides: a `READER`, a `WRITER`, or both."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from spansieve.core.document import Document
from spansieve.formats.common.context import ReadContext
from spansieve.formats.common.output import Destination, Omissions
from spansieve.formats.common.stream import InputStream

Detector = Callable[[InputStream, ReadContext], bool]


class Reader(NamedTuple):
    read: Callable[[InputStream, ReadContext], Iterator[Document]]
    looks_like: Detector
    """Tells the format by the content. It may look ahead in the stream, but not read it."""
    may_be: Detector | None = None
    """Tells it by the file's name or other weak signs. It is asked only if the file looks like no format."""
    is_also_text: bool = False
    """Whether such a file makes sense as plain text too. It is then tagged as it stands, unless --format names it."""


class Writer(NamedTuple):
    write: Callable[[Iterable[Document], Destination, Omissions], None]
    takes_scheme: bool = False
    takes_keep_text: bool = False
