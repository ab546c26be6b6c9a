"""ONNX models for TensorRT pass onnx.checker, use only what its importer documents, and agree with JAX or NumPy."""

import collections
import os

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import onnx
import onnx.reference
import onnxruntime
import pytest
from jax import lax
from random_programs.check import first_difference
from random_programs.generate import generate
from random_programs.program import DTYPES

# For each operator, the types of data that the importer of TensorRT 10.0 lists.
TYPES = onnx.TensorProto
FLOATS, FLAGS = {TYPES.FLOAT, TYPES.FLOAT16, TYPES.BFLOAT16}, {TYPES.BOOL}
NUMBERS = FLOATS | {TYPES.INT32, TYPES.INT64}
DOCUMENTED = {
    name: types
    for names, types in [
        ("Acos Acosh Asin Asinh Atan Atanh AveragePool Ceil Conv ConvTranspose Cos Cosh CumSum Einsum Erf Exp", FLOATS),
        ("Floor Log MatMul MaxPool Pow Reciprocal Round Sigmoid Sin Sinh Sqrt Tan Tanh", FLOATS),
        ("Abs Add ArgMax ArgMin Div Equal Greater Less Max Min Mul Neg ReduceMax ReduceMin ReduceProd", NUMBERS),
        ("Range ReduceSum Relu ScatterElements Sign Sub TopK", NUMBERS),
        ("Concat Expand Gather Identity If Reshape Slice Squeeze Transpose Unsqueeze Where", NUMBERS | FLAGS),
        ("And Not Or Xor", FLAGS),
        ("Cast", NUMBERS | FLAGS | {TYPES.UINT8}),
    ]
    for name in names.split()
}


def nodes_of(graph, types):
    """All nodes at any depth. Fills `types` with the element type of each tensor."""
    types |= {value.name: value.type.tensor_type.elem_type for value in (*graph.input, *graph.value_info)}
    types |= {weights.name: weights.data_type for weights in graph.initializer}
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from nodes_of(attribute.g, types)


def evaluate(path, *arrays):
    onnx.checker.check_model(path, full_check=True)
    model, types = onnx.load(path), {}
    nodes = list(nodes_of(onnx.shape_inference.infer_shapes(model).graph, types))
    assert [n.name for n in nodes if n.op_type != "Loop" and types[n.input[0]] not in DOCUMENTED[n.op_type]] == []
    assert len({node.name for node in nodes}) == len(nodes)
    inputs = {f"input{i}": np.asarray(array) for i, array in enumerate(arrays)}
    if TYPES.BFLOAT16 in types.values():  # ONNX Runtime has none on CPUs.
        return onnx.reference.ReferenceEvaluator(model).run(None, inputs)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(str(path), options).run(None, inputs)


@pytest.fixture
def export(cairn, tmp_path):
    def to_onnx(text, *flags):
        cairn("compile", "-", "--emit=onnx", "-o", tmp_path / "model.onnx", *flags, input=text)
        return tmp_path / "model.onnx"

    return to_onnx


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def lowered(function, *arrays):
    return jax.jit(function, keep_unused=True).lower(*arrays).as_text()


def convolve(x, kernel, strides=(1, 1), padding="SAME", **options):
    return lax.conv_general_dilated(x, kernel, strides, padding, dimension_numbers=("NHWC", "HWIO", "NHWC"), **options)


def residual_block(x, kernel, bias):
    y = jax.nn.relu(convolve(x, kernel) + bias)
    y = jnp.clip(convolve(y, kernel[:, :, :1], feature_group_count=4) + y, 0, 6)
    return lax.reduce_window(y, -np.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), "SAME")


def other_windows(x, kernel):
    return (
        convolve(x, kernel, (2, 1), [(-1, 2), (0, 3)], rhs_dilation=(1, 2)),
        lax.conv_transpose(x, kernel, (2, 3), "SAME"),
        convolve(x, kernel, (2, 1), [(4, 0), (1, 1)], lhs_dilation=(2, 1)),
        lax.reduce_window(x, 0.0, lax.add, (1, 2, 3, 1), (1, 2, 1, 1), "SAME"),
        jnp.cumsum(x, 1),
        lax.cumsum(x, 2, reverse=True),
    )


