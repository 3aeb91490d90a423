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


TOKEN_VARIABLE = "SPANSIEVE_TOKEN"


@dataclass(frozen=True, kw_only=True)
class ExportOptions(Options):
    int8: bool = option(False, "Quantise the encoder: faster on a CPU, at a small loss that is measured.")
    tolerance: float = option(1.0, "The most points of dev F1 that --int8 may cost.", at_least=0)
    overwrite: bool = option(False, "Replace the export in the output folder.")
    threads: int | None = option(None, "CPU threads for the original and the export. Default: one a core.", at_least=1)
    quiet: bool = option(False, "Show no progress.")


@dataclass(frozen=True, kw_only=True)
class ServeOptions(Options):
    host: str = option("127.0.0.1", "The address to listen on.")
    no_auth: bool = option(False, f"Serve beyond this machine without {TOKEN_VARIABLE}, to anyone who can reach it.")
    port: int = option(8000, "The port; 0 takes a free one.", at_least=0, at_most=65535)
    workers: int = option(2, "Batches that run at once on the one model, each with --threads.", at_least=1)
    queue_size: int = option(128, "The most requests that wait or run at once. Any more get 503.", at_least=1)
    max_bytes: int = option(1_000_000, "The largest body of a request.", at_least=1)
    max_texts: int = option(256, "The most texts in a request.", at_least=1)
    stop_seconds: int = option(20, "How long the requests in flight may take after SIGTERM.", at_least=1)
    quiet: bool = option(False, "Write no line for each request.")


@dataclass(frozen=True, kw_only=True)
class CorpusOptions(Options):
    workers: int | None = option(None, "Copies of the model, each with --threads. Default: all that fit.", at_least=1)
    address: str | None = option(None, "A running Ray cluster, or auto. Default: start one on this machine.")
