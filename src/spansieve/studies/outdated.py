"""Noticing stored results that were made under other defaults than today's."""

from collections.abc import Mapping
from typing import Any

from spansieve.options.settings import DEFAULTS, RULES
from spansieve.storage.migrations import FORMAT_1_DEFAULTS

_RULES = "rules"  # by which the data decides the settings that have no fixed default


def todays_defaults() -> dict[str, Any]:
    return DEFAULTS | {_RULES: RULES}


def changed_defaults(result: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults that a result relied on and that have changed since, each with the value that it had."""
    today = todays_defaults()
    then = today | FORMAT_1_DEFAULTS | {_RULES: 1} | result.get("defaults", {})
    return {name: then[name] for name in today if then[name] != today[name] and name not in result["settings"]}
