"""A torch network as an ONNX graph, in float32 or with an int8 encoder."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from spansieve.core.errors import SpansieveError
from spansieve.deploy.quantisation import quantise_matmuls
from spansieve.inference.word_cache import NEW_VECTORS
from spansieve.models.network import Network
from spansieve.storage.export_folder import LARGE_WEIGHTS
from spansieve.text.word_codes import HASHES, PIECES

_OPSET = 20  # the first with GELU as one operator


class _FromArrays(nn.Module):
    def __init__(self, network: Network, whole_words: bool) -> None:
        super().__init__()
        self.network, self.outputs = network, network.head.decoded + (NEW_VECTORS,) * whole_words

    def forward(
        self,
        pieces: Tensor,
        mask: Tensor,
        firsts: Tensor,
        features: Tensor,
        known: Tensor | None = None,
        codes: Tensor | None = None,
    ) -> tuple[Tensor, ...]:
        if known is None or codes is None:
            outputs = self.network.score_words(self.network.encode(pieces, mask, firsts), features)
        else:
            outputs = self.network.score_spellings(pieces, mask, firsts, features, known, codes)
        # A copy gives each output a name of its own, even where two are one tensor.
        return tuple(outputs[name].clone() for name in self.outputs)


def _sample_inputs(network: Network, whole_words: bool) -> dict[str, tuple[Tensor, dict[int, str]]]:
    """Each input with its free axes. Their sizes all differ and none is 1, or the exporter would tie or fix them."""
    pieces, words = torch.zeros(3, 7, dtype=torch.long), torch.zeros(2, 5, dtype=torch.long)
    mask = torch.ones_like(pieces)
    mask[0, -1] = 0
    by_piece, by_word = {0: "rows", 1: "pieces"}, {0: "passages", 1: "words"}
    inputs = {
        "pieces": (pieces, by_piece),
        "mask": (mask, by_piece),
        "firsts": (words, by_word),
        "features": (words.new_zeros(*words.shape, len(network.features)), by_word),
    }
    if whole_words:
        inputs["known"] = torch.zeros(11, network.encoder.size), {0: "known_words"}
        inputs["codes"] = words.new_zeros(13, PIECES + HASHES), {0: "new_words"}
    return inputs


def write_graph(network: Network, whole_words: bool, path: Path) -> None:
    module, inputs = _FromArrays(network, whole_words).eval(), _sample_inputs(network, whole_words)
    samples, axes = zip(*inputs.values(), strict=True)
    with _quietly():
        try:
            program = torch.onnx.export(
                module,
                samples,
                input_names=list(inputs),
                output_names=module.outputs,
                dynamic_shapes=axes,
                opset_version=_OPSET,
                verbose=False,
            )
        except torch.onnx.OnnxExporterError as error:
            cause = " ".join(str(error.__cause__ or error).split())[:300]
            raise SpansieveError(f"torch cannot export this model's encoder to ONNX: {cause}") from error
        assert program is not None
        for node in program.model.graph.all_nodes():
            node.metadata_props.clear()  # stack traces, with the paths of the machine that exported
        program.save(path, external_data=False)


def quantise(source: Path, path: Path) -> None:
    """Turn the encoder's weight matrices into int8. The heads and the embeddings stay float32."""
    graph = onnx.load(source)
    quantise_matmuls(graph, spared=_head_nodes(graph.graph))
    onnx.save(graph, path, save_as_external_data=(source.parent / LARGE_WEIGHTS).exists(), location=LARGE_WEIGHTS)


def _head_nodes(graph: onnx.GraphProto) -> list[str]:
    """The nodes that follow the picking out of the words' vectors. Nodes are stored in running order."""
    values, names = {"firsts"}, []
    for node in graph.node:
        if not values.isdisjoint(node.input):
            values.update(node.output)
            names.append(node.name)
    return names


@contextmanager
def _quietly() -> Iterator[None]:
    """Silence the exporter's reports on its own workings. Whether the result is right is checked afterwards."""
    previous = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(previous)
