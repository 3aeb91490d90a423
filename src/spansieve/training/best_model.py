"""Scoring the network after an epoch, and saving it, calibrated, when it is the one to keep."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch

from spansieve.inference.pipeline import LoadedModel
from spansieve.models.network import Network
from spansieve.storage.cards import model_card
from spansieve.storage.config import ModelConfig
from spansieve.storage.model_folder import StoredModel, read_model, write_model
from spansieve.text.layout import lay_out
from spansieve.training.assessment import ENOUGH_ENTITIES, PRIOR, Assessment
from spansieve.training.distributed import Distributed
from spansieve.training.preparation import Setup

_VOTE_WEIGHTS = (0.0, 0.25, 0.5, 1.0)  # tried in turn, while dev F1 rises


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
            assessment = self._assess(setup.config, network)
            scores = assessment.scores()
        if scores.get("dev_f1", 0) >= keep_from and processes.is_main_process:
            self._write(setup.config, network, epoch, assessment)
        return scores

    def fit_votes(self) -> None:
        """Give the saved model the weight of votes that is best on dev, if dev can tell and any helps."""
        setup = self.setup
        in_documents = (each for each in setup.dev if len(lay_out(each, setup.config.splitter).sentences) > 1)
        if not setup.recipe.consistent or sum(len(each.entities) for each in in_documents) < ENOUGH_ENTITIES:
            return
        self.processes.gather(None)  # the main process has saved it
        saved, network = read_model(self.out), setup.network.eval()
        network.load_state_dict({name: torch.from_numpy(array) for name, array in saved.weights.items()})
        best = None
        for weight in _VOTE_WEIGHTS:
            config = replace(setup.config, spec=replace(setup.config.spec, vote_weight=weight))
            assessment = self._assess(config, network)
            if best is not None and assessment.evaluation.f1 <= best[1].evaluation.f1:
                break
            best = config, assessment
        if best is not None and self.processes.is_main_process:
            self._write(best[0], network, saved.config.training["epoch"], best[1])

    def _assess(self, config: ModelConfig, network: Network) -> Assessment:
        dev, pipeline = self.setup.dev, LoadedModel(config, self.setup.tokenizer, network).pipeline()
        return Assessment(dev, self.processes.unshard(list(pipeline.annotate(self.processes.shard(dev)))))

    def _write(self, config: ModelConfig, network: Network, epoch: int, assessment: Assessment | None) -> None:
        facts = {
            **config.training,
            "request": self.record,
            "epoch": epoch,
            **(assessment.facts() if assessment else {}),
        }
        config = replace(config, calibration=assessment.calibration() if assessment else PRIOR, training=facts)
        stored = StoredModel(config, self.setup.tokenizer, network.encoder.configuration, network.weights())
        write_model(self.out, stored, model_card(config, assessment.evaluation if assessment else None))
