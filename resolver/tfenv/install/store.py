"""The store. Each build has a folder of its own, and .envs/NAME is a link to the current one."""

import json
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tfenv.base.errors import BadInput
from tfenv.base.progress import Progress
from tfenv.base.textfiles import write_atomically
from tfenv.base.userfolders import folder_from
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
        # Says what the link says, and whether --prefix chose it. It also serves without links.
        self._pointer = self._state / "current"
        self._builds = self._state
        if moved := folder_from("TFENV_ENVS_DIR"):
            digest = zlib.crc32(os.fsencode(project.root))
            self._builds = moved / f"{project.root.name[:20]}-{digest:08x}" / name

    @staticmethod
    def names(project: Project, with_unfinished: bool = False) -> list[str]:
        pattern = "[!.]*/" if with_unfinished else "*/current"
        store = project.root / ".envs" / ".store"
        return sorted(path.relative_to(store).parts[0] for path in store.glob(pattern))

    def current(self) -> Prefix | None:
        """The environment in use, by its real path."""
        return self._read_pointer()[0]

    def elsewhere(self) -> Prefix | None:
        """The environment in use, if --prefix put it outside the store."""
        prefix, chosen = self._read_pointer()
        return prefix if chosen else None

    def builds(self) -> list[Prefix]:
        """Oldest first, also those made before TFENV_ENVS_DIR was set or unset."""
        current, chosen = self._read_pointer()
        homes = {self._state, self._builds}
        if current and not chosen:
            homes.add(current.path.parent)
        found = {Prefix(path) for home in homes for path in home.resolve().glob("[0-9]*")}
        own = (p for p in found if p.path.name.isdecimal() and not self._other_owner(p))
        return sorted(own, key=lambda prefix: int(prefix.path.name))

    def superseded(self) -> list[Prefix]:
        return [prefix for prefix in self.builds() if prefix != self.current() and prefix.record]

    def new_build(self) -> Prefix:
        last = max((int(prefix.path.name) for prefix in self.builds()), default=0)
        return Prefix(self._builds.resolve() / str(last + 1))

    @contextmanager
    def exclusively(self, progress: Progress) -> Iterator[None]:
        """Makes a second tfenv wait, so that two never build or remove the same thing."""
        from filelock import FileLock, Timeout

        self._state.mkdir(parents=True, exist_ok=True)
        if not (self._root / ".gitignore").exists():
            write_atomically(self._root / ".gitignore", b"*\n")
        lock = FileLock(self._state.with_name(f".{self.name}.lock"))
        try:
            lock.acquire(timeout=0)
        except Timeout:
            progress.step(f"Waiting for another tfenv that is working on {self.name}")
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def require_free_link(self) -> None:
        if os.path.lexists(self.link) and not self._link_is_ours():
            message = f"{self.link} is in the way, and tfenv did not make it."
            raise BadInput("foreign-prefix", message, ["Move it, or choose another name."])

    def require_usable(self, chosen: Prefix) -> None:
        """Raises unless the folder that --prefix names is empty or holds this environment."""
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
        elif owner := self._other_owner(chosen):
            reason = f"belongs to the project in {owner}"
        else:
            return
        hint = "Give --prefix a new or empty folder."
        raise BadInput("foreign-prefix", f"{path} {reason}, so it is left as it is.", [hint])

    def switch(self, prefix: Prefix, chosen: bool) -> bool:
        """Makes the prefix current. Returns False if the file system has no links."""
        path, target = prefix.path, prefix.path
        if path.parent == self._state.resolve():
            path, target = Path(path.name), Path(".store", self.name, path.name)
        had_link = self._link_is_ours()
        # The link goes first: with a stale pointer it is still known by its target's record.
        try:
            _replace_link(self.link, target)
        except OSError:
            if had_link:
                self.link.unlink(missing_ok=True)
        pointer = {"prefix": str(path), "chosen": chosen}
        write_atomically(self._pointer, json.dumps(pointer).encode())
        return os.path.lexists(self.link)

    def remove(self) -> list[Prefix]:
        """Deletes the link and every build, and returns the prefixes that went."""
        prefixes = self.builds()
        if elsewhere := self.elsewhere():
            self.require_usable(elsewhere)
            prefixes.append(elsewhere)
        if self._link_is_ours():
            self.link.unlink()
        removed = [prefix for prefix in prefixes if prefix.delete()]
        self._pointer.unlink(missing_ok=True)
        with suppress(OSError):
            self._builds.rmdir()
            self._state.rmdir()
        return removed

    def _other_owner(self, prefix: Prefix) -> Path | None:
        """A copied project points at the original's builds. A moved one takes them along."""
        record = prefix.record
        if not record or prefix.path.parent == self._state.resolve():
            return None
        owner = Path(record.project)
        return owner if owner != self.project.root and (owner / ".envs").is_dir() else None

    def _read_pointer(self) -> tuple[Prefix | None, bool]:
        try:
            pointer = json.loads(self._pointer.read_bytes())
            return Prefix((self._state / pointer["prefix"]).resolve()), bool(pointer["chosen"])
        except (OSError, ValueError, KeyError, TypeError):
            return None, False

    def _link_is_ours(self) -> bool:
        try:
            target = Path(os.readlink(self.link))
        except OSError:
            return False
        linked = Prefix(self.link.resolve())
        is_named = linked.record is not None and linked.record.name == self.name
        in_store = target.parts[-3:-1] == (".store", self.name)
        return is_named or in_store or linked == self.current()


def _replace_link(link: Path, target: Path) -> None:
    if sys.platform == "win32":
        import _winapi

        # A junction needs no special rights, but cannot be replaced in one step.
        link.unlink(missing_ok=True)
        try:
            _winapi.CreateJunction(str(link.parent / target), str(link))
            os.readlink(link)
        except (OSError, ValueError) as error:
            # Where there are no junctions, the attempt leaves an empty folder.
            with suppress(OSError):
                link.rmdir()
            raise OSError("no junction") from error
    else:
        fresh = link.with_name(f".{link.name}.new")
        fresh.unlink(missing_ok=True)
        fresh.symlink_to(target)
        fresh.replace(link)
