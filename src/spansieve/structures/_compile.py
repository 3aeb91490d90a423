"""The one way in which this package compiles a function."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numba
from numba.core import caching

P = ParamSpec("P")
R = TypeVar("R")

# Serial, because numba's thread pool changes torch's. No fastmath, because it assumes that nothing is infinite.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

# numba notices edits only to a kernel's own file. Kernels may call helpers from these files too, and from no others.
_SHARED_FILES = ("_compile.py", "_lanes.py")
_SHARED_DIGEST = zlib.crc32(b"".join(Path(__file__).with_name(name).read_bytes() for name in _SHARED_FILES))


_FunctionCache: Any = caching.FunctionCache  # it has no types


class _ForgivingCache(_FunctionCache):  # type: ignore[misc]
    """numba's cache, where a damaged file or a full disk costs a compilation and nothing more."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # unpickling can raise anything
            with suppress(OSError):
                self.flush()  # an empty index, so that the new result can be stored
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first call, and keep the result on disk where a folder is writable."""
    function.__qualname__ += f"_{_SHARED_DIGEST:08x}"  # the cache's files are named after this
    compiled: Any = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError, OSError):  # no writable cache folder
        compiled._cache = _ForgivingCache(function)  # what `cache=True` does, with numba's own class
    return cast("Callable[P, R]", compiled)


def helper(function: Callable[P, R]) -> Callable[P, R]:
    """Compile into the kernels that call it. Calling it from Python is not possible."""
    options: dict[str, Any] = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
    return cast("Callable[P, R]", numba.njit(**options)(function))
