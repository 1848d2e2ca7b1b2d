"""tfenv run."""

import shutil
import sys
from collections.abc import Sequence

from tfenv.base.errors import BadInput
from tfenv.commands.context import Context
from tfenv.install.lookup import built_prefix
from tfenv.prefix.prefix import Prefix, require_usable_path
from tfenv.probes.job import hold


def prepare_launch(
    context: Context, name: str | None, command: Sequence[str]
) -> tuple[list[str], dict[str, str]]:
    """The command line and the variables with which a command runs in the environment."""
    # By its real path, so that a long job outlives a later switch of the link.
    prefix = built_prefix(context.project, name)
    require_usable_path(prefix.path)
    hold(str(prefix), across_exec=True)
    return launch_in(prefix, context, command)


def launch_in(
    prefix: Prefix, context: Context, command: Sequence[str]
) -> tuple[list[str], dict[str, str]]:
    env = prefix.activated()
    if prefix.ignored_gpus:
        env |= context.machines.local.ignoring(prefix.ignored_gpus).hiding_variables(env)
    program = shutil.which(command[0], path=env["PATH"])
    if not program:
        hint = f"To run a script, name its interpreter: tfenv run -- python {command[0]}"
        message = f"There is no command {command[0]} in the environment."
        raise BadInput("unknown-command", message, [hint] if command[0].endswith(".py") else [])
    launch = [program, *command[1:]]
    shell = shutil.which("bash") or shutil.which("sh")
    if sys.platform != "win32" and shell and any(prefix.path.glob("etc/conda/activate.d/*.sh")):
        hooks = 'for s in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$s"; done; exec "$@"'
        launch = [shell, "-c", hooks, "tfenv-run", *launch]
    return launch, env
