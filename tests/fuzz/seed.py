"""seed.py FOLDER: fills FOLDER/TARGET with first inputs for each fuzz target."""

import os
import pathlib
import re
import shutil
import subprocess
import sys

import numpy as np
from safetensors.numpy import save_file

TESTS = pathlib.Path(__file__).resolve().parents[1]
TOOLS = pathlib.Path(os.environ["CAIRN_BUILD"]) / "bin"
LITERALS = ["2x2xf32=1,2.5,-inf,nan", "i4=-8", "2xi1=true,false", "2xcomplex<f64>=(1,0),(0,1e-3)", "3xbf16=[1]"]


def seed_programs(module, compile_, executable):
    sources = (path.read_text(errors="replace") for path in sorted((TESTS / "lit").rglob("*.mlir")))
    parts = [re.sub(r"(?m)^\s*//.*\n", "", part) for source in sources for part in source.split("// -----")]
    for i, part in enumerate(part for part in parts if len(part) < 8192):
        text = module / f"{i}.mlir"
        text.write_text(part)
        subprocess.run(
            [TOOLS / "cairn-opt", text, "--emit-bytecode", "-o", module / f"{i}.mlirbc"], capture_output=True
        )
        if not subprocess.run(
            [TOOLS / "cairn", "compile", text, "-o", executable / str(i)], capture_output=True
        ).returncode:
            shutil.copy(text, compile_)
            shutil.copy(module / f"{i}.mlirbc", compile_)  # More of its mutations are still valid programs.
    shutil.copy(TESTS / "python" / "saved" / "version1.cairn", executable)


def seed_arrays(folder):
    x = np.arange(6).reshape(2, 3)
    arrays = {"plain": x.astype("f4"), "big": x.astype(">c8"), "fortran": np.asfortranarray(x), "empty": x[:0]}
    for name, array in arrays.items():
        np.save(folder / name, array)
    np.savez(folder / "stored", x, x > 1)
    np.savez_compressed(folder / "deflated", x, x > 1)
    save_file({"a": x, "b": x.astype("f2")}, folder / "two.safetensors", {"note": "text"})
    for i, literal in enumerate(LITERALS):
        (folder / f"literal{i}").write_text(literal)


if __name__ == "__main__":
    folders = [pathlib.Path(sys.argv[1]) / name for name in ("module", "compile", "executable", "arrays")]
    for each in folders:
        each.mkdir(parents=True, exist_ok=True)
    seed_programs(*folders[:3])
    seed_arrays(folders[3])
