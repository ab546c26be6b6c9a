"""Kernels as PTX, and programs that launch them through the mgpu functions. The stand-in for libcuda runs them."""

import os
import pathlib
import re
import shutil
import subprocess

import numpy as np
import pytest
from machine import BUILD, STAND_IN
from test_stand_in import launch

KERNEL_FORM = (pathlib.Path(__file__).resolve().parents[1] / "lit" / "gpu" / "kernel-form.mlir").read_text()
MLIR_OPT = shutil.which("mlir-opt-22")
PIPELINE = "--gpu-lower-to-nvvm-pipeline=cubin-chip=sm_80"
needs_toolkit = pytest.mark.skipif(not shutil.which("ptxas"), reason="needs the CUDA toolkit")


@pytest.fixture(autouse=True)
def stand_in(monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(STAND_IN), prepend=os.pathsep)


def objects(text):
    def unescaped(match):
        return b"\\" if match[1] == b"\\" else bytes([int(match[1], 16)])

    found = re.findall(rb'"([^"]*)">(?:\]|, #gpu)', text.encode())
    return [re.sub(rb"\\(\\|..)", unescaped, code) for code in found]


@pytest.fixture
def ptx_of(cairn_opt, tmp_path):
    """ptx_of(mlir, *flags) gives the PTX of each module, which ptxas has accepted if it is installed."""

    def compile_all(mlir, *flags):
        modules = objects(cairn_opt(mlir, "--target=sm_80", *flags, "--gpu-module-to-binary").stdout)
        for ptx in modules if shutil.which("ptxas") else ():
            subprocess.run(["ptxas", "-arch=sm_90", "-o", tmp_path / "cubin", "-"], input=ptx, check=True)
        return [ptx.decode() for ptx in modules]

    return compile_all


def kernel(arguments, body, memory="", name="kernel"):
    return f"""gpu.module @kernels {{
      gpu.func @{name}({arguments}) {memory} kernel attributes {{known_block_size = array<i32: 32, 1, 1>}} {{
        %thread = gpu.thread_id x
        %lane = arith.index_cast %thread : index to i32
        {body}
        gpu.return
      }}
    }}"""


def run_warp(ptx, *arrays):
    assert launch(ptx, "kernel", (1, 1, 1), (32, 1, 1), *arrays) == 0


# ---- Kernel form


def test_samples_of_kernel_form(ptx_of):
    scale, row_sums, halvings = ptx_of(KERNEL_FORM)
    assert ".maxntid 128, 1, 1" in scale and "ld.global.nc.v4" in scale and "st.global.v4" in scale
    assert ".shared" in row_sums and ".local" in halvings and not re.search(r"\b(div|rem)\.", row_sums)

    rows, sums = (np.arange(8000) % 13).astype(np.float16), np.zeros(8, np.float32)
    assert launch(row_sums, "row_sums", (8, 1, 1), (64, 1, 1), rows, sums) == 0
    np.testing.assert_array_equal(sums, rows.reshape(8, -1).sum(1, np.float32))

    numbers, counts, is_odd = 3 ** np.arange(32), np.zeros(32, np.int8), np.zeros(32, bool)
    assert launch(halvings, "halvings", (1, 1, 1), (32, 1, 1), numbers, counts, is_odd) == 0
    assert counts.tolist() == [n.bit_length() - 1 for n in numbers.tolist()] and is_odd.all()


