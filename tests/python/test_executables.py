"""Saved executables. The reader and writer here follow docs/executable-format.md, and share no code with Cairn."""

import ctypes
import json
import os
import pathlib
import platform
import resource
import signal
import struct
import subprocess

import numpy as np
import pytest

WEIGHTS = np.arange(300_000, dtype=np.float32)  # More than one block.
LOOKUP = f"""
func.func @main(%i: tensor<i32>) -> tensor<2xf32> {{
  %w = stablehlo.constant dense<"0x{WEIGHTS.tobytes().hex()}"> : tensor<300000xf32>
  %y = stablehlo.dynamic_slice %w, %i, sizes = [2] : (tensor<300000xf32>, tensor<i32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}}
func.func @negate(%x: tensor<2xf32>) -> tensor<2xf32> {{
  %y = stablehlo.negate %x : tensor<2xf32>
  return %y : tensor<2xf32>
}}"""
HEADER = struct.Struct("<8s6Q")
BLOCK = 1 << 20
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it names x86-64 targets")


def checksum(data):
    function = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    function.restype, function.argtypes = ctypes.c_uint64, [ctypes.c_char_p, ctypes.c_size_t]
    return function(bytes(data), len(data))


def decode(data):
    """The (number, value) of each field. A varint is an int, a fixed64 a tuple of one, and the rest are bytes."""
    position, fields = 0, []

    def varint():
        nonlocal position
        value = 0
        for shift in range(0, 70, 7):
            value |= (data[position] & 127) << shift
            position += 1
            if data[position - 1] < 128:
                return value

    while position < len(data):
        number, encoding = divmod(varint(), 8)
        value = 8 if encoding == 1 else varint()
        if encoding:
            value, position = data[position : position + value], position + value
        fields.append((number, struct.unpack("<Q", value) if encoding == 1 else value))
    return fields


def encode(fields):
    def varint(value):
        return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)

    def field(number, value):
        if isinstance(value, int):
            return varint(number * 8) + varint(value)
        if isinstance(value, tuple):
            return varint(number * 8 + 1) + struct.pack("<Q", *value)
        return varint(number * 8 + 2) + varint(len(value)) + value

    return b"".join(field(*each) for each in fields)


def values(record, number):
    return [value for key, value in decode(record) if key == number]


def split(file):
    _, _, _, directory_bytes, weights_offset, _, _ = HEADER.unpack_from(file)
    return file[64 : 64 + directory_bytes], file[weights_offset:]


def join(directory, weights, version=1):
    padded = directory + bytes(-len(directory) % 64)
    start = 64 + len(padded)
    header = HEADER.pack(b"\x89CAIRN\r\n", version, start + len(weights), len(directory), start, 0, checksum(padded))
    return header + struct.pack("<Q", checksum(header)) + padded + weights


def with_field(record, path, value):
    """Sets a field, in every record that the numbers before it in `path` lead to."""
    number, *rest = path
    if not rest:
        return encode([field for field in decode(record) if field[0] != number] + [(number, value)])
    return encode((key, with_field(old, rest, value) if key == number else old) for key, old in decode(record))


