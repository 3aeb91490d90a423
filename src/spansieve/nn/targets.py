"""What the annotation allows, as tensors. A loss is the negative log of the probability of all that is allowed."""

from collections.abc import Sequence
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


@dataclass(frozen=True)
class SpanTargets:
    gold: Tensor  # (B, N, K): each span's gold label, or 0
    allowed: Tensor  # (B, N, K, C); past a row's end every label is allowed, which costs nothing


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
        for start, end, label in annotation.gold:
            if not gold[row, start, end - start - 1]:  # a second label on one span is allowed as well
                gold[row, start, end - start - 1] = label
                allowed[row, start, end - start - 1] = False
            allowed[row, start, end - start - 1, label] = True
    return SpanTargets(torch.from_numpy(gold).to(device), torch.from_numpy(allowed).to(device))


def tag_targets(annotations: Sequence[Annotation], tags: TagSet, device: torch.device) -> Tensor:
    """(B, N, tags): the tags that each word may have. Gold must be flat."""
    allowed = np.ones((len(annotations), max(len(each.unknown) for each in annotations), tags.size), np.bool_)
    labels = tags.labels
    for row, annotation in enumerate(annotations):
        allowed[row, : len(annotation.unknown), 1:] = annotation.unknown[:, labels[1:]]
        for start, end, label in annotation.gold:
            allowed[row, start:end] = False
            allowed[row, range(start, end), tags.tags(label, end - start)] = True
    return torch.from_numpy(allowed).to(device)


def outermost(spans: Sequence[tuple[int, int, Label]]) -> list[tuple[int, int, Label]]:
    """Spans that do not overlap, the widest first."""
    taken: set[int] = set()
    kept = []
    for span in sorted(spans, key=lambda span: (span[0] - span[1], span)):
        if taken.isdisjoint(words := range(span[0], span[1])):
            taken.update(words)
            kept.append(span)
    return sorted(kept)


def allowed_loss(scores: Tensor, allowed: Tensor) -> Tensor:
    """The negative log-probability of the allowed classes, under a softmax over the last axis."""
    return scores.logsumexp(-1) - scores.masked_fill(~allowed, -torch.inf).logsumexp(-1)
