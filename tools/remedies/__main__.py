"""python -m tools.remedies [NAME...]: makes faults for real, and runs the command that is offered.

The logs of the cured ones are kept for the tests. It exits with 1 if a program does not fail,
or if the command does not cure it.
"""

import json
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import tomli

from tools.remedies.trial import (
    FAULTS,
    RECORD,
    TFENV,
    NotCuredError,
    create,
    explanation_of,
    offered_command,
    run_program,
    without_places,
)
from tools.sweep.trial import ROOT, last_error, run_in


def cure(fault: Mapping[str, str], folder: Path) -> dict[str, Any]:
    """The command that has cured it, and what explain had to go on."""
    create(["create", *shlex.split(fault["flags"])], folder)
    failed = run_program(fault["program"], folder)
    if not failed.returncode:
        raise NotCuredError("the program does not fail")
    explanation = explanation_of(failed.stderr, folder)
    command = offered_command(explanation)
    if command.startswith("tfenv doctor --fix"):
        run_in([*TFENV, *shlex.split(command)[1:], "--yes"], folder)
    elif command.startswith("tfenv create"):
        create(shlex.split(command)[1:], folder)
    else:
        raise NotCuredError(f"no command for {last_error(failed.stderr)}")
    again = run_program(fault["program"], folder)
    if again.returncode:
        raise NotCuredError(f"after {command}: {last_error(again.stderr)}")
    return {
        "command": command,
        "code": explanation["findings"][0]["code"],
        "python": explanation["facts"]["python"],
        "packages": explanation["facts"]["packages"],
        "log": without_places(failed.stderr, folder),
    }


def main() -> int:
    faults = tomli.loads(FAULTS.read_text())
    (ROOT / ".envs").mkdir(exist_ok=True)
    left, kept = 0, json.loads(RECORD.read_text())
    for name in sys.argv[1:] or faults:
        with TemporaryDirectory(dir=ROOT / ".envs") as folder:
            try:
                kept[name] = cure(faults[name], Path(folder))
                print(f"cured  {name}: {kept[name]['command']}", flush=True)
            except NotCuredError as error:
                print(f"LEFT   {name}: {error}", flush=True)
                left += 1
    kept = {name: kept[name] for name in faults if name in kept}
    RECORD.write_text(json.dumps(kept, indent=1) + "\n")
    return int(left > 0)


if __name__ == "__main__":
    sys.exit(main())