@pytest.fixture(scope="module")
def saved(cairn, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "lookup.cairn"
    cairn("compile", "-", "-o", path, input=LOOKUP)
    return path.read_bytes()


@pytest.fixture
def run_file(cairn, tmp_path, monkeypatch):
    """run_file(contents, *flags, status=0) gives what `cairn run` prints for a file with these contents."""
    monkeypatch.chdir(tmp_path)

    def run_contents(contents, *flags, status=0):
        pathlib.Path("m.cairn").write_bytes(contents)
        process = cairn("run", "m.cairn", "--input", "i32=299998", *flags, status=status)
        return (process.stdout + process.stderr).strip()

    return run_contents


def test_every_public_function_is_an_entry_point(cairn, run_file, saved):
    assert run_file(saved) == "2xf32=299998,299999"
    assert cairn("run", "m.cairn", "--entry", "negate", "--input", "2xf32=1,-2").stdout == "2xf32=-1,2\n"
    cairn("compile", "-", "-o", "m.cairn", "--entry", "negate", input=LOOKUP)
    assert cairn("run", "m.cairn", "--input", "2xf32=1,-2").stdout == "2xf32=-1,2\n"
    assert os.path.getsize("m.cairn") < 4096


def test_the_file_is_as_documented(saved):
    directory, weights = split(saved)
    assert join(directory, weights) == saved
    assert values(directory, 3) == [(checksum(weights[i : i + BLOCK]),) for i in range(0, len(weights), BLOCK)]
    variant = values(directory, 1)[0]
    (extent,) = values(variant, 5)
    assert weights[sum(values(extent, 1)) :][: values(extent, 3)[0]] == WEIGHTS.tobytes()
    entries = values(values(variant, 3)[0], 3)
    assert [values(entry, 1) for entry in entries] == [[b"main"], [b"negate"]]
    (result,) = values(values(entries[0], 5)[0], 3)
    assert decode(result) == [(1, 26), (3, 4)]  # f32, and 2 in zigzag.


def test_compiling_again_gives_the_same_bytes(cairn, saved, tmp_path):
    cairn("compile", "-", "-o", tmp_path / "again", input=LOOKUP)
    assert (tmp_path / "again").read_bytes() == saved


def test_it_is_known_by_its_contents(tools, saved, tmp_path):
    (tmp_path / "modèle").write_bytes(saved)
    for name in [tmp_path / "modèle", "-"]:
        output = subprocess.check_output([tools / "cairn", "run", name, "--input", "i32=1"], input=saved)
        assert output == b"2xf32=1,2\n"


def test_bench_tells_the_time_to_load(cairn, run_file, saved):
    run_file(saved)
    figures = json.loads(cairn("bench", "m.cairn", "--json").stdout)
    assert 0 < figures["load_ms"] <= figures["compile_ms"]


@on_x86
def test_targets_share_their_weights(cairn, run_file, saved):
    cairn("compile", "-", "-o", "both.cairn", "--target", "x86-64-v4,x86-64-v3", input=LOOKUP)
    both = pathlib.Path("both.cairn").read_bytes()
    directory, weights = split(both)
    assert [values(variant, 1) for variant in values(directory, 1)] == [[b"x86-64-v4"], [b"x86-64-v3"]]
    assert weights == split(saved)[1]
    assert run_file(both) == run_file(both, "--target", "x86-64-v3") == "2xf32=299998,299999"


@on_x86
def test_a_lesser_cpu_takes_the_code_that_it_runs(cairn, tools, tmp_path):
    if b"__asan_init" in (tools / "cairn").read_bytes():
        pytest.skip("qemu cannot map AddressSanitizer's shadow memory")

    def on_haswell(targets):
        cairn("compile", "-", "-o", tmp_path / "m", "--target", targets, "--entry", "negate", input=LOOKUP)
        command = ["qemu-x86_64", "-cpu", "Haswell", tools / "cairn", "run", "m", "--input", "2xf32=3"]
        process = subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        return process.stdout.splitlines()[-1]

    assert on_haswell("x86-64-v3,x86-64-v4") == "2xf32=-3,-3"
    assert on_haswell("x86-64-v4") == (
        "error: 'm' is for another CPU: it has code for x86-64-v4, and this CPU lacks AVX-512 F"
    )


def flipped(data, position):
    changed = bytearray(data)
    changed[position] ^= 1
    return changed


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda file: b"", "is not a Cairn executable"),
        (lambda file: flipped(file, 1), "is not a Cairn executable"),
        (lambda file: file[:20], "is damaged: it is cut short inside its header"),
        (lambda file: file[:-1], "is damaged: it is cut short at"),
        (lambda file: file + b"\n", "bytes, but should have"),
        (lambda file: file.replace(b"\r\n", b"\n"), "is damaged: its line endings were changed"),
        (lambda file: flipped(file, 9), "is damaged: its header does not match its checksum"),
        (lambda file: flipped(file, 200), "is damaged: its code and signatures do not match their checksum"),
        (lambda file: flipped(file, -BLOCK), "is damaged: its weights do not match their checksums"),
        (lambda file: flipped(file, -1), "is damaged: its weights do not match their checksums"),
        (lambda file: join(*split(file), version=2), "needs a newer release of Cairn: it has version 2 of the format"),
    ],
)
def test_damage_is_refused_with_the_reason(run_file, saved, damage, reason):
    message = run_file(damage(saved), status=1)
    assert message.startswith("error: 'm.cairn' ") and reason in message


@pytest.mark.parametrize(
    ("path", "value", "output"),
    [
        ([100], b"a note", "2xf32=299998,299999"),
        ([1, 3, 3, 100], 7, "2xf32=299998,299999"),
        ([101], 1, "needs a newer release of Cairn: this release does not know field 101 of Directory records"),
        ([1, 3, 3, 101], b"x", "needs a newer release of Cairn: this release does not know field 101 of Entry records"),
        ([1, 7], 1000, "needs a newer release of Cairn: its code may call on parts of the runtime"),
        ([1, 3, 7], encode([(1, b"cairn.new")]), "'cairn.new', which may need a newer release of Cairn"),
        ([1, 1], b"riscv64", "is for another CPU: it has code for riscv64"),
        ([1, 3, 3, 3], 1 << 40, "is damaged: a record of the kind Image is malformed"),
        ([1, 3, 3, 5, 3, 1], 1000, "is damaged: a record of the kind Type is malformed"),
        ([1, 5, 3], 1 << 63, "is damaged: a constant lies outside its weights"),
    ],
)
def test_fields_of_other_writers(run_file, saved, path, value, output):
    directory, weights = split(saved)
    assert output in run_file(join(with_field(directory, path, value), weights), status=int("=" not in output))


