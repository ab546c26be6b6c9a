"""`cairn run` reads arrays in every form that NumPy and safetensors write, and refuses damaged ones."""

import io
import json
import os
import subprocess
import zipfile

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy

ELEMENTS = {
    "i1": np.bool_,
    "i4": ml_dtypes.int4,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "ui8": np.uint8,
    "ui16": np.uint16,
    "ui32": np.uint32,
    "ui64": np.uint64,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "bf16": ml_dtypes.bfloat16,
    "f16": np.float16,
    "f32": np.float32,
    "f64": np.float64,
    "complex<f32>": np.complex64,
    "complex<f64>": np.complex128,
}
MATRIX = np.arange(6, dtype=np.float32).reshape(2, 3)


@pytest.fixture
def echo(cairn, tmp_path):
    """echo(types, *inputs) runs a program that returns its arguments."""

    def run_identity(types, *inputs, flags=(), status=0):
        tensors = ", ".join(f"tensor<{name}>" for name in types)
        arguments = ", ".join(f"%x{i}: tensor<{name}>" for i, name in enumerate(types))
        values = ", ".join(f"%x{i}" for i in range(len(types)))
        model = f"func.func @main({arguments}) -> ({tensors}) {{ return {values} : {tensors} }}"
        options = [f"--input={source}" for source in inputs]
        return cairn("run", "-", *options, *flags, input=model, status=status, cwd=tmp_path)

    return run_identity


def npy(array, version=None):
    buffer = io.BytesIO()
    np.lib.format.write_array(buffer, array, version)
    return buffer.getvalue()


def npz(save, *arrays):
    buffer = io.BytesIO()
    save(buffer, *arrays)
    return buffer.getvalue()


