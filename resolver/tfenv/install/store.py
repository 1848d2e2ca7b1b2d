"""The store. Each build has a folder of its own, and .envs/NAME is a link to the current one."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tfenv.base.errors import BadInput
from tfenv.base.progress import Progress
from tfenv.base.shortcut import SHORTCUT_FILE
from tfenv.base.textfiles import read_system_file, remove_partial_files, write_atomically
from tfenv.base.userfolders import folder_from, require_writable
from tfenv.install.history import History
from tfenv.install.pointer import Pointer
from tfenv.install.set_aside import SetAside
from tfenv.install.user_files import portable, unlink_copies
from tfenv.prefix.jobs import require_unused, running_job
from tfenv.prefix.prefix import Prefix
from tfenv.request.project import Project


class Store:
    """The builds of one environment."""

    def __init__(self, project: Project, name: str) -> None:
        self.name = name
        self.project = project
        self._root = project.root / ".envs"
        self.link = self._root / name
        self._state = self._root / ".store" / name
        self.pointer = Pointer(self.link, self._state)
        # The folder of --prefix while it is being changed.
        self._pending = self._state / "pending"
        self.history = History(self._state)
        self.shortcut = self._state / SHORTCUT_FILE
        self._builds = self._state
        if moved := folder_from("TFENV_ENVS_DIR"):
            digest = zlib.crc32(os.fsencode(project.root))
            label = project.root.name[:20].replace(os.pathsep, "-")
            self._builds = moved / f"{label}-{digest:08x}" / name
            # A project that was renamed keeps its folder.
            current, chosen = self.pointer.read()
            if current and not chosen and current.path.is_relative_to(moved) and self.owns(current):
                self._builds = current.path.parent

    @staticmethod
    def names(project: Project, with_unfinished: bool = False) -> list[str]:
        pattern = "[!.]*/" if with_unfinished else "*/current"
        store = project.root / ".envs" / ".store"
        return sorted(path.relative_to(store).parts[0] for path in store.glob(pattern))

    def current(self) -> Prefix | None:
        """The environment in use, by its real path."""
        return self.pointer.read()[0]

    def elsewhere(self) -> Prefix | None:
        """The environment in use, if --prefix put it outside the store."""
        prefix, chosen = self.pointer.read()
        return prefix if chosen else None

    def builds(self) -> list[Prefix]:
        """Oldest first, also those made before TFENV_ENVS_DIR was set or unset."""
        return [prefix for prefix in self._numbered() if prefix.record and self.owns(prefix)]

    def superseded(self) -> list[Prefix]:
        return [prefix for prefix in self.builds() if prefix != self.current()]

    def new_build(self) -> Prefix:
        last = max((int(prefix.path.name) for prefix in self._numbered()), default=0)
        return Prefix(self._builds.resolve() / str(last + 1))

    def project_id(self) -> str:
        """Stays when the project is renamed. A copy has another inode, and so another one."""
        path = self._root / ".store" / ".id"
        token = read_system_file(path)
        return f"{token}-{path.stat().st_ino}" if token else ""

    def owns(self, prefix: Prefix) -> bool:
        """A copied project points at the original's builds. A moved one takes them along."""
        record = prefix.record
        if not record or prefix.path.parent == self._state.resolve():
            return True
        if record.project_id:
            return record.project_id == self.project_id()
        owner = Path(record.project)
        return owner == self.project.root or not (owner / ".envs").is_dir()

    @contextmanager
    def exclusively(self, progress: Progress) -> Iterator[None]:
        """Makes a second tfenv wait, so that two never build or remove the same thing."""
        from filelock import FileLock, Timeout

        hint = "Work in a copy of the project. `tfenv run` needs no right to write."
        require_writable(self._state, "to the project", hint)
        self._state.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._state.with_name(f".{self.name}.lock"))
        try:
            lock.acquire(timeout=0)
        except Timeout:
            progress.step(f"Waiting for another tfenv that is working on {self.name}")
            lock.acquire()
        try:
            if not (self._root / ".gitignore").exists():
                write_atomically(self._root / ".gitignore", b"*\n")
            if not self.project_id():
                write_atomically(self._root / ".store" / ".id", os.urandom(8).hex().encode())
            self.recover()
            yield
        finally:
            lock.release()

    def note_pending(self, chosen: Prefix) -> None:
        write_atomically(self._pending, os.fsencode(chosen.path))

    def recover(self) -> None:
        """Takes away what an unfinished run left, and puts back what it had set aside."""
        pending = [
            Prefix(Path(os.fsdecode(path.read_bytes()))) for path in self._state.glob("pending")
        ]
        for chosen in filter(None, [*pending, self.elsewhere()]):
            aside = SetAside(chosen)
            if all(map(self._is_this_environment, (chosen, aside.previous))):
                aside.restore()
        self._pending.unlink(missing_ok=True)
        if (current := self.current()) and self.owns(current):
            from tfenv.install.addition import undo_addition

            undo_addition(current)
        for prefix in self._numbered():
            record = prefix.record
            if self.owns(prefix) and not (record and record.complete):
                prefix.delete()
        builds = [build.path for build in (*self.builds(), self.current()) if build]
        for folder in (self._root, self._state.parent, self._state, *builds):
            remove_partial_files(folder)
        self.pointer.remove_unfinished_link()

    def delete(self, builds: list[Prefix], progress: Progress) -> list[Prefix]:
        """Deletes those from which nothing is running, and returns them."""
        deleted = []
        for build in builds:
            if job := running_job(build.path):
                progress.remark(f"Keeping {build}, since {job} is running from it.")
                continue
            # The user's files may have been passed on while a job still held this build.
            if (current := self.current()) and current != build:
                unlink_copies(portable(build.contents().added), build, current)
            if build.delete():
                deleted.append(build)
                if build.path.exists():
                    progress.remark(f"The files that you added or edited are still in {build}.")
        return deleted

    def require_usable(self, chosen: Prefix, is_named: bool = False) -> None:
        """Raises unless the folder that --prefix names is empty or holds this environment.

        With ``is_named``, by a flag, a new clone in the place of the owner may take it over.
        """
        path = chosen.path
        if path.is_relative_to(self._root) or self.link.is_relative_to(path):
            raise BadInput("bad-flag", f"--prefix {path} must be outside .envs, and not above it.")
        if not path.exists() or (path.is_dir() and not any(path.iterdir())):
            return
        record = chosen.record
        # A clone of tfenv's environment has its record, for another path.
        if record is None or record.prefix != str(path):
            reason = "was not built by tfenv"
        elif record.name != self.name:
            reason = f"holds another environment, {record.name}"
        elif not (self.owns(chosen) or (is_named and Path(record.project) == self.project.root)):
            reason = f"belongs to the project in {record.project}, or to where that has moved"
        else:
            return
        hint = "Give --prefix a new or empty folder."
        raise BadInput("foreign-prefix", f"{path} {reason}, so it is left as it is.", [hint])

    def remove(self, progress: Progress) -> list[Prefix]:
        """Deletes the link and every build, and returns the prefixes that went."""
        prefixes = self.builds()
        if elsewhere := self.elsewhere():
            # An interrupted removal may have left only the user's files there.
            if elsewhere.record or self.pointer.has_link():
                self.require_usable(elsewhere)
            prefixes.append(elsewhere)
        for prefix in prefixes:
            require_unused(prefix.path)
        self.pointer.remove_link()
        removed = self.delete(prefixes, progress)
        self.pointer.forget()
        self.history.forget()
        self.shortcut.unlink(missing_ok=True)
        for folder in (self._builds, self._state):
            with suppress(OSError):
                folder.rmdir()
        return removed

    def has_leftovers(self) -> bool:
        return self._state.is_dir()

    def _numbered(self) -> list[Prefix]:
        current, chosen = self.pointer.read()
        homes = {self._state, self._builds}
        if current and not chosen:
            homes.add(current.path.parent)
        found = {path for home in homes for path in home.resolve().glob("[0-9]*")}
        paths = (path for path in found if path.name.isdecimal())
        return [Prefix(path) for path in sorted(paths, key=lambda path: int(path.name))]

    def _is_this_environment(self, prefix: Prefix) -> bool:
        """Also true for a folder with no record, of which nothing is ever deleted."""
        return self.owns(prefix) and (not prefix.record or prefix.record.name == self.name)
