"""The state of an environment before a repair, kept inside it so that it can be restored.

Installers replace files and do not write into them, so a hard link keeps the old content at no
cost. Once the repair is done, only the files that it touched are kept.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from tfenv.base.errors import BadInput
from tfenv.base.requirements import package_name
from tfenv.base.textfiles import remove_partial_files, write_atomically
from tfenv.prefix.contents import is_in_usual_place
from tfenv.prefix.prefix import Prefix
from tfenv.prefix.record import RECORD_FILE
from tfenv.probes.job import JOBS

FORMAT = 1
_HOME = ".tfenv-undo"
# A base installation of conda keeps other environments, and its cache, inside itself.
_NOT_PART_OF_IT = {_HOME, "envs", "pkgs", ".git", RECORD_FILE, JOBS}
_WRITTEN_IN_PLACE = ("history", ".pth")


class Journal:
    """One repair. They are numbered, and undone from the last."""

    def __init__(self, prefix: Path, number: int) -> None:
        self._prefix = prefix
        self._folder = prefix / _HOME / str(number)
        self._saved, self._notes = self._folder / "before", self._folder / "journal.json"

    @classmethod
    def last(cls, prefix: Path) -> "Journal | None":
        numbers = [int(path.parent.name) for path in prefix.glob(f"{_HOME}/[0-9]*/journal.json")]
        return cls(prefix, max(numbers)) if numbers else None

    @classmethod
    def begin(cls, prefix: Path, steps: list[str]) -> "Journal":
        last = cls.last(prefix)
        journal = cls(prefix, int(last._folder.name) + 1 if last else 1)
        shutil.rmtree(journal._folder, ignore_errors=True)
        try:
            journal._saved.mkdir(parents=True)
            for name, is_folder in _entries(prefix):
                _keep(prefix / name, journal._saved / name, is_folder)
            journal._write({"steps": steps, "packages_before": _packages(prefix)})
        except BaseException:
            journal._discard()
            raise
        return journal

    @property
    def steps(self) -> list[str]:
        return list(self._read()["steps"])

    @property
    def was_interrupted(self) -> bool:
        """Whether the repair, or the undoing of it, stopped half-way."""
        notes = self._read()
        return "restore" not in notes or "undoing" in notes

    @staticmethod
    def clear_leftovers(prefix: Path) -> None:
        """Of a journal that was being begun or discarded."""
        for folder in prefix.glob(f"{_HOME}/*"):
            remove_partial_files(folder)
            if not (folder / "journal.json").exists():
                shutil.rmtree(folder, ignore_errors=True)
        with suppress(OSError):
            (prefix / _HOME).rmdir()

    def finish(self) -> None:
        changes = self._changes()
        self._write({"steps": self.steps, **changes, "packages": _packages(self._prefix)})
        needed = set(changes["restore"])
        for name, is_folder in reversed(list(_entries(self._saved))):
            if name not in needed and not is_folder:
                (self._saved / name).unlink()
            elif is_folder and not any((self._saved / name).iterdir()):
                (self._saved / name).rmdir()

    def changed_since(self) -> list[str]:
        """The packages and files that were changed later, and that undoing would lose."""
        notes = self._read()
        if "undoing" in notes:
            return []
        if "restore" not in notes:
            now = set(_packages(self._prefix))
            named = {package_name(word) for step in notes["steps"] for word in step.split()}
            new = now - set(notes.get("packages_before", now))
            return sorted(each for each in new if _name_of(each) not in named)
        if packages := {*notes.get("packages", ())} ^ {*_packages(self._prefix)}:
            return sorted(packages)
        finished_at = self._notes.stat().st_mtime_ns
        touched = [self._prefix / name for name in (*notes["restore"], *notes["remove"])]
        touched += [path for folder in touched if folder.is_dir() for path in folder.rglob("*")]
        files = (p for p in touched if p.is_file() and not p.is_symlink() and p.suffix != ".pyc")
        late = (path for path in files if path.stat().st_mtime_ns > finished_at)
        return [str(path.relative_to(self._prefix)) for path in late]

    def undo(self, at_once: bool = False) -> None:
        """Can be stopped at any point, and run again. ``at_once`` is right after a failure."""
        notes = self._read()
        if "restore" not in notes:
            # A repair that was killed never listed what it had touched, and the user may have
            # worked here since. Installers write only in the usual places.
            notes |= self._changes()
            if not at_once:
                for key in ("remove", "folders", "restore"):
                    notes[key] = [
                        n for n in notes[key] if is_in_usual_place(f"{Path(n).as_posix()}/")
                    ]
        self._write(notes := {**notes, "undoing": True})
        for name in notes["remove"]:
            _delete(self._prefix / name)
        self._write({**notes, "remove": []})
        for name in notes["folders"]:
            (self._prefix / name).mkdir(parents=True, exist_ok=True)
        for name in (name for name in notes["restore"] if os.path.lexists(self._saved / name)):
            (self._prefix / name).parent.mkdir(parents=True, exist_ok=True)
            os.replace(self._saved / name, self._prefix / name)
        self._discard()

    def _changes(self) -> dict[str, list[str]]:
        before, now = dict(_entries(self._saved)), dict(_entries(self._prefix))
        added = {name for name, is_folder in now.items() if before.get(name) != is_folder}
        files = [name for name, is_folder in before.items() if not is_folder]
        return {
            "remove": sorted(name for name in added if os.path.dirname(name) not in added),
            "folders": [name for name in before if before[name] and not now.get(name)],
            "restore": [n for n in files if _state(self._saved / n) != _state(self._prefix / n)],
        }

    def _read(self) -> dict[str, Any]:
        try:
            notes: dict[str, Any] = json.loads(self._notes.read_bytes())
            if notes["format"] <= FORMAT:
                return notes
        except (ValueError, KeyError, TypeError):
            pass
        raise BadInput("malformed-file", f"{self._notes} is damaged, or is from a newer tfenv.")

    def _write(self, notes: dict[str, Any]) -> None:
        write_atomically(self._notes, json.dumps({**notes, "format": FORMAT}).encode())

    def _discard(self) -> None:
        self._notes.unlink(missing_ok=True)
        self.clear_leftovers(self._prefix)


def _entries(root: Path) -> Iterator[tuple[str, bool]]:
    """Each path below ``root``, after its folder, and whether it is one."""
    pending = [""]
    while pending:
        folder = pending.pop()
        for entry in os.scandir(root / folder):
            if entry.name != "__pycache__" and (folder or entry.name not in _NOT_PART_OF_IT):
                name = os.path.join(folder, entry.name)
                is_folder = entry.is_dir(follow_symlinks=False)
                yield name, is_folder
                if is_folder:
                    pending.append(name)


def _keep(path: Path, copy: Path, is_folder: bool) -> None:
    if is_folder:
        copy.mkdir()
    elif path.is_symlink() or path.name.endswith(_WRITTEN_IN_PLACE):
        shutil.copy2(path, copy, follow_symlinks=False)
    elif path.is_file():
        try:
            os.link(path, copy)
        except OSError:
            shutil.copy2(path, copy)


def _state(path: Path) -> object:
    try:
        status = path.lstat()
    except OSError:
        return None
    return os.readlink(path) if path.is_symlink() else (status.st_size, status.st_mtime_ns)


def _delete(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _packages(prefix: Path) -> list[str]:
    conda = [path.stem for path in prefix.glob("conda-meta/*.json")]
    pip = [f"{each.name} {each.version}" for each in Prefix(prefix).distributions()]
    return sorted(conda + pip)


def _name_of(package: str) -> str:
    return package.partition(" ")[0] if " " in package else package_name(package.rsplit("-", 2)[0])
