"""python -m tools.remedies.from_logs [NAME...]: runs the command that a kept log gets by itself.

Most people give explain no TARGET, and then get a command that starts from the project's folder.
It exits with 1 if such a command does not cure the program.
"""

import json
import shlex
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import tomli

from tools.remedies.trial import (
    FAULTS,
    RECORD,
    NotCuredError,
    create,
    explanation_of,
    offered_command,
    run_program,
)
from tools.sweep.trial import ROOT, last_error


def outcome(program: str, log: str, folder: Path) -> str:
    command = offered_command(explanation_of(log, folder, target=None))
    if not command.startswith("tfenv create"):
        return f"no build, but {command or 'advice'}"
    (folder / "program.py").write_text(program)
    # Some programs import only Python's own modules, and a real project never does.
    (folder / "model.py").write_text("import tensorflow")
    create(shlex.split(command)[1:], folder)
    if (again := run_program(program, folder)).returncode:
        raise NotCuredError(f"after {command}: {last_error(again.stderr)}")
    return f"cured by {command}"


def main() -> int:
    faults, kept = tomli.loads(FAULTS.read_text()), json.loads(RECORD.read_text())
    (ROOT / ".envs").mkdir(exist_ok=True)
    left = 0
    for name in sys.argv[1:] or kept:
        with TemporaryDirectory(dir=ROOT / ".envs") as folder:
            try:
                said = outcome(faults[name]["program"], kept[name]["log"], Path(folder))
            except NotCuredError as error:
                said = f"LEFT {error}"
                left += 1
        print(f"{name}: {said}", flush=True)
    return int(left > 0)


if __name__ == "__main__":
    sys.exit(main())
