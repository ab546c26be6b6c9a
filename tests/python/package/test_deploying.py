"""`import cairn` as a runtime: saved executables, sessions with features, and the rt dialect's custom calls."""

import os
import pathlib
import platform

import numpy as np
import pytest

package = pytest.importorskip("cairn")

VERSION_1 = pathlib.Path(__file__).resolve().parents[1] / "saved" / "version1.cairn"
CALLS = """
func.func private @shift(tensor<3xui8>, f32) -> (f32, tensor<3xui8>, complex<f64>)
  attributes {rt.custom_call = "shift", by = 1 : ui8, why = "test"}
func.func private @note(f32) attributes {rt.direct_custom_call = "note"}
func.func @main(%x: tensor<3xui8>, %s: f32) -> (tensor<3xui8>, complex<f64>) {
  %r:3 = call @shift(%x, %s) {by = 5 : ui8} : (tensor<3xui8>, f32) -> (f32, tensor<3xui8>, complex<f64>)
  call @note(%r#0) {sizes = array<i64: 2, 3>} : (f32) -> ()
  return %r#1, %r#2 : tensor<3xui8>, complex<f64>
}"""


def test_saved_executable_with_direct_and_indirect_calls(cairn, tmp_path):
    cairn("compile", "-", "-o", tmp_path / "calls.cairn", input=CALLS)
    notes = []
    calls = {
        "shift": lambda x, s, by, why: [s * np.float32(len(why)), x + by, 1 + 2j],
        "note": lambda s, sizes: notes.append((s, sizes.tolist())) or [],
    }
    shifted, number = package.load(tmp_path / "calls.cairn", custom_calls=calls)(np.uint8([1, 2, 200]), 0.5)
    assert (shifted.tolist(), number, notes) == ([6, 7, 205], 1 + 2j, [(2.0, [2, 3])])
    with pytest.raises(package.Error, match="<stdin>:7:3: error: unknown custom call target 'note'"):
        package.load(tmp_path / "calls.cairn", custom_calls={"shift": calls["shift"]})


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the file has code for x86-64")
def test_a_file_of_version_1_still_runs():
    seen = {}

    def load(entry):
        calls = {"describe": lambda x, **attributes: seen.update(attributes) or [np.int32(x.sum()), x[::-1]]}
        return package.load(VERSION_1, entry=entry, custom_calls=calls)

    assert load("weights")(np.float32([7, 6, 5, 4, 3, 2, 1, 0]))[0].tolist() == [34, 21, 13, 8, 5, 3, 2, 1]

    x, kept = np.arange(262144, dtype=np.float32), np.arange(1024, dtype=np.int32)
    squares, copy = load("threads")(x, kept)
    np.testing.assert_array_equal(squares, x * x)
    np.testing.assert_array_equal(copy, kept)

    assert load("library")(7.5, 2.0, 3) == (12.0,)
    with pytest.raises(package.Error, match="there must be a turn"):
        load("library")(7.5, 2.0, 0)

    total, mirrored = load("host")(np.uint8([200, 100]))
    assert (total, mirrored.tolist(), seen.pop("sizes").tolist()) == (300, [100, 200], [4, 5])
    assert seen == {"count": -3, "scale": 0.25, "name": "café", "nested": [{"flag": True}]}


@pytest.mark.parametrize(
    ("asked", "loaded"),
    [
        ([], ("core",)),
        (["cuda"], ("core", "cuda")),
        (["tensorrt"], ("core", "cuda", "tensorrt")),
        (["nccl", "core"], ("core", "cuda", "nccl")),
    ],
)
def test_features_pull_in_what_they_need(asked, loaded):
    assert package.RuntimeSessionOptions(features=asked).features == loaded


def test_default_features_are_those_of_the_machine():
    options = package.RuntimeSessionOptions()
    assert {"core", "vulkan"} <= set(options.features)
    assert package.RuntimeSession(options).options == options


def test_lacking_and_unknown_features_are_named():
    with pytest.raises(package.Error, match=r"lacks the features? .*'tensorrt'"):
        package.RuntimeSession(package.RuntimeSessionOptions(features=["tensorrt"]))
    with pytest.raises(package.Error, match="unknown feature 'metal'"):
        package.RuntimeSessionOptions(features=["metal"])


def test_a_session_has_its_own_threads():
    source = """func.func @main(%x: tensor<262144xf32>) -> tensor<262144xf32> {
      %y = stablehlo.add %x, %x : tensor<262144xf32>
      return %y : tensor<262144xf32>
    }"""
    before = set(os.listdir("/proc/self/task"))
    session = package.RuntimeSession(package.RuntimeSessionOptions(features=["core"], threads=4))
    x = np.arange(262144, dtype=np.float32)
    np.testing.assert_array_equal(package.compile(source, session=session)(x)[0], 2 * x)
    assert len(set(os.listdir("/proc/self/task")) - before) == 3
