"""The parts of a model's spec that one call may change."""

import logging
from dataclasses import replace

from spansieve.core.errors import InputError
from spansieve.options.prediction import PredictOptions
from spansieve.options.settings import refuse_foreign, warn_of_idle
from spansieve.storage.config import ModelConfig

logger = logging.getLogger(__name__)


def with_overrides(config: ModelConfig, options: PredictOptions) -> ModelConfig:
    spec = config.spec
    given = {name: value for name, value in vars(options).items() if name in spec.names() and value is not None}
    try:
        refuse_foreign(spec.model, given)
    except InputError as error:
        raise InputError(f"{error} The model is chosen when it is trained.") from None
    changed = replace(spec, **given)
    if spec.nested and options.decoder is not None and options.nested is None:
        logger.warning(
            f"--decoder {options.decoder} switches this model's nesting off. "
            "Leave it out to keep the nested entities, or add --no-nested (nested=False) to say that you mean it."
        )
        changed = replace(changed, nested=False)
    else:
        warn_of_idle(given, vars(changed))
    return config if changed == spec else replace(config, spec=changed)
