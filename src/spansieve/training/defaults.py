"""Filling in the settings that depend on the data or the encoder."""

import math
from collections.abc import Sequence
from dataclasses import replace

from spansieve.core.document import Document
from spansieve.core.errors import InputError
from spansieve.models.encoders.transformer import Encoder
from spansieve.models.spans import REPRESENTATIONS
from spansieve.options.settings import MAX_WIDTH, Settings
from spansieve.storage.config import ModelConfig
from spansieve.text.layout import Layout
from spansieve.text.pieces import PieceTokenizer

_ENOUGH_UPDATES = 2000
_FEWEST_EPOCHS, _MOST_EPOCHS = 4, 30
_SHORTEST_WINDOW = 96


def complete_settings(
    settings: Settings,
    documents: Sequence[Document],
    layouts: Sequence[Layout],
    encoder: Encoder,
    tokenizer: PieceTokenizer,
    old: ModelConfig | None,
) -> Settings:
    if (settings.window or 0) > encoder.limit:
        raise InputError(f"--window is {settings.window}, but this encoder takes at most {encoder.limit} pieces.")
    updates = math.ceil(sum(len(layout.sentences) for layout in layouts) / (settings.batch_size * settings.accumulate))
    epochs = settings.epochs or min(max(math.ceil(_ENOUGH_UPDATES / updates), _FEWEST_EPOCHS), _MOST_EPOCHS)
    width_limit = REPRESENTATIONS[settings.span].default_width_limit or MAX_WIDTH
    width = max(min(_widest_entity(documents, layouts), width_limit), old.max_width if old else 1)
    # An encoder does worse at positions that fine-tuning never used, so longer text is better read in windows.
    window = _longest_sentence(documents, layouts, tokenizer) + 2 * settings.context
    window = min(max(window, old.window if old else _SHORTEST_WINDOW), encoder.limit)
    return replace(
        settings,
        epochs=epochs,
        patience=settings.patience or max(5, epochs // 3),
        max_width=settings.max_width or width,
        window=settings.window or window,
        encoder_lr=settings.encoder_lr or encoder_rate(encoder.size, encoder.depth),
    )


def encoder_rate(size: int, depth: int) -> float:
    """Larger encoders need smaller steps: 1.5e-4 for MiniLM-L6, 3.8e-5 for a base model, 1.7e-5 for a large one."""
    rate = 1.5e-4 * (384 / size) ** 1.5 * (6 / depth) ** 0.5
    return float(f"{min(rate, 1e-3):.1e}")


def _widest_entity(documents: Sequence[Document], layouts: Sequence[Layout]) -> int:
    spans = (
        layout.span(entity.start, entity.end)
        for document, layout in zip(documents, layouts, strict=True)
        for entity in document.entities
    )
    return max((span[1] - span[0] for span in spans if span), default=1)


def _longest_sentence(documents: Sequence[Document], layouts: Sequence[Layout], tokenizer: PieceTokenizer) -> int:
    longest = 0
    for document, layout in zip(documents, layouts, strict=True):
        counts = [len(word) for word in tokenizer.split([document.text[start:end] for start, end in layout.words])]
        longest = max([longest, *(sum(counts[first:last]) for first, last in layout.sentences)])
    return longest + len(tokenizer.prefix) + len(tokenizer.suffix)
