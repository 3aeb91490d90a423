import random

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import spansieve
from spansieve.deploy.quantisation import quantise_matmuls
from spansieve.inference.onnx_backend import import_runtime
from tests import tiny


def test_a_row_is_near_its_float_product_whatever_its_neighbours():
    rng = np.random.default_rng(0)
    weights, rows = rng.normal(size=(48, 20)).astype(np.float32), rng.normal(size=(1, 5, 48)).astype(np.float32)
    rows *= np.array([1, 1000, 0.001, 0, 1], np.float32)[:, None]
    values = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, "rows", None]) for name in "xy"]
    product = helper.make_node("MatMul", ["x", "w"], ["y"], "product")
    graph = helper.make_graph([product], "graph", values[:1], values[1:], [numpy_helper.from_array(weights, "w")])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=10)
    quantise_matmuls(model)
    session = import_runtime().InferenceSession(model.SerializeToString())
    (together,), exact = session.run(None, {"x": rows}), rows @ weights
    assert (np.abs(together - exact).max(axis=-1) <= 0.05 * np.abs(exact).max(axis=-1)).all()
    assert not (together == exact).all()
    for row in range(5):
        assert (session.run(None, {"x": rows[:, row : row + 1]})[0] == together[:, row]).all()


def test_a_text_gets_the_same_answer_alone_and_in_any_batch(exported):
    model, rng = spansieve.load(exported(int8=True)), random.Random(0)
    words = " ".join(each.text for each in tiny.corpus()).split()
    texts = [" ".join(rng.choices(words, k=rng.randint(1, 25))) for _ in range(80)]
    assert model._model.backend.batching.pieces > 1
    for together, text in zip(model.predict(texts, threshold=0.05), texts, strict=True):
        alone = model.predict(text, threshold=0.05)
        assert tiny.places(together) == tiny.places(alone)
        assert [e.score for e in together] == pytest.approx([e.score for e in alone], abs=1e-5)
