"""The options as typed keywords. `python -m tests.keywords` writes this file from their declarations."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, TypedDict

Name = str | int | PathLike[str]


class ReadKeywords(TypedDict, total=False):
    format: str | None
    encoding: Name | None
    lines: bool
    separator: Name | None
    quoting: str | None
    sheet: Name | None
    text_column: Name | Sequence[Name] | None
    word_column: Name | None
    tag_column: Name | None
    sentence_column: Name | None
    tag_names: Sequence[str] | None
    tag_scheme: str | None
    strict: bool
    offsets: str | None
    ends: str | None
    annotator: Name | None
    skip_unlabelled: bool | None
    trust_predictions: bool
    rename: Mapping[str, str] | Sequence[str] | None


class HardwareKeywords(TypedDict, total=False):
    device: Name | None
    threads: int | None
    precision: str | None


class PredictKeywords(TypedDict, total=False):
    threshold: float | Mapping[str, float] | None
    rules: Name | Iterable[Mapping[str, Any] | Name] | None
    labels: Collection[str] | None
    identifiers: bool
    decoder: str | None
    nested: bool | None
    context: int | None
    consistent: bool | None
    look_ahead: int


class MaskKeywords(TypedDict, total=False):
    labels: Collection[str] | None
    identifiers: bool
    style: str | None
    threshold: float | None
    rules: Name | Iterable[Mapping[str, Any] | Name] | None
    consistent: bool | None


class EvaluateKeywords(PredictKeywords, ReadKeywords, total=False):
    pass


class SuggestKeywords(HardwareKeywords, PredictKeywords, ReadKeywords, total=False):
    pass


class TrainKeywords(HardwareKeywords, ReadKeywords, total=False):
    model: str | None
    span: str | None
    decoder: str | None
    nested: bool | None
    max_width: int | None
    hidden_size: int | None
    word_evidence: bool | None
    evidence: str | None
    word_shape: bool | None
    free_null: bool | None
    global_loss: bool | None
    transitions: bool | None
    span_selection: bool | None
    context: int | None
    block: int | None
    window: int | None
    encoder: Name | None
    probe: bool | None
    init: Name | None
    starter: Name | None
    rules: Name | Sequence[Name] | None
    rule_dropout: float | None
    epochs: int | None
    patience: int | None
    batch_size: int | None
    accumulate: int | None
    encoder_lr: float | None
    head_lr: float | None
    warmup: float | None
    weight_decay: float | None
    clip: float | None
    dropout: float | None
    null_weight: float | None
    freeze_encoder: bool | None
    freeze_pieces: bool | None
    holdout: float | None
    folds: int | None
    consistent: bool | None
    seed: int | None
    resume: bool | None
    overwrite: bool | None
    checkpoint_minutes: float | None
    quiet: bool | None


class PretrainKeywords(HardwareKeywords, total=False):
    encoder: Name
    rank: int
    sentences: int | None
    epochs: int
    batch_size: int
    encoder_lr: float
    seed: int
    resume: bool
    overwrite: bool
    quiet: bool


class ExportKeywords(ReadKeywords, total=False):
    int8: bool
    tolerance: float
    overwrite: bool
    threads: int | None
    quiet: bool


class CorpusKeywords(SuggestKeywords, total=False):
    workers: int | None
    address: Name | None


class SplitKeywords(ReadKeywords, total=False):
    dev: float
    test: float
    seed: int
    overwrite: bool


class IndexKeywords(ReadKeywords, total=False):
    labels: Collection[str] | None


class AuditKeywords(HardwareKeywords, ReadKeywords, total=False):
    encoder: Name
    folds: int
    epochs: int | None
    nested: bool | None
    seed: int
    quiet: bool


class LabelKeywords(HardwareKeywords, ReadKeywords, total=False):
    labels: Sequence[str] | None
    rules: Name | Iterable[Mapping[str, Any] | Name] | None
    encoder: Name
    port: int
    browser: bool


class RedactKeywords(MaskKeywords, HardwareKeywords, ReadKeywords, total=False):
    keep: Collection[str] | None
    recall: float | None
