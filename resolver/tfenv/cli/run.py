"""The flags and the text of tfenv run."""

import os
import signal
import subprocess
import sys

from tfenv.base.processes import log_command
from tfenv.cli.flags import AS_JSON, NAME, argument, command, flag, project_here
from tfenv.cli.output import show
from tfenv.cli.progress import LoggedProgress
from tfenv.commands.context import Context
from tfenv.commands.run import prepare_launch


@command()
def main(
    words: list[str] = argument("-- COMMAND...", "The program, and its arguments.", ...),
    name: str | None = NAME,
    explain: bool = flag("--explain", "If the command fails, end with the cause."),
    as_json: bool = AS_JSON,
) -> int:
    """Run a command in the environment, and exit with its status.

    tfenv run -n my-env -- python train.py
    tfenv run --explain -- python train.py
    """
    if explain:
        from tfenv.cli.run_explained import run_explained

        return run_explained(name, words, as_json)
    launch, env = prepare_launch(Context(None, project_here(), LoggedProgress()), name, words)
    log_command(launch)
    if as_json:
        # The command's output goes to stderr, to leave stdout to the one object.
        status = subprocess.call(launch, env=env, stdout=sys.stderr)
        show({"ok": status == 0, "exit_code": status}, (), as_json)
        return status if status >= 0 else 128 - status
    if sys.platform == "win32":
        raise SystemExit(subprocess.call(launch, env=env))

    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that is inherited.
    return os.execve(launch[0], launch, env)
