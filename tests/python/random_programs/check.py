"""Runs a random program in every way, and compares the results."""

import pathlib
import subprocess

import numpy as np

from .program import DTYPES, as_reference, function_text


def difference(value, actual, expected, slack=1):
    """Says where two arrays for `value` differ by more than its error allows, or gives None."""
    if actual.shape != expected.shape:
        return f"{value.name} has shape {actual.shape}"
    actual, expected = as_reference(actual, value.dtype), as_reference(expected, value.dtype)
    is_wrong = actual != expected
    if value.error:
        with np.errstate(invalid="ignore"):
            tiny = 1e-7 if value.dtype == "f16" else 1e-30
            gap = actual - expected
            is_wrong &= ~(np.maximum(np.abs(gap.real), np.abs(gap.imag)) <= slack * (value.error + tiny))
    if not is_wrong.any():
        return None
    place = tuple(int(index) for index in np.argwhere(is_wrong)[0])
    return (
        f"{value.name} : {value.type} differs in {is_wrong.sum()} places, "
        f"first at {place}: {actual[place]} for {expected[place]} +- {value.error:.2g}"
    )


def first_difference(values, actual, expected, slack=1):
    found = (difference(*entry, slack) for entry in zip(values, actual, expected, strict=True))
    return next(filter(None, found), None)


class MismatchError(Exception):
    pass


class Checker:
    """Keeps the files of the latest run, model.mlir and inputs.npz, in `folder`."""

    def __init__(self, cairn, targets, folder):
        self.cairn, self.targets, self.folder = cairn, targets, pathlib.Path(folder)

    def run(self, flags, results):
        files = ["model.mlir", "--input", "inputs.npz", "--output", "outputs.npz"]
        try:
            process = subprocess.run(
                [self.cairn, "run", *files, *flags], cwd=self.folder, capture_output=True, text=True, timeout=120
            )
        except subprocess.TimeoutExpired:
            raise MismatchError(f"{' '.join(flags)}: does not finish") from None
        if process.returncode:
            raise MismatchError(f"{' '.join(flags)}: exit status {process.returncode}: {process.stderr[:300]}")
        with np.load(self.folder / "outputs.npz") as arrays:
            return [array.view(DTYPES[value.dtype]) for value, array in zip(results, arrays.values(), strict=True)]

    def check(self, program, results, arrays):
        """Raises MismatchError unless -O0 and each target agree with NumPy, and threads change no bit."""
        text, arguments = program.extract(results)
        (self.folder / "model.mlir").write_text(text)
        np.savez(self.folder / "inputs.npz", *(program.inputs[v].astype(DTYPES[v.dtype]) for v in arguments))
        expected = [arrays[value.name] for value in results]
        plain = self.run(["-O0"], results)
        if problem := first_difference(results, plain, expected):
            raise MismatchError(f"-O0: {problem}")
        for target in self.targets:
            alone = self.run([f"--target={target}", "--threads=1"], results)
            if problem := first_difference(results, alone, expected) or first_difference(results, alone, plain, 2):
                raise MismatchError(f"--target={target}: {problem}")
            # With --expect, the results come from a second call, on poisoned memory.
            (self.folder / "outputs.npz").replace(self.folder / "alone.npz")
            shared = self.run([f"--target={target}", "--threads=3", "--expect=alone.npz"], results)
            if any(a.tobytes() != b.tobytes() for a, b in zip(alone, shared, strict=True)):
                raise MismatchError(f"--target={target}: one thread and three give different bits")

    def failure(self, program):
        """None if the program passes. Otherwise says what is wrong with its smallest part that fails."""
        arrays = program.evaluate()
        problem = self.attempt(program, program.results, arrays)
        if not problem:
            return None
        for value in program.body.values:
            if reduced := self.attempt(program, [value], arrays):
                return reduced
        results = program.results
        for dropped in program.results:
            rest = [value for value in results if value is not dropped]
            if rest and self.attempt(program, rest, arrays):
                results = rest
        return self.attempt(program, results, arrays) or f"not every time: {problem}"

    def attempt(self, program, results, arrays):
        try:
            self.check(program, results, arrays)
        except MismatchError as error:
            return str(error)
        return None


def jax_failure(program):
    """Has XLA run each op by itself, on its own earlier results, and says where it first disagrees with NumPy."""
    import jax
    from jax.extend.backend import get_backend

    jax.config.update("jax_enable_x64", True)
    backend, expected = get_backend("cpu"), program.evaluate()
    known = {value: jax.device_put(array.astype(DTYPES[value.dtype])) for value, array in program.inputs.items()}
    for statement in program.body.statements:
        arguments = [value for value in known if value.name in statement.mentioned()]
        text = function_text(arguments, [statement.text], statement.results)
        outputs = backend.compile_and_load(text, backend.devices()[:1]).execute([known[value] for value in arguments])
        known.update(zip(statement.results, outputs, strict=True))
        for value in filter(program.body.values.__contains__, statement.results):
            if problem := difference(value, np.asarray(known[value]), expected[value.name]):
                return f"XLA: {problem}"
    return None
