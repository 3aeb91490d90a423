"""Markdown in which users' text stays text."""

import html
import re
from collections.abc import Iterable, Sequence


def as_text(value: str) -> str:
    printable = " ".join(value.encode(errors="backslashreplace").decode().split())
    # An underscore between letters or digits is never emphasis.
    return re.sub(r"[\\`*\[\]|~#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", html.escape(printable, quote=False))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *rows])
