"""The manual is true: its commands and examples run, and what it points at exists.

A page's blocks run in order, in one folder that starts with a small model. A block of C or MLIR whose first line is
`// NAME` is saved as that file. A `text` block holds what the block before it prints.
"""

import os
import pathlib
import re
import subprocess
import sys

import numpy as np
import pytest
from machine import BUILD

ROOT = pathlib.Path(__file__).resolve().parents[2]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text() for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
}
del PAGES["docs/ops.md"]  # test_op_reference.py runs its examples.
IS_SANITIZED = "-fsanitize=address" in (BUILD / "CMakeCache.txt").read_text()
NEEDS_PLAIN_BUILD = re.compile(r"import cairn|cairn_check_nans|JAX_PLATFORMS=cairn|make install")
# Lines that need a GPU, or that run the tests themselves.
SKIPPED = re.compile(
    r"\.venv/|(run|bench|check) .*--device[= ]cuda|CAIRN_DEVICE=cuda|CUDA_VISIBLE_DEVICES|device=\"cuda\""
)

# The README's model, which the other pages assume.
MODEL = """func.func @main(%x: tensor<8x64xf32>, %w: tensor<64x10xf32>) -> tensor<8x10xf32> {
  %scores = stablehlo.dot %x, %w : (tensor<8x64xf32>, tensor<64x10xf32>) -> tensor<8x10xf32>
  %y = stablehlo.tanh %scores : tensor<8x10xf32>
  return %y : tensor<8x10xf32>
}"""
# What downloads, takes minutes or needs privileges is only checked to exist.
STAND_INS = f"""
pip() {{ :; }}
perf() {{ if [ "$1" = record ]; then "${{@:2}}"; fi; }}
mpirun() {{ "${{@:3}}"; }}
python() {{ if [ "$1" = train.py ]; then "{sys.executable}" "$@"; else test -f "{ROOT}/$1"; fi; }}
make() {{
  if [ "$1" = install ]; then cmake --install "{BUILD}" --prefix "${{2#PREFIX=}}" --strip
  else command make --directory "{ROOT}" --dry-run "$@"; fi >/dev/null
}}
"""


def blocks_of(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page, re.S | re.M)


@pytest.fixture
def run_script(cairn_opt, tools, tmp_path):
    (tmp_path / "folder").write_text(str(tmp_path))
    (tmp_path / "model.mlir").write_text(MODEL)
    (tmp_path / "model.mlirbc").write_bytes(cairn_opt(MODEL.encode(), "--emit-bytecode").stdout)
    (tmp_path / "train.py").write_text("import jax\nassert (jax.numpy.ones(9) + 1).device.platform == 'cairn'")
    np.savez(tmp_path / "inputs.npz", np.ones((8, 64), np.float32), np.ones((64, 10), np.float32))
    for name, place in {"examples": ROOT / "examples", "build": BUILD}.items():
        (tmp_path / name).symlink_to(place)
    path = f"{tools}:{os.environ['PATH']}"
    package = "" if IS_SANITIZED else str(BUILD / "python")  # JAX would load its plugin.
    environment = os.environ | {"HOME": str(tmp_path), "PATH": path, "PYTHONPATH": package}

    def run(language, script):
        """A shell's script may change the folder for those that follow."""
        script += "" if language == "python" else '\npwd > "$HOME/folder"'
        folder = (tmp_path / "folder").read_text().strip()
        command = (
            [sys.executable, "-c", script]
            if language == "python"
            else ["bash", "-eo", "pipefail", "-c", STAND_INS + script]
        )
        process = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300)
        assert process.returncode == 0, script + process.stderr
        return process.stdout

    return run


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if re.search("^```(sh|python)", page, re.M)])
def test_the_page_runs(name, run_script, tmp_path):
    if IS_SANITIZED and NEEDS_PLAIN_BUILD.search(PAGES[name]):
        pytest.skip("an instrumented library does not load into a plain program")
    printed = ""
    for language, text in blocks_of(PAGES[name]):
        if file := re.match(r"// (\w+\.\w+)\n", text):
            (tmp_path / file[1]).write_text(text)
        elif language == "text":
            assert text in printed
        elif language in ("sh", "python"):
            printed = run_script(language, "".join(line for line in text.splitlines(True) if not SKIPPED.search(line)))


@pytest.mark.parametrize("command", ["cairn run", "cairn bench", "cairn compile", "cairn inspect", "cairn-opt"])
def test_the_examples_of_help_run(command, run_script):
    examples = re.findall(rf"^  ({command} .*)", run_script("sh", f"{command} --help"), re.M)
    assert len(examples) > 1
    run_script("sh", "\n".join(examples))


def test_every_option_is_documented(cairn, cairn_opt):
    helps = "".join(cairn(command, "--help").stdout for command in ("run", "bench", "check", "compile", "inspect"))
    helps += cairn_opt("", "--help").stdout.split("Passes:")[0]
    options = set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", helps, re.M)) - {"--mlir-disable-threading"}
    assert [option for option in options if not any(option in page for page in PAGES.values())] == []


def anchors_of(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", PAGES)
def test_links_and_paths_exist(name):
    prose = re.sub(r"^ *```.*?^ *```", "", PAGES[name], flags=re.S | re.M)
    missing = []
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        path = (ROOT / name).parent / file if file else ROOT / name
        if not path.exists() or (anchor and anchor not in anchors_of(path)):
            missing.append(f"{file}#{anchor}")
    paths = re.findall(r"`((?:bench|cmake|docs|examples|include|scripts|src|tests|tools)/[a-z0-9_./-]*)[` ]", prose)
    assert missing + [path for path in paths if not (ROOT / path).exists()] == []
