"""How a starter is made."""

import os
from dataclasses import dataclass

from spansieve.options.base import Options, option
from spansieve.options.prediction import HardwareKeywords
from spansieve.options.training import Recipe


@dataclass(frozen=True, kw_only=True)
class PretrainOptions(Options):
    encoder: str = option(Recipe.encoder, "The Hugging Face encoder that the starter is for, by name or folder.")
    rank: int = option(16, "The rank of the change to each weight matrix.", at_least=1)
    sentences: int | None = option(None, "The most sentences drawn from each corpus. Default: all.", at_least=1)
    epochs: int = option(1, "Passes over the data.", at_least=1)
    batch_size: int = option(16, "Sentences in a batch.", at_least=1)
    encoder_lr: float = option(1e-3, "The learning rate of the low-rank change.", above=0)
    seed: int = option(0, "Fixes the samples, first weights, batch order and dropout.", at_least=0, below=2**32)
    resume: bool = option(False, "Continue the run in the output folder.")
    overwrite: bool = option(False, "Replace the starter in the output folder.")
    quiet: bool = option(False, "Show warnings only.")


class PretrainKeywords(HardwareKeywords, total=False):
    encoder: str | os.PathLike[str]
    rank: int
    sentences: int | None
    epochs: int
    batch_size: int
    encoder_lr: float
    seed: int
    resume: bool
    overwrite: bool
    quiet: bool
