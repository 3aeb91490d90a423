"""The model that learns from each answer: the probe of `train --probe`, which starts from the labels' names alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from spansieve.labelling.names import OTHER_TYPES, in_plain_words
from spansieve.labelling.passages import Span
from spansieve.labelling.vectors import Encoded, FrozenEncoder
from spansieve.models.targets import outermost
from spansieve.models.type_vectors import fit_types
from spansieve.structures.filling import take_in_order
from spansieve.training.probe import LEAST_ODDS, Linear, fit_boundaries

_MAX_WIDTH = 12
_FLOOR = 0.02  # a span that is less likely is not typed
_OUTSIDE, _BEGIN, _INSIDE, _END, _SINGLE = range(5)
_WARM_STEPS = 8
_ENOUGH_MENTIONS = 100  # of one type
_NAMES_WORTH = 10  # mentions; with so many, the names and the mentions have an equal say in a type
_OTHERS_WORTH = 3  # answers; by then the tagger is learning itself what is not wanted
_AKIN = 0.5  # the cosine from which another type's name may mean one of the labels
_LEAD = 1.0  # of the labels over the other types, in log-odds


class Example(NamedTuple):
    encoded: Encoded
    spans: Sequence[Span]
    looked_for: Sequence[str] | None = None  # the labels of its time, if one has been added since
    is_random: bool = False


class Guess(NamedTuple):
    """A span, with the probability that it is an entity, and that it is one of this label."""

    start: int
    end: int
    label: str
    score: float
    is_entity: float


class Reading(NamedTuple):
    """What a probe makes of a passage."""

    guesses: list[Guess]  # the likeliest first; they may overlap
    entities: list[Guess]


@dataclass(frozen=True)
class Probe:
    labels: tuple[str, ...]
    names: Tensor  # a direction for each label
    others: Tensor  # and for types that are not wanted
    start: Linear  # the starter's boundaries
    boundaries: Linear
    types: Linear
    trust_in_others: float
    knows_boundaries: bool

    @classmethod
    def from_names(cls, labels: Sequence[str], encoder: FrozenEncoder) -> Self:
        every = encoder.names([*map(in_plain_words, labels), *OTHER_TYPES])
        names, others = every[: len(labels)], every[len(labels) :]
        unit = torch.nn.functional.normalize
        others = others[((unit(others) @ unit(names).T) < _AKIN).all(dim=1)]
        start, types = encoder.boundaries, (names, torch.zeros(len(labels)))
        return cls(tuple(labels), names, others, start, start, types, 1.0, encoder.has_starter)

    @torch.no_grad()
    def fitted(self, examples: Sequence[Example], is_warm: bool = False) -> Self:
        """With `is_warm`, a few steps go on from this probe's own weights."""
        examples = [each for each in examples if len(each.encoded.room)]
        if not examples:
            return replace(self, boundaries=self.start, types=(self.names, self.types[1] * 0), trust_in_others=1.0)
        words = torch.cat([each.encoded.vectors for each in examples]).float()
        allowed, mentions, first = torch.zeros(len(words), 5, dtype=torch.bool), [], 0
        allowed[:, _OUTSIDE] = True
        counts = [0] * len(self.labels)
        for number, (encoded, spans, looked_for, _) in enumerate(examples):
            own = slice(first, first := first + len(encoded.room))
            if looked_for is not None:  # where the starter sees an entity, it may be of the new label
                allowed[own] |= torch.nn.functional.linear(words[own], *self.start).softmax(1)[:, :1] < 0.8
            in_words = [(*encoded.layout.touched(each.start, each.end), each.label) for each in spans]
            for start, end, label in outermost(
                [each for each in in_words if each[0] < each[1] and each[2] in self.labels]
            ):
                tags = [_SINGLE] if end - start == 1 else [_BEGIN, *[_INSIDE] * (end - start - 2), _END]
                allowed[own][start:end] = torch.eye(5, dtype=torch.bool)[tags]
                counts[kind := self.labels.index(label)] += 1
                if counts[kind] <= _ENOUGH_MENTIONS:
                    mentions.append((words[own][start:end].mean(0), kind, number))
        types = self.names, torch.zeros(len(self.labels))
        if mentions:
            means, kinds, numbers = zip(*mentions, strict=True)
            weight, bias = fit_types(torch.stack(means), torch.tensor(kinds), torch.tensor(numbers), self.names)
            share = len(mentions) / (len(mentions) + _NAMES_WORTH)
            types = self.names.lerp(weight, share), share * bias
        boundaries = fit_boundaries(self.start, words, allowed, *((self.boundaries, _WARM_STEPS) if is_warm else ()))
        trust = _OTHERS_WORTH / (_OTHERS_WORTH + len(examples))
        knows = self.knows_boundaries or bool(mentions)
        return replace(self, boundaries=boundaries, types=types, trust_in_others=trust, knows_boundaries=knows)

    @torch.no_grad()
    def read(self, passages: Sequence[Encoded], only: str | None = None) -> list[Reading]:
        """With `only`, every span is guessed to have that label."""
        sizes = np.array([len(each.room) for each in passages])
        if not (self.labels and self.knows_boundaries and sizes.sum()):
            return [Reading([], []) for _ in passages]
        weights = self.boundaries[0], self.types[0], self.names, self.others
        scores = torch.cat([each.vectors for each in passages]).float() @ torch.cat(weights).T
        tags = (scores[:, :5] + self.boundaries[1]).log_softmax(1).numpy()
        firsts, lasts, is_entity = _likely_spans(tags, np.concatenate([each.room for each in passages]))
        sums = torch.nn.functional.pad(scores[:, 5:].double().cumsum(0), (0, 0, 1, 0))
        means = (sums[lasts] - sums[firsts]) / torch.from_numpy(lasts - firsts)[:, None]
        types, by_names, others = means.split([len(each) for each in weights[1:]], dim=1)
        if len(self.others):
            is_entity *= (by_names.amax(1) + _LEAD - others.amax(1)).sigmoid().numpy() ** self.trust_in_others
        shares = (types + self.types[1]).softmax(1).numpy()
        kinds = shares.argmax(1) if only is None else np.full(len(shares), self.labels.index(only))
        likelihood = is_entity * shares[np.arange(len(shares)), kinds]
        order = np.argsort(-likelihood, kind="stable")
        passing = order[(likelihood > LEAST_ODDS * (1 - is_entity))[order]]
        is_chosen = np.zeros(len(order), np.bool_)
        is_chosen[passing[take_in_order(np.column_stack([firsts, lasts])[passing], may_nest=False)]] = True
        origins = sizes.cumsum() - sizes
        owners = sizes.cumsum().searchsorted(firsts, "right")
        readings = [Reading([], []) for _ in passages]
        for index, owner in zip(order.tolist(), owners[order].tolist(), strict=True):
            start, end = passages[owner].layout.characters(
                firsts[index] - origins[owner], lasts[index] - origins[owner]
            )
            guess = Guess(start, end, self.labels[kinds[index]], likelihood.item(index), is_entity.item(index))
            readings[owner].guesses.append(guess)
            if is_chosen[index]:
                readings[owner].entities.append(guess)
        return readings


def _likely_spans(
    tags: NDArray[np.float32], room: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]:
    """Give the first word, the end and the probability of each span that the words' tags leave open."""
    insides = tags[:, _INSIDE].cumsum(dtype=np.float64)
    closing = np.pad(tags[:, _END] + insides - tags[:, _INSIDE], (0, _MAX_WIDTH - 1))
    logs = (tags[:, _BEGIN] - insides)[:, None] + np.lib.stride_tricks.sliding_window_view(closing, _MAX_WIDTH)
    logs[:, 0] = tags[:, _SINGLE]
    firsts, widths = np.nonzero((logs > np.log(_FLOOR)) & (np.arange(_MAX_WIDTH) < room[:, None]))
    return firsts, firsts + widths + 1, np.exp(logs[firsts, widths])