def attention(table, tokens, weights):
    x = jax.nn.standardize(table[tokens])
    q, k, v = jnp.split((x @ weights).reshape(2, 5, 2, 12), 3, -1)
    return jax.nn.gelu(jax.nn.dot_product_attention(q, k, v, is_causal=True), approximate=False)


def embedding_gradient(table, tokens):
    return jax.grad(lambda t: jnp.sum(jnp.take(t, tokens, 0, mode="fill", fill_value=0) ** 3))(table)


def products(a, b, v):
    return a @ b, a[0].T @ a[1], a[0] @ a[1].T, a[0] @ v, v @ b[0], v @ v, jnp.einsum("bij,bj->bi", a, b[..., 0])


def searches(x):
    return jnp.argmax(x, 0), jnp.argmin(jnp.round(x), 1), *lax.top_k(x, 3), jnp.any(x > 1, 1), jnp.prod(x, 0)


def functions(x):
    names = "sin cos tan sinh cosh arctan arcsinh exp tanh floor ceil round sign square isfinite"
    small, positive = x / 9, jnp.abs(x) + 1
    return (
        *(getattr(jnp, name)(x) for name in names.split()),
        *(function(small) for function in (jnp.arcsin, jnp.arccos, jnp.arctanh, lax.erf, jax.nn.sigmoid)),
        *(function(positive) for function in (jnp.log, jnp.sqrt, lax.rsqrt, jnp.arccosh, jnp.log1p)),
        lax.round(jnp.round(4 * x) / 2),
        positive**x,
        1e9 * jnp.log1p(1e-9 * x),
        1e9 * jnp.expm1(1e-9 * x),
    )


def control(x, choice):
    def step(state, row):
        state = lax.switch(choice + (row[0] > 0), [jnp.sin, jnp.negative, lambda s: s + row], state)
        return state, lax.cond(state[0] > 0, lambda: row, lambda: state)

    return lax.scan(step, x[0], x), lax.while_loop(lambda n: n < choice, lambda n: n + 7, 5)


IMAGE, KERNEL, TOKENS = normal(2, 7, 6, 4), normal(3, 3, 4, 4), np.int32([[0, 8, 3, -1, 3], [1, 2, 40, 4, 5]])
PROGRAMS = [
    (residual_block, IMAGE, KERNEL, normal(4)),
    (other_windows, IMAGE, KERNEL),
    (attention, normal(9, 8), TOKENS, normal(8, 24) / 3),
    (embedding_gradient, normal(9, 8), TOKENS),
    (products, normal(2, 3, 4), normal(2, 4, 5), normal(4)),
    (searches, normal(5, 7)),
    (functions, normal(40)),
    (control, normal(6, 3), np.int32(1)),
    (lambda bytes_, unused, x: (bytes_ / np.float32(255), x, x, 2), np.uint8([0, 200]), normal(1), normal(2)),
]


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program[0].__name__)
def test_agrees_with_jax(export, program):
    function, *arrays = program
    text, expected = lowered(*program), jax.tree.leaves(jax.jit(function)(*arrays))
    for einsum in ["true", "false"][: 1 + ("dot_general" in text)]:
        results = evaluate(export(text, f"--tensorrt-prefer-einsum={einsum}"), *arrays)
        for result, wanted in zip(results, expected, strict=True):
            np.testing.assert_allclose(result, np.asarray(wanted), rtol=2e-5, atol=1e-5, strict=True)


def operators(path):
    return collections.Counter(node.op_type for node in onnx.load(path).graph.node)


def test_a_network_changes_layout_only_at_its_ends(export):
    counts = operators(export(lowered(*PROGRAMS[0])))
    assert (counts["Conv"], counts["Relu"], counts["Expand"]) == (2, 2, 0)
    assert counts["Transpose"] == 4  # Of the image, the result and two kernels.


def test_einsum_is_the_default(export):
    text = lowered(jnp.matmul, normal(2, 3), normal(3, 4))
    assert operators(export(text)) == {"Einsum": 1, "Identity": 1}
    assert operators(export(text, "--tensorrt-prefer-einsum=false")) == {"MatMul": 1, "Identity": 1}


