"""tfenv add, drop, upgrade and rollback: changing an environment and its files together."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from tfenv.base.errors import BadInput, Hint, TfenvError, did_you_mean, quote
from tfenv.base.progress import Progress
from tfenv.base.requirements import CONDA, TENSORFLOW_PACKAGES, package_name
from tfenv.commands.building import Building, build_environment
from tfenv.commands.context import Context
from tfenv.commands.created import Created
from tfenv.install.history import Files
from tfenv.install.store import Store
from tfenv.lock.changes import changes_between
from tfenv.lock.folder import committed_files, write_files
from tfenv.lock.lockfile import Lock
from tfenv.request.options import Options
from tfenv.request.project import Project


class Changer:
    """``verify`` None checks the new build if the one before it was checked."""

    def __init__(
        self, name: str | None, root: str, verify: bool | None, progress: Progress
    ) -> None:
        self._project = project = Project(Path(root).resolve())
        self._name, self._progress = project.choose(name), progress
        if self._name not in project.names():
            if name:
                raise project.unknown(name)
            hint = Hint("Build one first", "tfenv create")
            raise BadInput("unknown-environment", "There is no environment here.", [hint])
        self._store = Store(project, self._name)
        record = (current := self._store.current()) and current.record
        is_checked = bool(record.report) if record else True
        self._flags = Building(verify=is_checked if verify is None else verify)

    def add(self, packages: Sequence[str]) -> Created:
        context = self._context(with_packages=[self._from_root(text) for text in packages])
        return build_environment(context, self._flags._replace(in_place=True))

    def drop(self, packages: Sequence[str]) -> Created:
        context = self._context()
        asked = {need.name for need in context.request.spec.needs}
        for name in {package_name(text) for text in packages} - asked:
            if name in TENSORFLOW_PACKAGES or name in _names(context.read_lock()):
                message = f"{name} was not added by name: the environment or a package needs it."
                raise BadInput("unknown-package", message, [Hint("See why", f"tfenv show {name}")])
            raise _unknown(name, asked)
        return build_environment(self._context(without=packages), self._flags)

    def upgrade(self, packages: Sequence[str]) -> Created:
        context = self._context()
        names = {package_name(text.removeprefix(CONDA)) for text in packages}
        for text in (text for text in packages if set(text) & set("<>=~@")):
            hint = Hint("For a certain version", f'tfenv add "{text}"')
            raise BadInput("usage", f"upgrade takes names, and not {quote(text)}.", [hint])
        names = {"tensorflow" if name in TENSORFLOW_PACKAGES else name for name in names}
        known = _names(context.read_lock()) | {"tensorflow", "python"}
        for name in sorted(names - known):
            raise _unknown(name, known)
        context.upgrading = frozenset(names)
        return build_environment(context, self._flags._replace(upgrade=not names))

    def rollback(self) -> Created:
        context = self._context()
        files = self._store.history.before(committed_files(context.folder))
        if not files:
            message = f"{self._name} has no earlier build on this machine to go back to."
            raise BadInput("no-rollback", message, ["git may have earlier versions of its files."])
        undone = context.read_lock(replacing=True)
        try:
            created = self._build_from(files)
        except TfenvError as error:
            if error.code != "lock-outdated":
                raise
            # An earlier rollback set these edits aside before they were locked.
            write_files(context.folder, files, [])
            created = build_environment(self._context(), self._flags)
        moves = changes_between(undone, created.locked.lock) if undone else []
        return replace(created, locked=replace(created.locked, moves=moves))

    def _build_from(self, files: Files) -> Created:
        context = self._context()
        with TemporaryDirectory(prefix="tfenv-") as scratch:
            context.folder = Project(Path(scratch)).folder(self._name)
            write_files(context.folder, files, [])
            flags = self._flags._replace(is_restoring=True, any_machine=True)
            return build_environment(context, flags)

    def _context(self, with_packages: Sequence[str] = (), without: Sequence[str] = ()) -> Context:
        options = Options(name=self._name, with_packages=with_packages, without=without)
        return Context(options, self._project.root, self._progress)

    def _from_root(self, text: str) -> str:
        """A path is typed from the working folder, and saved from the project's."""
        if not text.startswith("."):
            return text
        path = Path(os.path.relpath(text, self._project.root)).as_posix()
        return path if path.partition("/")[0] in (".", "..") else f"./{path}"


def _names(lock: Lock | None) -> set[str]:
    sections = lock.sections.values() if lock else ()
    conda = {package_name(package.name) for each in sections for package in each.conda}
    return conda | {package.name for each in sections for package in each.pip}


def _unknown(name: str, known: set[str]) -> BadInput:
    hints = did_you_mean(name, sorted(known)) or ["`tfenv show` lists its packages."]
    return BadInput("unknown-package", f"The environment has no package {quote(name)}.", hints)
