"""Programs whose size would show a pass that recurses along calls, or takes more than linear time."""

import numpy as np

ROW = "tensor<100xi32>"


def nested_calls(depth, calls_per_level):
    """Each function calls the next, and the last doubles its argument."""
    functions = []
    for level in range(depth):
        calls = [f"%v{i + 1} = call @f{level + 1}(%v{i}) : ({ROW}) -> {ROW}" for i in range(calls_per_level)]
        name = f"private @f{level}" if level else "@main"
        body = "\n".join([*calls, f"return %v{calls_per_level} : {ROW}"])
        functions.append(f"func.func {name}(%v0: {ROW}) -> {ROW} {{\n{body}\n}}")
    functions.append(
        f"func.func private @f{depth}(%x: {ROW}) -> {ROW} {{\n%r = stablehlo.add %x, %x : {ROW}\nreturn %r : {ROW}\n}}"
    )
    return "\n".join(functions)


def test_inlines_a_long_chain_of_calls(run_with):
    [result] = run_with([], nested_calls(20_000, 1), np.arange(100, dtype=np.int32))
    np.testing.assert_array_equal(result, 2 * np.arange(100))


def test_refuses_calls_that_multiply(cairn, tmp_path):
    model = tmp_path / "model.mlir"
    model.write_text(nested_calls(60, 2))
    assert "ops with its calls inlined" in cairn("bench", model, status=1).stderr


def test_rotates_hundreds_of_loop_states(run):
    count, turns = 200, 7
    types = ", ".join([ROW] * count)
    starts = ", ".join(f"%s{i} = %x{i}" for i in range(count))
    sums = "\n".join(f"%t{i} = stablehlo.add %s{i}, %s{i + 1} : {ROW}" for i in range(0, count, 2))
    following = [f"%s{i}" if i % 2 else f"%t{i}" for i in range(count)]
    inputs = np.random.default_rng(0).integers(-99, 99, (count, 100), np.int32)
    results = run(
        f"""func.func @main({", ".join(f"%x{i}: {ROW}" for i in range(count))}) -> ({types}) {{
          %zero = stablehlo.constant dense<0> : tensor<i32>
          %one = stablehlo.constant dense<1> : tensor<i32>
          %turns = stablehlo.constant dense<{turns}> : tensor<i32>
          %r:{count + 1} = stablehlo.while(%i = %zero, {starts}) : tensor<i32>, {types} cond {{
            %more = stablehlo.compare LT, %i, %turns : (tensor<i32>, tensor<i32>) -> tensor<i1>
            stablehlo.return %more : tensor<i1>
          }} do {{
            {sums}
            %next = stablehlo.add %i, %one : tensor<i32>
            stablehlo.return %next, {", ".join(following[1:] + following[:1])} : tensor<i32>, {types}
          }}
          return {", ".join(f"%r#{i + 1}" for i in range(count))} : {types}
        }}""",
        *inputs,
    )
    for _ in range(turns):
        inputs[::2] += inputs[1::2]
        inputs = np.roll(inputs, -1, 0)
    np.testing.assert_array_equal(results, inputs)


def test_reads_a_switch_of_many_cases(cairn_opt):
    count = 100_000
    cases = ", ".join(f"{i}: ^end(%x : i32)" for i in range(count))
    source = f"""func.func @f(%x: i32) -> i32 {{
      cf.switch %x : i32, [default: ^end(%x : i32), {cases}]
    ^end(%y: i32):
      return %y : i32
    }}"""
    assert cairn_opt(source).stdout.count("^bb1(%arg0 : i32)") == count + 1
