"""Cairn's tensors as NumPy arrays."""

import ctypes
import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native

Array = NDArray[Any]

_IRREGULAR_NAMES = {"i1": "bool", "bf16": "bfloat16", "complex<f32>": "complex64", "complex<f64>": "complex128"}


@functools.cache
def _dtype_of(element: int) -> np.dtype[Any]:
    name = _native.element_name(element).decode()
    stem = name.lstrip("fiu")
    kind = {"f": "float", "i": "int", "u": "uint"}.get(name[0])
    name = _IRREGULAR_NAMES.get(name) or f"{kind}{stem.replace('E', '_E').lower()}"
    if hasattr(np, name):
        return np.dtype(name)
    import ml_dtypes

    return np.dtype(getattr(ml_dtypes, name))


@dataclass(frozen=True)
class TensorType:
    """The shape and the element type of an argument or a result. None is a size that each call decides."""

    shape: tuple[Any, ...]
    dtype: np.dtype[Any]

    @functools.cached_property
    def is_dynamic(self) -> bool:
        return None in self.shape

    @functools.cached_property
    def nbytes(self) -> int:
        return int(math.prod(self.shape)) * self.dtype.itemsize

    def admits(self, array: Any) -> bool:
        if array.dtype != self.dtype or array.ndim != len(self.shape):
            return False
        return bool(array.shape == self.shape) or all(
            a in (None, b) for a, b in zip(self.shape, array.shape, strict=True)
        )

    def __str__(self) -> str:
        return f"{self.dtype}{list(self.shape)}"


def type_of(native: _native.Type) -> TensorType:
    shape = tuple(None if size == _native.DYNAMIC else size for size in native.shape[: native.rank])
    return TensorType(shape, _dtype_of(native.element))


def types_of(signature: _native.Signature) -> tuple[tuple[TensorType, ...], tuple[TensorType, ...]]:
    """Those of the arguments, and those of the results."""
    arguments, results = signature.arguments[: signature.argument_count], signature.results[: signature.result_count]
    return tuple(map(type_of, arguments)), tuple(map(type_of, results))


class _Borrowed:
    def __init__(self, address: int, size: int) -> None:
        self.address, self.size = address, size
        self.__array_interface__ = {"version": 3, "typestr": "|u1", "shape": (size,), "data": (address, False)}

    def as_array(self, tensor_type: TensorType) -> Array:
        return np.ndarray(tensor_type.shape, tensor_type.dtype, np.asarray(self))


class _Owned(_Borrowed):
    # The default keeps the function within reach while the interpreter shuts down.
    def __del__(self, release: Any = _native.release) -> None:
        release(self.address, self.size)


def view(address: int, tensor_type: TensorType) -> Array:
    """An array over memory that it does not own."""
    if not tensor_type.nbytes:
        return np.empty(tensor_type.shape, tensor_type.dtype)
    return _Borrowed(address, tensor_type.nbytes).as_array(tensor_type)


def prepare(result: _native.Tensor, wanted: TensorType) -> Array | None:
    """Gives a result aligned, recycled memory; or, if the call decides its sizes, a place to write them."""
    if wanted.is_dynamic:
        result.type.shape = (ctypes.c_int64 * len(wanted.shape))(*result.type.shape[: len(wanted.shape)])
        return None
    address = result.data = _native.allocate(wanted.nbytes)
    if not address:
        raise MemoryError(f"out of memory: an array needs {wanted.nbytes} bytes")
    return _Owned(address, wanted.nbytes).as_array(wanted)


def adopt(result: _native.Tensor) -> Any:
    """The array that a call made for a result of dynamic size, or None if it failed before that."""
    made = type_of(result.type)
    return _Owned(result.data, made.nbytes).as_array(made) if result.data else None
