"""Which of the two distributions this is: the whole one, or the one that runs exports without torch."""

from functools import cache

_RUNTIME = "spansieve-runtime"


@cache
def _distribution() -> tuple[str, str]:
    from importlib import metadata  # slow to import

    found = next(iter(metadata.distributions(name="spansieve")), None) or metadata.distribution(_RUNTIME)
    return found.name, found.version


def version() -> str:
    return _distribution()[1]


def install_command(extra: str) -> str:
    """To be run in the repository's folder."""
    is_small = extra in ("serve", "tables") and _distribution()[0] == _RUNTIME
    return f"pip install '{'./runtime' if is_small else '.'}[{extra}]'"
