"""Training a ready model on an endless stream of varied sentences.

`fit` holds its examples and goes over the same ones in each epoch, so this has a loop of its own.
"""

import random
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from ready.sentences import SPLITTER, UNKNOWN, Sentence
from ready.teach import LABELS
from ready.variation import Variation
from spansieve.core.tagset import TagSet
from spansieve.models.hardware import Hardware
from spansieve.models.network import Network
from spansieve.options.models import ENCODERS
from spansieve.options.spec import ModelOptions, ModelSpec
from spansieve.storage.config import ModelConfig
from spansieve.text.batches import make_batch
from spansieve.text.featurisers import Featuriser
from spansieve.text.windows import Passage, Window
from spansieve.training.first_weights import load_pretrained
from spansieve.training.fitting import TrainedModel
from spansieve.training.optimiser import rate_factor

# Each source's weight, and the probability that a name in it is swapped. It is drawn in proportion to its weight times
# the square root of its size, so that small sources recur.
MIX = {
    "wikipedia": (1.0, 0.12),
    "wikipedia_rare": (1.0, 0.15),
    "fewnerd_inter": (1.0, 0.15),
    "redocred": (0.8, 0.15),
    "wikigold": (0.6, 0.2),
    "broad_twitter": (1.0, 0.35),
    "wnut17": (0.9, 0.35),
    "snips": (0.35, 0.3),
    "sec_filings": (0.5, 0.4),
    "bionlp13cg": (0.2, 0.2),
}
LINES = 0.12  # made-up lines for each sentence
_MAX_WIDTH, _WINDOW = 16, 160
_IGNORED = -100
_TAGS = TagSet("BIOES", len(LABELS))
_SORTED_BATCHES = 24


@dataclass(frozen=True)
class Course:
    encoder: str
    updates: int
    batch_words: int
    encoder_lr: float
    head_lr: float
    weight_decay: float
    dropout: float = 0.05
    null_weight: float = 0.6
    seed: int = 0


