"""What the annotation allows, as tensors. A loss is the negative log of the probability of all that is allowed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from spansieve.core.tagset import TagSet

Label = TypeVar("Label", int, str)
LabelledSpan = tuple[int, int, int]  # start, end, label


@dataclass(frozen=True)
class Annotation:
    """What is known about one passage."""

    gold: Sequence[LabelledSpan]
    # (words, labels): where a word may be in an entity that nobody marked. Null's column is false.
    unknown: NDArray[np.bool_]
    # A teacher's marginals. The softmax losses then learn these, and `gold`, its best path, serves the path loss alone.
    likely: Mapping[LabelledSpan, float] | None = None

    @property
    def certain(self) -> Sequence[LabelledSpan]:
        return self.gold if self.likely is None else ()


@dataclass(frozen=True)
class SpanTargets:
    gold: Tensor  # (B, N, K): each span's gold label, or 0
    allowed: Tensor  # (B, N, K, C); past a row's end every label is allowed, which costs nothing
    likely: Tensor | None  # (B, N, K, C): a teacher's probabilities; the rest of the target goes to what is allowed


def span_targets(annotations: Sequence[Annotation], max_width: int, device: torch.device) -> SpanTargets:
    words, labels = max(len(each.unknown) for each in annotations), annotations[0].unknown.shape[1]
    gold = np.zeros((len(annotations), words, max_width), np.int64)
    allowed = np.zeros((*gold.shape, labels), np.bool_)
    allowed[..., 0] = True
    ends = np.arange(words)[:, None] + np.arange(1, max_width + 1)
    for row, annotation in enumerate(annotations):
        length = len(annotation.unknown)
        if annotation.unknown.any():
            known = np.pad(~annotation.unknown, ((1, 0), (0, 0))).cumsum(axis=0)
            allowed[row, :length] |= known[np.minimum(ends[:length], length)] == known[:-1, None]
        allowed[row, ends > length] = True
        for start, end, label in reversed(annotation.gold):
            gold[row, start, end - start - 1] = label
        for start, end, _ in annotation.certain:
            allowed[row, start, end - start - 1] = False
        for start, end, label in annotation.certain:  # a second label on one span is allowed as well
            allowed[row, start, end - start - 1, label] = True
    cells = [((row, a, b - a - 1, label), probability) for row, (a, b, label), probability in _likely(annotations)]
    likely = _probabilities(allowed.shape, cells, device)
    return SpanTargets(torch.from_numpy(gold).to(device), torch.from_numpy(allowed).to(device), likely)


def tag_targets(annotations: Sequence[Annotation], tags: TagSet, device: torch.device) -> Tensor:
    """(B, N, tags): the tags that each word may have. Gold must be flat."""
    allowed = np.ones((len(annotations), max(len(each.unknown) for each in annotations), tags.size), np.bool_)
    labels = np.array(tags.labels[1:])
    for row, annotation in enumerate(annotations):
        allowed[row, : len(annotation.unknown), 1:] = annotation.unknown.take(labels, axis=1)
        for start, end, label in annotation.certain:
            allowed[row, start:end] = False
            for word, tag in enumerate(tags.tags(label, end - start), start):
                allowed[row, word, tag] = True
    return torch.from_numpy(allowed).to(device)


def likely_tags(annotations: Sequence[Annotation], tags: TagSet, device: torch.device) -> Tensor | None:
    """(B, N, tags): a tag's probability is the sum of those of the spans that would give it to the word."""
    cells = [
        ((row, word, tag), probability)
        for row, (start, end, label), probability in _likely(annotations)
        for word, tag in enumerate(tags.tags(label, end - start), start)
    ]
    return _probabilities((len(annotations), max(len(each.unknown) for each in annotations), tags.size), cells, device)


def _likely(annotations: Sequence[Annotation]) -> list[tuple[int, LabelledSpan, float]]:
    return [(row, *item) for row, each in enumerate(annotations) for item in (each.likely or {}).items()]


def _probabilities(
    shape: tuple[int, ...], cells: Sequence[tuple[tuple[int, ...], float]], device: torch.device
) -> Tensor | None:
    if not cells:
        return None
    probabilities = np.zeros(shape, np.float32)
    for cell, probability in cells:
        probabilities[cell] += probability
    # A teacher that scores each span alone can give one word more than 1 in all.
    return torch.from_numpy(probabilities / np.maximum(probabilities.sum(-1, keepdims=True), 1)).to(device)


def outermost(spans: Sequence[tuple[int, int, Label]]) -> list[tuple[int, int, Label]]:
    """Spans that do not overlap, the widest first."""
    return _without_overlap(sorted(spans, key=lambda span: (span[0] - span[1], span)))


def innermost(spans: Sequence[tuple[int, int, Label]]) -> list[tuple[int, int, Label]]:
    return _without_overlap(sorted(spans, key=lambda span: (span[1] - span[0], span)))


def _without_overlap(spans: Sequence[tuple[int, int, Label]]) -> list[tuple[int, int, Label]]:
    taken: set[int] = set()
    kept = []
    for span in spans:
        if taken.isdisjoint(words := range(span[0], span[1])):
            taken.update(words)
            kept.append(span)
    return sorted(kept)


def softmax_loss(scores: Tensor, allowed: Tensor, likely: Tensor | None, weight: Tensor | float = 1.0) -> Tensor:
    """Cross-entropy over the last axis, summed. What `likely` leaves goes to the allowed classes, times `weight`."""
    total = scores.logsumexp(-1)
    loss = weight * (total - scores.masked_fill(~allowed, -torch.inf).logsumexp(-1))
    if likely is not None:
        loss = (1 - likely.sum(-1)) * loss + (likely * (total[..., None] - scores)).sum(-1)
    return loss.sum()
