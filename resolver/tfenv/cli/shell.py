"""The flags and the text of tfenv shell."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tfenv.base.processes import leaving_signals_to
from tfenv.cli.flags import AS_JSON, NAME, command, project_here
from tfenv.cli.output import show
from tfenv.cli.progress import LoggedProgress
from tfenv.commands.context import Context
from tfenv.commands.shell import prepare_shell


@command()
def main(name: str | None = NAME, as_json: bool = AS_JSON) -> int:
    """Start a shell in the environment. `exit` leaves it.

    tfenv shell -n my-env
    """
    context = Context(None, project_here(), LoggedProgress())
    with TemporaryDirectory(prefix="tfenv-") as scratch:
        launch, env = prepare_shell(context, name, Path(scratch))
        context.progress.remark(f"This shell is in {env['TFENV_SHELL']}. `exit` leaves it.")
        shell = subprocess.Popen(launch, env=env, stdout=sys.stderr if as_json else None)
        with leaving_signals_to(shell):
            status = shell.wait()
    if as_json:
        show({"ok": status == 0, "exit_code": status}, (), as_json)
    return status if status >= 0 else 128 - status