def test_constants_of_an_index_join_the_address(ptx_of):
    """The first index is (lane - 40) * 2 + 83: without its constants it is negative, and so must be signed."""
    body = """%forty = arith.constant 40 : i32
      %two = arith.constant 2 : i32
      %more = arith.constant 83 : i32
      %none = arith.constant 0 : i32
      %backward = arith.subi %none, %lane : i32
      %behind = arith.subi %lane, %forty : i32
      %twice = arith.muli %behind, %two : i32
      %first = arith.addi %more, %twice : i32
      %second = arith.addi %backward, %forty : i32
      %i = arith.index_castui %first : i32 to index
      %j = arith.index_castui %second : i32 to index
      %x = memref.load %in[%i] : memref<100xi16>
      %y = memref.load %in[%j] : memref<100xi16>
      %place = arith.addi %thread, %thread : index
      %pair = vector.from_elements %x, %y : vector<2xi16>
      vector.store %pair, %out[%place] : memref<64xi16>, vector<2xi16>"""
    [ptx] = ptx_of(kernel("%in: memref<100xi16>, %out: memref<64xi16>", body))
    assert re.findall(r"ld.global.*\+(\d+)\]", ptx) == ["6", "80"]
    found, lanes = np.zeros((32, 2), np.int16), np.arange(32)
    run_warp(ptx, np.arange(100, dtype=np.int16), found)
    np.testing.assert_array_equal(found.T, [2 * lanes + 3, 40 - lanes])


