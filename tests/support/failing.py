"""The output of a command that must fail."""

import os
import subprocess
import sys

# With none of the installed packages, which import modules of their own at the start.
BARE_PYTHON = [sys.executable, "-I", "-S"]


def failure_of(command, **variables):
    finished = subprocess.run(
        command,
        env={**os.environ, **variables},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert finished.returncode, finished.stdout
    return finished.stdout


def failure_of_program(program, folder):
    script = folder / "demo.py"
    script.write_text(program)
    return failure_of([*BARE_PYTHON, script])
