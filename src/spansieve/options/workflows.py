"""Options of the jobs around a model."""

from dataclasses import dataclass

from spansieve.options.base import Options, option, parsed_option
from spansieve.options.rules import RuleFiles, Rules, checked_rules
from spansieve.options.training import FAST_ENCODER


@dataclass(frozen=True, kw_only=True)
class SplitOptions(Options):
    dev: float = option(0.1, "The dev set's share of the documents.", at_least=0, below=1)
    test: float = option(0.1, "The test set's share.", at_least=0, below=1)
    seed: int = option(0, "Fixes which documents go where.", at_least=0)
    overwrite: bool = option(False, "Replace an earlier split in the output folder.")


@dataclass(frozen=True, kw_only=True)
class IndexOptions(Options):
    labels: tuple[str, ...] | None = option(None, "List only entities with these labels, separated by commas.")


@dataclass(frozen=True, kw_only=True)
class FoldOptions(Options):
    """How an audit trains its models."""

    encoder: str = option(FAST_ENCODER, "A Hugging Face encoder, by name or folder; or cnn.")
    folds: int = option(5, "How many models to train, each without one part of the data.", at_least=2)
    epochs: int | None = option(None, "Fine-tune each model for so many passes. Default: fit probes.", at_least=1)
    nested: bool | None = option(None, "Learn entities that lie inside one another. Default: as for train.")
    seed: int = option(0, "Fixes the parts and the training.", at_least=0, below=2**32)
    quiet: bool = option(False, "Show warnings only.")


@dataclass(frozen=True, kw_only=True)
class LabelOptions(Options):
    labels: tuple[str, ...] | None = option(
        None,
        "The types to mark, in plain words, separated by commas. Default: those of the input's entities.",
        is_ordered=True,
    )
    rules: RuleFiles | Rules | None = parsed_option(  # noqa: RUF009
        "Phrases and regular expressions to suggest, or never to. May be repeated.",
        checked_rules,
        "FILE",
        takes="Name | Iterable[Mapping[str, Any] | Name]",
    )
    encoder: str = option(FAST_ENCODER, "A Hugging Face encoder. Text that is not English gets a multilingual default.")
    port: int = option(0, "The page's port on 127.0.0.1; 0 takes a free one.", at_least=0, at_most=65535)
    browser: bool = option(True, "Open the page in the browser.")
