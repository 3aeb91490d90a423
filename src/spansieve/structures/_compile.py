"""The one way in which this package compiles a function."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numba

P = ParamSpec("P")
R = TypeVar("R")

# Serial, because numba's thread pool changes torch's. No fastmath, because it assumes that nothing is infinite.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

# numba notices edits only to a kernel's own file. Kernels may call helpers from these files too, and from no others.
_SHARED_FILES = ("_compile.py", "_lanes.py")
_SHARED_DIGEST = zlib.crc32(b"".join(Path(__file__).with_name(name).read_bytes() for name in _SHARED_FILES))


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first call, and keep the result on disk where a folder is writable."""
    function.__qualname__ += f"_{_SHARED_DIGEST:08x}"  # the cache's files are named after this
    try:
        compiled = numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # no writable cache folder
        compiled = numba.njit(**_OPTIONS)(function)
    return cast("Callable[P, R]", compiled)


def helper(function: Callable[P, R]) -> Callable[P, R]:
    """Compile into the kernels that call it. Calling it from Python is not possible."""
    options: dict[str, Any] = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
    return cast("Callable[P, R]", numba.njit(**options)(function))
