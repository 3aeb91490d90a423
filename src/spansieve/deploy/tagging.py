"""What `predict` does to a stream of documents, on one core or on all of them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from spansieve.core.document import Document
from spansieve.core.environment import usable_cores
from spansieve.deploy.workers import Work, in_workers
from spansieve.inference.journal import lines_of
from spansieve.inference.pipeline import LoadedModel
from spansieve.inference.recognizer import Recognizer
from spansieve.models.loading import load_model
from spansieve.options.prediction import HardwareOptions, PredictOptions
from spansieve.storage.hub import Source

SMALL_JOB_CHARACTERS = 400_000  # a cnn tags these in about the time that workers take to start


@dataclass(frozen=True)
class Tagging:
    source: Source
    hardware: HardwareOptions
    options: Mapping[str, Any]
    readings: int | None

    def documents(self, model: LoadedModel, documents: Iterable[Document]) -> Iterable[Document]:
        """Tag the documents lazily, but check the options against the model at once."""
        recognizer = Recognizer(model)
        if self.readings is None:
            return recognizer.annotate(documents, **self.options)
        return (self._with_readings(recognizer, document, self.readings) for document in documents)

    def lines(
        self, model: LoadedModel, workers: int | None, groups: Iterable[list[Document]]
    ) -> Iterator[Iterable[bytes]]:
        """Return each group as JSON Lines.

        A transformer's threads keep every core busy. Beside a cnn, most of the time is Python's, which takes processes.
        """
        cores = self.hardware.threads or usable_cores()
        is_streaming = PredictOptions.of(self.options).look_ahead == 1  # workers would wait for more input
        wants_workers = (
            model.config.spec.encoder.is_light and self.hardware.device in (None, "cpu") and not is_streaming
        )
        count = workers or (cores if wants_workers else 1)
        in_worker = replace(self, hardware=replace(self.hardware, threads=max(1, cores // count)))
        after = 0 if workers else SMALL_JOB_CHARACTERS
        return in_workers(groups, partial(self._lines, model), in_worker._load, count, after)

    def _lines(self, model: LoadedModel, group: list[Document]) -> Iterator[bytes]:
        return lines_of(self.documents(model, group))

    def _load(self) -> Work:
        return partial(self._lines, load_model(self.source, self.hardware))

    def _with_readings(self, recognizer: Recognizer, document: Document, count: int) -> Document:
        readings = recognizer.readings(document, count, **self.options)
        extra = {**document.extra, "readings": [asdict(reading) for reading in readings]}
        return replace(document, entities=readings[0].entities, extra=extra)
