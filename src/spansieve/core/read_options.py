"""Options that override what the readers detect."""

from dataclasses import dataclass

from spansieve.core.options import Options, option


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Options):
    lines: bool = option(False, "Read each line of plain text as one document.")
