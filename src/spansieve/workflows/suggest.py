"""Choosing the texts that are most worth labelling next."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Unpack

from spansieve import formats
from spansieve.core.document import Document
from spansieve.core.errors import InputError, quote
from spansieve.core.files import Location, refuse_existing
from spansieve.core.guard import check_output, check_output_file
from spansieve.evaluation.pairs import position
from spansieve.formats.brat import refuse_filled
from spansieve.formats.writing import written_format
from spansieve.inference.constraints import checked_query
from spansieve.inference.prediction import Prediction
from spansieve.options.base import listing_options
from spansieve.options.keywords import SuggestKeywords
from spansieve.options.prediction import HardwareOptions, PredictOptions
from spansieve.options.reading import ReadOptions, for_labelled
from spansieve.storage.hub import ModelTags
from spansieve.text.duplicates import DuplicateIndex, Signature, signature
from spansieve.text.excerpts import sentences_of
from spansieve.workflows.inputs import Model, opened

logger = logging.getLogger(__name__)

_FLOOR = 0.001
_WORDS_A_TEXT = 5  # what opening a text costs an annotator; without it, fragments of one word would come first


class _Candidate(NamedTuple):
    worth: float
    signature: Signature
    document: Document


@listing_options(PredictOptions, HardwareOptions, ReadOptions)
def suggest(
    model: Model,
    *texts: formats.Data,
    count: int = 100,
    out: Location | None = None,
    to: str | None = None,
    overwrite: bool = False,
    exclude: formats.Data | None = None,
    revision: str | None = None,
    model_tags: ModelTags = None,
    **options: Unpack[SuggestKeywords],
) -> list[Document]:
    """Choose the `count` texts with the most expected errors a word, best first, with the model's entities.

    `model` is a `Recognizer`, or with `revision` and `model_tags` what `load` takes. Each of `texts` is a file, a
    folder or a list of strings. `exclude` is the labelled data, as `read` takes it. `out` and `to` are as for `write`,
    and a file that exists is replaced only with `overwrite`.

        chosen = spansieve.suggest(model, "reports/", lines=True, count=2, exclude="train.jsonl")
    """
    rest: dict[str, Any] = dict(options)
    hardware, read_options = HardwareOptions.take(rest), ReadOptions.take(rest)
    predict_options = PredictOptions.of(rest)
    if type(count) is not int or count < 1:
        raise InputError(f"--count is {quote(count)}. Give a whole number, at least 1.")
    if not texts:
        raise InputError("There is nothing to choose from. Give files, folders or lists of texts.")
    if out is not None:
        _check_out(Path(out), to, overwrite, [*texts, exclude, rest.get("rules")])
    pool = formats.read_texts(*texts, **read_options)
    labelled = _index_of(exclude, read_options)
    pipeline = opened(model, revision, model_tags, hardware, [out]).pipeline(predict_options)
    chosen = _best(_candidates(pipeline.run(map(checked_query, _unlabelled(pool, labelled)), _FLOOR)), count)
    if len(chosen) < count:
        logger.warning(f"Only {len(chosen):,} texts are left once labelled ones and near-duplicates are skipped.")
    if out is not None:
        formats.write(chosen, out, to=to, overwrite=overwrite)
    return chosen


def _check_out(out: Path, to: str | None, overwrite: bool, inputs: Iterable[object]) -> None:
    if written_format(out, to) == "brat" and out.suffix != ".ann":
        check_output(out, inputs, outside=True)
        refuse_filled(out)
    else:
        check_output_file(out, inputs, outside=True)
        if not overwrite and str(out) != "-":
            refuse_existing(out)


def expected_errors(prediction: Prediction) -> float:
    """Count the entities that are expected to be wrong, and those expected to be missing."""
    chosen = set(map(position, prediction.entities))
    missing = sum(marginal for span, marginal in prediction.likely if position(span) not in chosen)
    return missing + sum(1 - (entity.score or 0) for entity in prediction.entities)


def _index_of(labelled: formats.Data | None, read_options: Mapping[str, Any]) -> DuplicateIndex | None:
    if labelled is None:
        return None
    index, documents = DuplicateIndex(), list(formats.read(labelled, **for_labelled(read_options)))
    for text in dict.fromkeys(each.text for each in [*documents, *sentences_of(documents)]):
        index.add(signature(text))
    return index


def _unlabelled(pool: Iterable[Document], labelled: DuplicateIndex | None) -> Iterator[Document]:
    """Skip the labelled texts, and those whose sentences all are: the labelled file may have been cut into those."""
    for document in pool:
        if labelled is None or not (
            labelled.near(signature(document.text))
            or all(labelled.near(signature(sentence.text)) for sentence in sentences_of([document]))
        ):
            yield document


def _candidates(predictions: Iterable[Prediction]) -> Iterator[_Candidate]:
    for prediction in predictions:
        if words := len(prediction.layout.words):
            worth = expected_errors(prediction) / (words + _WORDS_A_TEXT)
            yield _Candidate(worth, signature(prediction.document.text), prediction.annotated())


def _best(candidates: Iterable[_Candidate], count: int) -> list[Document]:
    """Choose in bounded memory. Twice `count` are kept, since a later text may displace several."""
    held: list[_Candidate] = []
    for candidate in candidates:
        held.append(candidate)
        if len(held) >= max(8 * count, 1000):
            held = _distinct(held, 2 * count)
    return [candidate.document for candidate in _distinct(held, count)]


def _distinct(candidates: Iterable[_Candidate], most: int) -> list[_Candidate]:
    index, kept = DuplicateIndex(), list[_Candidate]()
    for candidate in sorted(candidates, key=lambda each: -each.worth):
        if len(kept) < most and not index.near(candidate.signature):
            index.add(candidate.signature)
            kept.append(candidate)
    return kept
