"""An encoder, a model and a word feature each take one class and one line in one table, as the architecture says."""

import sys
from dataclasses import dataclass
from types import ModuleType

import pytest
from torch import nn

import spansieve
from spansieve.models.encoders.base import Encoder
from spansieve.models.heads.objectives import LocalHead
from spansieve.options.models import ENCODERS, MODELS, EncoderKind, ModelKind
from spansieve.text.features import FEATURES
from spansieve.text.features.base import WordFeature
from spansieve.text.pieces import PieceTokenizer
from tests import tiny


class Table(Encoder):
    size, limit, cost, default_rate = 16, 64, 0, 0.01

    def __init__(self, pieces):
        super().__init__()
        self.vocabulary_size, self.configuration = pieces, {"pieces": pieces}
        self.table = nn.Embedding(pieces, self.size)

    @classmethod
    def pretrained(cls, name):
        tokenizer = PieceTokenizer(tiny.make_tokenizer(name).to_str())
        return cls(tokenizer.size), tokenizer

    @classmethod
    def empty(cls, configuration):
        return cls(**configuration)

    def forward(self, pieces, mask, firsts):
        return self.table(pieces.flatten()[firsts])


class Halved(LocalHead):
    def name_scores(self, scores, evidence):
        return super().name_scores(scores / 2, evidence)


@dataclass(frozen=True)
class Known(WordFeature):
    words: list[str]
    size = 3

    @classmethod
    def fit(cls, documents, options):
        return cls(sorted({word for each in documents for entity in each.entities for word in entity.text.split()}))

    def values(self, text, words):
        return [1 + (text[start:end] in self.words) for start, end in words]


@pytest.fixture
def additions(monkeypatch):
    for package, kind in (("encoders", Table), ("heads", Halved)):
        module = ModuleType(f"spansieve.models.{package}.new")
        setattr(module, kind.__name__, kind)
        monkeypatch.setitem(sys.modules, module.__name__, module)
    monkeypatch.setitem(ENCODERS, "table", EncoderKind("new:Table"))
    monkeypatch.setitem(MODELS, "halved", ModelKind("new:Halved", "local", ("span", "max_width", "decoder")))
    monkeypatch.setitem(FEATURES, "known", Known)


def test_they_are_trained_stored_and_exported(additions, train, tmp_path):
    train(encoder="table:wordpiece", model="halved", **tiny.OVERFIT)
    spansieve.export(tmp_path / "model", out=tmp_path / "export")
    for folder in ("model", "export"):
        model = spansieve.load(tmp_path / folder)
        assert model.evaluate(tiny.corpus()).f1 == 1
        assert "Oslo" in model._model.config.features["known"].words
