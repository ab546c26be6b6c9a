"""A quick run of random programs. For a long one, run `python -m random_programs` in this folder."""

import pytest
from machine import TARGETS
from random_programs.check import Checker
from random_programs.generate import generate


@pytest.mark.parametrize("seed", range(100))
def test_agrees_with_numpy(tools, tmp_path, seed):
    assert Checker((tools / "cairn").resolve(), TARGETS, tmp_path).failure(generate(seed)) is None