def test_loops_swap_values_and_memrefs(ptx_of):
    """Each turn adds one to the buffer that it holds. The two lie in different spaces, and change places."""
    body = """%zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %step = arith.constant 1 : i32
      %own = memref.alloca() : memref<32xi32>
      memref.store %lane, %own[%thread] : memref<32xi32>
      %last:2 = scf.for %turn = %zero to %thread step %one iter_args(%held = %own, %other = %out)
          -> (memref<32xi32>, memref<32xi32>) {
        %old = memref.load %held[%thread] : memref<32xi32>
        %new = arith.addi %old, %step : i32
        memref.store %new, %held[%thread] : memref<32xi32>
        scf.yield %other, %held : memref<32xi32>, memref<32xi32>
      }"""
    [ptx] = ptx_of(kernel("%out: memref<32xi32>", body))
    counts = np.zeros(32, np.int32)
    run_warp(ptx, counts)
    assert ".nc" not in ptx and counts.tolist() == [lane // 2 for lane in range(32)]


@pytest.mark.parametrize(("element", "dtype"), [("i8", np.int8), ("f16", np.float16), ("f64", np.float64)])
def test_shuffles(ptx_of, element, dtype):
    lanes = np.arange(32)
    sources = {"xor": lanes ^ 3, "up": lanes - 3, "down": lanes + 3, "idx": np.full(32, 3)}
    body = f"""%three = arith.constant 3 : i32
      %all = arith.constant 32 : i32
      %x = memref.load %in[%thread] : memref<32x{element}>"""
    for mode in sources:
        body += f"""
          %{mode}_value, %{mode}_valid = gpu.shuffle {mode} %x, %three, %all : {element}
          %{mode}_kept = arith.select %{mode}_valid, %{mode}_value, %x : {element}
          memref.store %{mode}_kept, %{mode}[%thread] : memref<32x{element}>"""
    [ptx] = ptx_of(kernel(", ".join(f"%{name}: memref<32x{element}>" for name in ["in", *sources]), body))
    values, results = (lanes * -3.1).astype(dtype), [np.zeros(32, dtype) for _ in sources]
    run_warp(ptx, values, *results)
    for source, result in zip(sources.values(), results, strict=True):
        np.testing.assert_array_equal(result, values[np.where((source >= 0) & (source < 32), source, lanes)])


def test_reductions_of_clusters(ptx_of):
    body = """%wide = arith.extsi %lane : i32 to i64
      %sum = gpu.subgroup_reduce add %wide cluster(size = 4, stride = 2) : (i64) -> i64
      %most = gpu.subgroup_reduce maxsi %wide : (i64) -> i64
      %both = arith.muli %sum, %most : i64
      memref.store %both, %out[%thread] : memref<32xi64>"""
    results = np.zeros((4, 4, 2), np.int64)
    run_warp(*ptx_of(kernel("%out: memref<32xi64>", body)), results)
    assert (results == 31 * np.arange(32).reshape(4, 4, 2).sum(1, keepdims=True)).all()


@pytest.mark.parametrize(
    ("mlir", "flags", "message"),
    [
        (kernel("", "", name='"a(); b"'), ["--target=cuda"], "needs a name of letters"),
        (kernel("%m: memref<?xf32>", ""), ["--target=cuda"], "takes memref<?xf32>"),
        (kernel("", "%n = arith.extsi %lane : i32 to i128"), ["--target=cuda"], "has a type that PTX lacks"),
        (kernel("", "%m = memref.alloc() : memref<4xf32>"), ["--target=cuda"], "'memref.alloc' op is not supported"),
        (
            kernel("", "", "workgroup(%m: memref<16384xf32, #gpu.address_space<workgroup>>)"),
            ["--target=cuda"],
            "more than 49152 bytes",
        ),
        (
            kernel("%z: complex<f32>", ""),
            ["--convert-gpu-to-nvvm", "--nvvm-attach-target"],
            "only numbers and pointers",
        ),
        (kernel("", ""), [], "has no target"),
        (kernel("", ""), ["--nvvm-attach-target"], "needs convert-gpu-to-nvvm"),
        (kernel("", ""), ["--convert-gpu-to-nvvm", "--nvvm-attach-target=chip=sm_80;ls"], "needs a chip from sm_50"),
    ],
)
def test_refusals(cairn_opt, mlir, flags, message):
    assert message in cairn_opt(mlir, *flags, "--gpu-module-to-binary", status=1).stderr


def test_a_model_gives_one_module_whatever_its_names(cairn):
    model = """func.func @"<lambda> }"(%x: tensor<64x64xf32>) -> tensor<64x64xf32> {
      %y = stablehlo.dot_general %x, %x, contracting_dims = [1] x [0]
          : (tensor<64x64xf32>, tensor<64x64xf32>) -> tensor<64x64xf32>
      %z = stablehlo.dot_general %y, %x, contracting_dims = [0] x [1]
          : (tensor<64x64xf32>, tensor<64x64xf32>) -> tensor<64x64xf32>
      return %z : tensor<64x64xf32>
    }"""
    for flags in ([], ["-O0"]):
        ptx = cairn("compile", "-", "--emit=ptx", "--target=sm_90", *flags, input=model).stdout
        assert ptx.count(".target sm_90") == 1 and ptx.count(".entry") >= 2 and "<lambda>" not in ptx
    assert "no kernel" in cairn("compile", "-", "--emit=ptx", input="func.func @main() { return }", status=1).stderr


# ---- Programs in MLIR's gpu dialect


def program(loops):
    """Prints the 96 numbers that `loops` leaves in %out, given their squares in %in."""
    return f"""func.func private @printF32(f32)
    func.func private @printNewline()
    func.func @main() {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %c48 = arith.constant 48 : index
      %c96 = arith.constant 96 : index
      %in = memref.alloc(%c96) : memref<?xf32>
      %out = memref.alloc() : memref<2x48xf32>
      scf.for %i = %c0 to %c96 step %c1 {{
        %square = arith.muli %i, %i : index
        %n = arith.index_cast %square : index to i32
        %x = arith.sitofp %n : i32 to f32
        memref.store %x, %in[%i] : memref<?xf32>
      }}
      {loops}
      scf.for %i = %c0 to %c96 step %c1 {{
        %row = arith.divui %i, %c48 : index
        %column = arith.remui %i, %c48 : index
        %x = memref.load %out[%row, %column] : memref<2x48xf32>
        func.call @printF32(%x) : (f32) -> ()
        func.call @printNewline() : () -> ()
      }}
      memref.dealloc %in : memref<?xf32>
      memref.dealloc %out : memref<2x48xf32>
      return
    }}"""


PLACE = """%first = arith.muli %block, %c48 : index
  %place = arith.addi %first, %thread : index
  %x = memref.load %source[%place] : memref<?xf32>"""


def on_cpu(body):
    loops = f"""scf.parallel (%block, %thread) = (%c0, %c0) to (%c2, %c48) step (%c1, %c1) {{
      {PLACE.replace("%source", "%in")}
      {body}
      memref.store %y, %out[%block, %thread] : memref<2x48xf32>
    }}"""
    return program(loops)


def on_gpu(body, memory=""):
    return program(f"""%start = gpu.wait async
      %source, %made = gpu.alloc async [%start] (%c96) : memref<?xf32>
      %copied = gpu.memcpy async [%made] %source, %in : memref<?xf32>, memref<?xf32>
      %ready = gpu.wait async [%copied]
      gpu.wait [%ready]
      %any = memref.cast %out : memref<2x48xf32> to memref<*xf32>
      gpu.host_register %any : memref<*xf32>
      gpu.launch blocks(%block, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1)
          threads(%thread, %ty, %tz) in (%sx = %c48, %sy = %c1, %sz = %c1) {memory} {{
        {PLACE}
        {body}
        memref.store %y, %out[%block, %thread] : memref<2x48xf32>
        gpu.terminator
      }}
      gpu.host_unregister %any : memref<*xf32>
      gpu.dealloc %source : memref<?xf32>""")


BRANCHES = """%pair:2 = scf.for %k = %c0 to %thread step %c1 iter_args(%a = %x, %b = %x) -> (f32, f32) {
    %is_less = arith.cmpf olt, %a, %b : f32
    %next = scf.if %is_less -> f32 {
      %sum = arith.addf %a, %b : f32
      scf.yield %sum : f32
    } else {
      %root = math.sqrt %a : f32
      scf.yield %root : f32
    }
    scf.yield %b, %next : f32, f32
  }
  %narrow = arith.truncf %pair#0 : f32 to bf16
  %product = arith.mulf %narrow, %narrow : bf16
  %wide = arith.extf %product : bf16 to f32
  %curve = math.log1p %wide : f32
  %period = arith.constant 7.3 : f32
  %rest = arith.remf %x, %period : f32
  %y = math.fma %curve, %pair#1, %rest : f32"""


def test_a_launch_gives_what_loops_give(cairn, cairn_opt):
    expected = cairn("run", "-", input=on_cpu(BRANCHES)).stdout
    assert len(set(expected.split())) > 90
    assert cairn("run", "-", input=cairn_opt(on_gpu(BRANCHES), PIPELINE).stdout).stdout == expected


@pytest.mark.skipif(not MLIR_OPT, reason="needs mlir-opt-22")
def test_kernels_that_mlir_opt_has_lowered(cairn, cairn_opt):
    steps = ["--gpu-kernel-outlining", "--convert-scf-to-cf", "--convert-gpu-to-nvvm", "--nvvm-attach-target"]
    lowered = subprocess.check_output([MLIR_OPT, *steps], input=on_gpu(BRANCHES), text=True)
    compiled = cairn_opt(lowered, "--gpu-to-llvm", "--reconcile-unrealized-casts", "--gpu-module-to-binary").stdout
    assert cairn("run", "-", input=compiled).stdout == cairn("run", "-", input=on_cpu(BRANCHES)).stdout


def test_threads_work_together(cairn, cairn_opt):
    body = """memref.store %x, %tile[%thread] : memref<48xf32, #gpu.address_space<workgroup>>
      gpu.barrier
      %last = arith.subi %sx, %c1 : index
      %opposite = arith.subi %last, %thread : index
      %mirrored = memref.load %tile[%opposite] : memref<48xf32, #gpu.address_space<workgroup>>
      memref.store %mirrored, %own[%block] : memref<2xf32, #gpu.address_space<private>>
      %total = gpu.all_reduce add %x uniform {} : (f32) -> f32
      %kept = memref.load %own[%block] : memref<2xf32, #gpu.address_space<private>>
      %wide = arith.extf %kept : f32 to f64
      %one = arith.constant 1 : i32
      %all = arith.constant 32 : i32
      %below, %valid = gpu.shuffle up %wide, %one, %all : f64
      %narrow = arith.truncf %below : f64 to f32
      %y = arith.select %valid, %narrow, %total : f32"""
    memory = """workgroup(%tile: memref<48xf32, #gpu.address_space<workgroup>>)
      private(%own: memref<2xf32, #gpu.address_space<private>>)"""
    squares = np.arange(96).reshape(2, 48) ** 2
    expected = np.where(np.arange(48) % 32, np.roll(squares[:, ::-1], 1, 1), squares.sum(1, keepdims=True))
    printed = cairn("run", "-", input=cairn_opt(on_gpu(body, memory), PIPELINE).stdout).stdout
    assert [float(word) for word in printed.split()] == expected.ravel().tolist()


def test_a_launch_must_be_lowered_to_run(cairn):
    assert "gpu-lower-to-nvvm-pipeline" in cairn("run", "-", input=on_gpu(BRANCHES), status=1).stderr


@pytest.mark.parametrize("form", ["isa", pytest.param("bin", marks=needs_toolkit)])
def test_llvm_calls_the_mgpu_functions(cairn, cairn_opt, tmp_path, form):
    lowered = cairn_opt(on_gpu("%y = math.sqrt %x : f32"), f"{PIPELINE} cubin-format={form}").stdout
    cairn("compile", "-", "--emit=llvm", "-o", tmp_path / "main.ll", input=lowered)
    calls = re.findall(r'call .*@"mgpu(\w+)"', (tmp_path / "main.ll").read_text())
    launch = calls.index("ModuleGetFunction")
    assert calls[0] == {"isa": "ModuleLoadJIT", "bin": "ModuleLoad"}[form] and calls[-1] == "ModuleUnload"
    assert calls[launch + 1 : launch + 5] == ["StreamCreate", "LaunchKernel", "StreamSynchronize", "StreamDestroy"]
    if form != "isa" or not shutil.which("clang") or "-fsanitize" in (BUILD / "CMakeCache.txt").read_text():
        return
    (tmp_path / "print.c").write_text(
        '#include <stdio.h>\nvoid printF32(float x) { printf("%g ", x); }\nvoid printNewline() {}'
    )
    libraries = [f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lcairn_mgpu"]
    subprocess.run(["clang", "-w", "main.ll", "print.c", *libraries], cwd=tmp_path, check=True)
    printed = subprocess.run([tmp_path / "a.out"], capture_output=True, text=True).stdout
    assert printed.split() == [str(n) for n in range(96)]


@needs_toolkit
@pytest.mark.parametrize(("form", "magic"), [("bin", b"\x7fELF"), ("fatbin", b"\x50\xed\x55\xba")])
def test_assembled_formats(cairn_opt, tmp_path, monkeypatch, form, magic):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    targets = ["--nvvm-attach-target=chip=sm_80", "--nvvm-attach-target=chip=sm_90a"]
    steps = ["--convert-gpu-to-nvvm", *targets, f"--gpu-module-to-binary=format={form}"]
    assert [code[:4] for code in objects(cairn_opt(kernel("", ""), *steps).stdout)] == [magic] * 2
    steps[-1] += " opts=--no-such-option"
    assert "ptxas failed" in cairn_opt(kernel("", ""), *steps, status=1).stderr
    assert not list(tmp_path.iterdir())


def test_a_missing_toolkit_is_named(cairn_opt, tmp_path):
    flags = ["--target=cuda", f"--gpu-module-to-binary=format=bin toolkit={tmp_path}"]
    assert f"cannot run '{tmp_path}/bin/ptxas'" in cairn_opt(kernel("", ""), *flags, status=1).stderr


def test_messages_call_the_driver(ptx_of):
    body = """gpu.printf "lane %d; \\"}\\n", %lane : i32
      %is_small = arith.cmpi ult, %lane, %limit : i32
      cf.assert %is_small, "too large" """
    [ptx] = ptx_of(kernel("%limit: i32", body), "--convert-gpu-to-nvvm", "--nvvm-attach-target")
    assert re.findall(r"call .*?(vprintf|__assertfail)", ptx) == ["vprintf", "__assertfail"]
    assert ", ".join(map(str, b'lane %d; "}\n\0')) in ptx
