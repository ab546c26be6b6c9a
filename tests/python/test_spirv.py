"""The binaries for Vulkan pass spirv-val, ask for no more than they use, and number things as SPIRV-Tools does."""

import pathlib
import re
import subprocess

import pytest

ROOT = pathlib.Path(__file__).resolve().parents[2]
HEADER_WORDS = 5
ALWAYS = {"Shader", "PhysicalStorageBufferAddresses", "Int64"}
FLOAT_CONTROLS = {"DenormPreserve", "SignedZeroInfNanPreserve", "RoundingModeRTE"}


def listing(binary):
    subprocess.run(["spirv-val", "--target-env", "vulkan1.2", "-"], input=binary, check=True)
    return subprocess.check_output(["spirv-dis", "-"], input=binary).decode()


@pytest.fixture(scope="module")
def listings(cairn_opt):
    """listings(mlir) validates and lists the binary of each gpu.module."""

    def unescaped(match):
        return b"\\" if match[1] == b"\\" else bytes([int(match[1], 16)])

    def compile_all(source):
        text = cairn_opt(source.encode(), "--target=vulkan", "--gpu-module-to-binary").stdout
        return [listing(re.sub(rb"\\(\\|..)", unescaped, code)) for code in re.findall(rb'bin = "([^"]*)"', text)]

    return compile_all


def kernel(arguments, body, memory="", name="kernel"):
    return f"""gpu.func @{name}({arguments}) {memory} kernel attributes {{known_block_size = array<i32: 8, 2, 1>}} {{
      %i = gpu.thread_id x
      {body}
      gpu.return
    }}"""


def module(*kernels):
    return "gpu.module @kernels {" + "\n".join(kernels) + "}"


def copy(element, through=None):
    outer, inner = f"memref<8x{element}>", f"memref<8x{element}, #gpu.address_space<{through}>>"
    body = f"%x = memref.load %in[%i] : {outer}\nmemref.store %x, %out[%i] : {inner if through else outer}"
    if through:
        return kernel(f"%in: {outer}", body, f"{through}(%out: {inner})")
    return kernel(f"%in: {outer}, %out: {outer}", body)


@pytest.mark.parametrize(
    ("source", "capabilities"),
    [
        (copy("i32"), set()),
        (copy("f32"), FLOAT_CONTROLS),
        (copy("f64"), {"Float64", *FLOAT_CONTROLS}),
        (copy("i1"), {"StorageBuffer8BitAccess"}),
        (copy("bf16"), {"StorageBuffer16BitAccess"}),
        (copy("f16", "private"), {"StorageBuffer16BitAccess"}),
        (copy("f16", "workgroup"), {"StorageBuffer16BitAccess", "Int16"}),
        (copy("i4", "workgroup"), {"StorageBuffer8BitAccess", "Int8"}),
        (kernel("%n: i32", "%r, %ok = gpu.shuffle up %n, %n, %n : i32"), {"GroupNonUniformShuffleRelative"}),
        (
            kernel("%n: i32", "%r = gpu.subgroup_reduce add %n : (i32) -> i32"),
            {"GroupNonUniform", "GroupNonUniformShuffle"},
        ),
    ],
    ids=lambda value: "+".join(sorted(value)) if isinstance(value, set) else "",
)
def test_only_what_is_used_is_required(listings, source, capabilities):
    [text] = listings(module(source))
    assert set(re.findall(r"OpCapability (\w+)", text)) == ALWAYS | capabilities


def test_sample_kernels_are_valid_as_binaries_and_as_ir(listings, cairn_opt):
    source = (ROOT / "tests" / "lit" / "gpu" / "kernel-form.mlir").read_text()
    assert len(listings(source)) == source.count("gpu.module @")
    converted = cairn_opt(source, "--convert-gpu-to-spirv").stdout
    assert converted.count("spirv.EntryPoint") == source.count("gpu.module @")
    assert cairn_opt(converted).stdout == converted


def test_kernels_keep_their_names_beside_the_module_s_own_symbols(listings):
    names = ["slots", "fma", "a b\\22c"]
    kernels = [kernel("%x: f32", "%y = math.fma %x, %x, %x : f32", name=f'"{name}"') for name in names]
    [text] = listings(module(*kernels))
    assert re.findall(r'OpEntryPoint GLCompute %\w+ "(.*)"', text) == ["slots", "fma", 'a b\\"c']
    assert text.count("LocalSize 8 2 1") == 3 and text.count("SpecId") == 1


@pytest.mark.parametrize(("count", "pushed"), [(16, 16), (17, 1)])
def test_at_most_16_slots_are_pushed(listings, count, pushed):
    [text] = listings(module(kernel(", ".join(f"%x{i}: f32" for i in range(count)), "")))
    assert f"OpTypeArray %ulong %uint_{pushed}\n" in text


def test_only_a_contracted_fma_may_round_twice(listings):
    body = "%y = math.fma %x, %x, %x {} : f64"
    exact, loose = (listings(module(kernel("%x: f64", body.format(flag))))[0] for flag in ("", "fastmath<contract>"))
    assert "SpecId 1" in exact and "SpecId" not in loose
    assert len(re.findall(r"OpF(?:Add|Sub|Mul)| Fma ", exact)) == exact.count("NoContraction")


def test_enumerations_have_the_numbers_of_the_specification():
    lines = {  # With the place of the case among the instruction's words. `!0` is a raw word.
        "addressing_model": ("OpMemoryModel {} !0", 1),
        "memory_model": ("OpMemoryModel Logical {}", 2),
        "execution_model": ("OpEntryPoint {} !0", 1),
        "execution_mode": ("OpExecutionMode %1 {} !0", 2),
        "storage_class": ("%1 = OpTypePointer {} !0", 2),
        "built_in": ("OpDecorate %1 BuiltIn {}", 3),
    }
    table = (ROOT / "src" / "dialect" / "spirv" / "enumerations.def").read_text()
    for name, (line, place) in lines.items():
        cases = re.findall(r"CASE\((\w+), (\d+)\)", re.search(rf"SPIRV_{name}\(CASE\)(.*?)\n\n", table, re.S)[1])
        assert cases
        for case, number in cases:
            binary = subprocess.check_output(["spirv-as", "-o", "-", "-"], input=line.format(case).encode())
            assert memoryview(binary).cast("I")[HEADER_WORDS + place] == int(number), case


def test_a_model_s_kernels_are_written_as_one_module(cairn, tmp_path):
    model, output = tmp_path / "model.mlir", tmp_path / "model.spv"
    model.write_text("""func.func @main(%x: tensor<64x64xf32>, %n: tensor<500xi16>)
        -> (tensor<64x64xf32>, tensor<500xi16>) {
      %product = stablehlo.dot %x, %x : (tensor<64x64xf32>, tensor<64x64xf32>) -> tensor<64x64xf32>
      %y = stablehlo.sine %product : tensor<64x64xf32>
      %z = stablehlo.dot %y, %y : (tensor<64x64xf32>, tensor<64x64xf32>) -> tensor<64x64xf32>
      %m = stablehlo.multiply %n, %n : tensor<500xi16>
      return %z, %m : tensor<64x64xf32>, tensor<500xi16>
    }""")
    cairn("compile", model, "--emit=spirv", "-o", output)
    text = listing(output.read_bytes())
    assert text.count("OpEntryPoint") >= 2
    assert set(re.findall(r"OpCapability (\w+)", text)) == ALWAYS | FLOAT_CONTROLS | {"StorageBuffer16BitAccess"}