def safetensors_with(entry, data):
    header = json.dumps({"w": {"dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24]} | entry}).encode()
    return len(header).to_bytes(8, "little") + header + data


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_every_element_type_survives_a_round_trip(echo, tmp_path, save, order):
    values = np.arange(24).reshape(2, 3, 4) % 7
    arrays = [(values * (1 + 2j if "complex" in name else 1)).astype(dtype, order) for name, dtype in ELEMENTS.items()]
    save(tmp_path / "in.npz", *arrays)
    echo([f"2x3x4x{name}" for name in ELEMENTS], "in.npz", flags=["--output", "out.npz"])
    with np.load(tmp_path / "out.npz") as results:
        assert results.files == [f"arr_{i}" for i in range(len(arrays))]
        for result, array in zip(results.values(), arrays, strict=True):
            np.testing.assert_array_equal(
                result.view(array.dtype) if result.dtype.kind == "V" else result, array, strict=True
            )


@pytest.mark.parametrize(("dtype", "name"), [(">i2", "i16"), (">u8", "ui64"), (">f2", "f16"), (">f4", "f32")])
def test_big_endian(echo, tmp_path, dtype, name):
    np.save(tmp_path / "x.npy", np.array([1, 258], dtype))
    assert echo([f"2x{name}"], "x.npy").stdout == f"2x{name}=1,258\n"


def test_big_endian_complex_parts_keep_their_order(echo, tmp_path):
    np.save(tmp_path / "x.npy", np.array(1 + 2j, ">c16"))
    assert echo(["complex<f64>"], "x.npy").stdout == "complex<f64>=(1,2)\n"


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_versions(echo, tmp_path, version):
    (tmp_path / "x").write_bytes(npy(MATRIX, version))
    assert echo(["2x3xf32"], "x").stdout == "2x3xf32=0,1,2,3,4,5\n"


def test_sources_fill_the_arguments_in_stored_order(echo, tmp_path):
    np.savez(tmp_path / "a.npz", z=np.int8(1), a=np.zeros((0, 2), np.int8))
    # safetensors stores wider elements first, whatever their names.
    arrays = {"a": np.array([2], ml_dtypes.bfloat16), "b": np.array(3, np.int64)}
    safetensors.numpy.save_file(arrays, tmp_path / "b.safetensors", metadata={"format": "np"})
    printed = echo(["i8", "0x2xi8", "f32", "i64", "1xbf16"], "a.npz", "f32=0.1", "b.safetensors").stdout
    assert printed.split() == ["i8=1", "0x2xi8=", "f32=0.1", "i64=3", "1xbf16=2"]


@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
@pytest.mark.parametrize(
    "contents",
    [npy(MATRIX), npz(np.savez_compressed, MATRIX), safetensors_with({}, MATRIX.tobytes())],
    ids=["npy", "npz", "safetensors"],
)
def test_arrays_come_through_pipes(tools, tmp_path, name, contents):
    model = tmp_path / "model.mlir"
    model.write_text("func.func @main(%x: tensor<2x3xf32>) -> tensor<2x3xf32> { return %x : tensor<2x3xf32> }")
    assert (
        subprocess.check_output([tools / "cairn", "run", model, "--input", name], input=contents)
        == b"2x3xf32=0,1,2,3,4,5\n"
    )


def test_any_byte_but_zero_is_true(cairn, tmp_path):
    np.save(tmp_path / "x.npy", np.uint8([0, 1, 2, 255]).view(bool))
    model = """func.func @main(%x: tensor<4xi1>) -> tensor<4xi32> {
                 %y = stablehlo.convert %x : (tensor<4xi1>) -> tensor<4xi32>
                 return %y : tensor<4xi32>
               }"""
    assert cairn("run", "-", "--input", tmp_path / "x.npy", input=model).stdout == "4xi32=0,1,1,1\n"


def test_a_header_whose_length_looks_like_json(echo, tmp_path):
    header = b"{'shape': (2, 3), 'fortran_order': False, 'descr': '<f4'}".ljust(ord("{") - 1) + b"\n"
    (tmp_path / "x").write_bytes(b"\x93NUMPY\1\0{\0" + header + MATRIX.tobytes())
    assert echo(["2x3xf32"], "x").stdout == "2x3xf32=0,1,2,3,4,5\n"


def test_names_and_paths_in_any_script(cairn, tmp_path):
    folder = tmp_path / "données 模型"
    folder.mkdir()
    model = (
        '\ufeff// π\r\nfunc.func @"größe"(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {\r\nreturn %x : tensor<2x3xf32> }'
    )
    (folder / "é.mlir").write_bytes(model.encode())
    np.savez(folder / "вход.npz", 重み=MATRIX)
    safetensors.numpy.save_file({"重み": MATRIX}, folder / "вход.safetensors", {"note": "\0"})
    cairn("compile", folder / "é.mlir", "-o", folder / "é.cairn")
    for name in ["вход.npz", "вход.safetensors"]:
        cairn("run", folder / "é.cairn", "--entry=größe", "--input", folder / name, "--output", folder / "出力.npz")
        np.testing.assert_array_equal(np.load(folder / "出力.npz")["arr_0"], MATRIX)


@pytest.mark.skipif("CAIRN_LONG_TESTS" not in os.environ, reason="takes over 4 GB of memory and of disk")
@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_archives_over_4_gb(cairn, tmp_path, save):
    huge = np.zeros(2**32 + 1, np.uint8)
    huge[:: 2**31] = 1, 2, 3
    save(tmp_path / "x.npz", huge, MATRIX)
    model = f"""func.func @main(%x: tensor<{huge.size}xui8>, %y: tensor<2x3xf32>) -> (tensor<3xui8>, tensor<2x3xf32>) {{
                  %r = stablehlo.slice %x [0:{huge.size}:{2**31}] : (tensor<{huge.size}xui8>) -> tensor<3xui8>
                  return %r, %y : tensor<3xui8>, tensor<2x3xf32>
                }}"""
    printed = cairn("run", "-", "--input", tmp_path / "x.npz", input=model).stdout
    (tmp_path / "x.npz").unlink()
    assert printed.split() == ["3xui8=1,2,3", "2x3xf32=0,1,2,3,4,5"]


def test_archive_made_from_a_folder(echo, tmp_path):
    with zipfile.ZipFile(tmp_path / "x.npz", "w") as archive:
        archive.writestr("arrays/", "")
        archive.writestr("arrays/x.npy", npy(MATRIX))
        archive.writestr("__MACOSX/arrays/._x.npy", "attributes")
    assert echo(["2x3xf32"], "x.npz").stdout == "2x3xf32=0,1,2,3,4,5\n"


@pytest.mark.parametrize(
    ("literal", "printed"),
    [
        ("2x2xf32=1,2.5,-0,1e-45", "1,2.5,-0,1e-45"),
        ("2x2xf64=[[nan, inf], [-inf, 0.1]]", "nan,inf,-inf,0.1"),
        ("3xi32=7", "7,7,7"),
        ("2xi1=True false", "true,false"),
        ("2xi4=-8,7", "-8,7"),
        ("ui64=18446744073709551615", "18446744073709551615"),
        ("i64=-9223372036854775808", "-9223372036854775808"),
        ("2xbf16=3.14159,100", "3.14,100"),
        ("2xcomplex<f32>=(1,-2)", "(1,-2),(1,-2)"),
        ("1000xi8=1", "1,1,1,1,1,1,1,1,...,1,1,1,1,1,1,1,1"),
    ],
)
def test_literals(echo, literal, printed):
    name = literal.split("=")[0]
    assert echo([name], literal).stdout == f"{name}={printed}\n"


@pytest.mark.parametrize(
    ("literal", "cause"),
    [
        ("3xf32=1,2", "holds 2 numbers, but its type needs 3"),
        ("f32=one", "holds 'one', which is not a value of type f32"),
        ("f16=1e6", "holds '1e6', which is not a value of type f16"),
        ("i8=128", "holds '128', which is not a value of type i8"),
        ("ui8=-1", "holds '-1', which is not a value of type ui8"),
        ("i32=1.5", "holds '1.5', which is not a value of type i32"),
        ("2xfloat=1", "has the unknown element type 'float'"),
        ("2=1", "needs a type such as 2x3xf32 before its '='"),
        ("99999999999x99999999999xf32=1", "is too large"),
    ],
)
def test_bad_literals(echo, literal, cause):
    assert echo(["f32"], literal, status=1).stderr == f"error: '{literal}' {cause}\n"


BAD_FILES = {
    "is empty": b"",
    "is not a .npy, .npz or .safetensors file": b"0,1,2\n3,4,5\n",
    "is cut short: it has 20 bytes of data for a 2x3xf32": npy(MATRIX)[:-4],
    "has more data than its 2x3xf32": npy(MATRIX) * 2,
    "has the dtype 'U1'": npy(np.array(["a"])),
    "has the dtype 'O'": npy(np.array([None])),
    "holds records": npy(np.zeros(2, "f4,i4")),
    "has a malformed shape": npy(MATRIX).replace(b"(2, 3)", b"(-2,3)"),
    "is damaged or cut short": npz(np.savez, MATRIX)[:-30],
    "is damaged: CRC error": npz(np.savez, MATRIX).replace(MATRIX.tobytes(), bytes(24)),
    "'w' in 'x' is cut short": safetensors_with({}, bytes(23)),
    "has data_offsets that do not fit a 2x3xf32": safetensors_with({"data_offsets": [0, 8]}, bytes(24)),
    "does not start where the data before it ends": safetensors_with({"data_offsets": [4, 28]}, bytes(28)),
    "has data after its last array": safetensors_with({}, bytes(25)),
    "has the unsupported dtype 'F128'": safetensors_with({"dtype": "F128"}, bytes(24)),
    "has a malformed header": safetensors_with({}, bytes(24)).replace(b"]}}", b"]]]"),
    "argument 0 of 'main' must be 2x3xf32, but 'x' is 3x2xf32": npy(MATRIX.T),
    "argument 0 of 'main' must be 2x3xf32, but 'arr_0.npy' in 'x' is 2x3xf64": npz(np.savez, np.float64(MATRIX)),
    "'main' takes 1 input, but was given 2": npz(np.savez, MATRIX, MATRIX),
    "'main' takes 1 input, but was given 0; the next must be 2x3xf32": npz(np.savez),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_bad_files_get_one_message_and_leave_no_output(echo, tmp_path, cause):
    (tmp_path / "x").write_bytes(BAD_FILES[cause])
    [message] = echo(["2x3xf32"], "x", flags=["--output", "out.npz"], status=1).stderr.splitlines()
    assert cause in message
    assert [path.name for path in tmp_path.iterdir()] == ["x"]


def test_untyped_bytes_are_not_taken_for_a_type_that_numpy_has(echo, tmp_path):
    np.save(tmp_path / "x.npy", np.ones(2, ml_dtypes.bfloat16))
    assert "must be 2xf16, but 'x.npy' is 2xbf16" in echo(["2xf16"], "x.npy", status=1).stderr


def close(got, want, tolerance):
    """The rule of --expect, as docs/cli.md gives it."""
    finite = np.isfinite(want)
    if not np.array_equal(got[~finite], want[~finite], equal_nan=True):
        return False
    error, size = np.abs(got[finite] - want[finite]), np.abs(want[finite])
    is_near = np.linalg.norm(error) <= tolerance * (np.linalg.norm(size) + 1e-3)
    return is_near and error.max() <= 10 * tolerance * (size.max() + 1e-3)


@pytest.mark.parametrize(
    ("name", "tolerance"), [("f64", 1e-8), ("f32", 1e-3), ("complex<f32>", 1e-3), ("f16", 1e-2), ("bf16", 5e-2)]
)
def test_expect_draws_the_documented_line(echo, tmp_path, name, tolerance):
    ones, first = np.ones(10000), np.arange(10000) == 0
    cases = [(ones * (1 + factor * tolerance), ones) for factor in (0.8, 1.2)]
    cases += [(ones + first * factor * tolerance, ones) for factor in (9, 11)]
    cases += [(first * factor * tolerance, 0 * ones) for factor in (0.8e-3, 1.2e-3)]
    specials = [(np.nan, np.nan), (np.nan, 1), (np.inf, np.inf), (np.inf, -np.inf)]
    cases += [(np.where(first, got, 1), np.where(first, want, 1)) for got, want in specials]
    for position, pair in enumerate(cases):
        got, want = (array.astype(ELEMENTS[name]) for array in pair)
        is_close = close(got.astype(np.complex128), want.astype(np.complex128), tolerance)
        assert is_close == (position % 2 == 0)
        np.save(tmp_path / "got.npy", got)
        np.savez(tmp_path / "want.npz", want)
        echo([f"10000x{name}"], "got.npy", flags=["--expect", "want.npz"], status=0 if is_close else 1)


@pytest.mark.parametrize(
    ("expected", "cause"),
    [
        ([[[1, 2**60]]], "element [0, 1] is 1152921504606846977, but 1152921504606846976 is expected"),
        ([[1, 2**60 + 1]], "it is 1x2xi64, but 2xi64 is expected"),
        ([1, 2], "the program has 1 result, but 'want.npz' holds 2"),
    ],
)
def test_expect_says_what_differs(echo, tmp_path, expected, cause):
    np.savez(tmp_path / "want.npz", *expected)
    assert cause in echo(["1x2xi64"], f"1x2xi64=1,{2**60 + 1}", flags=["--expect", "want.npz"], status=1).stderr
