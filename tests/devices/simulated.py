"""A second device for machines that have none. It computes on the CPU, and refuses what a GPU would refuse.

Its tensors claim torch's `meta` device, since that is the only other one that every build knows.
"""

from contextlib import contextmanager, nullcontext
from unittest.mock import patch

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only

DEVICE = torch.device("meta")
aten = torch.ops.aten
_INDEXING = (aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_)  # their indices may be the host's


class Remote(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, values):
        layout = {"strides": values.stride(), "storage_offset": values.storage_offset(), "dtype": values.dtype}
        remote = torch.Tensor._make_wrapper_subclass(cls, values.shape, device=DEVICE, **layout)
        remote.held = values
        return remote

    @classmethod
    def __torch_dispatch__(cls, function, types, args=(), kwargs=None):
        return _run(function, args, kwargs or {})

    def tolist(self):
        return self.held.tolist()

    def numpy(self, force=False):
        if not force:
            raise TypeError("Cannot convert a tensor on the device to NumPy.")
        return self.held.numpy(force=True).copy()


def _run(function, args, kwargs):
    is_remote, target = any(isinstance(each, Remote) for each in tree_leaves((args, kwargs))), kwargs.get("device")
    if not is_remote and target != DEVICE:
        return function(*args, **kwargs)
    checked = (args[0], *args[2:]) if function.overloadpacket in _INDEXING else (args, kwargs)
    if function.overloadpacket not in (aten.copy_, aten._to_copy, aten.to) and any(
        isinstance(each, torch.Tensor) and not isinstance(each, Remote) and each.ndim for each in tree_leaves(checked)
    ):
        raise RuntimeError(f"{function} expected all tensors to be on the same device.")
    plain_args, plain_kwargs = tree_map_only(Remote, lambda each: each.held, (args, kwargs))
    result = function(*plain_args, **plain_kwargs | ({"device": torch.device("cpu")} if target else {}))
    if function is aten.copy_.default:
        return args[0]
    if target not in (None, DEVICE):
        return result
    return return_and_correct_aliasing(function, args, kwargs, tree_map_only(torch.Tensor, Remote, result))


class _Operators(TorchDispatchMode):
    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        return _run(function, args, kwargs or {})


class _Literals(TorchFunctionMode):
    """`torch.tensor` would drop its values on the way to `meta`."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function is torch.tensor and kwargs and kwargs.get("device") == DEVICE:
            return function(*args, **kwargs | {"device": "cpu"}).to(DEVICE)
        return function(*args, **kwargs or {})


@contextmanager
def simulated_device():
    adamw = torch.optim.AdamW
    with (
        patch("torch.autocast", lambda *_, **__: nullcontext()),
        patch("torch.inference_mode", torch.no_grad),
        patch("torch.optim.AdamW", lambda groups, fused: adamw(groups)),
        _Literals(),
        _Operators(),
    ):
        yield DEVICE.type
