"""The array libraries: how each lends its memory, names its stream and makes a result. None is imported but NumPy."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from functools import cache, partial
from operator import attrgetter, methodcaller
from typing import Any, cast

import numpy as np

from sumac import _core

# From sumac's names for types to everyone else's.
DTYPES = {"bool": "bool"} | {
    f"{word[0]}{bits}": f"{word}{bits}"
    for word in ("uint", "int", "float")
    for bits in (8, 16, 32, 64)
    if (word, bits) != ("float", 8)
}

# DLPack's numbers for CUDA's device and managed memory. It and CUDA both call the default stream 1.
_ON_GPU = (2, 13)
_DEFAULT_STREAM = 1


class Kind:
    """Any library with DLPack. It has no current stream and may not allow writes, so a call waits, in sumac's memory."""

    has_stream = False

    def plain(self, array: Any) -> Any:
        """The same samples in a form that can be lent."""
        return array

    def stream(self, array: Any) -> int:
        """For an array on a GPU; its number does not matter otherwise."""
        return _DEFAULT_STREAM

    def lend(self, array: Any, stream: int) -> object:
        """For work on any stream."""
        if array.__dlpack_device__()[0] in _ON_GPU:
            return array.__dlpack__(stream=stream or _DEFAULT_STREAM)
        return array.__dlpack__()

    def lend_to_own_stream(self, array: Any) -> object:
        return self.lend(array, _DEFAULT_STREAM)

    def is_writable(self, array: Any) -> bool:
        return False

    def new(self, shape: tuple[int, ...], dtype: str, like: Any, gpu: int | None) -> Any:
        return _core.new_array(shape, dtype, gpu)

    def finished(self, new: Any, like: Any) -> Any:
        return like.__array_namespace__().from_dlpack(new)


class Addressable(Kind, ABC):
    """A library whose arrays tell their addresses and may be written."""

    # Gives that of an array's first sample.
    address: Callable[[Any], int]

    @abstractmethod
    def layout(self, array: Any) -> Hashable:
        """All else that a call depends on; None for an array without axes or strides."""

    @abstractmethod
    def maker(self, shape: tuple[int, ...], dtype: str, like: Any) -> Callable[[], Any]:
        """It makes new arrays on the device of `like`."""

    def is_plain(self, array: Any) -> bool:
        return self.plain(array) is array

    def new(self, shape: tuple[int, ...], dtype: str, like: Any, gpu: int | None) -> Any:
        return self.maker(shape, dtype, like)()

    def is_writable(self, array: Any) -> bool:
        return True

    def finished(self, new: Any, like: Any) -> Any:
        return new


class _NumPy(Addressable):
    address = attrgetter("ctypes.data")

    def plain(self, array: Any) -> Any:
        if type(array) is not np.ndarray:
            if isinstance(array, np.ma.MaskedArray):
                array = np.ma.filled(array.astype(np.result_type(array.dtype, np.float32)), np.nan)
            array = np.asarray(array)
        return array if array.dtype.isnative and array.flags.aligned else array.astype(array.dtype.newbyteorder("="))

    def lend(self, array: Any, stream: int) -> object:
        return memoryview(array)

    def lend_to_own_stream(self, array: Any) -> object:
        return memoryview(array)

    def is_writable(self, array: Any) -> bool:
        is_plain = isinstance(array, np.ndarray) and not isinstance(array, np.ma.MaskedArray)
        return is_plain and array.flags.behaved and array.dtype.isnative

    def layout(self, array: Any) -> Hashable:
        return (array.shape, array.strides, array.dtype, array.flags.num) if array.shape else None

    def maker(self, shape: tuple[int, ...], dtype: str, like: Any) -> Callable[[], Any]:
        return partial(np.empty, shape, DTYPES[dtype])

    def finished(self, new: Any, like: Any) -> Any:
        return new if new.ndim > 0 else new[()]


class _Torch(Addressable):
    address = methodcaller("data_ptr")
    has_stream = True

    def __init__(self) -> None:
        self._torch = sys.modules["torch"]

    def plain(self, array: Any) -> Any:
        if array.requires_grad:
            if self._torch.is_grad_enabled():
                raise ValueError("a tensor requires a gradient, which sumac does not compute; give tensor.detach()")
            array = array.detach()
        return array.resolve_neg()

    def stream(self, array: Any) -> int:
        # Triton asks so too: torch.cuda.current_stream() takes as long as a small kernel.
        return int(self._torch._C._cuda_getCurrentRawStream(array.get_device())) if array.is_cuda else 0

    def lend_to_own_stream(self, array: Any) -> object:
        return self._torch.utils.dlpack.to_dlpack(array)

    def is_writable(self, array: Any) -> bool:
        return not array.is_neg() and not (array.requires_grad and self._torch.is_grad_enabled())

    def is_plain(self, array: Any) -> bool:
        return not array.requires_grad and not array.is_neg()

    def layout(self, array: Any) -> Hashable:
        try:
            shape, strides = array.shape, array.stride()
        except RuntimeError:
            return None
        return (shape, strides, array.dtype, array.device, array.requires_grad, array.is_neg()) if shape else None

    def maker(self, shape: tuple[int, ...], dtype: str, like: Any) -> Callable[[], Any]:
        if not hasattr(self._torch, DTYPES[dtype]):
            raise ValueError(f'the result is {dtype}, which this PyTorch lacks; give dtype="i64"')
        return partial(self._torch.empty, shape, dtype=getattr(self._torch, DTYPES[dtype]), device=like.device)


class _CuPy(Addressable):
    address = attrgetter("data.ptr")
    has_stream = True

    def __init__(self) -> None:
        self._cupy = sys.modules["cupy"]

    def stream(self, array: Any) -> int:
        return int(self._cupy.cuda.get_current_stream(array.data.device_id).ptr)

    def lend(self, array: Any, stream: int) -> object:
        with array.device:
            return super().lend(array, stream)

    def lend_to_own_stream(self, array: Any) -> object:
        return array.__dlpack__(stream=-1)

    def layout(self, array: Any) -> Hashable:
        return (array.shape, array.strides, array.dtype, array.data.device_id) if array.shape else None

    def maker(self, shape: tuple[int, ...], dtype: str, like: Any) -> Callable[[], Any]:
        cupy, gpu, sample = self._cupy, like.data.device_id, np.dtype(DTYPES[dtype])

        def make() -> Any:
            with cupy.cuda.Device(gpu):
                return cupy.ndarray(shape, sample)

        return make


class _Jax(Kind):
    def finished(self, new: Any, like: Any) -> Any:
        jax = sys.modules["jax"]
        # Otherwise it would cut a table of 64 bits to 32, and say nothing.
        with jax.enable_x64(True):
            return jax.numpy.from_dlpack(new)


NUMPY = _NumPy()
DASK = Kind()
_LIBRARIES = {"torch": _Torch, "cupy": _CuPy, "jax": _Jax, "jaxlib": _Jax}


def kind_of(array: object) -> Kind:
    """Whatever else NumPy can make an array of counts as NumPy's."""
    return _kind_of_type(cast(Hashable, type(array)))


@cache
def _kind_of_type(array_type: type) -> Kind:
    libraries = [base.__module__.partition(".")[0] for base in array_type.__mro__]
    for library in libraries:
        if library in _LIBRARIES:
            return _LIBRARIES[library]()
    if "dask" in libraries and hasattr(array_type, "map_overlap"):
        return DASK
    is_standard = hasattr(array_type, "__dlpack__") and hasattr(array_type, "__array_namespace__")
    return Kind() if is_standard and "numpy" not in libraries else NUMPY
