"""An encoder with a head: the torch back end."""

from collections.abc import Mapping
from typing import Self

import torch
from torch import Tensor, nn

from spansieve.inference.decoders.base import PLACES, Floats, NamedScores, named_scores
from spansieve.models.encoders.base import Encoder
from spansieve.models.hardware import Hardware
from spansieve.models.heads import head_class
from spansieve.models.heads.base import Head, Outputs
from spansieve.storage.config import ModelConfig
from spansieve.storage.tensors import Tensors
from spansieve.text.batches import Batch, Batching, make_batch
from spansieve.text.featurisers import Arrays, Feeder, featuriser_of
from spansieve.text.pieces import PieceTokenizer
from spansieve.text.windows import Passage

_FREE_MEMORY = "Stop what else runs on it, or give --device cpu."

_CONTEXT_SCALE = 0.7
_FIRST_SCALE = 0.15  # distinct vectors are a feature from the first update; zeros would first have to be learnt


class FeatureVectors(nn.Module):
    """Gives each word a vector for its own value and its two neighbours', since a change often marks a boundary."""

    def __init__(self, values: int, size: int) -> None:
        super().__init__()
        self.tables = nn.ModuleList(nn.Embedding(values, size) for _ in range(3))
        for parameter in self.parameters():
            nn.init.normal_(parameter, std=_FIRST_SCALE)

    def forward(self, values: Tensor) -> Tensor:
        before, own, after = self.tables
        padded = nn.functional.pad(values, (1, 1))
        vectors: Tensor = before(padded[:, :-2]) + own(values) + after(padded[:, 2:])
        return vectors


