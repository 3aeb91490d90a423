"""Distillation: a teacher labels text, and its marginals become a student's training data."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

from spansieve import formats
from spansieve.core.document import Document, Entity
from spansieve.core.errors import InputError, quote
from spansieve.core.files import check_apart
from spansieve.inference.journal import Journal
from spansieve.inference.pipeline import Prediction, look_ahead_groups
from spansieve.inference.recognizer import Recognizer, parts_of
from spansieve.options.prediction import PredictOptions
from spansieve.storage.hub import Source
from spansieve.storage.sources import fingerprint
from spansieve.text.excerpts import sentences_of
from spansieve.text.layout import lay_out
from spansieve.text.splitter import Splitter
from spansieve.training.corpus import MARGINALS, Corpus, Marginals, hold_out, labels_of, read_corpus, read_labelled
from spansieve.training.job import Request
from spansieve.training.progress import Progress
from spansieve.training.start import Shared, check_alone, check_encoder, nothing_to_resume, start

logger = logging.getLogger(__name__)

TEACHER_FOLDER = "teacher"
_STUDENTS = ("filtered-semi-crf", "local")
_FOR_TEXT_ONLY = ("format", "text_column", "lines")
_LEAST_CHANCE = 0.005  # a span below it counts as null
_GROUP_SENTENCES = 512


def distill(
    request: Request, teacher: Source, load: Callable[[], Recognizer], texts: Sequence[Any], gold: Any, dev: Any
) -> None:
    check_alone("Distillation")
    check_apart(request.folder.path, [*texts, gold, dev])
    if request.settings.model not in _STUDENTS:
        raise InputError(
            f"--model is {quote(request.settings.model)}, but a student learns a softmax for each span. "
            f"Use {' or '.join(_STUDENTS)}."
        )
    if nothing_to_resume(request):
        return
    documents = [document for source in texts for document in formats.read_texts(source, **request.reading)]
    if not any(document.text.strip() for document in documents):
        raise InputError("There is no text for the teacher to label. Give files of plain text or JSON Lines.")
    reading = {name: value for name, value in request.reading.items() if name not in _FOR_TEXT_ONLY}
    labelled = _labelled(replace(request, reading=reading), gold, dev)
    check_encoder(request)

    journal = Journal(request.folder.path / TEACHER_FOLDER)
    model, resume = load(), request.training.resume
    labels = model.labels
    if not resume or request.folder.record() is None:  # labelling is part of the run, though its data is still unknown
        request.folder.begin({"settings": asdict(request.settings), "data": None}, resume)
    with journal.opened({"teacher": fingerprint(teacher)}, resume):
        taught = _taught(model, documents, journal, request.training.quiet)
    del model
    if not any(sentence.entities for sentence in taught):
        journal.remove()
        request.folder.finish()
        raise InputError("The teacher finds no entities in the text. Give more text, of the kind that it knows.")
    _warn_of_dev_text(taught, labelled.dev or ())
    # Each source says nothing of the types that only the other has.
    own = labels_of(labelled.train)
    train = [
        each if each.annotated_labels is not None else replace(each, annotated_labels=own) for each in labelled.train
    ]
    if train and (absent := [label for label in labels if label not in own]):
        logger.warning(f"The gold data has no {', '.join(absent)}, so only the teacher teaches those.")
    facts = {"teacher": teacher.name, "taught_sentences": len(taught), "dev_is_taught": labelled.dev is None}
    start(request, Corpus([*taught, *train], labelled.dev, facts), Shared())
    journal.remove()


def _labelled(request: Request, gold: Any, dev: Any) -> Corpus:
    """A dev set is held out of the gold data if there is any, since the teacher's labels show only agreement."""
    if gold is None:
        return Corpus([], None if dev is None else read_labelled(dev, request.reading, "dev"))
    corpus = read_corpus(gold, dev, request.reading)
    return corpus if dev is not None else hold_out(corpus.train, Splitter(), request.settings)


def _taught(teacher: Recognizer, documents: Sequence[Document], journal: Journal, quiet: bool) -> list[Document]:
    config, tokenizer, backend = parts_of(teacher)
    sentences = [sentence for document in documents for sentence in _sentences(document, config.splitter)]
    prediction = Prediction(config, tokenizer, backend, PredictOptions())
    groups = _with_progress(look_ahead_groups(sentences, _GROUP_SENTENCES), len(sentences), quiet)
    journal.fill(groups, lambda group: _label(prediction, group), added=MARGINALS)
    # Always from the file, so that a resumed run learns from the very same numbers.
    taught = []
    with journal.records.open("rb") as file:
        for sentence, record in zip(sentences, map(json.loads, file), strict=True):
            extra = {MARGINALS: Marginals(map(tuple, record[MARGINALS]))}
            entities = [Entity(**entity) for entity in record["entities"]]
            taught.append(replace(sentence, entities=entities, annotated_labels=config.labels, extra=extra))
    return taught


def _label(prediction: Prediction, sentences: list[Document]) -> Iterator[Document]:
    """The teacher's answer as entities, and beside them every likely span with its uncalibrated marginal."""
    works = [prediction.start(sentence) for sentence in sentences]
    marginals: dict[int, list[tuple[int, int, str, float]]] = {id(work): [] for work in works}
    for batch in prediction.score(works):
        chosen, likely = batch.decoder.decode(batch.scores, batch.lengths, _LEAST_CHANCE)
        assert likely is not None
        for work, entity in prediction.entities(batch, chosen):
            work.entities.append(replace(entity, score=None))
        for (work, entity), chance in zip(prediction.entities(batch, likely), likely.chances.tolist(), strict=True):
            marginals[id(work)].append((entity.start, entity.end, entity.label, round(chance, 4)))
    for work in works:
        yield replace(work.document, entities=work.entities, extra={MARGINALS: sorted(marginals[id(work)])})


def _sentences(document: Document, splitter: Splitter) -> Iterator[Document]:
    """Each sentence with the teacher's words, from which the student's splitting rules then follow."""
    layout = lay_out(document, splitter)
    for first, last in layout.sentences:
        start, end = layout.characters(first, last)
        words = [(a - start, b - start) for a, b in layout.words[first:last]]
        yield Document(
            document.text[start:end], words=words, sentences=[(0, end - start)], source=document.place(start)
        )


def _with_progress(groups: Iterable[list[Document]], total: int, quiet: bool) -> Iterator[list[Document]]:
    progress, done = Progress(quiet), 0
    progress.say(f"The teacher labels {total:,} sentences.")
    for group in groups:
        yield group
        done += len(group)
        progress.say_now_and_then(f"Labelled {done:,} of {total:,} sentences.")


def _warn_of_dev_text(taught: Sequence[Document], dev: Sequence[Document]) -> None:
    seen = {"".join(sentence.text.split()) for sentence in taught}
    sentences = sentences_of(dev)
    if shared := sum("".join(sentence.text.split()) in seen for sentence in sentences):
        logger.warning(f"{shared:,} of {len(sentences):,} dev sentences are also in the text, which flatters dev F1.")
