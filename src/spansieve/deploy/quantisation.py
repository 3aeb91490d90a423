"""An ONNX graph's weight matrices in int8, with a scale for each row of activations, so that no row affects another."""

from collections.abc import Collection, Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import helper, numpy_helper

_WEIGHT_STEPS = 63  # seven bits: without VNNI, sums of 8-bit products overflow and F1 falls to nothing
_ACTIVATION_STEPS = _TABLE_STEPS = 127
_SMALLEST_TABLE = 100_000  # values; a smaller one is not worth rounding
_ACTIVATION_ZERO = np.uint8(128)  # unsigned activations times signed weights is what x86 multiplies quickly
_LEAST_PEAK = np.float32(1e-20)  # for a row or a column of zeros
_RUNTIME_DOMAIN = "com.microsoft"
_LINEAR = {"alpha": 1.0, "beta": 1.0, "transA": 0, "transB": 1}  # a Gemm as torch writes a linear layer
_DEVIATIONS = 6  # at which a normalised value is clipped, where its scale is fixed


class _Quantised(NamedTuple):
    """The names of two values in the graph."""

    integers: str
    scales: str


def in_int8(values: NDArray[Any], is_table: bool) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Round a table by its rows, or a matrix by its columns. Give the integers, and the scales that multiply them."""
    values = values.astype(np.float32)
    peaks = np.maximum(np.abs(values).max(axis=int(is_table), keepdims=is_table), _LEAST_PEAK)
    scales = peaks / np.float32(_TABLE_STEPS if is_table else _WEIGHT_STEPS)
    return np.rint(values / scales).astype(np.int8), scales


def quantise_matmuls(model: onnx.ModelProto, spared: Collection[str] = ()) -> None:
    """Rewrite, in place, each product with a float32 matrix and each look-up in a large table. Needs opset 18.

    Each Softmax is made to ignore where a window lies in its row. The nodes named in `spared` stay as they are.
    """
    graph, spared = model.graph, set(spared)
    matrices = {each.name: each for each in graph.initializer if len(each.dims) == 2 and each.data_type == each.FLOAT}
    tables = {
        each.name: each for each in graph.initializer if len(each.dims) == 2 and prod(each.dims) >= _SMALLEST_TABLE
    }
    rewriter = _Rewriter(graph)
    for node in graph.node:
        options = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        if node.name in spared:
            rewriter.nodes.append(node)
        elif node.op_type == "MatMul" and node.input[1] in matrices:
            rewriter.multiply(node.input[0], matrices[node.input[1]], node.output[0])
        elif node.op_type == "Gemm" and node.input[1] in matrices and options == _LINEAR:
            rewriter.linear(node.input[0], matrices[node.input[1]], node.input[2:], node.output[0])
        elif node.op_type == "Pad" and (way := _way_of_neighbours(node, graph)):
            rewriter.round_before_moving(*way)
        elif node.op_type == "Gather" and node.input[0] in tables and not options.get("axis"):
            rewriter.look_up(tables[node.input[0]], node.input[1], node.output[0])
        elif node.op_type == "Softmax" and options.get("axis", -1) == -1:
            rewriter.softmax_in_order(node.input[0], node.output[0])
        else:
            rewriter.nodes.append(node)
    del graph.node[:]
    graph.node.extend(rewriter.nodes)
    unused = {name for name, _ in rewriter.weights} - {name for node in graph.node for name in node.input}
    for index in reversed(range(len(graph.initializer))):  # one by one: protobuf cannot copy over 2 GB
        if graph.initializer[index].name in unused:
            del graph.initializer[index]
    if all(each.domain != _RUNTIME_DOMAIN for each in model.opset_import):
        model.opset_import.append(helper.make_opsetid(_RUNTIME_DOMAIN, 1))


def _way_of_neighbours(pad: onnx.NodeProto, graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    """Return the nodes by which a cnn's normalised rows get beside their neighbours, if this Pad is one of them."""
    way = [*(node for node in graph.node if pad.input[0] in node.output), pad]
    for _ in range(3):
        way += [node for node in graph.node if way[-1].output[0] in node.input]
    is_known = [node.op_type for node in way] == ["LayerNormalization", "Pad", "Gather", "Reshape", "Gemm"]
    return way[:-1] if is_known else []