def test_bf16(export):
    x = np.arange(6).reshape(2, 3).astype(ml_dtypes.bfloat16)
    [result] = evaluate(export(lowered(lambda x: jnp.round(x @ x.T / 4), x)), x)
    np.testing.assert_array_equal(result, np.array([[1, 4], [4, 12]], ml_dtypes.bfloat16), strict=True)


def test_shapes_come_from_inputs_or_stay_open(export):
    text = """func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
                %y = stablehlo.rsqrt %x : tensor<?xf32>
                return %y : tensor<?xf32>
              }"""
    for flags, size in [([], 0), (["--input", "3xf32=0"], 3)]:
        path = export(text, *flags)
        assert onnx.load(path).graph.input[0].type.tensor_type.shape.dim[0].dim_value == size
        assert evaluate(path, np.float32([1, 4, 16]))[0].tolist() == [1, 0.5, 0.25]


def test_ops_that_do_not_convert_are_listed(cairn, tmp_path):
    text = lowered(lambda x, n: (jnp.sort(x), lax.fori_loop(0, n, lambda i, m: (m ^ i) ^ n, n)), normal(4), np.int32(3))
    process = cairn("compile", "-", "--emit=onnx", "-o", tmp_path / "model.onnx", input=text, status=1)
    assert sorted(line.partition(": ")[2] for line in process.stderr.splitlines()[1:]) == [
        "stablehlo.sort has no layer in TensorRT",
        "stablehlo.xor works on the bits of integers, which TensorRT cannot (and 1 more)",
    ]
    assert not list(tmp_path.iterdir())


def test_clusters_are_saved_with_their_weights_outside(cairn_opt, tmp_path):
    x, weights = normal(3, 40), normal(40, 40)
    text = lowered(lambda x: jnp.exp(lax.sort(jnp.tanh(x @ weights), is_stable=False) @ weights.T / 9), x)
    passes = ["--stablehlo-input-pipeline", "--convert-stablehlo-to-tensorrt", "--outline-tensorrt-ops"]
    cairn_opt(text, *passes, f"--translate-tensorrt-to-engine=directory={tmp_path} external-above=2000")
    first, second = tmp_path / "tensorrt_cluster.onnx", tmp_path / "tensorrt_cluster_0.onnx"
    assert first.stat().st_size < 2000
    assert (tmp_path / "tensorrt_cluster.onnx.data").read_bytes() == weights.tobytes()
    [result] = evaluate(second, np.sort(evaluate(first, x)[0]))
    np.testing.assert_allclose(result, np.exp(np.sort(np.tanh(x @ weights)) @ weights.T / 9), rtol=1e-4)


def test_layers_at_one_location_get_short_unique_names(export):
    names = ["here_2", *["here"] * 3000]
    lines = [f'%{i + 1} = stablehlo.sine %{i} : tensor<f32> loc("{name}")' for i, name in enumerate(names)]
    text = "\n".join(["func.func @main(%0: tensor<f32>) -> tensor<f32> {", *lines, "return %3001 : tensor<f32> }"])
    found = [node.name for node in onnx.load(export(text)).graph.node[:-1]]
    assert found == ["Sin here_2", "Sin here", "Sin here_1", *(f"Sin here_{i}" for i in range(3, 3001))]


def converted_values(cairn, program, path):
    """Writes a model that gives all the values of the program which convert."""

    def converts(values):
        text = program.extract(values)[0]
        process = cairn("compile", "-", "--emit=onnx", "-o", path, input=text, status=None)
        assert not process.returncode or "TensorRT" in process.stderr, process.stderr
        return not process.returncode

    values = [value for value in program.body.values if value.dtype in ("f32", "i32", "i1") and converts([value])]
    return values if values and converts(values) else []


@pytest.mark.parametrize("seed", range(int(os.environ.get("CAIRN_ONNX_PROGRAMS", 12))))
def test_random_programs_agree_with_numpy(cairn, tmp_path, seed):
    program = generate(seed)
    values = converted_values(cairn, program, tmp_path / "model.onnx")
    if not values:
        pytest.skip("no value converts")
    inputs = [program.inputs[value].astype(DTYPES[value.dtype]) for value in program.extract(values)[1]]
    expected = program.evaluate()
    results = evaluate(tmp_path / "model.onnx", *inputs)
    assert first_difference(values, results, [expected[value.name] for value in values]) is None
