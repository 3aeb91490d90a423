"""The longest sentence that can be decoded, where that needs all of its scores at once."""

from spansieve.core.errors import InputError
from spansieve.storage.config import ModelConfig
from spansieve.text.windows import PASSAGE_WORDS

MOST_BYTES = 1_250_000_000

# What decoding holds for each score, in bytes.
_FOR_A_TAG, _FOR_A_SPAN, _FOR_A_CONSTRAINED_SPAN, _FOR_READINGS = 30, 14, 20, 48
_FOR_A_CONSTRAINED_LABEL = 24 * 150  # a chain becomes a segmentation, with spans of up to 24 words


def check_length(place: str, words: int, config: ModelConfig, constrained: bool, readings: bool) -> None:
    """Refuse a sentence whose scores would not fit in `MOST_BYTES`, before any of them is made."""
    spec, labels = config.spec, len(config.labels) + 1
    if spec.kind.has_width_limit:
        each = _FOR_READINGS if readings else _FOR_A_CONSTRAINED_SPAN if constrained else _FOR_A_SPAN
        a_word = (spec.max_width * each + _FOR_A_TAG) * labels
    else:
        a_word = config.tags.size * _FOR_A_TAG + labels * _FOR_A_CONSTRAINED_LABEL * (constrained or readings)
    if words > (most := max(MOST_BYTES // a_word, PASSAGE_WORDS)):
        purpose = " for readings" if readings else " under constraints" if constrained else ""
        raise InputError(
            f"{place}: a sentence has {words:,} words, and this {spec.model} model's limit{purpose} is {most:,}, "
            f"which take {MOST_BYTES / 1e9:g} GB to decode. Break it up with blank lines, give the document's "
            "`sentences`, or make a document of each line with --lines."
        )