class Network(nn.Module):
    def __init__(
        self,
        encoder: Encoder,
        tokenizer: PieceTokenizer,
        head: Head,
        config: ModelConfig,
        hardware: Hardware,
        dropout: float = 0,
    ) -> None:
        super().__init__()
        self.encoder, self.head, self.hardware = encoder, head, hardware
        self.featuriser = featuriser_of(config.spec, tokenizer)
        self.batching = Batching(hardware.batch_pieces, encoder.packs)
        self.dropout = nn.Dropout(dropout)
        self.features = nn.ModuleDict(
            {name: FeatureVectors(each.size, _vector_size(encoder, config)) for name, each in config.features.items()}
        )
        self._is_wide, self._max_width = config.spec.wide_vectors, config.spec.max_width
        self._cache: dict[Passage, Tensor] | None = None
        self._feeder: Feeder | None = None
        with hardware.out_of_memory(_FREE_MEMORY):
            self.to(hardware.device).eval()

    @classmethod
    def build(
        cls, encoder: Encoder, tokenizer: PieceTokenizer, config: ModelConfig, hardware: Hardware, dropout: float = 0
    ) -> Self:
        head = head_class(config.spec.model)(_vector_size(encoder, config), config)
        return cls(encoder, tokenizer, head, config, hardware, dropout)

    def forward(self, batch: Batch) -> Outputs:
        return self.score_words(self.word_vectors(batch), torch.from_numpy(batch.features).to(self.hardware.device))

    def with_features(self, words: Tensor, features: Tensor) -> Tensor:
        for column, vectors in enumerate(self.features.values()):
            words = words + vectors(features[..., column])
        return words

    def score_words(self, words: Tensor, features: Tensor) -> Outputs:
        words = self.with_features(words, features)
        with torch.autocast(self.hardware.device.type, enabled=False):
            outputs: Outputs = self.head(self.dropout(words))
        return outputs

    def word_vectors(self, batch: Batch) -> Tensor:
        """Return the words' vectors, (B, N, d), from the encoder or from the cache."""
        if self._cache is None:
            return self._encode(batch)
        if new := [passage for passage in batch.passages if passage not in self._cache]:
            for passage, vectors in zip(new, self._encode(make_batch(new)).cpu(), strict=True):
                self._cache[passage] = vectors[: passage.length].clone()
        rows = [self._cache[passage] for passage in batch.passages]
        return nn.utils.rnn.pad_sequence(rows, batch_first=True).to(self.hardware.device)

    def _encode(self, batch: Batch) -> Tensor:
        return self._encode_arrays(self._tensors(batch, self.featuriser.arrays(batch.pieces, batch.mask)))[0]

    def _tensors(self, batch: Batch, arrays: Arrays) -> dict[str, Tensor]:
        arrays = arrays | {"mask": batch.mask, "firsts": batch.firsts}
        return {name: torch.from_numpy(array).to(self.hardware.device) for name, array in arrays.items()}

    def _encode_arrays(self, arrays: Mapping[str, Tensor]) -> tuple[Tensor, Outputs]:
        with self.hardware.autocast():
            if self._is_wide:
                return _wide_vectors(*self.encoder.last_and_middle(arrays), arrays["firsts"]).float(), {}
            vectors, for_featuriser = self.encoder.encode(arrays)
        return vectors.float(), for_featuriser

    def score_arrays(self, arrays: Mapping[str, Tensor], features: Tensor) -> tuple[Outputs, Outputs]:
        """Give what the decoder reads, and what the featuriser takes back. An export is a trace of this."""
        vectors, for_featuriser = self._encode_arrays(arrays)
        outputs = self.score_words(vectors, features)
        return {name: outputs[name] for name in self.head.decoded}, for_featuriser

    def freeze_encoder(self, cache: dict[Passage, Tensor] | None) -> None:
        """Encode each passage once from now on, without dropout, and keep it in the cache. None undoes that."""
        self.encoder.requires_grad_(cache is None)
        self._cache = cache

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self._feeder = None  # the weights are about to change, or have changed
        self.encoder.train(mode and self._cache is None and self.dropout.p > 0)
        return self

    def scores(self, batch: Batch, candidates_only: bool = False) -> NamedScores:
        def run(arrays: Arrays) -> Arrays:
            features = torch.from_numpy(batch.features).to(self.hardware.device)
            scores, for_featuriser = self.score_arrays(self._tensors(batch, arrays), features)
            return self._to_host(scores, candidates_only) | self._to_host(for_featuriser)

        with torch.inference_mode(), self.hardware.out_of_memory(_FREE_MEMORY):
            if self._cache is not None and batch.passages:
                outputs = self(batch)
                arrays = self._to_host({name: outputs[name] for name in self.head.decoded}, candidates_only)
            else:
                self._feeder = feed = self._feeder or self.featuriser.feeder(self.encoder.size)
                arrays = feed(batch.pieces, batch.mask, run)
        return named_scores(arrays, batch.firsts.shape, self._max_width)

    def _to_host(self, outputs: Outputs, candidates_only: bool = False) -> Arrays:
        if candidates_only and "local" in outputs and PLACES not in outputs and self.hardware.device.type != "cpu":
            outputs = only_candidates(outputs)
        return {name: tensor.contiguous().cpu().numpy() for name, tensor in outputs.items()}

    def transitions(self) -> Floats:
        return self.head.transitions.detach().cpu().numpy()

    def weights(self) -> Tensors:
        return {name: tensor.cpu().contiguous().numpy() for name, tensor in self.state_dict().items()}


def _vector_size(encoder: Encoder, config: ModelConfig) -> int:
    return encoder.size * (4 if config.spec.wide_vectors else 1)


def _wide_vectors(last: Tensor, middle: Tensor, firsts: Tensor) -> Tensor:
    """Join each word's vectors with its neighbours', so that a linear layer can read the words around a name."""
    is_word = firsts[:, 1:, None] > 0  # only padding, and perhaps a first word, is at the place 0
    before = nn.functional.pad(last[:, :-1], (0, 0, 1, 0))
    after = nn.functional.pad(last[:, 1:] * is_word, (0, 0, 0, 1))
    return torch.cat([last, _CONTEXT_SCALE * torch.cat([middle, before, after], dim=-1)], dim=-1)


def only_candidates(outputs: Outputs) -> Outputs:
    """Keep the candidates' scores, so that no more is copied to the host. In the other spans, null simply wins."""
    local = outputs["local"].flatten(0, 2)
    places = (~(local[:, 0] > local[:, 1:].amax(-1))).nonzero()[:, 0]  # written so that NaN is copied, and noticed
    return {name: tensor.flatten(0, 2)[places] for name, tensor in outputs.items()} | {PLACES: places}
