"""Gathering all that one platform's lock needs into a bundle."""

import shutil
import sys
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.utils import parse_wheel_filename

from tfenv.base.errors import BadInput, OperationFailed
from tfenv.base.packages import PipPackage, address_of
from tfenv.base.progress import Progress
from tfenv.base.textfiles import file_sha256, read_system_file, write_atomically
from tfenv.base.values import Platform
from tfenv.engines.choice import Engines
from tfenv.engines.uv_resolver import WheelQuery
from tfenv.engines.wheel_target import WheelTarget
from tfenv.lock import bundle as layout
from tfenv.lock.bundle import Bundle
from tfenv.lock.generated_wheels import own_wheel
from tfenv.lock.locked import Locked
from tfenv.lock.lockfile import Section
from tfenv.machine.host import host_platform
from tfenv.prefix.prefix import Prefix
from tfenv.request.project import LOCK_FILE, SPEC_FILE
from tfenv.sources.network import Web

_TOOL_PYTHONS = ("3.10", "3.11", "3.12", "3.13", "3.14")
_README = """\
This is a tfenv bundle of the environment {name}, for {platform}. With Python 3.10 or later:

  python -m venv tool
  tool/{scripts}/python -m pip install --no-index --find-links BUNDLE/tfenv tfenv
  tool/{scripts}/tfenv create --bundle BUNDLE

BUNDLE is the folder that holds this file.
"""


def write_bundle(
    locked: Locked, section: Section, output: Path, engines: Engines, progress: Progress
) -> int:
    """Writes a folder, or an archive if it is named as one, and returns its size in bytes.

    A second run completes the first.
    """
    if unhashed := [*section.editable, *(p.name for p in section.pip if not p.sha256)]:
        message = f"A bundle holds only files, and {unhashed[0]} comes from git or a folder."
        raise BadInput("bad-bundle", message, ["Build a wheel of it, and add that with --with."])
    archive = layout.ARCHIVE_FORMATS.get(output.suffix)
    folder = output.with_name(f"{output.name}.parts") if archive else output
    is_ours = "tfenv bundle" in read_system_file(folder / "README.txt")
    if (archive and output.exists()) or (folder.exists() and any(folder.iterdir()) and not is_ours):
        raise BadInput("would-overwrite", f"{output} exists already.", ["Give a new --output."])
    bundle = Bundle(folder, locked.request.name, section.platform, {})
    scripts = "Scripts" if section.platform is Platform.WINDOWS else "bin"
    readme = _README.format(name=bundle.name, platform=bundle.platform, scripts=scripts)
    write_atomically(folder / "README.txt", readme.encode())
    (folder / layout.MANIFEST).unlink(missing_ok=True)
    _Gatherer(bundle, locked, engines, progress).gather()
    write_atomically(folder / layout.MANIFEST, bundle.manifest())
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    if archive:
        progress.step(f"Packing {output.name}")
        Path(shutil.make_archive(str(folder), archive, folder)).replace(output)
        shutil.rmtree(folder)
    return size


class _Gatherer:
    def __init__(
        self, bundle: Bundle, locked: Locked, engines: Engines, progress: Progress
    ) -> None:
        self._bundle, self._locked, self._root = bundle, locked, locked.request.project.root
        self._engines, self._progress = engines, progress
        self._section = locked.lock.sections[bundle.platform]
        self._target = locked.wheel_target(self._section)

    def gather(self) -> None:
        bundle, section, sources = self._bundle, self._section, self._engines.sources
        for name in (SPEC_FILE, LOCK_FILE, *self._locked.wheels):
            content = (self._locked.folder / name).read_bytes()
            write_atomically(bundle.folder / "envs" / bundle.name / name, content)
        self._progress.step(f"Fetching {len(section.conda)} conda packages")
        names = {package.channel for package in section.conda}
        channels = self._engines.channels.addresses(names, str(section.platform))
        with Web(sources.conda.connection, sources.timeout) as web:
            for package in section.conda:
                url = f"{channels[package.channel]}/{package.subdir}/{package.file}"
                path = bundle.conda_file(package)
                web.download(url, path, package.sha256, self._progress, package.size)
        wheels = [package for package in section.pip if not package.generated]
        self._progress.step(f"Fetching {len(wheels)} wheels")
        self._fetch(wheels, self._target, bundle.folder / "wheels")
        if archives := [package for package in wheels if not package.file.endswith(".whl")]:
            self._progress.step(f"Building {', '.join(package.name for package in archives)}")
            self._build(archives)
        self._progress.step("Fetching tfenv's own dependencies")
        self._add_tfenv(bundle.folder / "tfenv")

    def _fetch(self, packages: list[PipPackage], target: WheelTarget, folder: Path) -> None:
        uv = self._engines.uv
        on_index = [p for p in packages if not p.location and not (folder / p.file).exists()]
        urls = uv.locate(on_index, target) if on_index else {}
        urls |= {p.file: address_of(p.location, self._root) for p in packages if p.location}
        with uv.web() as web:
            for package in packages:
                path = folder / package.file
                if package.file in urls:
                    web.download(
                        urls[package.file], path, package.sha256, self._progress, package.size
                    )
                elif not path.exists() or file_sha256(path) != package.sha256:
                    path.unlink(missing_ok=True)
                    message = f"{package.file} is not on the index, or its copy here was damaged."
                    raise OperationFailed("not-found", message, ["Run the command again."])

    def _build(self, archives: list[PipPackage]) -> None:
        """With the locked Python where it runs here. Elsewhere only pure Python can be built."""
        bundle, section, ranks = self._bundle, self._section, self._target.tag_ranks()
        with TemporaryDirectory(dir=bundle.folder) as scratch:
            python = Path(sys.executable)
            if section.platform is host_platform().subdir and not section.venv:
                sources = bundle.sources(self._engines.sources)
                conda = Engines("rattler", sources, self._progress).installer
                conda.install(section.conda, Path(scratch), str(section.platform), self._progress)
                python = Prefix(Path(scratch)).python
            for package in archives:
                archive = bundle.wheel_file(package)
                wheel = self._engines.uv.build_wheel(archive, python, archive.parent)
                if not parse_wheel_filename(wheel.name)[3] & ranks.keys():
                    message = f"{package.file} must be compiled on {section.platform}."
                    raise OperationFailed("other-platform", message)
                size = wheel.stat().st_size
                built = package._replace(file=wheel.name, sha256=file_sha256(wheel), size=size)
                bundle.built[package.sha256] = built

    def _add_tfenv(self, folder: Path) -> None:
        requirements = [r for r in metadata.requires("tfenv") or () if "extra ==" not in r]
        package, content = own_wheel(requirements)
        write_atomically(folder / package.file, content)
        for python in _TOOL_PYTHONS:
            target = self._target._replace(python=python)
            self._fetch(self._engines.uv.resolve(WheelQuery(requirements, target)), target, folder)
