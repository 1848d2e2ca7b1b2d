"""Installing this machine's section of a lock into an empty folder."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from packaging.version import Version

from tfenv.base.errors import NoSolution
from tfenv.base.packages import PipPackage, address_of
from tfenv.base.processes import Children
from tfenv.base.progress import OnlyTransfers, Progress
from tfenv.base.requirements import package_name
from tfenv.base.values import Platform, size_text
from tfenv.engines.choice import Engines
from tfenv.engines.wheel_target import WheelTarget
from tfenv.install.bytecode import provide_bytecode
from tfenv.install.preflight import require_short_path, require_space
from tfenv.lock.bundle import Bundle
from tfenv.lock.generated_wheels import temporary_folder_of
from tfenv.lock.locked import Locked
from tfenv.machine.host import host_glibc
from tfenv.prefix.prefix import Prefix
from tfenv.prefix.record import Record


class Builder:
    def __init__(
        self, locked: Locked, engines: Engines, bundle: Bundle | None, progress: Progress
    ) -> None:
        self._locked, self._engines, self._progress = locked, engines, progress
        self._request, self._root = locked.request, locked.request.project.root
        self._section = section = locked.section()
        self._digest = section.digest()
        # Of the files that are not taken from the index.
        placed = (package for package in section.pip if package.location)
        self._addresses = {p.file: address_of(str(p.location), self._root) for p in placed}
        if bundle:
            self._section = section = bundle.installable(section)
            self._addresses = {p.file: bundle.wheel_file(p).as_uri() for p in section.pip}
        # NVIDIA's wheels that tfenv chose, which hold only data.
        chosen = {*map(package_name, section.pip_requirements)}
        chosen &= self._request.matrix.library_wheels()
        self._libraries = [package for package in section.pip if package.name in chosen]

    def is_built_in(self, prefix: Prefix) -> bool:
        record = prefix.usable_record
        return record is not None and record.digest == self._digest

    def build(self, prefix: Prefix) -> None:
        """Builds the environment, and leaves nothing there if that fails."""
        section, request = self._section, self._request
        require_short_path(prefix.path, request.name, request.matrix)
        require_space(section, prefix.path, self._engines.sources.cache, self._engines.uv.cache)
        record = Record(
            name=request.name,
            project=str(self._root),
            prefix=str(prefix),
            digest=self._digest,
            tensorflow=section.tensorflow,
            python=section.python,
            accelerator=section.accelerator,
        )
        prefix.write_record(record)
        try:
            self._install(prefix)
            prefix.update_record(complete=True)
            self.note_request(prefix)
        except BaseException:
            prefix.delete()
            raise

    def note_request(self, prefix: Prefix) -> None:
        """Records which GPUs are to be used. An earlier verdict was for the earlier ones."""
        record, cpu, ignored = prefix.record, self._request.spec.cpu, self._request.ignored_gpus
        if record and (record.cpu_asked, prefix.ignored_gpus) != (cpu, ignored):
            prefix.update_record(cpu_asked=cpu, ignored_gpus=ignored, report=None)

    def _install(self, prefix: Prefix) -> None:
        is_windows = self._section.platform is Platform.WINDOWS
        library = "Lib" if is_windows else f"lib/python{self._section.python}"
        site, children = prefix.path / library / "site-packages", Children()
        with ThreadPoolExecutor(1) as pool:
            # NVIDIA's wheels are most of the download, and need no Python to be unpacked.
            beside = pool.submit(children.run, self._install_libraries, site)
            try:
                self._install_python(prefix.path)
                self._install_wheels(prefix.python, site)
                self._install_unhashed(prefix.python)
                self._compile(prefix.python, site)
                beside.result()
            except BaseException:
                children.stop()
                raise

    def _install_libraries(self, site: Path) -> None:
        if not self._libraries:
            return
        if sys.platform == "linux":
            # Only this thread and its uv yield. TensorFlow then arrives first, and is
            # compiled while these are still unpacked.
            os.nice(10)
        target = WheelTarget(self._section.platform, self._section.exact_python, host_glibc())
        bars = OnlyTransfers(self._progress)
        self._engines.uv.install(self._libraries, target, self._addresses, bars, site)

    def _install_python(self, path: Path) -> None:
        section, engines, progress = self._section, self._engines, self._progress
        if not section.venv:
            conda, size = engines.installer, size_text(sum(p.size for p in section.conda) / 1e6)
            count = len(section.conda)
            progress.step(f"Installing {count} conda packages ({size}) with {conda.name}")
            conda.install(section.conda, path, str(section.platform), progress)
        elif python := engines.uv.installed_pythons().get(Version(section.python)):
            progress.step(f"Making a virtual environment from {python}")
            engines.uv.make_venv(python, path)
        else:
            missing = f"there is no Python {section.python}"
            message = f"The lock is for a virtual environment, and {missing}."
            hints = ["Put one on the PATH, or add --no-venv to take it from conda-forge."]
            raise NoSolution("venv", message, hints)

    def _install_wheels(self, python: Path, site: Path) -> None:
        # Locking cannot know every name under which conda ships a PyPI project.
        from_conda = {package_name(path.stem.split("-")[0]) for path in site.glob("*-info")}
        pip: list[PipPackage] = []
        for package in (p for p in self._section.pip if p.sha256 and p not in self._libraries):
            if package.name not in from_conda:
                pip.append(package)
            elif not package.generated:
                remark = f"Keeping conda's {package.name}, in place of {package.file}."
                self._progress.remark(remark)
        size = size_text(sum(package.size or 0 for package in (*pip, *self._libraries)) / 1e6)
        self._progress.step(f"Installing {len(pip) + len(self._libraries)} wheels ({size})")
        with temporary_folder_of(self._locked.wheels) as folder:
            generated = {name: (folder / name).as_uri() for name in self._locked.wheels}
            self._engines.uv.install(pip, python, self._addresses | generated, self._progress)

    def _install_unhashed(self, python: Path) -> None:
        unhashed = [f"{p.name} @ {p.location}" for p in self._section.pip if not p.sha256]
        unhashed += [f"-e {address_of(folder, self._root)}" for folder in self._section.editable]
        if unhashed:
            self._progress.step("Installing from git and from folders")
            self._engines.uv.install_unhashed(unhashed, python)

    def _compile(self, python: Path, site: Path) -> None:
        """Provides bytecode for a wheel of TensorFlow. conda's builds bring their own."""
        section = self._section
        if section.source == "pip":
            name = package_name(section.pip_requirements[0])
            build = next(package for package in section.pip if package.name == name)
            cache = self._engines.sources.cache / "bytecode"
            provide_bytecode(python, site, cache / f"{section.python}-{build.sha256[:16]}")
