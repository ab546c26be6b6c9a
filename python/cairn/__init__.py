"""Compiles MLIR to native code, and calls it with arrays."""

import ctypes
import functools
import os
import weakref
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _arrays, _gpu, _linker, _native
from ._arrays import Array, TensorType
from ._gpu import DeviceArray
from ._linker import CustomCall
from ._native import Error
from ._session import RuntimeSession, RuntimeSessionOptions

__all__ = [
    "CustomCall",
    "DeviceArray",
    "Error",
    "Function",
    "RuntimeSession",
    "RuntimeSessionOptions",
    "TensorType",
    "compile",
    "load",
]


def _as_array(value: Any, wanted: TensorType, position: int) -> Array:
    """Copies only an array that is not row-major, or not aligned to its elements."""
    if type(value) in (bool, int, float, complex) and np.result_type(value, wanted.dtype) == wanted.dtype:
        array = np.asarray(value, wanted.dtype)
    elif hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        array = np.from_dlpack(value)
    else:
        array = np.asarray(value)
    if not wanted.admits(array):
        raise TypeError(f"argument {position} must be {wanted}, but is {TensorType(array.shape, array.dtype)}")
    return array if array.flags.c_contiguous and array.flags.aligned else array.copy()


def _session_for(device: str, session: RuntimeSession | None) -> RuntimeSession | ctypes.c_void_p | None:
    """None stands for the process's own on the CPU, which a fork replaces."""
    if session or device == "cpu":
        return session
    shared = ctypes.c_void_p()
    _native.process_session(device.encode(), shared)
    return shared


class Function:
    """A compiled function; `compile` and `load` make one. Any number of threads may call it at once."""

    arguments: tuple[TensorType, ...]
    results: tuple[TensorType, ...]
    device: str

    def __init__(self, program: ctypes.c_void_p, name: bytes | None, session: RuntimeSession | None) -> None:
        weakref.finalize(self, _native.program_free, program).atexit = False
        kind = _native.program_features(program) & _native.GPU_FEATURES
        self.device = _native.feature_name(kind).decode() if kind else "cpu"
        self._session = _session_for(self.device, session)
        self._gpu = _gpu.Gpu(self._session, kind) if kind else None
        self._entry = ctypes.c_void_p()
        _native.program_find_entry(program, name, self._entry)
        signature = _native.entry_signature(self._entry)
        self.arguments, self.results = _arrays.types_of(signature)
        self._arguments = self._tensors_for(signature.arguments[: signature.argument_count])
        self._results = self._tensors_for(signature.results[: signature.result_count])

    @staticmethod
    def _tensors_for(types: list[_native.Type]) -> ctypes.Array[_native.Tensor]:
        return (_native.Tensor * len(types))(*map(_native.Tensor, types))

    def __call__(self, *arguments: Any) -> tuple[Array, ...]:
        """Takes NumPy, DLPack and device arrays and Python numbers, and returns a new NumPy array for each result."""
        return self._call(arguments, None)

    def on_device(self, *arguments: Any) -> tuple[Any, ...]:
        """As a call, but results of a static shape stay on the function's GPU, as `DeviceArray`s."""
        return self._call(arguments, self._gpu)

    def to_device(self, array: Any) -> Any:
        """A copy on the function's GPU, which calls then need not make. For the CPU it is a NumPy array."""
        return _gpu.upload(self._gpu, array) if self._gpu else np.asarray(array)

    def _take(self, value: Any, position: int, tensor: _native.Tensor) -> Any:
        wanted = self.arguments[position]
        is_here = self._gpu and isinstance(value, DeviceArray) and value._gpu.address == self._gpu.address
        if is_here and wanted.admits(value):
            array, tensor.data = value, value._address
        else:
            array = _as_array(value, wanted, position)
            tensor.data = array.ctypes.data
        if wanted.is_dynamic:
            tensor.type.shape = (ctypes.c_int64 * array.ndim)(*array.shape)
        return array

    def _call(self, arguments: tuple[Any, ...], keeper: _gpu.Gpu | None) -> tuple[Any, ...]:
        if len(arguments) != len(self.arguments):
            raise TypeError(f"the function takes {len(self.arguments)} arguments, but was given {len(arguments)}")
        inputs = type(self._arguments).from_buffer_copy(self._arguments)
        arrays = [self._take(value, i, inputs[i]) for i, value in enumerate(arguments)]
        outputs = type(self._results).from_buffer_copy(self._results)
        results = [_gpu.prepare(keeper, outputs[i], wanted) for i, wanted in enumerate(self.results)]
        on_gpu = self._gpu and bytes(isinstance(array, DeviceArray) for array in (*arrays, *results))
        try:
            _native.call(self._session, self._entry, inputs, len(inputs), outputs, len(outputs), on_gpu)
        finally:  # A failed call may have allocated some.
            finished = tuple(_arrays.adopt(outputs[i]) if array is None else array for i, array in enumerate(results))
        return finished


def _make_linker(custom_calls: Mapping[str, CustomCall] | None) -> _native.Linker:
    def find_handler(site: _native.CallSite) -> _native.Handler | None:
        function = (custom_calls or {}).get(str(site.target))
        return function and _linker.python_handler(site, functools.partial(function, **_linker.value_of(site.config)))

    return _linker.make_linker(find_handler)


def compile(
    source: str | bytes,
    *,
    device: str = "cpu",
    entry: str | None = None,
    custom_calls: Mapping[str, CustomCall] | None = None,
    file_name: str = "<source>",
    optimize: bool = True,
    check_nans: bool = False,
    session: RuntimeSession | None = None,
) -> Function:
    """Compiles one function of a module, given as MLIR text or bytecode.

    `device` is "cpu", "cuda" or "vulkan".
    `entry` names the function; the default is "main", or else the only public one. `custom_calls` serves the
    program's custom calls, by target: each function takes the operands, then the items of the call's
    backend_config (or the attributes of an `rt.custom_call`) by keyword, and returns a sequence of results.
    `file_name` appears in error messages. With `check_nans`, a call raises `Error` if a NaN reaches a result, and
    names the op that made it.
    """
    data = source.encode() if isinstance(source, str) else source
    name = None if entry is None else entry.encode()
    text = _native.Text(ctypes.cast(ctypes.c_char_p(data), ctypes.c_void_p), len(data))
    program = ctypes.c_void_p()
    choices = optimize, check_nans, device.encode(), _session_for(device, session), _make_linker(custom_calls)
    _native.compile_program(text, file_name.encode(), name or b"main", *choices, program)
    return Function(program, name, session)


def load(
    path: str | os.PathLike[str],
    *,
    entry: str | None = None,
    custom_calls: Mapping[str, CustomCall] | None = None,
    session: RuntimeSession | None = None,
) -> Function:
    """Loads one function of an executable that `cairn compile` saved. The other arguments are as for `compile`.

    The file holds native code: load only what you would trust as a shared library.
    """
    program = ctypes.c_void_p()
    _native.program_load(os.fsencode(path), _native.LoadOptions(linker=_make_linker(custom_calls)), program)
    return Function(program, None if entry is None else entry.encode(), session)
