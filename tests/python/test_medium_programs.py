"""Runs the programs of medium_programs.py. CAIRN_MEDIUM_PROGRAMS=N runs more."""

import os

import numpy as np
import pytest
from medium_programs import draw


@pytest.mark.parametrize("seed", range(int(os.environ.get("CAIRN_MEDIUM_PROGRAMS", "24"))))
def test_medium_program(run_with, seed):
    text, arguments, expected = draw(seed)
    np.testing.assert_array_equal(run_with([], text, *arguments)[0], expected)
