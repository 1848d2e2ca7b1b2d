"""Which build of an environment is in use: the link .envs/NAME, and a file that says the same."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path

from tfenv.base.errors import BadInput
from tfenv.base.textfiles import write_atomically
from tfenv.prefix.prefix import Prefix


class Pointer:
    """The file also says whether --prefix chose the build, and serves where there are no links."""

    def __init__(self, link: Path, state: Path) -> None:
        self._link, self._state, self.file = link, state, state / "current"

    def read(self) -> tuple[Prefix | None, bool]:
        """The build by its real path, and whether --prefix chose it."""
        try:
            pointer = json.loads(self.file.read_bytes())
            return Prefix((self._state / pointer["prefix"]).resolve()), bool(pointer["chosen"])
        except (OSError, ValueError, KeyError, TypeError):
            return None, False

    def switch(self, prefix: Prefix, chosen: bool) -> bool:
        """Returns False if the file system has no links."""
        path, target = prefix.path, prefix.path
        if path.parent == self._state.resolve():
            path, target = Path(path.name), Path(".store", self._link.name, path.name)
        had_link = self.has_link()
        # The link goes first: with a stale pointer it is still known by its target's record.
        try:
            _replace_link(self._link, target)
        except OSError:
            if had_link:
                self._link.unlink(missing_ok=True)
        pointer = {"prefix": str(path), "chosen": chosen}
        write_atomically(self.file, json.dumps(pointer).encode())
        return os.path.lexists(self._link)

    def has_link(self) -> bool:
        """Whether there is a link that tfenv made."""
        try:
            target = Path(os.readlink(self._link))
        except OSError:
            return False
        linked = Prefix(self._link.resolve())
        is_named = linked.record is not None and linked.record.name == self._link.name
        in_store = target.parts[-3:-1] == (".store", self._link.name)
        return is_named or in_store or linked == self.read()[0]

    def require_free_link(self) -> None:
        if os.path.lexists(self._link) and not self.has_link():
            message = f"{self._link} is in the way, and tfenv did not make it."
            raise BadInput("foreign-prefix", message, ["Move it, or choose another name."])

    def remove_link(self) -> None:
        if self.has_link():
            self._link.unlink()

    def remove_unfinished_link(self) -> None:
        _fresh(self._link).unlink(missing_ok=True)

    def forget(self) -> None:
        self.file.unlink(missing_ok=True)


def _fresh(link: Path) -> Path:
    return link.with_name(f".{link.name}.new")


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
        fresh = _fresh(link)
        fresh.unlink(missing_ok=True)
        fresh.symlink_to(target)
        fresh.replace(link)
