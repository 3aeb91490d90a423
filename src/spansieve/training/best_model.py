"""Scoring the network after an epoch, and saving it, calibrated, when it is the one to keep."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from spansieve.inference.pipeline import LoadedModel
from spansieve.storage.cards import model_card
from spansieve.storage.model_folder import StoredModel, write_model
from spansieve.training.assessment import PRIOR, Assessment
from spansieve.training.distributed import Distributed
from spansieve.training.preparation import Setup


@dataclass(frozen=True)
class BestModelSaver:
    setup: Setup
    record: Mapping[str, Any]  # what the run was asked for, so that --resume can compare once it has finished
    out: Path
    processes: Distributed
    out_of_fold: Assessment | None = None  # stands in for a dev set

    def __call__(self, epoch: int, keep_from: float) -> dict[str, float]:
        """Score the dev set, and save the model if its F1 is at least `keep_from`: a tie goes to the longer trained."""
        setup, processes, network = self.setup, self.processes, self.setup.network.eval()
        assessment, scores = self.out_of_fold, {}
        if setup.dev:
            pipeline = LoadedModel(setup.config, setup.tokenizer, network).pipeline()
            assessment = Assessment(setup.dev, processes.unshard(list(pipeline.annotate(processes.shard(setup.dev)))))
            scores = assessment.scores()
        if scores.get("dev_f1", 0) >= keep_from and processes.is_main_process:
            facts = {
                **setup.config.training,
                "request": self.record,
                "epoch": epoch,
                **(assessment.facts() if assessment else {}),
            }
            config = replace(
                setup.config, calibration=assessment.calibration() if assessment else PRIOR, training=facts
            )
            stored = StoredModel(config, setup.tokenizer, network.encoder.configuration, network.weights())
            write_model(self.out, stored, model_card(config, assessment.evaluation if assessment else None))
        return scores
