"""Times workloads on one system, in this process, and prints a line of JSON for each. compare.py starts it."""

import functools
import importlib
import json
import pickle
import sys

from runners import attempt

runner, jobs = pickle.load(sys.stdin.buffer)
measure = importlib.import_module(f"runners.{runner}").measure
for job in jobs:
    print(json.dumps(attempt(functools.partial(measure, job))), flush=True)
