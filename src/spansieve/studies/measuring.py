"""Training one run of a study, and measuring its model."""

import json
import shutil
import timeit
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate, dropwhile, pairwise
from pathlib import Path
from typing import Any

from spansieve.core.document import Document
from spansieve.evaluation import Evaluation
from spansieve.evaluation.pairs import make_pairs
from spansieve.evaluation.resampling import unit_counts
from spansieve.inference.decoders.base import Floats, NamedScores
from spansieve.inference.decoders.filtered import FilteredDecoder
from spansieve.inference.pipeline import LoadedModel
from spansieve.inference.scoring import Backend
from spansieve.models.loading import load_trained
from spansieve.options.prediction import PredictOptions
from spansieve.studies.diagnosis import diagnose
from spansieve.studies.plan import Run
from spansieve.studies.results import Result
from spansieve.text.batches import Batch
from spansieve.text.excerpts import sentences_of
from spansieve.training.job import opened_job
from spansieve.training.run import StudyCache
from spansieve.training.run_folder import METRICS, RunFolder
from spansieve.training.start import start

_TIMED_SENTENCES = 64
_TIMED_ROUNDS = 3
_DIAGNOSED_SENTENCES = 300
_MOST_DISAGREEMENTS = 10


class Measurer:
    def __init__(self, models: Path, hardware: dict[str, Any], keep_models: bool) -> None:
        self._models, self._hardware, self._keep_models = models, hardware, keep_models
        self._cache = StudyCache()

    def measure(self, run: Run) -> Result:
        out = self._models / run.name
        settings = {**run.all_settings, **self._hardware, "resume": True, "quiet": True}
        with opened_job(folder := RunFolder(out), None, settings) as job:
            start(job, folder, corpus := run.dataset.corpus(run.size, job.recipe.seed), self._cache)
        model, network = load_trained(out, job.hardware)
        timed = sentences_of(run.dataset.dev[:_TIMED_SENTENCES])[:_TIMED_SENTENCES]
        scores = [_times(model, PredictOptions(decoder=decoder), timed) for decoder in run.decoders]

        # With the vectors cached, each further decoder costs only its heads.
        network.freeze_encoder(self._cache.vectors_of(job, model.config))
        predicted = {}
        for decoder, row in zip(run.decoders, scores, strict=True):
            row["decoder"] = decoder
            for split, gold in (("dev", run.dataset.dev), ("test", run.dataset.test)):
                if gold:
                    predicted[decoder, split] = list(model.pipeline(PredictOptions(decoder=decoder)).annotate(gold))
                    pairs = make_pairs(gold, predicted[decoder, split])
                    row[split] = Evaluation(pairs).micro.to_dict()
                    if split == "test":
                        row["test_counts"] = unit_counts(pairs).T.tolist()
        graphs = None
        if isinstance(model.pipeline().decoder, FilteredDecoder):
            graphs = {"dev": diagnose(model, run.dataset.dev), "train": diagnose(model, _some(corpus.train))}
        by_decoder = {decoder: predicted[decoder, "dev"] for decoder in run.decoders if decoder}
        return {
            "sentences": model.config.training["sentences"],
            "used_settings": model.config.settings,
            "history": [json.loads(line) for line in (out / METRICS).read_text(encoding="utf-8").splitlines()],
            "scores": scores,
            "disagreements": _disagreements(run.dataset.dev, by_decoder) if by_decoder else None,
            "graphs": graphs,
        }

    def tidy(self, run: Run) -> None:
        if not self._keep_models:
            shutil.rmtree(self._models / run.name)


def _some(documents: Sequence[Document]) -> list[Document]:
    """Return evenly spread sentences, starting with one that has an entity."""
    sentences = list(dropwhile(lambda sentence: not sentence.entities, sentences_of(documents)))
    return sentences[:: len(sentences) // _DIAGNOSED_SENTENCES + 1]


class _RecordingBackend:
    """Keeps a back end's batches and scores, so that scoring and decoding can each be timed alone."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self.batching = backend, backend.batching
        self.batches: list[tuple[Batch, NamedScores]] = []

    def scores(self, batch: Batch, candidates_only: bool = False) -> NamedScores:
        scores = self._backend.scores(batch)
        self.batches.append((batch, scores))
        return scores

    def transitions(self) -> Floats:
        return self._backend.transitions()


def _times(model: LoadedModel, options: PredictOptions, sentences: Sequence[Document]) -> dict[str, Any]:
    """Measure milliseconds a sentence. Scoring includes the encoder, and decoding each entity's marginal."""
    backend = _RecordingBackend(model.backend)
    pipeline = replace(model, backend=backend).pipeline(options)
    count = len(list(pipeline.annotate(sentences)))

    def fastest(stage: Callable[[Batch, NamedScores], object]) -> float:
        rounds = timeit.repeat(lambda: [stage(*each) for each in backend.batches], number=1, repeat=_TIMED_ROUNDS)
        return 1000 * min(rounds) / count

    return {
        "scoring_ms": fastest(lambda batch, _: model.backend.scores(batch)),
        "decoding_ms": fastest(lambda batch, scores: pipeline.decoder.decode(scores, batch.lengths, None)),
    }


def _disagreements(gold: Sequence[Document], predicted: dict[str, list[Document]]) -> dict[str, Any]:
    """Return dev sentences on which greedy, sum and mean do not all agree."""
    examples, total = [], 0
    for index, document in enumerate(gold):
        versions = {"gold": document, **{decoder: documents[index] for decoder, documents in predicted.items()}}
        for start_at, end_at in _sentence_ranges(document):
            total += 1
            found = {
                name: [(e.start, e.text, e.label) for e in version.entities if start_at <= e.start < end_at]
                for name, version in versions.items()
            }
            if not found["greedy"] == found["sum"] == found["mean"]:
                entities = {name: [entity[1:] for entity in each] for name, each in found.items()}
                examples.append({"text": document.text[start_at:end_at].strip(), "entities": entities})
    return {"sentences": total, "count": len(examples), "examples": examples[:_MOST_DISAGREEMENTS]}


def _sentence_ranges(document: Document) -> list[tuple[int, int]]:
    return list(pairwise(accumulate((len(part.text) for part in sentences_of([document])), initial=0)))
