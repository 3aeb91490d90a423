"""Noticing stored results that were made under other defaults than today's."""

from collections.abc import Mapping
from typing import Any

from spansieve.options.settings import DEFAULTS, DEFAULTS_VERSION
from spansieve.storage.migrations import FORMAT_1_DEFAULTS

_VERSION = "defaults_version"  # of the rules by which the data decides the settings that have no fixed default


def todays_defaults() -> dict[str, Any]:
    return DEFAULTS | {_VERSION: DEFAULTS_VERSION}


def changed_defaults(result: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults that a result relied on and that have changed since, each with the value that it had."""
    today = todays_defaults()
    then = today | FORMAT_1_DEFAULTS | {_VERSION: 1} | result.get("defaults", {})
    return {name: then[name] for name in today if then[name] != today[name] and name not in result["settings"]}
