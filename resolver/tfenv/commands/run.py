"""tfenv run."""

import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress

from tfenv.base.errors import BadInput
from tfenv.base.shortcut import shortcut_bytes, states_of
from tfenv.base.textfiles import write_atomically
from tfenv.commands.context import Context
from tfenv.commands.list import is_behind
from tfenv.install.lookup import built_prefix
from tfenv.install.store import Store
from tfenv.prefix.prefix import Prefix, require_usable_path
from tfenv.prefix.record import RECORD_FILE
from tfenv.probes.job import hold
from tfenv.request.project import LOCK_FILE, SPEC_FILE

_HOOKS = "etc/conda/activate.d"


def prepare_launch(
    context: Context, name: str | None, command: Sequence[str]
) -> tuple[list[str], dict[str, str]]:
    """The command line and the variables with which a command runs in the environment."""
    # By its real path, so that a long job outlives a later switch of the link.
    prefix = built_prefix(context.project, name)
    require_usable_path(prefix.path)
    hold(str(prefix), across_exec=True)
    name = context.project.choose(name)
    if not leave_shortcut(context, name):
        context.progress.remark(
            f"{name} is behind its files in envs/{name}. `tfenv create {name}` updates it."
        )
    return launch_in(prefix, context, command)


def leave_shortcut(context: Context, name: str) -> bool:
    """Lets the next run take the quick way. False, and none, if the build is behind its files."""
    store, folder = Store(context.project, name), context.project.folder(name)
    if not (prefix := store.current()):
        return False
    # Taken first, so that a change while they are read spoils the note.
    read = [folder / SPEC_FILE, folder / LOCK_FILE, store.pointer.file, prefix.path / RECORD_FILE]
    states = states_of([str(path) for path in (*read, prefix.python, prefix.path / _HOOKS)])
    if is_behind(context, name, prefix):
        return False
    if not prefix.ignored_gpus and prefix.usable_record:
        variable = "CONDA_PREFIX" if prefix.is_conda else "VIRTUAL_ENV"
        about = str(context.project.root), states, str(prefix), variable, _before(prefix)
        with suppress(OSError):  # It may be a colleague's project.
            write_atomically(store.shortcut, shortcut_bytes(*about))
    return True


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
    return [*_before(prefix), program, *command[1:]], env


def _before(prefix: Prefix) -> list[str]:
    """Words that run conda's activation scripts first, where a package has brought any."""
    shell = shutil.which("bash") or shutil.which("sh")
    if sys.platform == "win32" or not (shell and any(prefix.path.glob(f"{_HOOKS}/*.sh"))):
        return []
    hooks = f'for s in "$CONDA_PREFIX"/{_HOOKS}/*.sh; do . "$s"; done; exec "$@"'
    return [shell, "-c", hooks, "tfenv-run"]
