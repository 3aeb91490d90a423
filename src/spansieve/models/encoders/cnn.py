"""A convolutional encoder: a vector for each word from its spelling alone, under a few dilated convolutions."""

from collections.abc import Mapping
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, normalize, pad

from spansieve.models.encoders.base import Encoder
from spansieve.options.training import FAST_ENCODER
from spansieve.text.featurisers import BUCKETS, HASHES, NEW_VECTORS, SUBWORDS
from spansieve.text.pieces import PieceTokenizer

_TABLE_SIZE = 192
_SHAPE = {"size": 128, "hidden_size": 256, "hash_size": 24, "dilations": [1, 2, 1, 4]}
_INPUT_DROPOUT, _WORD_DROPOUT, _BLOCK_DROPOUT = 0.25, 0.05, 0.15


def _dropped(values: Tensor, share: float, shape: tuple[int, ...]) -> Tensor:
    """Drop out with a mask of this shape. Drawing a number for every value would cost more than the convolutions."""
    return values * ((torch.rand(shape, device=values.device) >= share) / (1 - share)).to(values.dtype)


class WordVectors(nn.Module):
    """Maps `word_codes` to vectors. The table of subwords is frozen, so it serves unseen words as well as seen ones."""

    table: Tensor

    def __init__(self, pieces: int, table_size: int, hash_size: int, hidden_size: int, size: int) -> None:
        super().__init__()
        self.register_buffer("table", torch.zeros(pieces, table_size, dtype=torch.float16))
        self.hashes = nn.Parameter(0.1 * torch.randn(HASHES * BUCKETS, hash_size))
        self.hidden = nn.Linear(3 * table_size + HASHES * hash_size + SUBWORDS - 1, hidden_size)
        self.output = nn.Linear(hidden_size, size)

    def forward(self, codes: Tensor) -> Tensor:
        subwords, hashes = codes.split([SUBWORDS, HASHES], dim=1)
        is_subword = (subwords >= 0).float()
        first = torch.where(subwords[:, 0] >= 0, subwords[:, 0], subwords[:, -1])
        vectors = embedding(subwords.clamp(min=0), self.table).float()
        mean = ((is_subword / is_subword.sum(1, keepdim=True))[:, None] @ vectors)[:, 0]
        meaning = torch.cat([embedding(first, self.table).float(), mean, vectors[:, -1]], dim=1)
        spelling = embedding(hashes + BUCKETS * torch.arange(HASHES, device=codes.device), self.hashes)
        if self.training:
            # Whole words go missing, so that the context learns to speak for those that the table knows badly.
            meaning = _dropped(_dropped(meaning, _INPUT_DROPOUT, meaning.shape), _WORD_DROPOUT, (len(codes), 1))
            spelling = _dropped(spelling, _INPUT_DROPOUT, (len(codes), HASHES, 1))
        hidden = self.hidden(torch.cat([meaning, spelling.flatten(1), is_subword[:, :-1]], dim=1)).relu()
        result: Tensor = self.output(hidden)
        return result


class _Block(nn.Module):
    """A residual convolution of kernel 3, as one matrix product, which is also what int8 can speed up."""

    def __init__(self, size: int, dilation: int) -> None:
        super().__init__()
        self.norm, self.mix, self.dilation = nn.LayerNorm(size), nn.Linear(3 * size, size), dilation

    def forward(self, words: Tensor, is_word: Tensor) -> Tensor:
        own, step = self.norm(words) * is_word, self.dilation
        own = _dropped(own, _BLOCK_DROPOUT, (len(own), 1, own.shape[2]))
        padded = pad(own, (0, 0, step, step))
        change: Tensor = self.mix(torch.cat([padded[:, : -2 * step], own, padded[:, 2 * step :]], dim=2)).relu()
        return words + change

    def at(self, words: Tensor, neighbours: Tensor) -> Tensor:
        """Do the same without dropout, on the rows of a matrix. One look-up moves far less than `forward` does."""
        rows = embedding(neighbours, pad(self.norm(words), (0, 0, 1, 0)))
        change: Tensor = self.mix(rows.flatten(1)).relu()
        return words + change


def _neighbours(mask: Tensor, step: int) -> Tensor:
    """(places, 3): each place in the mask with those a step before and after it, from 1; or 0 where no word is."""
    numbers = (mask > 0) * torch.arange(1, mask.numel() + 1, device=mask.device).view(mask.shape)
    padded = pad(numbers, (step, step))
    return torch.stack([padded[:, : -2 * step], numbers, padded[:, 2 * step :]], dim=2).flatten(0, 1)


class ConvolutionalEncoder(Encoder):
    limit = 1024
    default_rate = 3e-3
    updates_by_root, most_epochs = 75, 60

    def __init__(self, configuration: Mapping[str, Any]) -> None:
        super().__init__()
        self.configuration = configuration
        self.size, self.vocabulary_size = configuration["size"], configuration["pieces"]
        self.words = WordVectors(**{name: value for name, value in configuration.items() if name != "dilations"})
        self.blocks = nn.ModuleList(_Block(self.size, dilation) for dilation in configuration["dilations"])
        self.norm = nn.LayerNorm(self.size)
        self.cost = len(self.blocks) * self.size**2

    @classmethod
    def pretrained(cls, name: str) -> tuple[Self, PieceTokenizer]:
        from spansieve.models.encoders.transformer import TransformerEncoder  # a trained cnn loads without it

        source, tokenizer = TransformerEncoder.pretrained(name or FAST_ENCODER)
        table = _reduced(source.piece_table)
        encoder = cls({"pieces": table.shape[0], "table_size": table.shape[1], **_SHAPE})
        encoder.words.get_buffer("table").copy_(table)
        return encoder, tokenizer

    @classmethod
    def empty(cls, configuration: Mapping[str, Any]) -> Self:
        return cls(configuration)

    def encode(self, arrays: Mapping[str, Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
        new = self.words(arrays["codes"]).float()
        words = embedding(arrays["rows"], torch.cat([arrays["known"], new]) if "known" in arrays else new)
        if self.training:
            for block in self.blocks:
                words = block(words, (arrays["mask"] > 0)[..., None].float())
        else:
            words, steps = words.flatten(0, 1), self.configuration["dilations"]
            neighbours = {step: _neighbours(arrays["mask"], step) for step in set(steps)}
            for block, step in zip(self.blocks, steps, strict=True):
                words = block.at(words, neighbours[step])  # type: ignore[operator]
        return embedding(arrays["firsts"], self.norm(words).flatten(0, -2)), {NEW_VECTORS: new}


def _reduced(table: Tensor) -> Tensor:
    """Return the table's principal components, half whitened, with values of unit variance."""
    table = normalize(table - table.mean(0), dim=1).double()
    variances, axes = (each[..., -_TABLE_SIZE:] for each in torch.linalg.eigh(table.T @ table))
    axes = axes * axes.gather(0, axes.abs().argmax(0, keepdim=True)).sign()  # libraries differ in the sign
    reduced: Tensor = table @ axes / variances.clamp(min=1e-6 * variances[-1]) ** 0.25
    return reduced / reduced.std()