def test_code_for_a_target_of_the_future_is_passed_over(run_file, saved):
    directory, weights = split(saved)
    future = encode([(1, b"riscv64"), (3, encode([(101, 1)])), (7, 1000)])
    assert run_file(join(encode([(1, future)]) + directory, weights)) == "2xf32=299998,299999"


def test_a_failed_compile_or_write_keeps_the_old_file(cairn, run_file, saved):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (BLOCK, BLOCK))

    run_file(saved)
    failures = [
        ("File too large", [], {"input": LOOKUP, "preexec_fn": limit_file_size}),
        ("no public function 'absent'; it has 'main', 'negate'", ["--entry", "absent"], {"input": LOOKUP}),
        ("the program has no public function", [], {"input": "module {}"}),
        ("unknown target 'z80'", ["--target", "z80"], {"input": LOOKUP}),
    ]
    for cause, flags, options in failures:
        assert cause in cairn("compile", "-", "-o", "m.cairn", *flags, status=1, **options).stderr
        assert os.listdir() == ["m.cairn"] and pathlib.Path("m.cairn").read_bytes() == saved
    assert "is compiled already" in cairn("compile", "m.cairn", "-o", "again.cairn", status=1).stderr


def test_the_model_is_not_overwritten(cairn, tmp_path):
    model = tmp_path / "model.mlir"
    model.write_text(LOOKUP)
    assert "would replace the model" in cairn("compile", model, "-o", model, status=1).stderr
    assert model.read_text() == LOOKUP


def test_features(run_file, saved):
    assert run_file(saved, "--features=core") == "2xf32=299998,299999"
    assert "lacks the feature 'tensorrt'" in run_file(saved, "--features=core,tensorrt", status=1)
    assert "unknown feature 'gpu'" in run_file(saved, "--features=gpu", status=1)


def test_the_core_looks_for_no_gpu_library(cairn, run_file, saved):
    run_file(saved)
    loader_log = cairn("run", "m.cairn", "--input", "i32=0", env=os.environ | {"LD_DEBUG": "libs"}).stderr
    assert "libm.so" in loader_log
    assert not any(name in loader_log for name in ["libcuda", "libcublas", "libnccl", "libnvinfer", "libvulkan"])


def test_scalars_of_every_type(cairn, tmp_path):
    scalars = {"i1": "true", "complex<f32>": "(1,-2)", "complex<f64>": "(0.1,3)"}
    scalars |= {f"i{bits}": str(-(2 ** (bits - 1))) for bits in (2, 4, 8, 16, 32, 64)}
    scalars |= {f"ui{bits}": str(2**bits - 1) for bits in (2, 4, 8, 16, 32, 64)}
    floats = (
        "f4E2M1FN f6E2M3FN f6E3M2FN f8E3M4 f8E4M3 f8E4M3B11FNUZ f8E4M3FN f8E4M3FNUZ f8E5M2 f8E5M2FNUZ bf16 f16 f32 f64"
    )
    scalars |= dict.fromkeys(floats.split(), "-1.5") | {"f8E8M0FNU": "4"}
    arguments = ", ".join(f"%x{i}: {name}" for i, name in enumerate(scalars))
    results, types = ", ".join(f"%x{i}" for i in reversed(range(len(scalars)))), ", ".join(reversed(scalars))
    source = f"func.func @main({arguments}) -> ({types}) {{ return {results} : {types} }}"
    cairn("compile", "-", "-o", tmp_path / "m", input=source)
    literals = [f"{name}={value}" for name, value in scalars.items()]
    assert cairn("run", tmp_path / "m", *(f"--input={each}" for each in literals)).stdout.split() == literals[::-1]


def test_a_failed_check_keeps_its_place(cairn, tmp_path):
    source = """func.func @main() {
      %x = stablehlo.constant dense<[1, 2]> : tensor<2xi32>
      check.expect_eq_const %x, dense<[1, 3]> : tensor<2xi32>
      return
    }"""
    cairn("compile", "-", "-o", tmp_path / "m", input=source)
    assert cairn("check", tmp_path / "m", status=1).stderr == cairn("check", "-", input=source, status=1).stderr
