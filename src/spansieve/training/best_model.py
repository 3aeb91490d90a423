"""Scoring the network on the dev set, and keeping it, calibrated, when it is the best so far."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from spansieve import evaluation
from spansieve.core.document import Document
from spansieve.evaluation.calibration import Calibration
from spansieve.inference.pipeline import LoadedModel
from spansieve.storage.cards import model_card
from spansieve.storage.model_folder import StoredModel, write_model
from spansieve.training.distributed import Distributed
from spansieve.training.preparation import Setup


@dataclass(frozen=True)
class BestModelSaver:
    setup: Setup
    record: Mapping[str, Any]  # what the run was asked for, so that --resume can compare once it has finished
    out: Path
    processes: Distributed

    def evaluate(self, epoch: int, keep_from: float) -> dict[str, float]:
        """Score the dev set, and save the model if its F1 is at least `keep_from`: a tie goes to the longer trained."""
        setup, processes, network = self.setup, self.processes, self.setup.network.eval()
        pipeline = LoadedModel(setup.config, setup.tokenizer, network).pipeline()
        predicted = processes.unshard(list(pipeline.annotate(processes.shard(setup.dev))))
        result = evaluation.score(setup.dev, predicted)
        scores = {"dev_precision": result.precision, "dev_recall": result.recall, "dev_f1": result.f1}
        if result.f1 >= keep_from and processes.is_main_process:
            training = {**setup.config.training, "request": self.record, "epoch": epoch, **scores}
            config = replace(setup.config, calibration=self._calibration(predicted), training=training)
            stored = StoredModel(config, setup.tokenizer, network.encoder.configuration, network.weights())
            write_model(self.out, stored, model_card(config, result))
        return scores

    def _calibration(self, predicted: Sequence[Document]) -> Calibration:
        marginals, correct = [], []
        for gold, found in zip(self.setup.dev, predicted, strict=True):
            right = {(entity.start, entity.end, entity.label) for entity in gold.entities}
            for entity in filter(gold.is_annotated, found.entities):
                marginals.append(entity.score or 0.0)
                correct.append((entity.start, entity.end, entity.label) in right)
        return Calibration.fit(marginals, correct)
