"""Pages that are one file: a template with its own script, around some data."""

import hashlib
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from pathlib import Path


def page_around(data: Iterable[str], template: Path) -> Iterator[str]:
    """Put `data` at the template's `<!-- data -->`. The page may run its own script alone, and may load nothing."""
    page = template.read_text(encoding="utf-8")
    before, after = page.replace("{policy}", policy_of(page), 1).split("<!-- data -->")
    yield before
    yield from data
    yield after


def policy_of(page: str, is_served: bool = False) -> str:
    """Give a content security policy for a page with one script. One that is served may also ask its server."""
    (script,) = re.findall(r"<script>(.*?)</script>", page, re.DOTALL)
    digest = b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    return f"{policy}; connect-src 'self'; img-src data:" if is_served else policy