class _Batches(IterableDataset):
    def __init__(
        self, sources: Mapping[str, Sequence[Sentence]], variation: Variation, featuriser: Featuriser, course: Course
    ) -> None:
        self.sources, self.variation, self.featuriser, self.course = sources, variation, featuriser, course

    def __iter__(self) -> Iterator[dict[str, Any]]:
        rng = random.Random(f"{self.course.seed}/{worker.id if (worker := get_worker_info()) else 0}")
        while True:
            drawn = self._drawn(rng, self.course.batch_words * _SORTED_BATCHES // 20)
            batches: list[list[Sentence]] = [[]]
            for sentence in sorted(drawn, key=lambda each: len(each.words)):
                if (len(batches[-1]) + 1) * (len(sentence.words) + 4) > self.course.batch_words:
                    batches.append([])
                batches[-1].append(sentence)
            rng.shuffle(batches)
            yield from map(self._arrays, batches)

    def _drawn(self, rng: random.Random, count: int) -> Iterator[Sentence]:
        yield from (self.variation.line(rng) for _ in range(int(count * LINES)))
        weights = {name: MIX[name][0] * len(sentences) ** 0.5 for name, sentences in self.sources.items()}
        for name, weight in weights.items():
            for sentence in rng.choices(self.sources[name], k=int(count * weight / sum(weights.values()))):
                yield self.variation.varied(sentence, rng, MIX[name][1])

    def _arrays(self, sentences: Sequence[Sentence]) -> dict[str, Any]:
        featuriser, passages = self.featuriser, []
        tags = np.full((len(sentences), len(sentences[-1].words)), _IGNORED)
        spans = np.zeros((*tags.shape, _MAX_WIDTH), np.int8)
        for row, (words, labelled) in enumerate(sentences):
            pieces, offsets = featuriser.split(words)
            firsts = tuple(min(offset, _WINDOW - 3) + len(featuriser.prefix) for offset in offsets[:-1])
            window = Window(featuriser.prefix + pieces[: _WINDOW - 2] + featuriser.suffix, firsts)
            passages.append(Passage(len(words), (), (window,)))
            tags[row, : len(words)] = 0
            for start, end, label in labelled:
                if label == UNKNOWN or end - start > _MAX_WIDTH:
                    tags[row, start:end] = _IGNORED
                else:
                    spans[row, start, end - start - 1] = number = LABELS.index(label) + 1
                    tags[row, start:end] = _TAGS.tags(number, end - start)
        unknown = np.pad(tags == _IGNORED, ((0, 0), (0, _MAX_WIDTH - 1)), constant_values=True)
        spans[np.lib.stride_tricks.sliding_window_view(unknown, _MAX_WIDTH, axis=1).cumsum(-1) > 0] = _IGNORED
        batch = make_batch(passages, packs=not featuriser.pieces_are_words)
        inputs = featuriser.arrays(batch.pieces, batch.mask) | {"mask": batch.mask, "firsts": batch.firsts}
        return inputs | {"features": batch.features, "tags": tags, "spans": spans}


def new_model(course: Course, hardware: Hardware) -> TrainedModel:
    """Its decoder is the greedy one, which needs no compiled kernel, and so lets a command start at once."""
    torch.manual_seed(course.seed)
    encoder, tokenizer = load_pretrained(course.encoder)
    kind = course.encoder.partition(":")[0]
    window = _WINDOW if ENCODERS[kind].is_pretrained else encoder.limit
    options = ModelOptions(model="local", decoder="greedy", max_width=_MAX_WIDTH, window=window)
    spec = ModelSpec.resolved(options, encoder_kind=kind, unspaced_pieces=True, recase="none", sieve=1e-3)
    config = ModelConfig(labels=LABELS, spec=spec, splitter=SPLITTER, recipe={"encoder": course.encoder})
    return TrainedModel(config, tokenizer, Network.build(encoder, tokenizer, config, hardware, course.dropout))


def learn(
    network: Network, course: Course, sources: Mapping[str, Sequence[Sentence]], variation: Variation, workers: int
) -> None:
    if table := getattr(network.encoder, "words", None):  # with so much text, the cnn's table learns too
        table.table = torch.nn.Parameter(table._buffers.pop("table").float())
    network.encoder.freeze_pieces()
    groups: dict[tuple[float, float], list[Tensor]] = {}
    for name, tensor in network.named_parameters():
        rate = course.encoder_lr if name.startswith("encoder.") else course.head_lr
        groups.setdefault((rate, course.weight_decay * (tensor.ndim > 1)), []).append(tensor)
    adamw = torch.optim.AdamW(
        [{"params": each, "peak": rate, "weight_decay": decay} for (rate, decay), each in groups.items()], fused=True
    )
    device, began = network.hardware.device, time.monotonic()
    batches = DataLoader(_Batches(sources, variation, network.featuriser, course), None, num_workers=workers)
    weights = torch.tensor([course.null_weight, *[1.0] * len(LABELS)], device=device)
    network.train().encoder.train()
    for module in network.encoder.modules():  # no sentence comes often enough to need it, and on a CPU it is slow
        if isinstance(module, torch.nn.Dropout):
            module.p = 0
    for number, batch in zip(range(course.updates), batches, strict=False):
        arrays = {name: tensor.to(device) for name, tensor in batch.items()}
        features, tags, spans = (arrays.pop(name) for name in ("features", "tags", "spans"))
        outputs = network.score_words(network._encode_arrays(arrays)[0], features)
        loss = cross_entropy(outputs["evidence"].flatten(0, 2), tags.flatten(), reduction="sum")
        loss += cross_entropy(outputs["local"].flatten(0, 2), spans.flatten().long(), weights, reduction="sum")
        (loss := loss / course.batch_words).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        for group in adamw.param_groups:
            group["lr"] = group["peak"] * rate_factor(number, course.updates, 0.04)
        adamw.step()
        adamw.zero_grad()
        if not (number + 1) % max(course.updates // 10, 1):
            print(f"{number + 1:,} updates, {time.monotonic() - began:.0f} s, loss {loss.item():.3f}", flush=True)
    if table:
        table.register_buffer("table", table._parameters.pop("table").detach().half())
    network.eval()
