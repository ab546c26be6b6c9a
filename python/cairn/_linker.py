"""Serves a program's custom calls with Python functions, and its LAPACK calls with SciPy's LAPACK."""

import importlib.util
import itertools
import traceback
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _native

CustomCall = Callable[..., Sequence[ArrayLike]]

# The call sites of living programs, by the number that their handlers carry.
_sites: dict[int, tuple[CustomCall, Sequence[_arrays.TensorType], Sequence[_arrays.TensorType]]] = {}
_site_numbers = itertools.count(1)


def _report_exception() -> int:
    return int(_native.status_create(_native.FAILED, traceback.format_exc().encode(errors="replace")))


def _view(tensor: _native.Tensor, declared: _arrays.TensorType) -> _arrays.Array:
    return _arrays.view(tensor.data, _arrays.type_of(tensor.type) if declared.is_dynamic else declared)


def _call(number: int, arguments: Any, results: Any) -> None:
    function, argument_types, result_types = _sites[number]
    # These are copies, as the function may keep them and the program reuses its memory.
    values = function(*(_view(arguments[i], each).copy() for i, each in enumerate(argument_types)))
    if len(values) != len(result_types):
        raise ValueError(f"the function must return {len(result_types)} arrays, not {len(values)}")
    for i, value in enumerate(map(np.asarray, values)):
        result = _view(results[i], result_types[i])
        given, wanted = (_arrays.TensorType(array.shape, array.dtype) for array in (value, result))
        if given != wanted:
            raise TypeError(f"result {i} must be {wanted}, but is {given}")
        result[...] = value


@_native.Run
def _run(number: int, arguments: Any, results: Any) -> int | None:
    try:
        _call(number, arguments, results)
    except BaseException:  # Nothing can be raised through C.
        return _report_exception()
    return None


@_native.Release
def _release(number: int) -> None:
    del _sites[number]


def python_handler(site: _native.CallSite, function: CustomCall) -> _native.Handler:
    number = next(_site_numbers)
    _sites[number] = (function, *_arrays.types_of(site.signature))
    return _native.Handler(number, _run, _release)


def value_of(attr: _native.Attr) -> Any:
    """A number, a string, an array, a list or a dictionary; or None, for an attribute that is none of them."""
    match attr.kind:
        case _native.ATTR_INTEGER | _native.ATTR_FLOAT | _native.ATTR_TENSOR if attr.tensor.data:
            return _arrays.view(attr.tensor.data, _arrays.type_of(attr.tensor.type)).copy()[()]
        case _native.ATTR_INTEGER:  # Of a type that no array has, or a case of an enumeration.
            return attr.integer
        case _native.ATTR_FLOAT:
            return attr.real
        case _native.ATTR_STRING:
            return str(attr.string)
        case _native.ATTR_LIST:
            items = attr.items[: attr.count]
            if all(item.name.size for item in items):
                return {str(item.name): value_of(item) for item in items}
            return [value_of(item) for item in items]
    return None


@_native.FindLapack
def _find_lapack(_: int, routine: bytes) -> int | None:
    if not importlib.util.find_spec("scipy"):
        return None
    for library in ("cython_lapack", "cython_blas"):  # The triangular solve belongs to BLAS.
        if capsule := importlib.import_module(f"scipy.linalg.{library}").__pyx_capi__.get(routine.decode()):
            return _native.address_in(capsule)
    return None


def make_linker(find_handler: Callable[[_native.CallSite], _native.Handler | None]) -> _native.Linker:
    @_native.Bind
    def bind(_: int, site: Any, out_handler: Any) -> int | None:
        try:
            out_handler[0] = find_handler(site[0]) or _native.Handler()
        except BaseException:
            return _report_exception()
        return None

    return _native.Linker(None, bind, _find_lapack)
