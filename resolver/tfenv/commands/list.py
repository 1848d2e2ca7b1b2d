"""tfenv list."""

from typing import NamedTuple

from tfenv.base.errors import TfenvError
from tfenv.commands.context import Context
from tfenv.install.local_changes import package_changes
from tfenv.install.store import Store
from tfenv.lock.lockfile import read_lock
from tfenv.machine.host import host_platform
from tfenv.prefix.prefix import Prefix
from tfenv.request.project import LOCK_FILE, SPEC_FILE
from tfenv.request.specfile import read_spec_file, request_digest


class EnvironmentRow(NamedTuple):
    name: str
    state: str
    tensorflow: str | None = None
    python: str | None = None
    accelerator: str | None = None
    verdict: str | None = None
    prefix: str | None = None
    problem: str | None = None


def list_environments(context: Context) -> list[EnvironmentRow]:
    rows = []
    for name in sorted({*context.project.names(), *Store.names(context.project)}):
        try:
            rows.append(_describe(name, context))
        except TfenvError as error:
            rows.append(EnvironmentRow(name, "unreadable", problem=error.message))
    return rows


def _describe(name: str, context: Context) -> EnvironmentRow:
    spec_path, lock_path = (context.project.folder(name) / file for file in (SPEC_FILE, LOCK_FILE))
    saved = read_spec_file(spec_path, context.matrix) if spec_path.exists() else None
    lock = read_lock(lock_path) if lock_path.exists() else None
    section = lock.sections.get(host_platform().subdir) if lock else None
    is_locked = bool(saved and lock and lock.request_digest == request_digest(saved))
    prefix = Store(context.project, name).current()
    if prefix and (record := prefix.usable_record):
        state = "outdated" if saved else "no files"
        if is_locked and section and section.digest() == record.digest:
            state = "changed" if package_changes(prefix, section, context.project.root) else "built"
        about = record.tensorflow, record.python, record.accelerator
        return EnvironmentRow(name, state, *about, record.verdict, str(prefix))
    if lock and is_locked:
        shown = section or next(iter(lock.sections.values()))
        state = "locked" if section else f"for {shown.platform}"
        return EnvironmentRow(name, state, shown.tensorflow, shown.python, shown.accelerator)
    return EnvironmentRow(name, "not locked")


def is_behind(context: Context, name: str, prefix: Prefix) -> bool:
    """Whether tfenv.toml or the lock asks for something else than the build holds."""
    spec_path, lock_path = (context.project.folder(name) / file for file in (SPEC_FILE, LOCK_FILE))
    if not spec_path.exists():
        return False
    try:
        saved, lock = read_spec_file(spec_path, context.matrix), read_lock(lock_path)
    except TfenvError:
        return True
    section, record = lock.sections.get(host_platform().subdir), prefix.record
    is_built = section and record and section.digest() == record.digest
    return not (is_built and lock.request_digest == request_digest(saved))
