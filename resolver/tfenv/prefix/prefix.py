"""An installed environment, as its files show it. Nothing in it is run."""

import json
import os
import re
import shutil
import stat
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfenv.base.errors import BadInput
from tfenv.base.textfiles import read_system_file, remove_partial_files, write_atomically
from tfenv.prefix.packages import CondaRecord, Distribution, conda_records_in, distributions_in
from tfenv.prefix.record import RECORD_FILE, Record

if TYPE_CHECKING:
    from tfenv.prefix.contents import Contents


@dataclass(frozen=True, slots=True)
class Prefix:
    """A conda prefix, a virtual environment, or the folder of a system's Python."""

    path: Path
    given_python: Path | None = field(default=None, compare=False)

    @classmethod
    def of_python(cls, python: Path) -> "Prefix":
        is_nested = python.parent.name.lower() in ("bin", "scripts")
        return cls((python.parents[1] if is_nested else python.parent).resolve(), python)

    def __fspath__(self) -> str:
        return str(self.path)

    __str__ = __fspath__

    @property
    def python(self) -> Path:
        names = ["bin/python", "bin/python3"]
        if sys.platform == "win32":
            names = ["python.exe", "Scripts/python.exe"]
        present = [name for name in names if (self.path / name).exists()]
        return self.given_python or self.path / (present or names)[0]

    @property
    def is_conda(self) -> bool:
        return (self.path / "conda-meta").is_dir()

    @property
    def is_environment(self) -> bool:
        return self.is_conda or (self.path / "pyvenv.cfg").is_file()

    @property
    def has_conda_tensorflow(self) -> bool:
        return any(self.path.glob("conda-meta/tensorflow-base-*.json"))

    @property
    def has_tf1_layer(self) -> bool:
        return any(next(site.glob("tfenv_tf1-*.dist-info"), None) for site in self.site_folders)

    def holds(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self.path)

    @property
    def site_folders(self) -> list[Path]:
        patterns = ("lib/python[23].*/site-packages", "Lib/site-packages")
        return sorted({folder.resolve() for each in patterns for folder in self.path.glob(each)})

    @property
    def program_folders(self) -> list[str]:
        folders = ["", "Library/bin", "Scripts"] if sys.platform == "win32" else ["bin"]
        # PATH cannot hold its own separator, which a link may have and its target not.
        root = self.path.resolve() if os.pathsep in str(self.path) else self.path
        return [str(root / folder) for folder in folders]

    def distributions(self) -> list[Distribution]:
        return distributions_in(self.site_folders)

    def conda_records(self) -> list[CondaRecord]:
        return conda_records_in(self.path / "conda-meta")

    def python_line(self) -> str | None:
        """Its version of Python, such as 3.10."""
        versions = [record.version for record in self.conda_records() if record.name == "python"]
        settings = read_system_file(self.path / "pyvenv.cfg")
        versions += re.findall(r"(?m)^version(?:_info)? *= *(.*)", settings)
        versions += [folder.parent.name for folder in self.site_folders]
        found = re.search(r"[23]\.[0-9]+", " ".join(versions))
        return found[0] if found else None

    def activated(self) -> dict[str, str]:
        """This process's variables, as activating would change them."""
        env = {k: v for k, v in os.environ.items() if k not in ("PYTHONHOME", "VIRTUAL_ENV")}
        env["PATH"] = os.pathsep.join([*self.program_folders, env.get("PATH", os.defpath)])
        env["CONDA_PREFIX" if self.is_conda else "VIRTUAL_ENV"] = str(self.path)
        return env

    @property
    def record(self) -> Record | None:
        """What tfenv noted, if it built the environment."""
        try:
            content = json.loads((self.path / RECORD_FILE).read_bytes())
            return Record(**{f.name: content[f.name] for f in fields(Record) if f.name in content})
        except (OSError, ValueError, TypeError):
            return None

    @property
    def usable_record(self) -> Record | None:
        """The record, if the build is finished and where it was made. conda's cannot be moved."""
        record = self.record
        is_in_place = record and record.complete and record.prefix == str(self.path)
        return record if is_in_place and self.python.exists() else None

    @property
    def ignored_gpus(self) -> list[str]:
        record = self.record
        return (record and record.ignored_gpus) or []

    def write_record(self, record: Record) -> None:
        write_atomically(self.path / RECORD_FILE, json.dumps(asdict(record), indent=1).encode())

    def update_record(self, **changes: Any) -> None:
        """Changes the record, if there is one."""
        if record := self.record:
            self.write_record(replace(record, **changes))

    def contents(self) -> "Contents":
        from tfenv.prefix.contents import Inventory, sort_files

        return sort_files(Inventory.of(self.path, self.site_folders), self.record)

    def delete(self) -> bool:
        """Deletes what tfenv built here, if anything, and says whether there was any.

        Files that the user added or edited stay, with their folders.
        """
        remove_partial_files(self.path)
        record = None if self.path.is_symlink() else self.record
        if record:
            doomed = self.contents().built if record.deleting is None else record.deleting
            self.update_record(complete=False, deleting=doomed)
            for name in doomed:
                remove_file(os.path.join(self.path, name))
            for own in self.path.glob(".tfenv-*"):
                shutil.rmtree(own, ignore_errors=True)
            remove_empty_folders(self.path)
            (self.path / RECORD_FILE).unlink()
        with suppress(OSError):
            self.path.rmdir()
        return record is not None


def require_usable_path(path: Path) -> None:
    if os.pathsep in str(path):
        message = f"An environment cannot be used in {path}: PATH cannot hold a {os.pathsep!r}."
        hint = "Rename that folder, or build in another with TFENV_ENVS_DIR or --prefix."
        raise BadInput("bad-path", message, [hint])


def remove_empty_folders(root: Path) -> None:
    """Below ``root``. Bytecode counts as nothing."""
    for parent, folders, _ in os.walk(root, topdown=False):
        for name in folders:
            with suppress(OSError):
                (shutil.rmtree if name == "__pycache__" else os.rmdir)(os.path.join(parent, name))


def remove_file(path: str) -> None:
    with suppress(FileNotFoundError, NotADirectoryError):
        try:
            os.unlink(path)
        except PermissionError:
            # Packages bring read-only folders, and Windows also refuses to delete read-only files.
            os.chmod(path if os.name == "nt" else os.path.dirname(path), stat.S_IRWXU)
            os.unlink(path)
