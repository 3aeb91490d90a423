"""Where each type's vector starts: at its mentions in the training data, and at its name."""

from collections.abc import Sequence

import numpy as np
import regex
import torch
from torch import Tensor
from torch.nn.functional import normalize, one_hot

from spansieve.models.encoders.base import Encoder
from spansieve.text.pieces import PieceTokenizer

_NAME_WORD = regex.compile(r"\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{L}--\p{Lu}]+|\p{N}+", regex.V1)
_SHRINKAGE = 2.0  # of the covariance towards a sphere, in units of its mean variance
_FOLDS, _STEPS, _RATE = 5, 150, 0.05
_SMOOTHING = 0.05  # keeps the scores finite where the mentions separate perfectly


def plain_words(label: str) -> list[str]:
    """Split `PublicCorp` or `music_item` into lower-case words."""
    return [word.lower() for word in _NAME_WORD.findall(label)] or [label]


@torch.no_grad()
def name_vectors(labels: Sequence[str], encoder: Encoder, tokenizer: PieceTokenizer, device: torch.device) -> Tensor:
    """(labels, d): the mean of the encoder's vectors over the pieces of each name."""
    vectors, room = [], encoder.limit - len(tokenizer.prefix) - len(tokenizer.suffix)
    for label in labels:
        own = [piece for word in tokenizer.split(plain_words(label)) for piece in word][:room]
        pieces = torch.tensor([[*tokenizer.prefix, *own, *tokenizer.suffix]], device=device)
        places = torch.arange(pieces.shape[1], device=device)[None]
        vectors.append(encoder(pieces, torch.ones_like(pieces), places)[0].float().mean(0))
    return torch.stack(vectors).cpu()


def fit_types(mentions: Tensor, types: Tensor, sentences: Tensor, names: Tensor) -> tuple[Tensor, Tensor]:
    """The weights and biases of a linear classifier of mentions, from their vectors, types and sentence numbers.

    It adds three votes: each type's mean mention, its name's direction, and its frequency. Their strengths are fitted
    on mentions that the means have not seen, so a name such as `T1`, which predicts nothing, gets none.
    """
    centre = mentions.mean(0)
    mentions, count = mentions - centre, len(names)
    by_means = mentions.new_zeros(len(mentions), count)
    for fold in range(_FOLDS):
        if (held := sentences % _FOLDS == fold).any() and not held.all():
            by_means[held] = mentions[held] @ _mean_directions(mentions[~held], types[~held], count).T
    frequencies = torch.bincount(types, minlength=count).add(1).log()
    votes = torch.stack([by_means, mentions @ names.T, frequencies.expand_as(by_means)], dim=-1)
    of_means, of_names, of_frequencies = _strengths(votes, types)
    weight = of_means * _mean_directions(mentions, types, count) + of_names * names
    return weight, of_frequencies * (frequencies - frequencies.mean()) - weight @ centre


def _mean_directions(mentions: Tensor, types: Tensor, count: int) -> Tensor:
    """Each type's normalised mean, measured against how mentions of one type vary: shrinkage LDA."""
    members = torch.bincount(types, minlength=count).clamp(min=1)[:, None]
    means = mentions.new_zeros(count, mentions.shape[1]).index_add_(0, types, mentions) / members
    spread = mentions - means[types]
    sphere = _SHRINKAGE * spread.square().mean() + 1e-3 * mentions.square().mean() + 1e-8
    if len(spread) < spread.shape[1]:  # the same by Woodbury's identity, from the smaller system
        gram = spread @ spread.T + len(spread) * sphere * torch.eye(len(spread))
        directions: Tensor = (means - torch.linalg.solve(gram, spread @ means.T).T @ spread) / sphere
    else:
        covariance = spread.T @ spread / len(spread)
        directions = torch.linalg.solve(covariance + sphere * torch.eye(len(covariance)), means.T).T
    return directions / (directions * means).sum(1, keepdim=True).clamp(min=1e-12).sqrt()


def _strengths(votes: Tensor, types: Tensor) -> Tensor:
    """Non-negative factors for the votes, (mentions, types, votes), under which the types are likeliest."""
    scales = (votes - votes.mean(1, keepdim=True)).square().mean((0, 1)).sqrt().clamp(min=1e-3)
    scaled, count = (votes / scales).permute(2, 1, 0).contiguous().numpy(), votes.shape[1]
    wanted = (one_hot(types, count).T * (1 - _SMOOTHING) + _SMOOTHING / count).numpy()
    strengths, first, second = np.zeros((3, len(scales)), np.float32)
    for step in range(1, _STEPS + 1):  # Adam, in NumPy: on three numbers, torch's own takes ten times as long
        shares = np.exp((scores := np.tensordot(strengths, scaled, 1)) - scores.max(0))
        gradient = np.tensordot(scaled, shares / shares.sum(0) - wanted) / len(types)
        first, second = 0.9 * first + 0.1 * gradient, 0.999 * second + 0.001 * gradient**2
        change = first / (1 - 0.9**step) / (np.sqrt(second / (1 - 0.999**step)) + 1e-8)
        strengths = np.maximum(strengths - _RATE * change, 0)
    return torch.from_numpy(strengths) / scales


def centred(names: Tensor, centre: Tensor) -> Tensor:
    return normalize(names - centre, dim=-1)
