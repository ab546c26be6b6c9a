"""Long work shows a line of progress on a terminal, and nothing of it elsewhere."""

import os
import pty
import subprocess

# Sleeps for 0.9 s in C's library, which costs no CPU.
SLOW = """func.func private @usleep(i32) -> i32
func.func @main() -> i32 {
  %microseconds = arith.constant 900000 : i32
  %result = call @usleep(%microseconds) : (i32) -> i32
  return %result : i32
}"""
ERASE = b"\r\x1b[K"


def run_slowly(tools, errors):
    command = [tools / "cairn", "run", "-", "--shared-libs", "libc.so.6"]
    environment = os.environ | {"TERM": "xterm"}
    process = subprocess.run(command, input=SLOW.encode(), stdout=subprocess.PIPE, stderr=errors, env=environment)
    assert process.stdout == b"i32=0\n"
    return process.stderr


def test_a_terminal_shows_it_and_is_left_clean(tools):
    screen, terminal = pty.openpty()
    run_slowly(tools, terminal)
    os.write(terminal, b"\n")
    with open(screen, "rb") as reader, open(terminal):
        shown = reader.readline()
    assert b" s] running main" in shown and shown.endswith(ERASE + b"\r\n")


def test_a_pipe_gets_nothing(tools):
    assert run_slowly(tools, subprocess.PIPE) == b""
