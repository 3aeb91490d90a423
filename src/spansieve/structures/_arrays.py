"""Check arguments and give them the one layout that the kernels are compiled for.

Kernels do not check bounds, so every index that they use passes through here first.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]
ScoreArray: TypeAlias = NDArray[np.floating[Any]]  # float32 or float64

SPAN_AXES = ("batch", "words", "widths", "labels")
WORD_AXES = ("batch", "words", "tags")


def check_shape(name: str, received: tuple[int, ...], expected: tuple[int, ...]) -> None:
    if received != expected:
        raise ValueError(f"{name}: expected shape {tuple(expected)}, received {tuple(received)}")


def check_range(name: str, values: Ints, highest: int) -> None:
    # Read as unsigned, a negative value is too high as well.
    if values.size and int(values.view(np.uint64).max()) > highest:
        raise ValueError(f"{name}: expected values from 0 to {highest}, received {values.min()} to {values.max()}")


def floats(name: str, values: ArrayLike, shape: tuple[int, ...]) -> Floats:
    array = np.asarray(values, dtype=np.float64, order="C")
    check_shape(name, array.shape, shape)
    return array


def integers(name: str, values: ArrayLike, shape: tuple[int, ...]) -> Ints:
    array = np.asarray(values)
    check_shape(name, array.shape, shape)
    if array.size and array.dtype.kind not in "iu":
        raise ValueError(f"{name}: expected integers, received {array.dtype}")
    return np.ascontiguousarray(array, dtype=np.int64)


def dense_scores(name: str, values: ArrayLike, axes: tuple[str, ...] = SPAN_AXES) -> ScoreArray:
    """Large float32 arrays stay as they are: a copy would cost as much as decoding them."""
    array = np.asarray(values)
    if array.ndim != len(axes) or array.shape[-1] == 0 or (array.shape[1] and 0 in array.shape[2:]):
        some = " and ".join(axes[2:])
        raise ValueError(f"{name}: expected shape ({', '.join(axes)}) with some {some}, received {array.shape}")
    return np.ascontiguousarray(array, dtype=np.float32 if array.dtype == np.float32 else np.float64)


def row_lengths(values: ArrayLike, scores: ScoreArray) -> Ints:
    lengths = integers("lengths", values, scores.shape[:1])
    check_range("lengths", lengths, scores.shape[1])
    return lengths


def span_list(values: ArrayLike) -> Ints:
    array = np.asarray(values)
    if array.shape == (0,):
        array = array.reshape(0, 2)
    if array.ndim != 2 or array.shape[1] != 2:
        raise ValueError(f"spans: expected shape (spans, 2), received {array.shape}")
    spans = integers("spans", array, array.shape)
    empty = spans[:, 0] >= spans[:, 1]
    if empty.any():
        raise ValueError(f"spans: expected start < end (ends are exclusive), received {spans[empty][0].tolist()}")
    return spans


def ranked(spans: Ints) -> Ints:
    """The same spans, counted in their own distinct endpoints."""
    return np.unique(spans.ravel(), return_inverse=True)[1].reshape(-1, 2)
