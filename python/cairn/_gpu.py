"""Arrays that stay on a GPU between calls."""

import ctypes
from typing import Any

import numpy as np

from . import _arrays, _native
from ._arrays import Array, TensorType


class Gpu:
    """The GPU of a session, which it keeps alive."""

    def __init__(self, session: object, kind: int) -> None:
        self._session = session
        handle = ctypes.c_void_p()
        _native.session_gpu(session, kind, handle)
        self.address = handle.value


class DeviceArray:
    """An array in a GPU's memory. `Function.to_device` and `Function.on_device` make one; `np.asarray` reads it."""

    def __init__(self, gpu: Gpu, tensor_type: TensorType) -> None:
        self._gpu, self._type, self._address = gpu, tensor_type, ctypes.c_void_p()
        self.shape, self.dtype, self.ndim = tensor_type.shape, tensor_type.dtype, len(tensor_type.shape)
        _native.gpu_allocate(gpu.address, tensor_type.nbytes, self._address)

    # The default keeps the function within reach while the interpreter shuts down.
    def __del__(self, release: Any = _native.gpu_release) -> None:
        release(self._gpu.address, self._address, self._type.nbytes)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("an array on a GPU cannot be read without a copy")
        array = np.empty(self.shape, self.dtype)
        _native.gpu_download(self._gpu.address, array.ctypes.data, self._address, array.nbytes)
        return array

    def __repr__(self) -> str:
        return f"DeviceArray({self._type})"


def upload(gpu: Gpu, value: Any) -> DeviceArray:
    array = np.asarray(value, order="C")
    if array.dtype.hasobject:
        raise TypeError("only numbers can go to a GPU")
    made = DeviceArray(gpu, TensorType(array.shape, array.dtype))
    _native.gpu_upload(gpu.address, made._address, array.ctypes.data, array.nbytes)
    return made


def prepare(gpu: Gpu | None, result: _native.Tensor, wanted: TensorType) -> Any:
    """As `_arrays.prepare`, but on the GPU if there is one and the size is known."""
    if not gpu or wanted.is_dynamic:
        return _arrays.prepare(result, wanted)
    made = DeviceArray(gpu, wanted)
    result.data = made._address
    return made
