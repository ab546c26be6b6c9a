"""The declarations of include/cairn and src/pjrt/process.h, for ctypes, which releases the GIL around each call."""

import ctypes
import pathlib
import signal
import threading
from ctypes import CFUNCTYPE, POINTER, Structure, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from typing import Any

LIBRARY_PATH = pathlib.Path(__file__).with_name("libcairn.so")
_library = ctypes.CDLL(str(LIBRARY_PATH))

INVALID_ARGUMENT, UNSUPPORTED, OUT_OF_MEMORY, CANCELLED, FAILED = range(1, 6)
ATTR_INTEGER, ATTR_FLOAT, ATTR_STRING, ATTR_TENSOR, ATTR_LIST = range(5)
GPU_FEATURES = 1 << 1 | 1 << 5
DYNAMIC = -(1 << 63)


class Error(Exception):
    """A program is wrong, or failed while it ran. The message says where."""


class Text(Structure):
    _fields_ = [("data", c_void_p), ("size", c_size_t)]

    def __str__(self) -> str:
        return ctypes.string_at(self.data, self.size).decode(errors="surrogateescape") if self.size else ""


class Type(Structure):
    _fields_ = [("element", c_int), ("rank", c_size_t), ("shape", POINTER(c_int64))]


class Tensor(Structure):
    _fields_ = [("type", Type), ("data", c_void_p)]


class Signature(Structure):
    _fields_ = [
        ("arguments", POINTER(Type)),
        ("argument_count", c_size_t),
        ("results", POINTER(Type)),
        ("result_count", c_size_t),
    ]


class Attr(Structure):
    pass


Attr._fields_ = [
    ("name", Text),
    ("kind", c_int),
    ("integer", c_int64),
    ("real", c_double),
    ("string", Text),
    ("tensor", Tensor),
    ("items", POINTER(Attr)),
    ("count", c_size_t),
]


class CallSite(Structure):
    _fields_ = [("target", Text), ("signature", Signature), ("attrs", Attr), ("config", Attr)]


Run = CFUNCTYPE(c_void_p, c_void_p, POINTER(Tensor), POINTER(Tensor))
Release = CFUNCTYPE(None, c_void_p)


class Handler(Structure):
    _fields_ = [("self", c_void_p), ("run", Run), ("release", Release)]


Bind = CFUNCTYPE(c_void_p, c_void_p, POINTER(CallSite), POINTER(Handler))
FindLapack = CFUNCTYPE(c_void_p, c_void_p, c_char_p)


class Linker(Structure):
    _fields_ = [("self", c_void_p), ("bind", Bind), ("find_lapack", FindLapack), ("custom_calls", c_void_p)]


class Allocator(Structure):
    _fields_ = [("self", c_void_p), ("allocate", c_void_p), ("release", c_void_p)]


class LoadOptions(Structure):
    _fields_ = [("target", c_char_p), ("weight_check", c_int), ("linker", Linker), ("allocator", Allocator)]


class SessionOptions(Structure):
    _fields_ = [
        ("threads", c_int),
        ("allocator", Allocator),
        ("poison_memory", c_bool),
        ("features", ctypes.c_uint),
        ("gpu_index", c_int),
    ]


def _declare(name: str, result: Any, *arguments: Any) -> Any:
    function = _library[f"cairn_{name}"]
    function.restype, function.argtypes = result, arguments
    return function


status_create = _declare("status_create", c_void_p, c_int, c_char_p)
_status_code = _declare("status_code", c_int, c_void_p)
_status_message = _declare("status_message", c_char_p, c_void_p)
_status_free = _declare("status_free", None, c_void_p)


def _raise_for(status: int | None, *_: object) -> None:
    if not status:
        return
    code, message = _status_code(status), _status_message(status).decode(errors="replace")
    _status_free(status)
    raise {OUT_OF_MEMORY: MemoryError, CANCELLED: KeyboardInterrupt}.get(code, Error)(message)


def _declare_fallible(name: str, *arguments: Any) -> Any:
    function = _declare(name, c_void_p, *arguments)
    function.errcheck = _raise_for
    return function


element_name = _declare("element_name", c_char_p, c_int)
feature_name = _declare("feature_name", c_char_p, ctypes.c_uint)
features_parse = _declare_fallible("features_parse", c_char_p, POINTER(ctypes.c_uint))
features_with_needs = _declare("features_with_needs", ctypes.c_uint, ctypes.c_uint)
available_features = _declare("available_features", ctypes.c_uint)
session_create = _declare_fallible("session_create", POINTER(SessionOptions), POINTER(c_void_p))
session_free = _declare("session_free", None, c_void_p)
process_session = _declare_fallible("process_session", c_char_p, POINTER(c_void_p))
session_gpu = _declare_fallible("session_gpu", c_void_p, ctypes.c_uint, POINTER(c_void_p))
gpu_allocate = _declare_fallible("gpu_allocate", c_void_p, c_size_t, POINTER(c_void_p))
gpu_release = _declare("gpu_release", None, c_void_p, c_void_p, c_size_t)
gpu_upload = _declare_fallible("gpu_upload", c_void_p, c_void_p, c_void_p, c_size_t)
gpu_download = _declare_fallible("gpu_download", c_void_p, c_void_p, c_void_p, c_size_t)
program_features = _declare("program_features", ctypes.c_uint, c_void_p)
program_load = _declare_fallible("program_load", c_char_p, POINTER(LoadOptions), POINTER(c_void_p))
program_free = _declare("program_free", None, c_void_p)
program_find_entry = _declare_fallible("program_find_entry", c_void_p, c_char_p, POINTER(c_void_p))
entry_signature = _declare("entry_signature", Signature, c_void_p)
allocate = _declare("process_allocate", c_void_p, c_size_t)
release = _declare("process_release", None, c_void_p, c_size_t)
compile_program = _declare_fallible(
    "process_compile", Text, c_char_p, c_char_p, c_bool, c_bool, c_char_p, c_void_p, POINTER(Linker), POINTER(c_void_p)
)
call = _declare_fallible(
    "process_call", c_void_p, c_void_p, POINTER(Tensor), c_size_t, POINTER(Tensor), c_size_t, c_void_p
)
bind_ffi = _declare_fallible("process_bind_ffi", c_void_p, POINTER(CallSite), POINTER(Handler))
resign = _declare("process_resign", None)
set_jax_linker = _declare("process_set_jax_linker", None, POINTER(Linker))


def _api(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *arguments)((name, ctypes.pythonapi))


_capsule_name = _api("PyCapsule_GetName", c_char_p, ctypes.py_object)
_capsule_pointer = _api("PyCapsule_GetPointer", c_void_p, ctypes.py_object, c_char_p)


def address_in(capsule: object) -> int:
    return int(_capsule_pointer(capsule, _capsule_name(capsule)))


# A program that handles Ctrl-C itself, say to save a checkpoint, wants the running call to finish.
@CFUNCTYPE(c_bool)
def _is_interruption_wanted() -> bool:
    return signal.getsignal(signal.SIGINT) is signal.default_int_handler


_declare("process_heed_interrupts", None, ctypes.c_ulong, c_void_p)(
    threading.main_thread().ident, _is_interruption_wanted
)
