"""Writes each workload as an ONNX model for TensorRT, checks it with onnx.checker, and holds its results to XLA's.

ONNX Runtime runs the models. It has no bf16 on CPUs, so those that use it go to ONNX's own evaluator.
"""

import argparse
import pathlib
import subprocess
import sys
import tempfile

import onnx
import onnx.reference
import onnxruntime
from compare import BUILD, choose, run_jobs
from runners import Failure, Job, check
from workloads import SUITES


def verdict(job: Job, model: pathlib.Path) -> str:
    command = [BUILD / "bin" / "cairn", "compile", job.file("mlir"), "--emit=onnx", "-o", model]
    process = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if "cannot be handed to TensorRT" in process.stderr:
        return "does not convert: " + process.stderr.splitlines()[1].partition(": ")[2]
    process.check_returncode()
    onnx.checker.check_model(model, full_check=True)
    inputs = {f"input{i}": array for i, array in enumerate(job.arrays("inputs"))}
    has_bf16 = "bf16" in job.file("mlir").read_text()
    session = (onnx.reference.ReferenceEvaluator if has_bf16 else onnxruntime.InferenceSession)(str(model))
    check(session.run(None, inputs), job)
    return "right in " + ("ONNX's evaluator" if has_bf16 else "ONNX Runtime")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=SUITES[:3], help="workloads or suites")
    parser.add_argument("--exports", type=pathlib.Path, help="keep the exported workloads here, and reuse them")
    options = parser.parse_args()
    failures = 0
    for suite, names in choose(parser, options.names).items():
        for name in names:
            with tempfile.TemporaryDirectory() as text:
                scratch = pathlib.Path(text)
                job = Job(suite, name, (options.exports or scratch).resolve(), BUILD, scratch, 1, 0, True, None)
                if not job.file("expected.npz").exists():
                    list(run_jobs("xla", [job]))
                try:
                    print(f"{name}: {verdict(job, scratch / 'model.onnx')}", flush=True)
                except Failure as failure:
                    print(f"{name}: {failure}", flush=True)
                    failures += 1
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
