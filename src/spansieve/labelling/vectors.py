"""The frozen encoder: vectors for the words of passages, and directions for the names of labels."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from spansieve.core.document import Document
from spansieve.labelling.passages import SPLITTER, Passage
from spansieve.models.hardware import choose_hardware
from spansieve.models.heads.evidence import BoundaryEvidence
from spansieve.options.spec import ModelSpec
from spansieve.storage.config import ModelConfig
from spansieve.text.batches import Batching, group_by_length, make_batch
from spansieve.text.features import fit_features
from spansieve.text.layout import Layout, lay_out
from spansieve.text.ranges import Offsets
from spansieve.text.windows import DocumentPieces
from spansieve.training.first_weights import FirstWeights
from spansieve.training.job import TrainJob

_WINDOW = 192
_BATCHING = Batching(512)  # small, so that a passage that someone waits for does not wait long


@dataclass(frozen=True, eq=False)
class Encoded:
    passage: Passage
    layout: Layout
    vectors: Tensor  # (words, d), in half precision
    room: Offsets  # for each word, how many its sentence has from there on


class FrozenEncoder:
    """Gives the very vectors that `train --probe` learns from."""

    def __init__(self, job: TrainJob, threads: int) -> None:
        """`threads` is for a job that does not say."""
        hardware = choose_hardware(replace(job.hardware, threads=job.hardware.threads or threads))
        self._first = first = FirstWeights.load(job, ["entity"], hardware, renames=True)
        window, features = min(_WINDOW, first.encoder.limit), fit_features([], job.model)
        own = {"evidence": "boundaries", "wide_vectors": True, "unspaced_pieces": True, "word_features": features}
        spec = ModelSpec.resolved(job.model, max_width=1, window=window, **own)
        self._config = ModelConfig(labels=("entity",), spec=spec, splitter=SPLITTER)
        self._network, self._lock = first.untrained(self._config, job.recipe), threading.Lock()
        (evidence,) = (part for part in self._network.head.modules() if isinstance(part, BoundaryEvidence))
        # The starter's tagger of boundaries. Without a starter it knows nothing.
        weight, bias = (evidence.layers[0].get_parameter(name).detach().cpu() for name in ("weight", "bias"))
        self.has_starter = first.starter is not None
        self.boundaries = weight, bias * self.has_starter

    def names(self, names: Sequence[str]) -> Tensor:
        with self._lock:
            directions = self._first.directions(names)
        return torch.nn.functional.pad(directions, (0, self.boundaries[0].shape[1] - directions.shape[1]))

    @torch.no_grad()
    def encode(self, passages: Sequence[Passage]) -> list[Encoded]:
        config, network, tokenizer = self._config, self._network, self._first.tokenizer
        layouts, sentences = [lay_out(Document(each.text), SPLITTER, tokenizer) for each in passages], []
        for each, layout in zip(passages, layouts, strict=True):
            pieces = DocumentPieces.for_model(each.text, layout, tokenizer, config.spec, config.features.values())
            sentences += [pieces.passage(words, words) for words in layout.sentences]
        vectors: dict[int, Tensor] = {}
        for group in group_by_length(sentences, _BATCHING):
            batch = make_batch([sentences[index] for index in group])
            with self._lock:
                features = torch.from_numpy(batch.features).to(network.hardware.device)
                words = network.with_features(network.word_vectors(batch), features).cpu().half()
            vectors |= {index: own[: sentences[index].length] for index, own in zip(group, words, strict=True)}
        in_order, encoded = (vectors[index] for index in range(len(sentences))), []
        for each, layout in zip(passages, layouts, strict=True):
            own = torch.cat([self.boundaries[0][:0].half(), *(next(in_order) for _ in layout.sentences)])
            room = [left for first, last in layout.sentences for left in range(last - first, 0, -1)]
            encoded.append(Encoded(each, layout, own, np.array(room, np.int64)))
        return encoded
