"""cairn-opt's exit statuses, output files and --verify-diagnostics, and text as editors save it."""

import subprocess

import pytest

GOOD = "// A comment.\nfunc.func @f(%x: i32) -> i32 {\n  return %x : i32\n}\n"


def bad(comment=""):
    return f"func.func @f(%x: i32) {{\n  {comment}\n  %y = arith.addi %x, %z : i32\n  return\n}}\n"


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["-verify"], "no pass or option named 'verify'"),
        (["a.mlir", "b.mlir"], "second input"),
        (["--canonicalise"], "did you mean '--canonicalize'?"),
        (["--print-ir-after-all"], "did you mean '--mlir-print-ir-after-all'?"),
        (["--pass-pipeline=builtin.module(symbol_dce)"], "did you mean 'symbol-dce'?"),
        (["-o"], "needs a value"),
        (["--pass-pipeline=builtin.module(cse"], "expected ',' or ')'"),
        (["--pass-pipeline=func.func(cse)"], "builtin.module(...)"),
        (["--mlir-print-ir-after=nothing"], "no pass named 'nothing'"),
        (["--mlir-elide-elementsattrs-if-larger=many"], "takes a count"),
    ],
)
def test_wrong_usage(cairn_opt, flags, words):
    assert words in cairn_opt(GOOD, *flags, status=2).stderr


def test_refusals_name_their_cause(cairn_opt, tmp_path):
    assert "No such file" in cairn_opt("", tmp_path / "absent.mlir", status=1).stderr
    assert "did you mean 'region-simplify'?" in cairn_opt(GOOD, "--canonicalize=region-simplfy", status=1).stderr
    assert "has no option 'fast'" in cairn_opt(GOOD, "--cse=fast", status=1).stderr


def test_help_lists_passes(cairn_opt):
    assert "--canonicalize" in cairn_opt("", "--help").stdout


def test_error_quotes_the_line_of_the_whole_file(cairn_opt):
    process = cairn_opt(f"{GOOD}// -----\n{bad()}// -----\n{GOOD}", "--split-input-file", status=1)
    assert process.stderr.splitlines() == [
        "<stdin>:8:23: error: %z is not defined",
        "  %y = arith.addi %x, %z : i32",
        "                      ^",
    ]
    assert process.stdout.count("func.func") == 2


def test_failure_leaves_the_output_file_alone(cairn_opt, tmp_path):
    output = tmp_path / "out.mlir"
    cairn_opt(GOOD, "-o", output)
    first = output.read_text()
    cairn_opt(f"{GOOD}// -----\n{bad()}", "--split-input-file", "-o", output, status=1)
    assert "func.func @f" in first
    assert output.read_text() == first
    assert list(tmp_path.iterdir()) == [output]


@pytest.mark.parametrize("mode", [0o600, 0o666])
def test_a_replaced_file_keeps_its_permissions(cairn_opt, tmp_path, mode):
    output = tmp_path / "out.mlir"
    output.touch()
    output.chmod(mode)
    cairn_opt(GOOD, "-o", output)
    assert "func.func @f" in output.read_text()
    assert output.stat().st_mode & 0o777 == mode


def test_output_goes_where_a_link_leads(cairn_opt, tmp_path):
    link, target = tmp_path / "link", tmp_path / ("n" * 255)
    link.symlink_to(target)
    for name in ("@first", "@second"):
        cairn_opt(GOOD.replace("@f", name), "-o", link)
        assert link.is_symlink() and name in target.read_text()


def test_output_to_a_redirected_stream_adds_to_its_file(tools, tmp_path):
    log = tmp_path / "log"
    log.write_text("earlier\n")
    with log.open("a") as stream:
        subprocess.run([tools / "cairn-opt", "-o", "/dev/stdout"], input=GOOD, text=True, stdout=stream, check=True)
    assert log.read_text().startswith("earlier\nmodule {")


@pytest.mark.parametrize(
    ("text", "status", "lenient_status"),
    [
        (bad("// expected-error @+1 {{%z is not}}"), 0, 0),
        (bad("// expected-error@below {{defined}}"), 0, 0),
        (bad("// expected-error-re @+1 {{%{{[x-z]}} is not}}"), 0, 0),
        (bad("// expected-error @+1 {{other words}}"), 1, 0),
        (bad("// expected-error @above {{defined}}"), 1, 0),
        (bad("// expected-error @+1 {{defined}}") + "// expected-note {{more}}\n", 1, 0),
        (bad(), 1, 1),
        (GOOD + "// expected-error {{anything}}\n", 1, 1),
    ],
)
def test_verify_diagnostics(cairn_opt, text, status, lenient_status):
    assert bool(cairn_opt(text, "--verify-diagnostics", status=status).stderr) == bool(status)
    cairn_opt(text, "--verify-diagnostics", "--ignore-diagnostic-wording", status=lenient_status)


@pytest.mark.parametrize(
    "saved",
    ["\ufeff" + GOOD, GOOD.replace("\n", "\r\n"), GOOD.replace("\n", "\r"), GOOD.replace(" ", "\t"), GOOD.strip()],
)
def test_text_as_editors_save_it(cairn_opt, saved):
    assert cairn_opt(saved).stdout == cairn_opt(GOOD).stdout


@pytest.mark.parametrize(
    "text",
    [
        "module {" * 10_000,
        "#a = " + "[" * 10_000,
        "!a = " + "tuple<" * 10_000,
        "#a = loc(" + "callsite(" * 10_000,
        "#a = affine_map<(d)[s] -> (d" + " floordiv s" * 10_000 + ")>",
        "#a0 = 1\n" + "".join(f"#a{i + 1} = [#a{i}]\n" for i in range(10_000)),
        "#a0 = loc(unknown)\n" + "".join(f'#a{i + 1} = loc("f"(#a{i}))\n' for i in range(10_000)),
    ],
    ids=["regions", "arrays", "types", "locations", "affine", "aliases", "location-aliases"],
)
def test_deep_nesting_is_refused(cairn_opt, text):
    assert "nests more than 256 levels" in cairn_opt(text, status=1).stderr
