"""An ONNX graph's weight matrices in int8, with a scale for each row of activations, so that no row affects another."""

from collections.abc import Collection
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

_WEIGHT_STEPS = 63  # seven bits: without VNNI, sums of 8-bit products overflow and F1 falls to nothing
_ACTIVATION_STEPS = 127
_ACTIVATION_ZERO = 128  # unsigned activations times signed weights is what x86 multiplies quickly
_LEAST_SCALE = 1e-20  # for a row or a column of zeros
_RUNTIME_DOMAIN = "com.microsoft"


def quantise_matmuls(model: onnx.ModelProto, spared: Collection[str] = ()) -> None:
    """Rewrite, in place, each MatMul by a constant float32 matrix, but for the nodes whose names are in `spared`."""
    graph, spared = model.graph, set(spared)
    matrices = {each.name: each for each in graph.initializer if len(each.dims) == 2 and each.data_type == each.FLOAT}
    rewriter = _Rewriter(graph)
    for node in graph.node:
        if node.op_type == "MatMul" and node.input[1] in matrices and node.name not in spared:
            rewriter.multiply(node.input[0], matrices[node.input[1]], node.output[0])
        else:
            rewriter.nodes.append(node)
    del graph.node[:]
    graph.node.extend(rewriter.nodes)
    used = {name for node in graph.node for name in node.input}
    for index in reversed(range(len(graph.initializer))):
        if graph.initializer[index].name in matrices.keys() - used:
            del graph.initializer[index]
    if all(each.domain != _RUNTIME_DOMAIN for each in model.opset_import):
        model.opset_import.append(helper.make_opsetid(_RUNTIME_DOMAIN, 1))


class _Rewriter:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self._graph = graph
        self._done: dict[str, tuple[str, str]] = {}
        self._count = 0

    def multiply(self, rows: str, matrix: onnx.TensorProto, output: str) -> None:
        if rows not in self._done:
            self._done[rows] = self._rows(rows)
        if matrix.name not in self._done:
            self._done[matrix.name] = self._matrix(matrix)
        (integers, row_scales), (weights, column_scales) = self._done[rows], self._done[matrix.name]
        one, zero = self._constant(np.float32(1)), self._constant(np.uint8(_ACTIVATION_ZERO))
        product = self._node(
            "MatMulIntegerToFloat", integers, weights, one, column_scales, zero, domain=_RUNTIME_DOMAIN
        )
        self.nodes.append(helper.make_node("Mul", [product, row_scales], [output]))

    def _rows(self, rows: str) -> tuple[str, str]:
        last = self._constant(np.array([-1]))
        peaks = self._node("ReduceMax", self._node("Abs", rows), last)
        scales = self._node("Mul", peaks, self._constant(np.float32(1 / _ACTIVATION_STEPS)))
        scales = self._node("Max", scales, self._constant(np.float32(_LEAST_SCALE)))
        one, zero = self._constant(np.float32(1)), self._constant(np.uint8(_ACTIVATION_ZERO))
        return self._node("QuantizeLinear", self._node("Div", rows, scales), one, zero), scales

    def _matrix(self, matrix: onnx.TensorProto) -> tuple[str, str]:
        weights = numpy_helper.to_array(matrix)
        scales = np.maximum(np.abs(weights).max(axis=0) / _WEIGHT_STEPS, _LEAST_SCALE)
        return self._constant(np.rint(weights / scales).astype(np.int8)), self._constant(scales)

    def _name(self) -> str:
        self._count += 1
        return f"int8_{self._count}"

    def _constant(self, value: Any) -> str:
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(value), name := self._name()))
        return name

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(operator, inputs, [name := self._name()], name, **attributes))
        return name
