"""Cairn's tensors as NumPy arrays."""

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
    """The shape and the element type of an argument or a result."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def __str__(self) -> str:
        return f"{self.dtype}{list(self.shape)}"


def type_of(native: _native.Type) -> TensorType:
    return TensorType(tuple(native.shape[: native.rank]), _dtype_of(native.element))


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


def allocate(tensor_type: TensorType) -> tuple[Array, int]:
    """An array in aligned, recycled memory, and its address."""
    address = _native.allocate(tensor_type.nbytes)
    if not address:
        raise MemoryError(f"out of memory: an array needs {tensor_type.nbytes} bytes")
    return _Owned(address, tensor_type.nbytes).as_array(tensor_type), address
