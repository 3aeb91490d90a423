"""Settings are a model's options and its recipe together. Which of them apply depends on the model."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from spansieve.core.errors import InputError
from spansieve.options.base import check_names, flag
from spansieve.options.models import MODELS
from spansieve.options.spec import ModelOptions
from spansieve.options.training import Recipe

logger = logging.getLogger(__name__)

DEFAULTS = asdict(ModelOptions()) | asdict(Recipe())
# The version of the rules by which the data decides what the settings leave open. A study averages only within one.
DEFAULTS_VERSION = 4

# Changing one of these for a model that lacks it is an error. The others only get a warning.
_REFUSED = ("decoder", "nested", "null_weight", "free_null", "global_loss", "span_selection", "transitions")
# A switch, its position, and the settings that then have nothing to act on.
_SWITCHED_OFF = (
    ("nested", True, ("decoder", "global_loss", "span_selection", "transitions")),
    ("global_loss", False, ("span_selection", "transitions")),
    ("span_selection", True, ("transitions",)),
    ("word_evidence", False, ("evidence",)),
    ("freeze_encoder", True, ("encoder_lr",)),
    ("probe", True, ("epochs", "patience", "batch_size", "accumulate", "encoder_lr", "head_lr", "dropout")),
)


def take_settings(values: dict[str, Any]) -> dict[str, Any]:
    """Remove the settings from `values`, and return them."""
    return ModelOptions.take(values) | Recipe.take(values)


def split_settings(settings: Mapping[str, Any]) -> tuple[ModelOptions, Recipe]:
    """Check settings, each alone and against the model."""
    check_names(settings, DEFAULTS)
    rest = dict(settings)
    options, recipe = ModelOptions(**ModelOptions.take(rest)), Recipe(**rest)
    refuse_foreign(options.model, settings)
    return options, recipe


def refuse_foreign(model: str, given: Mapping[str, Any]) -> None:
    """Refuse a change that only other models could make."""
    for name in _REFUSED:
        if (given.get(name, DEFAULTS[name]) or False) != (DEFAULTS[name] or False) and name not in MODELS[
            model
        ].settings:
            raise InputError(
                f"{flag(name)} has no meaning for the {model} model. "
                f"Leave it out, or use --model {' or '.join(_models_with(name))}."
            )


def warn_of_idle(given: Iterable[str], settings: Mapping[str, Any]) -> None:
    """Name each of the `given` settings that does nothing beside the others."""
    model = settings["model"]
    for name in given:
        switches = [
            _as_typed(switch, on) for switch, on, idle in _SWITCHED_OFF if name in idle and settings.get(switch) == on
        ]
        if (models := _models_with(name)) and model not in models:
            logger.warning(
                f"{_as_typed(name, settings[name])} does nothing for the {model} model. It is for {', '.join(models)}."
            )
        elif switches:
            logger.warning(f"{_as_typed(name, settings[name])} does nothing with {switches[0]}.")


def _models_with(name: str) -> list[str]:
    return [model for model, kind in MODELS.items() if name in kind.settings]


def _as_typed(name: str, value: Any) -> str:
    return flag(f"no_{name}" if value is False else name)
