"""Handlers registered through jax.ffi."""

import ctypes
import subprocess

import jax
import numpy as np
import pytest
from jaxlib.cpu import _lapack

pytestmark = pytest.mark.usefixtures("on_cairn")

HANDLER = """
#include "xla/ffi/api/c_api.h"

// The attributes are fail (a string), nested (a dictionary of one f32), and weights (an array of i64).
extern "C" XLA_FFI_Error *weigh(XLA_FFI_CallFrame *frame) {
  auto *fail = (XLA_FFI_ByteSpan *)frame->attrs.attrs[0];
  auto *offset = (XLA_FFI_Scalar *)((XLA_FFI_Attrs *)frame->attrs.attrs[1])->attrs[0];
  auto *weights = (XLA_FFI_Array *)frame->attrs.attrs[2];
  auto *x = (XLA_FFI_Buffer *)frame->args.args[0], *y = (XLA_FFI_Buffer *)frame->rets.rets[0];
  XLA_FFI_Error_Create_Args error = {sizeof error, nullptr, "told to fail", XLA_FFI_Error_Code_INVALID_ARGUMENT};
  if (fail->ptr[0] == 'y' || x->dtype != XLA_FFI_DataType_F32 || weights->dtype != XLA_FFI_DataType_S64)
    return frame->api->XLA_FFI_Error_Create(&error);
  for (size_t i = 0; i < weights->size; i++)
    ((float *)y->data)[i] = ((float *)x->data)[i] * ((int64_t *)weights->data)[i] + *(float *)offset->value;
  return nullptr;
}
"""


@pytest.fixture(scope="module")
def weigh(tmp_path_factory):
    path = tmp_path_factory.mktemp("ffi") / "handler.so"
    command = ["cc", "-shared", "-fPIC", "-I", jax.ffi.include_dir(), "-o", path, "-xc++", "-"]
    subprocess.run(command, input=HANDLER, text=True, check=True)
    jax.ffi.register_ffi_target("weigh", jax.ffi.pycapsule(ctypes.CDLL(str(path)).weigh), platform="cairn")

    def call(x, fail="no", **options):
        function = jax.ffi.ffi_call("weigh", jax.ShapeDtypeStruct(x.shape, x.dtype), **options)
        return function(x, weights=np.arange(x.size), nested={"offset": np.float32(0.5)}, fail=fail)

    return call


@pytest.mark.parametrize("aliases", [{}, {0: 0}])
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)])
def test_attributes_layouts_and_aliases(weigh, order, aliases):
    x = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    y = weigh(x, input_layouts=[order], output_layouts=order, input_output_aliases=aliases)
    seen = x.transpose(order)
    np.testing.assert_array_equal(np.transpose(y, order), seen * np.arange(24).reshape(seen.shape) + 0.5)


def test_an_error_names_the_line(weigh):
    with pytest.raises(jax.errors.JaxRuntimeError, match=r"INVALID_ARGUMENT: .*test_jax_ffi.py:\d+.*told to fail"):
        weigh(np.ones(2, np.float32), fail="yes")


def test_a_handler_for_the_cpu_from_jaxlib_itself():
    _lapack.initialize()
    jax.ffi.register_ffi_target("cholesky", _lapack.registrations()["lapack_spotrf_ffi"])
    a = np.array([[4, 99], [2, 10]], np.float32)
    types = jax.ShapeDtypeStruct(a.shape, a.dtype), jax.ShapeDtypeStruct((), np.int32)
    call = jax.ffi.ffi_call("cholesky", types, input_layouts=[(1, 0)], output_layouts=[(1, 0), ()])
    factor, info = call(a, uplo=np.uint8(ord("L")))
    assert (factor.tolist(), info) == ([[2, 99], [1, 3]], 0)
