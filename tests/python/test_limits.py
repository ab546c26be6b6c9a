"""Input past each limit of docs/testing.md is refused with the limit's number, and input at it is taken."""

import pytest


def applied(op, type_):
    return f"func.func @main(%x: {type_}) -> {type_} {{\n%y = {op}\nreturn %y : {type_}\n}}"


def negated(shape):
    return applied(f"stablehlo.negate %x : tensor<{shape}i8>", f"tensor<{shape}i8>")


def transformed(length):
    type_ = f"tensor<{length}xcomplex<f32>>"
    return applied(f"stablehlo.fft %x, type = FFT, length = [{length}] : ({type_}) -> {type_}", type_)


def annotated(attribute):
    return f"module attributes {{test.note = {attribute}}} {{ {negated('')} }}"


def doubled_tuple(times):
    aliases = "".join(f"!t{i + 1} = tuple<!t{i}, !t{i}>\n" for i in range(times))
    return f"!t0 = i1\n{aliases}{annotated(f'!t{times}')}"


def replicated(count):
    return f"""module attributes {{mhlo.num_replicas = {count} : i32}} {{
                 {applied("stablehlo.replica_id : tensor<ui32>", "tensor<ui32>")}
               }}"""


# For each limit: how to make a program, a size that is taken, and one that is not.
LIMITS = {
    32: (lambda rank: negated("1x" * rank), 32, 33),
    256: (lambda depth: annotated("[" * depth + "]" * depth), 250, 257),
    2**12: (replicated, 2**12, 2**12 + 1),
    2**14: (lambda bits: annotated(f"i{bits}"), 2**14, 2**14 + 1),
    2**16: (doubled_tuple, 15, 60),
    2**26: (transformed, 2**12, 2**26 + 1),
    2**46: (lambda size: negated(f"{size}x"), 2**46, 2**46 + 1),
}


@pytest.mark.parametrize("limit", LIMITS)
def test_both_sides(cairn, tmp_path, limit):
    make, taken, refused = LIMITS[limit]
    cairn("compile", "-", "-o", tmp_path / "taken", input=make(taken))
    assert f" {limit} " in cairn(
        "compile", "-", "-o", tmp_path / "refused", input=make(refused), status=1
    ).stderr.replace("\n", " ")


def test_doubled_structure(cairn_opt):
    aliases = "".join(f"!t{i + 1} = !llvm.struct<(!t{i}, array<1 x !t{i}>)>\n" for i in range(60))
    assert "at most 65536 members" in cairn_opt(f"!t0 = i8\n{aliases}{annotated('!t60')}", status=1).stderr
