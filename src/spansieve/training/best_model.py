"""Scoring the network on the dev set, and keeping it, calibrated, when it is the best so far."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from spansieve import evaluation
from spansieve.core.document import Document
from spansieve.evaluation.calibration import Calibration
from spansieve.inference.recognizer import Recognizer
from spansieve.models.network import Network
from spansieve.storage.cards import model_card
from spansieve.storage.config import ModelConfig
from spansieve.storage.model_folder import StoredModel, write_model
from spansieve.text.pieces import PieceTokenizer
from spansieve.training.distributed import Team


@dataclass(frozen=True)
class Selection:
    network: Network
    config: ModelConfig
    tokenizer: PieceTokenizer
    dev: Sequence[Document]
    out: Path
    team: Team

    def evaluate(self, epoch: int, keep_from: float) -> dict[str, float]:
        """Dev scores. The model is saved if its F1 is at least `keep_from`: a tie goes to the longer trained."""
        model = Recognizer(self.config, self.tokenizer, self.network.eval())
        predicted = self.team.joined(list(model.annotate(self.team.share(self.dev))))
        result = evaluation.score(self.dev, predicted)
        scores = {"dev_precision": result.precision, "dev_recall": result.recall, "dev_f1": result.f1}
        if result.f1 >= keep_from and self.team.is_first:
            training = {**self.config.training, "epoch": epoch, **scores}
            config = replace(self.config, calibration=self._calibration(predicted), training=training)
            stored = StoredModel(config, self.tokenizer, self.network.encoder.configuration, self.network.weights())
            write_model(self.out, stored, model_card(config, result))
        return scores

    def _calibration(self, predicted: Sequence[Document]) -> Calibration:
        chances, correct = [], []
        for gold, found in zip(self.dev, predicted, strict=True):
            right = {(entity.start, entity.end, entity.label) for entity in gold.entities}
            for entity in filter(gold.is_annotated, found.entities):
                chances.append(entity.score or 0.0)
                correct.append((entity.start, entity.end, entity.label) in right)
        return Calibration.fit(chances, correct)
