"""A bundle: all that one platform's lock needs, for a machine with no network.

bundle.json              the format, the environment's name, and the wheels that were built
envs/NAME/               the committed files
conda/CHANNEL/SUBDIR/    conda packages
wheels/                  wheels, those built from source archives among them
tfenv/                   tfenv and its own dependencies
"""

import json
import re
import shutil
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, NamedTuple

from tfenv.base.errors import BadInput, quote
from tfenv.base.packages import CondaPackage, PipPackage
from tfenv.base.tables import Table
from tfenv.base.textfiles import read_text
from tfenv.base.userfolders import cache_folder
from tfenv.base.values import Platform
from tfenv.lock.lockfile import Section, read_pip_package
from tfenv.request.project import check_name
from tfenv.sources.model import CondaSettings, PipSettings, Setting, Sources

FORMAT = 1
MANIFEST = "bundle.json"
ARCHIVE_FORMATS = {".zip": "zip", ".tar": "tar", ".gz": "gztar", ".tgz": "gztar"}
_MOST_MEMBERS = 20_000
_MEMBER = re.compile(r"(\./)?\w[\w.+!-]*(/\w[\w.+!-]*){0,6}")


class Bundle(NamedTuple):
    """``built`` gives, for the hash of a source archive, the wheel made from it."""

    folder: Path
    name: str
    platform: Platform
    built: dict[str, PipPackage]

    def conda_file(self, package: CondaPackage) -> Path:
        return self.folder / "conda" / package.channel / package.subdir / package.file

    def wheel_file(self, package: PipPackage) -> Path:
        return self.folder / "wheels" / package.file

    def installable(self, section: Section) -> Section:
        """The section with wheels in place of its source archives. Raises if a file is missing."""
        pip = tuple(self.built.get(package.sha256, package) for package in section.pip)
        wheels = [self.wheel_file(package) for package in pip if not package.generated]
        for path in (*map(self.conda_file, section.conda), *wheels):
            if not path.is_file():
                message = f"The bundle has no {path.name}, which this lock needs."
                raise BadInput("bad-bundle", message, ["Make it again from the current lock."])
        return replace(section, pip=pip)

    def sources(self, usual: Sources) -> Sources:
        """Sources that install from the bundle alone."""
        channels = Setting((self.folder / "conda").as_uri(), "the bundle")
        conda = CondaSettings(alias=channels, defaults=[Setting(f"{channels.value}/pkgs/main", "")])
        pip = PipSettings(no_index=Setting("true", "the bundle"))
        return replace(usual, conda=conda, pip=pip, offline=True, remarks=[])

    def manifest(self) -> bytes:
        keys = ("name", "version", "file", "sha256", "size")
        built = {source: {key: getattr(w, key) for key in keys} for source, w in self.built.items()}
        content = {"format": FORMAT, "name": self.name, "platform": str(self.platform)}
        return json.dumps({**content, "built": built}, indent=1).encode()


@contextmanager
def open_bundle(path: Path) -> Iterator[Bundle]:
    """A folder is used where it is. An archive is unpacked in the cache until the block ends."""
    if not path.is_file():
        yield _read(path)
        return
    scratch = cache_folder() / "tmp"
    scratch.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=scratch) as folder:
        try:
            _unpack(path, Path(folder))
        except (tarfile.TarError, zipfile.BadZipFile, EOFError):
            raise BadInput("bad-bundle", f"{path} is not a bundle, or was cut short.") from None
        yield _read(Path(folder))


def _read(folder: Path) -> Bundle:
    path = folder / MANIFEST
    if not path.is_file():
        raise BadInput("bad-bundle", f"That is not a bundle: there is no {MANIFEST} in it.")
    try:
        table = Table(json.loads(read_text(path)), path)
    except (ValueError, RecursionError) as error:
        raise BadInput("bad-bundle", f"{path} is not valid JSON: {error}.") from None
    table.require_format(FORMAT)
    built = {digest: read_pip_package(row) for digest, row in table.named_tables("built").items()}
    return Bundle(folder, table.get("name", check_name), table.get("platform", Platform), built)


def _unpack(archive: Path, folder: Path) -> None:
    """Takes plain files with plain names only, so that nothing can land outside the folder."""
    for count, (name, size, source) in enumerate(_members(archive)):
        if not _MEMBER.fullmatch(name) or count > _MOST_MEMBERS:
            raise BadInput("bad-bundle", f"{archive} holds {quote(name)}, which no bundle does.")
        if size > shutil.disk_usage(folder).free:
            raise OSError(28, "No space left on device", str(folder))
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with source, (folder / name).open("wb") as target:
            shutil.copyfileobj(source, target)


def _members(archive: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    if not tarfile.is_tarfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            files = (entry for entry in zipped.infolist() if not entry.is_dir())
            yield from ((entry.filename, entry.file_size, zipped.open(entry)) for entry in files)
        return
    with tarfile.open(archive) as tar:
        for member in tar:
            if member.isfile() and (source := tar.extractfile(member)):
                yield member.name, member.size, source
