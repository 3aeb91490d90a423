"""A torch network as an ONNX graph, in float32 or with an int8 encoder."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from spansieve.core.errors import SpansieveError
from spansieve.deploy.quantisation import quantise_matmuls
from spansieve.models.network import Network
from spansieve.storage.export_folder import FIRST_INPUT, LARGE_WEIGHTS

_OPSET = 20  # the first with GELU as one operator


class _FromArrays(nn.Module):
    def __init__(self, network: Network, names: Sequence[str]) -> None:
        super().__init__()
        self.network, self.names = network, names

    def forward(self, inputs: list[Tensor]) -> tuple[Tensor, ...]:
        arrays = dict(zip(self.names, inputs, strict=True))
        features = arrays.pop("features")
        scores, for_featuriser = self.network.score_arrays(arrays, features)
        # A copy gives each output a name of its own, even where two are one tensor.
        return tuple(output.clone() for output in (scores | for_featuriser).values())


def _sample_inputs(network: Network) -> dict[str, tuple[Tensor, dict[int, str]]]:
    """Give each input with its free axes. Their sizes all differ and none is 1, or the exporter would tie them."""
    pieces, words = torch.zeros(3, 7, dtype=torch.long), torch.zeros(2, 5, dtype=torch.long)
    mask = torch.ones_like(pieces)
    mask[0, -1] = 0
    by_piece, by_word = {0: "rows", 1: "pieces"}, {0: "passages", 1: "words"}
    further = network.featuriser.further_samples(network.encoder.size)
    return {
        network.featuriser.first_input: (pieces, by_piece),
        "mask": (mask, by_piece),
        "firsts": (words, by_word),
        "features": (words.new_zeros(*words.shape, len(network.features)), by_word),
        **{name: (torch.from_numpy(array), {0: f"{name}_rows"}) for name, array in further.items()},
    }


def write_graph(network: Network, path: Path) -> None:
    inputs = _sample_inputs(network)
    samples, axes = zip(*inputs.values(), strict=True)
    with _quietly():
        try:
            program = torch.onnx.export(
                _FromArrays(network, list(inputs)).eval(),
                (list(samples),),
                input_names=[FIRST_INPUT, *list(inputs)[1:]],
                output_names=network.head.decoded + network.featuriser.outputs,
                dynamic_shapes=(list(axes),),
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
    """Turn the encoder's weight matrices and embeddings into int8. The heads stay float32."""
    graph = onnx.load(source)
    quantise_matmuls(graph, spared=_head_nodes(graph.graph))
    onnx.save(graph, path, save_as_external_data=(source.parent / LARGE_WEIGHTS).exists(), location=LARGE_WEIGHTS)


def _head_nodes(graph: onnx.GraphProto) -> list[str]:
    """Return the nodes that follow the picking out of the words' vectors. Nodes are stored in running order."""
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
