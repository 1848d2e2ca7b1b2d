"""Installing this machine's section of a lock into an empty folder."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from packaging.version import Version

from tfenv.base.errors import NoSolution
from tfenv.base.packages import PipPackage, address_of
from tfenv.base.processes import Children
from tfenv.base.progress import OnlyTransfers, Progress
from tfenv.base.requirements import (
    TENSORFLOW_PACKAGES,
    name_of_info_folder,
    package_name,
    second_tensorflow,
)
from tfenv.base.textfiles import read_system_file
from tfenv.base.userfolders import require_writable
from tfenv.base.values import Platform, either, size_text
from tfenv.engines.choice import Engines
from tfenv.engines.uv import Destination
from tfenv.engines.wheel_target import WheelTarget
from tfenv.install.addition import Addition, added_wheels
from tfenv.install.bytecode import provide_bytecode
from tfenv.install.conda_packages import CondaInstaller
from tfenv.install.folders import install_folder
from tfenv.install.incomplete import incomplete_wheels
from tfenv.install.line import Line
from tfenv.install.local_changes import (
    LocalChanges,
    PackageChange,
    installed_versions,
    package_changes,
)
from tfenv.install.own_copies import copy_linked_files, patched_wheels
from tfenv.install.preflight import require_short_path, require_space
from tfenv.install.wheels import WheelInstaller
from tfenv.lock.bundle import Bundle
from tfenv.lock.generated_wheels import temporary_folder_of
from tfenv.lock.locked import Locked
from tfenv.lock.lockfile import Section
from tfenv.machine.host import host_glibc
from tfenv.prefix.contents import Inventory, is_in_usual_place, signature, sort_files
from tfenv.prefix.jobs import add_job_hook, running_job
from tfenv.prefix.prefix import Prefix, require_usable_path
from tfenv.prefix.record import Record

# How the names of NVIDIA's wheels begin, and the folder that they all write to.
_LIBRARIES = "nvidia"


class Builder:
    def __init__(
        self, locked: Locked, engines: Engines, bundle: Bundle | None, progress: Progress
    ) -> None:
        self._locked, self._engines, self._progress = locked, engines, progress
        self._request, self._root = locked.request, locked.request.project.root
        self._section = section = locked.section()
        self.digest, self._line = section.digest(), Line(engines.sources.cache)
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
        return record is not None and record.digest == self.digest

    def local_changes(self, prefix: Prefix) -> LocalChanges:
        contents = prefix.contents()
        files = sorted([*contents.edited, *contents.missing])
        return LocalChanges(prefix.path, self.package_changes(prefix), files)

    def package_changes(self, prefix: Prefix) -> list[PackageChange]:
        changes = package_changes(prefix, self._section, self._root)
        if prefix.record and prefix.record.packages is None:
            moved = {package_name(move.package) for move in self._locked.moves}
            return [change for change in changes if package_name(change.name) not in moved]
        return changes

    def build(self, prefix: Prefix, project_id: str, in_store: bool) -> None:
        """Builds the environment, and leaves nothing there if that fails."""
        section, request = self._section, self._request
        require_usable_path(prefix.path)
        require_writable(prefix.path, "the environment", "Choose another folder with --prefix.")
        require_short_path(prefix.path, request.name, request.matrix)
        require_space(section, prefix.path, self._engines.sources.cache, self._engines.uv.cache)
        record = Record(
            name=request.name,
            project=str(self._root),
            prefix=str(prefix),
            digest=self.digest,
            tensorflow=section.tensorflow,
            python=section.python,
            accelerator=section.accelerator,
            project_id=project_id,
            in_store=in_store,
        )
        try:
            inventory = self._install(prefix, record)
            patched, incomplete = patched_wheels(inventory), incomplete_wheels(inventory)
            if damaged := sorted({*patched, *incomplete}):
                harm = "had lost files" if incomplete else "had been patched"
                self._progress.remark(
                    f"The cache's {either(damaged, 'and')} {harm}. Fetching again."
                )
                self._engines.uv.forget(damaged)
                prefix.delete()
                inventory = self._install(prefix, record)
            self._finish(prefix, record, inventory)
        except BaseException:
            prefix.delete()
            raise

    def add_to(self, prefix: Prefix, old: Section) -> Addition | None:
        """Begins to turn a build of ``old`` into one of this lock, if that is only an addition."""
        record, added = prefix.usable_record, added_wheels(old, self._section)
        if not (added and record and record.digest == old.digest() and record.packages):
            return None
        if running_job(prefix.path) or record.packages != installed_versions(prefix):
            return None
        self._progress.step(f"Installing {either([package.name for package in added], 'and')}")

        def install_into(stage: Path) -> None:
            staged = Destination(prefix.python, stage)
            self._wheels().install(added, staged, self._addresses, self._progress)

        addition = Addition(prefix, record)
        return addition if addition.begin(install_into) else None

    def prepare(self, prefix: Prefix) -> None:
        """Readies a finished build for use. An earlier verdict holds only for the same GPUs."""
        add_job_hook(prefix.path, self._site(prefix))
        record, cpu, ignored = prefix.record, self._request.spec.cpu, self._request.ignored_gpus
        if record and (record.cpu_asked, prefix.ignored_gpus) != (cpu, ignored):
            prefix.update_record(cpu_asked=cpu, ignored_gpus=ignored, report=None)

    def _finish(self, prefix: Prefix, record: Record, inventory: Inventory) -> None:
        _require_one_tensorflow(self._site(prefix))
        copy_linked_files(inventory)
        record = replace(record, complete=True, packages=installed_versions(prefix), made={})
        found = sort_files(inventory, record)
        # Elsewhere, a file may have been put there by the user meanwhile.
        unlisted = [name for name in found.added if record.in_store or is_in_usual_place(name)]
        names = [*unlisted, *found.edited, *found.missing]
        prefix.write_record(replace(record, made={n: signature(prefix.path / n) for n in names}))
        self.prepare(prefix)

    def _site(self, prefix: Prefix) -> Path:
        is_windows = self._section.platform is Platform.WINDOWS
        library = "Lib" if is_windows else f"lib/python{self._section.python}"
        return prefix.path / library / "site-packages"

    def _install(self, prefix: Prefix, record: Record) -> Inventory:
        prefix.write_record(record)
        site, children = self._site(prefix), Children()
        self._line = Line(self._engines.sources.cache)
        with ThreadPoolExecutor(1) as pool:
            # NVIDIA's wheels are most of the download, and need no Python to be unpacked.
            beside = pool.submit(children.run, self._install_libraries, site)
            try:
                self._install_python(prefix.path)
                self._install_wheels(prefix.python, site)
                self._install_unhashed(prefix)
                self._compile(prefix.python, site)
                are_apart = all(each.name.startswith(_LIBRARIES) for each in self._libraries)
                early = _copy_all_but_libraries(prefix) if are_apart and not beside.done() else None
                beside.result()
            except BaseException:
                self._line.is_stopped = True
                children.stop()
                raise
        if not early:
            return Inventory.of(prefix.path, prefix.site_folders)
        early.add_wheels(prefix.site_folders, _LIBRARIES)
        return early

    def _install_libraries(self, site: Path) -> None:
        if not self._libraries:
            return
        if sys.platform == "linux":
            # Only this thread and its uv yield. TensorFlow then arrives first, and is
            # compiled while these are still unpacked.
            os.nice(10)
        target = WheelTarget(self._section.platform, self._section.exact_python, host_glibc())
        bars = OnlyTransfers(self._progress)
        self._wheels().install(self._libraries, Destination(target, site), self._addresses, bars)

    def _wheels(self) -> WheelInstaller:
        target, engines = self._locked.wheel_target(self._section), self._engines
        return WheelInstaller(engines.uv, target, self._line, engines.sources.cache)

    def _install_python(self, path: Path) -> None:
        section, engines, progress = self._section, self._engines, self._progress
        if not section.venv:
            conda, size = engines.installer, size_text(sum(p.size for p in section.conda) / 1e6)
            count = len(section.conda)
            progress.step(f"Installing {count} conda packages ({size}) with {conda.name}")
            installer = CondaInstaller(engines, self._line, str(section.platform), progress)
            installer.install(section.conda, path)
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
        from_conda = {name_of_info_folder(path) for path in site.glob("*-info")}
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
            self._wheels().install(
                pip, Destination(python), self._addresses | generated, self._progress
            )

    def _install_unhashed(self, prefix: Prefix) -> None:
        uv = self._engines.uv
        if commits := [f"{p.name} @ {p.location}" for p in self._section.pip if not p.sha256]:
            self._progress.step("Installing from git")
            uv.install_unhashed(commits, prefix.python, prefix.program_folders)
        for folder in self._section.editable:
            self._progress.step(f"Installing the folder {folder}, which runs its build")
            install_folder(folder, self._root, prefix, uv)

    def _compile(self, python: Path, site: Path) -> None:
        """Provides bytecode for a wheel of TensorFlow. conda's builds bring their own."""
        section = self._section
        if section.source == "pip":
            name = package_name(section.pip_requirements[0])
            build = next(package for package in section.pip if package.name == name)
            cache = self._engines.sources.cache / "bytecode"
            provide_bytecode(python, site, cache / f"{section.python}-{build.sha256[:16]}")


def _copy_all_but_libraries(prefix: Prefix) -> Inventory | None:
    """None if a wheel was patched in the cache, which shows only while its files are linked."""
    inventory = Inventory.of(prefix.path, prefix.site_folders, without=_LIBRARIES)
    if patched_wheels(inventory):
        return None
    # Two threads take twice the processor's time, which the unpacking needs.
    copy_linked_files(inventory, threads=1)
    # Marked as done, so that the later copying passes over them.
    for name, file in inventory.files.items():
        inventory.files[name] = file._replace(links=1)
    return inventory


def _require_one_tensorflow(site: Path) -> None:
    """A package of any name may hold TensorFlow's files."""
    listings = site.glob("*.dist-info/RECORD")
    owners = [
        p.parent for p in listings if "\ntensorflow/__init__.py," in f"\n{read_system_file(p)}"
    ]
    names = sorted(map(name_of_info_folder, owners))
    if len(names) > 1 and set(names) - TENSORFLOW_PACKAGES:
        raise second_tensorflow(names)