class _Rewriter:
    """Gathers a graph's new nodes in running order, and adds their constants to it."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights: dict[tuple[str, bool], _Quantised] = {}
        self._graph = graph
        self._activations: dict[str, _Quantised] = {}
        self._fixed_scales: dict[str, np.float32] = {}  # of the values that are integers already

    def multiply(self, values: str, matrix: onnx.TensorProto, output: str) -> None:
        if values not in self._activations:
            self._activations[values] = self._by_row(values)
        rows, columns = self._activations[values], self._rounded(matrix, is_table=False)
        inputs = rows.integers, columns.integers, np.float32(1), columns.scales, _ACTIVATION_ZERO
        product = self._node("MatMulIntegerToFloat", *inputs, domain=_RUNTIME_DOMAIN)
        self._node("Mul", product, rows.scales, output=output)

    def linear(self, values: str, weight: onnx.TensorProto, bias: Sequence[str], output: str) -> None:
        matrix = numpy_helper.from_array(numpy_helper.to_array(weight).T.copy(), weight.name)
        if values in self._fixed_scales:
            integers, scales = self._rounded(matrix, is_table=False)
            inputs: tuple[Any, ...] = values, integers, self._fixed_scales[values], scales, _ACTIVATION_ZERO, "", *bias
            self._node("MatMulIntegerToFloat", *inputs, output=output, domain=_RUNTIME_DOMAIN)
        else:
            self.multiply(values, matrix, product := f"{output}_product")
            self._node("Add" if bias else "Identity", product, *bias, output=output)

    def round_before_moving(self, norm: onnx.NodeProto, pad: onnx.NodeProto, *rest: onnx.NodeProto) -> None:
        """Normalised values have a known range. With a fixed scale, they are rounded once and then moved as bytes."""
        constants = {each.name: each for each in self._graph.initializer}
        gain, *shift = (np.abs(numpy_helper.to_array(constants[name])) for name in norm.input[1:])
        self._fixed_scales[rest[-1].output[0]] = scale = np.float32(
            (_DEVIATIONS * gain + sum(shift)).max() / _ACTIVATION_STEPS
        )
        integers = self._node("QuantizeLinear", norm.output[0], scale, _ACTIVATION_ZERO)
        self._node("Pad", integers, pad.input[1], _ACTIVATION_ZERO, output=pad.output[0])
        for described in self._graph.value_info:
            if any(described.name in node.output for node in (pad, *rest)):
                described.type.tensor_type.elem_type = onnx.TensorProto.UINT8

    def look_up(self, table: onnx.TensorProto, rows: str, output: str) -> None:
        integers, scales = (self._node("Gather", each, rows) for each in self._rounded(table, is_table=True))
        values = self._node("Mul", self._node("Cast", integers, to=onnx.TensorProto.FLOAT), scales)
        self._node("Cast", values, output=output, to=table.data_type)

    def softmax_in_order(self, scores: str, output: str) -> None:
        """Add a softmax that sums from left to right, as a matrix product does, so masked places change nothing.

        The usual one sums in lanes. Its last digit then depends on where in a row a window starts, and rounding to
        int8 turns some of those digits into whole steps.
        """
        powers = self._node("Exp", self._node("Sub", scores, self._node("ReduceMax", scores, [-1])))
        # Two columns, since a product with one is summed in lanes too.
        shape = self._node("Concat", self._node("Shape", scores, start=-1), [2], axis=0)
        sums = self._node("MatMul", powers, self._node("Expand", np.float32(1), shape))
        self._node("Div", powers, self._node("Gather", sums, [0], axis=-1), output=output)

    def _by_row(self, values: str) -> _Quantised:
        highest, lowest = self._node("ReduceMax", values, [-1]), self._node("ReduceMin", values, [-1])
        peaks = self._node("Max", highest, self._node("Neg", lowest), _LEAST_PEAK)
        scales = self._node("Div", peaks, np.float32(_ACTIVATION_STEPS))
        # As a matrix, the rows are divided and rounded in one pass.
        flat, flat_scales = self._node("Flatten", values, axis=-1), self._node("Reshape", scales, [-1])
        zeros = self._node("Expand", _ACTIVATION_ZERO, self._node("Shape", flat_scales))
        integers = self._node("QuantizeLinear", flat, flat_scales, zeros, axis=0)
        return _Quantised(self._node("Reshape", integers, self._node("Shape", values)), scales)

    def _rounded(self, weights: onnx.TensorProto, is_table: bool) -> _Quantised:
        if (key := (weights.name, is_table)) not in self.weights:
            integers, scales = in_int8(numpy_helper.to_array(weights), is_table)
            self.weights[key] = _Quantised(self._constant(integers), self._constant(scales))
        return self.weights[key]

    def _constant(self, value: ArrayLike) -> str:
        name = f"int8_constant_{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def _node(self, operator: str, *inputs: ArrayLike, output: str | None = None, **attributes: Any) -> str:
        """Add a node, and give its output's name. An input is a name or a constant."""
        name = f"int8_node_{len(self.nodes)}"
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self.nodes.append(helper.make_node(operator, names, [output or name], name, **attributes))
        return output or name
