"""Promises of PJRT's header that JAX never tests."""

import ctypes
import pathlib
import re

import pytest

native = pytest.importorskip("cairn._native")

TABLE = pathlib.Path(__file__).resolve().parents[3] / "src" / "pjrt" / "functions.def"
SLOTS = [re.findall(r"\w+", line)[-1] for line in TABLE.read_text().splitlines() if line.startswith("PJRT_")]
FIRST_SLOT, F32 = 5, 11


def arguments(*fields):
    """A struct of words: its size, no extensions, the fields, and room for results."""
    return (ctypes.c_uint64 * 24)(24 * 8, 0, *fields)


def call(name, *fields, fails=False):
    get_api = ctypes.CFUNCTYPE(ctypes.POINTER(ctypes.c_void_p))(("GetPjrtApi", ctypes.CDLL(str(native.LIBRARY_PATH))))
    words = arguments(*fields)
    error = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(get_api()[FIRST_SLOT + SLOTS.index(name)])(words)
    assert bool(error) == fails
    return words[2 + len(fields)]


@pytest.fixture(scope="module")
def client():
    return call("Client_Create", *[0] * 6)


def test_only_a_reference_that_was_taken_can_be_dropped(client):
    number, device = ctypes.c_float(1), call("Client_LookupDevice", client, 0)
    buffer = call("Client_BufferFromHostBuffer", client, ctypes.addressof(number), F32, *[0] * 5, device, 0, 0, 0)
    call("Buffer_IncreaseExternalReferenceCount", buffer)
    call("Buffer_DecreaseExternalReferenceCount", buffer)
    call("Buffer_DecreaseExternalReferenceCount", buffer, fails=True)
    call("Buffer_Destroy", buffer)


def test_an_executable_knows_that_it_was_deleted(client):
    code, form = ctypes.create_string_buffer(b"func.func @main() { return }"), ctypes.create_string_buffer(b"mlir")
    program = arguments(ctypes.addressof(code), len(code.value), ctypes.addressof(form), len(form.value))
    executable = call("Client_Compile", client, ctypes.addressof(program), 0, 0)
    assert not call("LoadedExecutable_IsDeleted", executable)
    call("LoadedExecutable_Delete", executable)
    assert call("LoadedExecutable_IsDeleted", executable)
    call("LoadedExecutable_Destroy", executable)
