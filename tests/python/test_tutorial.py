"""The steps of docs/tutorial.md compute the product, and make the code that it describes."""

import pathlib
import re

import numpy as np
import pytest

ROOT = pathlib.Path(__file__).resolve().parents[2]
FOLDER = ROOT / "examples" / "matmul"
MODEL = FOLDER / "matmul.mlir"
STEPS = sorted(FOLDER.glob("[0-9]*.mlir"))
PAGE = (ROOT / "docs" / "tutorial.md").read_text()


@pytest.mark.parametrize("flags", [[], *(["--schedule", step] for step in STEPS)], ids=str)
def test_step_computes_the_product(run_with, flags):
    a, b = np.random.default_rng(0).integers(-9, 10, (2, 768, 768)).astype(np.float32)
    np.testing.assert_array_equal(run_with(flags, MODEL.read_text(), a, b)[0], a @ b)


def test_page_quotes_the_files():
    def words(text):
        return " ".join(re.sub(r"\n +: .*", "", text).split())

    files = words("\n".join(file.read_text() for file in [MODEL, *STEPS]))
    quotes = re.findall(r"```mlir\n(.*?)```", PAGE, re.S)
    assert quotes and [quote for quote in quotes if words(quote) not in files] == []
    assert [step.name for step in STEPS if step.name not in PAGE] == []


def test_last_step_keeps_the_multipliers_busy(cairn):
    listing = cairn("compile", MODEL, "--schedule", STEPS[-1], "--target=x86-64-v3", "--emit=asm").stdout
    loops = re.findall(r"; inner loop\n(.*?) j\w+ 0x\w+\n", listing, re.S)
    (loop,) = (loop for loop in loops if "vfmadd" in loop)
    assert [loop.count(name) for name in ("vfmadd", "vbroadcastss", "vmovups", "rsp")] == [12, 6, 2, 0]
    assert "_task" in listing
