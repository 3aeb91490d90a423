"""Training one run of a study, and measuring its model."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import asdict
from itertools import accumulate, pairwise
from pathlib import Path
from time import perf_counter
from typing import Any

from spansieve import evaluation
from spansieve.core.document import Document
from spansieve.inference.pipeline import Prediction
from spansieve.inference.recognizer import Recognizer
from spansieve.models.hardware import choose_hardware
from spansieve.models.loading import restore_network
from spansieve.options.prediction import PredictOptions
from spansieve.storage import model_folder
from spansieve.studies.plan import Run
from spansieve.studies.results import Result
from spansieve.text.excerpts import sentences_of
from spansieve.training.job import make_request
from spansieve.training.run_folder import METRICS
from spansieve.training.start import Shared, start

_TIMED_SENTENCES = 64
_MOST_DISAGREEMENTS = 10


class Measurer:
    def __init__(self, models: Path, running: dict[str, Any], keep_models: bool) -> None:
        self._models, self._running, self._keep_models = models, running, keep_models
        self._shared = Shared()

    def measure(self, run: Run) -> Result:
        out = self._models / run.name
        request = make_request(out, None, {**run.settings, **self._running, "resume": True, "quiet": True})
        start(request, run.dataset.corpus(run.size, request.settings.seed), self._shared)
        stored, hardware = model_folder.read_model(out), choose_hardware(request.running)
        network = restore_network(out, stored, hardware)
        parts = stored.config, stored.tokenizer, network
        timed = sentences_of(run.dataset.dev[:_TIMED_SENTENCES])[:_TIMED_SENTENCES]
        scores = [_times(Prediction(*parts, PredictOptions(decoder=decoder)), timed) for decoder in run.decoders]

        # With the vectors cached, each further decoder costs only its heads.
        is_frozen = request.settings.freeze_encoder
        network.freeze_encoder(self._shared.vectors_of(request.settings, hardware) if is_frozen else {})
        model = Recognizer(*parts)
        predicted = {}
        for decoder, row in zip(run.decoders, scores, strict=True):
            row["decoder"] = decoder
            for split, gold in (("dev", run.dataset.dev), ("test", run.dataset.test)):
                if gold:
                    predicted[decoder, split] = list(model.annotate(gold, decoder=decoder))
                    row[split] = evaluation.score(gold, predicted[decoder, split]).micro.to_dict()
        by_decoder = {decoder: predicted[decoder, "dev"] for decoder in run.decoders if decoder}
        return {
            "sentences": stored.config.training["sentences"],
            "used_settings": asdict(stored.config.settings),
            "history": [json.loads(line) for line in (out / METRICS).read_text(encoding="utf-8").splitlines()],
            "scores": scores,
            "disagreements": _disagreements(run.dataset.dev, by_decoder) if by_decoder else None,
        }

    def tidy(self, run: Run) -> None:
        if not self._keep_models:
            shutil.rmtree(self._models / run.name)


def _times(prediction: Prediction, sentences: Sequence[Document]) -> dict[str, Any]:
    """Milliseconds a sentence. Scoring includes the encoder, and decoding includes each entity's marginal."""
    works = [prediction.start(sentence) for sentence in sentences]
    began = perf_counter()
    batches = list(prediction.score(works))
    scoring, decoding = perf_counter() - began, []
    for _ in range(3):  # the first pass may load a kernel
        began = perf_counter()
        for batch in batches:
            batch.decoder.decode(batch.scores, batch.lengths, None)
        decoding.append(perf_counter() - began)
    return {"scoring_ms": 1000 * scoring / len(works), "decoding_ms": 1000 * min(decoding) / len(works)}


def _disagreements(gold: Sequence[Document], predicted: dict[str, list[Document]]) -> dict[str, Any]:
    """Dev sentences on which greedy, sum and mean do not all agree."""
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
