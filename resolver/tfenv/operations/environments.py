"""Listing, removing and running in a project's environments."""

import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from tfenv.envfiles.lockfile import read_lock
from tfenv.errors import BadInput, Hint, TfenvError
from tfenv.install.kernel import remove_kernel
from tfenv.install.prefix import activated, read_record
from tfenv.install.store import Store
from tfenv.machine.host import host_platform
from tfenv.progress import Progress
from tfenv.request.gather import Inputs
from tfenv.request.project import LOCK_FILE, Project
from tfenv.request.wishfile import wish_digest


class Listed(NamedTuple):
    name: str
    state: str
    tensorflow: str | None = None
    python: str | None = None
    accelerator: str | None = None
    verdict: str | None = None
    prefix: str | None = None
    problem: str | None = None


class Launch(NamedTuple):
    command: list[str]
    env: dict[str, str]


def built_prefix(project: Project, name: str | None) -> Path:
    """The real path of a finished environment."""
    name = project.choose(name)
    prefix = Store(project, name).current()
    record = read_record(prefix) if prefix else None
    if prefix and record and record.is_usable_at(prefix):
        return prefix
    if not prefix and name not in project.names() and project.names():
        raise project.unknown(name)
    state = "was moved or damaged" if prefix else "has not been built here"
    hint = Hint("Build it", f"tfenv create {name}")
    raise BadInput("unknown-environment", f"The environment {name} {state}.", [hint])


def list_environments(inputs: Inputs) -> list[Listed]:
    names = sorted({*inputs.project.names(), *Store.names(inputs.project)})
    listed = []
    for name in names:
        try:
            listed.append(_describe(name, inputs))
        except TfenvError as error:
            listed.append(Listed(name, "unreadable", problem=error.message))
    return listed


def remove_environment(
    project: Project, name: str, confirm: Callable[[Path], None], progress: Progress
) -> list[Path]:
    """Deletes what tfenv built, unless ``confirm`` raises. The committed files stay."""
    store = Store(project, project.choose(name))
    store.require_free_link()
    if not (store.current() or store.builds()):
        if name not in project.names():
            raise project.unknown(name)
        return []
    confirm(store.elsewhere() or store.link)
    with store.exclusively(progress):
        remove_kernel(project, store.name)
        return store.remove()


def prepare_launch(inputs: Inputs, name: str | None, command: Sequence[str]) -> Launch:
    # By its real path, so that a long job outlives a later switch of the link.
    prefix = built_prefix(inputs.project, name)
    env, record = activated(prefix), read_record(prefix)
    if record and record.ignored_gpus:
        from tfenv.verify.runner import hiding_ignored_gpus, with_ignored_gpus

        env |= hiding_ignored_gpus(with_ignored_gpus(inputs.local, record.ignored_gpus), env)
    program = shutil.which(command[0], path=env["PATH"])
    if not program:
        hint = f"To run a script, name its interpreter: tfenv run -- python {command[0]}"
        message = f"There is no command {command[0]} in the environment."
        raise BadInput("unknown-command", message, [hint] if command[0].endswith(".py") else [])
    launch = [program, *command[1:]]
    shell = shutil.which("bash") or shutil.which("sh")
    if sys.platform != "win32" and shell and any(prefix.glob("etc/conda/activate.d/*.sh")):
        hooks = 'for s in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$s"; done; exec "$@"'
        launch = [shell, "-c", hooks, "tfenv-run", *launch]
    return Launch(launch, env)


def _describe(name: str, inputs: Inputs) -> Listed:
    saved, lock_path = inputs.saved(name), inputs.project.folder(name) / LOCK_FILE
    lock = read_lock(lock_path) if lock_path.exists() else None
    section = lock.sections.get(host_platform().subdir) if lock else None
    is_locked = bool(saved and lock and lock.wish == wish_digest(saved))
    prefix = Store(inputs.project, name).current()
    record = read_record(prefix) if prefix else None
    if prefix and record and record.is_usable_at(prefix):
        is_current = is_locked and section and section.digest() == record.digest
        state = "built" if is_current else "outdated" if saved else "no files"
        about = record.tensorflow, record.python, record.accelerator
        return Listed(name, state, *about, record.verdict, str(prefix))
    if lock and is_locked:
        shown = section or next(iter(lock.sections.values()))
        state = "locked" if section else f"for {shown.platform}"
        return Listed(name, state, shown.tensorflow, shown.python, shown.accelerator)
    return Listed(name, "not locked")
