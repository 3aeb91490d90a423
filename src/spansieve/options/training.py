"""How a model is trained."""

import os
from dataclasses import dataclass
from typing import Any

from spansieve.core.errors import InputError, quote
from spansieve.options.base import Options, option, parsed_option
from spansieve.options.rules import RuleFiles, checked_rules

ACCURATE_ENCODER = "FacebookAI/roberta-base"
FAST_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
# What takes the place of a default encoder where the text is not English.
MULTILINGUAL = {
    ACCURATE_ENCODER: "FacebookAI/xlm-roberta-base",
    FAST_ENCODER: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}


def _rule_files(given: Any) -> str | list[str]:
    """One name, or a list of several, as a run stores them."""
    if not isinstance(files := checked_rules(given), RuleFiles):
        raise InputError(f"--rules is {quote(given)}. For training, give the name of a file.")
    return files[0] if len(files) == 1 else list(files)


@dataclass(frozen=True, kw_only=True)
class Recipe(Options):
    """What decides a model's weights, besides its data. It is stored for `--resume` and as a record."""

    encoder: str = option(
        ACCURATE_ENCODER,
        "A Hugging Face encoder or tagger, by name or folder; or cnn, which is far faster. "
        "Text that is not English gets a multilingual default.",
    )
    probe: bool = option(False, "Fit only linear layers on the frozen encoder: seconds, and a few points less.")
    init: str | None = option(None, "Continue from this spansieve model, such as en. The data may add new labels.")
    starter: str = option(
        "auto", "What the encoder has learnt of entities beforehand: a folder from `pretrain`, none, or auto."
    )
    rules: str | list[str] | None = parsed_option(  # noqa: RUF009
        "A file of phrases and regular expressions. The model learns how far to trust them, and keeps them. "
        "May be repeated.",
        _rule_files,
        "FILE",
        takes="Name | Sequence[Name]",
    )
    rule_dropout: float = option(
        0.25, "Share of the rules' matches hidden in training, so that it learns unlisted names.", at_least=0, below=1
    )
    epochs: int | None = option(
        None, "Passes over the data. Default: 4 to 30, or to 60 for cnn; more for less data.", at_least=1
    )
    patience: int | None = option(
        None,
        "Stop after this many epochs with no better dev F1. Default: a third of them, or 5; none on a small dev set.",
        at_least=1,
    )
    batch_size: int = option(8, "Sentences in a batch.", at_least=1)
    accumulate: int = option(1, "Batches whose gradients make one update.", at_least=1)
    encoder_lr: float | None = option(None, "The encoder's learning rate. Default: from its size.", above=0)
    head_lr: float = option(2e-3, "The learning rate of everything else.", above=0)
    warmup: float = option(0.1, "Share of the updates over which the rates rise.", at_least=0, below=1)
    weight_decay: float = option(0.01, "AdamW's weight decay.", at_least=0)
    clip: float = option(1.0, "The greatest gradient norm.", above=0)
    dropout: float = option(
        0.1, "Dropout on the word vectors. 0 also turns off the encoder's own.", at_least=0, below=1
    )
    null_weight: float = option(0.4, "Weight of null spans in the local loss (beta).", above=0, at_most=1)
    freeze_encoder: bool = option(False, "Encode each sentence once, and train only the heads.")
    freeze_pieces: bool = option(False, "Leave the encoder's piece vectors fixed. A multilingual one has very many.")
    holdout: float | None = option(
        None,
        "Share of the data held out when there is no dev set. Default: 0.1, or none under 2,000 entities.",
        at_least=0,
        below=1,
    )
    folds: int | None = option(
        None, "Measure and calibrate by cross-validation, then learn from all the data.", at_least=2
    )
    consistent: bool = option(True, "Try on dev whether a name's mentions in a document should vote on its label.")
    seed: int = option(0, "Fixes the held-out share, first weights, batch order and dropout.", at_least=0, below=2**32)


@dataclass(frozen=True, kw_only=True)
class TrainOptions(Options):
    """How a run is carried out. None of this changes the model."""

    resume: bool = option(False, "Continue the run in the output folder, to the same weights as without a stop.")
    overwrite: bool = option(False, "Replace the model in the output folder.")
    checkpoint_minutes: float = option(5.0, "Time between checkpoints, besides those after each epoch.", at_least=0)
    quiet: bool = option(False, "Show warnings only.")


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


def process_count() -> int:
    """How many processes torchrun started."""
    return int(os.environ.get("WORLD_SIZE", "1"))
