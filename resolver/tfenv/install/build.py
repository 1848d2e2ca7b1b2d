"""Installing one section of a lock into a prefix."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from packaging.version import Version

from tfenv.engines.choice import Engines
from tfenv.engines.wheel_target import WheelTarget
from tfenv.envfiles.lockfile import Section
from tfenv.envfiles.wheels import temporary_folder_of
from tfenv.errors import NoSolution
from tfenv.install.bytecode import provide_bytecode
from tfenv.install.prefix import Record, python_in, write_record
from tfenv.install.store import delete_prefix
from tfenv.machine.host import host_glibc
from tfenv.packages import PipPackage, address_of
from tfenv.processes import Children
from tfenv.progress import OnlyTransfers, Progress
from tfenv.requirements import package_name
from tfenv.values import Platform, size_text

_LIBRARY = re.compile(r"nvidia-(cu|n)[a-z-]+-cu1[0-9]")


class Builder:
    """``wheels`` are the generated ones, and ``addresses`` those of files not on the index."""

    def __init__(
        self,
        record: Record,
        section: Section,
        wheels: Mapping[str, bytes],
        addresses: Mapping[str, str],
        engines: Engines,
        progress: Progress,
    ) -> None:
        self._record, self._section = record, section
        self._wheels, self._addresses = wheels, addresses
        self._engines, self._progress = engines, progress
        self._prefix = Path(record.prefix)
        library = "Lib" if section.platform is Platform.WINDOWS else f"lib/python{section.python}"
        self._site = self._prefix / library / "site-packages"
        # Those of tfenv's own choosing, which hold only data.
        chosen = {package_name(text) for text in section.pip_requirements}
        self._libraries = [
            p for p in section.pip if p.name in chosen and _LIBRARY.fullmatch(p.name)
        ]

    def build(self) -> None:
        """Builds at ``record.prefix``, and leaves nothing there if it fails."""
        write_record(self._prefix, self._record)
        try:
            self._install()
            write_record(self._prefix, replace(self._record, complete=True))
        except BaseException:
            delete_prefix(self._prefix)
            raise

    def _install(self) -> None:
        children = Children()
        with ThreadPoolExecutor(1) as pool:
            # NVIDIA's wheels are most of the download, and need no Python to be unpacked.
            beside = pool.submit(children.run, self._install_libraries)
            try:
                self._install_python()
                self._install_wheels()
                self._install_unhashed()
                self._compile()
                beside.result()
            except BaseException:
                children.stop()
                raise

    def _install_libraries(self) -> None:
        if self._libraries:
            if sys.platform == "linux":
                # Only this thread and its uv yield. TensorFlow then arrives first, and is
                # compiled while these are still unpacked.
                os.nice(10)
            target = WheelTarget(self._section.platform, self._section.exact_python, host_glibc())
            uv, bars = self._engines.uv, OnlyTransfers(self._progress)
            uv.install(self._libraries, target, self._addresses, bars, self._site)

    def _install_python(self) -> None:
        section, engines, progress = self._section, self._engines, self._progress
        if not section.venv:
            conda, size = engines.installer, size_text(sum(p.size for p in section.conda) / 1e6)
            progress.step(
                f"Installing {len(section.conda)} conda packages ({size}) with {conda.name}"
            )
            conda.install(section.conda, self._prefix, str(section.platform), progress)
        elif python := engines.uv.installed_pythons().get(Version(section.python)):
            progress.step(f"Making a virtual environment from {python}")
            engines.uv.make_venv(python, self._prefix)
        else:
            message = (
                f"The lock is for a virtual environment, and there is no Python {section.python}."
            )
            hints = ["Put one on the PATH, or add --no-venv to take it from conda-forge."]
            raise NoSolution("venv", message, hints)

    def _install_wheels(self) -> None:
        pip = self._not_from_conda(
            [p for p in self._section.pip if p.sha256 and p not in self._libraries]
        )
        size = size_text(sum(package.size or 0 for package in (*pip, *self._libraries)) / 1e6)
        self._progress.step(f"Installing {len(pip) + len(self._libraries)} wheels ({size})")
        with temporary_folder_of(self._wheels) as folder:
            addresses = {**self._addresses, **{n: (folder / n).as_uri() for n in self._wheels}}
            self._engines.uv.install(pip, python_in(self._prefix), addresses, self._progress)

    def _not_from_conda(self, packages: Sequence[PipPackage]) -> list[PipPackage]:
        """Locking cannot know every name under which conda ships a PyPI project."""
        present = {package_name(path.stem.split("-")[0]) for path in self._site.glob("*-info")}
        for package in packages:
            if package.name in present and not package.generated:
                self._progress.remark(
                    f"Keeping conda's {package.name}, in place of {package.file}."
                )
        return [package for package in packages if package.name not in present]

    def _install_unhashed(self) -> None:
        section, root = self._section, Path(self._record.project)
        commits = [f"{p.name} @ {p.location}" for p in section.pip if not p.sha256]
        if unhashed := [
            *commits,
            *(f"-e {address_of(folder, root)}" for folder in section.editable),
        ]:
            self._progress.step("Installing from git and from folders")
            self._engines.uv.install_unhashed(unhashed, python_in(self._prefix))

    def _compile(self) -> None:
        """conda's builds bring their bytecode."""
        section = self._section
        if section.source == "pip":
            name = package_name(section.pip_requirements[0])
            build = next(package for package in section.pip if package.name == name)
            kept = (
                self._engines.sources.cache / "bytecode" / f"{section.python}-{build.sha256[:16]}"
            )
            provide_bytecode(self._prefix, self._site, kept)
