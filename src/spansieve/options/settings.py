"""The settings of a training run. They are saved with the model, with every None filled in."""

from dataclasses import dataclass

from spansieve.core.errors import InputError
from spansieve.options.base import Options, flag, option

MODELS = ("filtered-semi-crf", "semi-crf", "local", "crf")
SPANS = ("endpoints", "max-pool", "conv", "conv-shared", "first-token")
DECODERS = ("none", "greedy", "sum", "mean")

MAX_WIDTH = 256
FAST_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

_FILTERED = ("filtered-semi-crf",)
_WITH_FILTER = ("filtered-semi-crf", "local")
# Settings that only some models have. Changing one for another model would silently do nothing.
_MODELS_WITH = {
    "decoder": ("local",),
    "nested": _WITH_FILTER,
    "null_weight": _WITH_FILTER,
    "free_null": ("semi-crf",),
    "global_loss": _FILTERED,
    "span_selection": _FILTERED,
    "transitions": ("filtered-semi-crf", "semi-crf", "crf"),
}


@dataclass(frozen=True, kw_only=True)
class Settings(Options):
    encoder: str = option("FacebookAI/roberta-base", "A Hugging Face encoder or tagger, by name or folder.")
    init: str | None = option(None, "Continue from this spansieve model. The data may add new labels.")
    model: str = option(MODELS[0], "The training objective and its decoder.", choices=MODELS)
    span: str = option(SPANS[0], "The span representation.", choices=SPANS)
    decoder: str = option("sum", "How a local model settles overlaps.", choices=DECODERS)
    nested: bool = option(False, "Learn and predict entities that lie inside one another.")
    max_width: int | None = option(
        None, "The widest entity, in words. Default: the widest in the training data.", at_least=1, at_most=MAX_WIDTH
    )
    hidden_size: int = option(128, "Size of the span scorer's hidden layer; 0 gives the papers' form.", at_least=0)
    word_evidence: bool = option(True, "Support the span scores with a word tagger; off gives the papers' models.")
    word_shape: bool = option(True, "Show the heads each word's letter case, which an uncased encoder cannot see.")
    null_weight: float = option(0.4, "Weight of null spans in the local loss (beta).", above=0, at_most=1)
    free_null: bool = option(False, "Let a semi-crf's null segments be wider than one word.")
    global_loss: bool = option(True, "Train the global scores; off decodes on the filter's scores.")
    transitions: bool = option(True, "Learn a score for each label that follows another.")
    span_selection: bool = option(False, "Global Span Selection: one global score for all labels, no transitions.")
    context: int = option(0, "Pieces of the neighbouring sentences that the encoder sees on each side.", at_least=0)
    window: int | None = option(None, "The most pieces the encoder sees at once. Default: from the data.", at_least=8)

    epochs: int | None = option(None, "Passes over the data. Default: 4 to 30, more for less data.", at_least=1)
    patience: int | None = option(
        None, "Stop after this many epochs with no better dev F1. Default: a third of them, or 5.", at_least=1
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
    freeze_encoder: bool = option(False, "Encode each sentence once, and train only the heads.")
    holdout: float = option(0.1, "Share of the data held out when there is no dev set.", above=0, below=1)
    seed: int = option(0, "Fixes the held-out share, first weights, batch order and dropout.", at_least=0, below=2**32)

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, models in _MODELS_WITH.items():
            if self.model not in models and getattr(self, name) != getattr(Settings, name):
                raise InputError(
                    f"{flag(name)} has no meaning for the {self.model} model. "
                    f"Leave it out, or use --model {' or '.join(models)}."
                )


@dataclass(frozen=True, kw_only=True)
class TrainOptions(Options):
    """How a run is carried out. None of this changes the model."""

    resume: bool = option(False, "Continue the run in the output folder, to the same weights as without a stop.")
    overwrite: bool = option(False, "Replace the model in the output folder.")
    checkpoint_minutes: float = option(5.0, "Time between checkpoints, besides those after each epoch.", at_least=0)
    quiet: bool = option(False, "Show warnings only.")
