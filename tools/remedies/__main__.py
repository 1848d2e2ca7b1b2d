"""python -m tools.remedies [NAME...]: makes faults for real, and runs the command that is offered.

It exits with 1 if a program does not fail, or if the command does not cure it.
"""

import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import tomli

from tools.remedies.trial import TFENV, NotCuredError, create, offered_command, run_program
from tools.sweep.trial import ROOT, last_error, run_in


def cure(fault: Mapping[str, str], folder: Path) -> str:
    """The command that has cured it."""
    create(["create", *shlex.split(fault["flags"])], folder)
    failed = run_program(fault["program"], folder)
    if not failed.returncode:
        raise NotCuredError("the program does not fail")
    command = offered_command(failed.stderr, folder)
    if command.startswith("tfenv doctor --fix"):
        run_in([*TFENV, *shlex.split(command)[1:], "--yes"], folder)
    elif command.startswith("tfenv create"):
        create(shlex.split(command)[1:], folder)
    else:
        raise NotCuredError(f"no command for {last_error(failed.stderr)}")
    again = run_program(fault["program"], folder)
    if again.returncode:
        raise NotCuredError(f"after {command}: {last_error(again.stderr)}")
    return command


def main() -> int:
    faults = tomli.loads(Path(__file__).with_name("faults.toml").read_text())
    (ROOT / ".envs").mkdir(exist_ok=True)
    left = 0
    for name in sys.argv[1:] or faults:
        with TemporaryDirectory(dir=ROOT / ".envs") as folder:
            try:
                print(f"cured  {name}: {cure(faults[name], Path(folder))}", flush=True)
            except NotCuredError as error:
                print(f"LEFT   {name}: {error}", flush=True)
                left += 1
    return int(left > 0)


if __name__ == "__main__":
    sys.exit(main())
