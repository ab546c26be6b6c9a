"""Cairn through `cairn bench`, once `cairn run --expect` has accepted its results."""

import json
import subprocess

from runners import Failure, Figures, Job


def cairn(job: Job, command: str, *flags: object) -> str:
    words = [job.build / "bin" / "cairn", command, job.file("mlir"), "--input", job.file("inputs.npz"), *flags]
    if job.target:
        words.append(f"--target={job.target}")
    child = subprocess.run([str(word) for word in words], capture_output=True, text=True)
    if child.returncode:
        raise Failure(child.stderr or f"cairn {command} ended with status {child.returncode}")
    return child.stdout


def measure(job: Job) -> Figures:
    cairn(job, "run", "--expect", job.file("expected.npz"))
    return json.loads(cairn(job, "bench", "--json"))
