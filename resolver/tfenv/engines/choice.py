"""Choosing the engines."""

import json
import os
from functools import cached_property
from pathlib import Path

from filelock import FileLock
from packaging.version import Version

from tfenv.base.errors import BadInput
from tfenv.base.processes import run_program
from tfenv.base.progress import SILENT, Progress
from tfenv.base.tables import one_of
from tfenv.base.userfolders import home_folder
from tfenv.base.values import Platform
from tfenv.engines.conda import CondaEngine, CondaQuery, virtual_system
from tfenv.engines.conda_programs import CondaProgram
from tfenv.engines.rattler import Rattler
from tfenv.engines.uv import Uv
from tfenv.machine.host import find_conda_programs, host_glibc, host_platform, program_version
from tfenv.sources.channels import Channels
from tfenv.sources.model import Sources

# Fastest first. These are the first versions that check a SHA-256 in an explicit list.
_OLDEST = {"micromamba": Version("2.0"), "mamba": Version("2.0"), "conda": Version("24.7")}
parse_engine = one_of(("auto", "rattler", *_OLDEST), "engine")


class Engines:
    def __init__(self, name: str | None, sources: Sources, progress: Progress) -> None:
        self._name = parse_engine(name or os.environ.get("TFENV_ENGINE") or "auto")
        self._programs = find_conda_programs()
        self.sources = sources
        self.channels = Channels(sources, self._programs, progress)
        self.uv = Uv(sources, self.python_for)
        self._progress = progress
        self.rattler = Rattler(sources, self.channels)
        if self._name in _OLDEST and (obstacle := self._obstacle(self._name)):
            hint = "--engine rattler needs nothing but Python."
            raise BadInput("unusable-engine", f"--engine {self._name}: {obstacle}.", [hint])

    @cached_property
    def solver(self) -> CondaEngine:
        """Solving needs no package cache, and one solver everywhere gives one answer."""
        return self._engine("rattler" if self._name == "auto" else self._name)

    @cached_property
    def installer(self) -> CondaEngine:
        """The user's own program shares its cache, unless TFENV_CACHE_DIR has moved that."""
        if self._name != "auto":
            return self._engine(self._name)
        shares = not (self.sources.cache_is_moved or self.sources.offline)
        usable = (name for name in _OLDEST if shares and not self._obstacle(name))
        return self._engine(next(usable, "rattler"))

    def named_prefix(self, name: str) -> Path:
        """Where `conda activate NAME` looks."""
        order = [self._name, "conda", "mamba", "micromamba"]
        for program in filter(None, map(self._programs.get, order)):
            try:
                info = json.loads(run_program([program, "info", "--json"], timeout=60).output)
            except (OSError, ValueError):
                continue
            folders = [Path(p) for p in info.get("envs_dirs") or info.get("envs directories") or ()]
            taken = (folder for folder in folders if (folder / name).exists())
            writable = (f for f in folders if os.access(f if f.exists() else f.parent, os.W_OK))
            if folder := next(taken, None) or next(writable, None):
                return (folder / name).resolve()
        return home_folder() / ".conda" / "envs" / name

    def python_for(self, line: Version) -> Path:
        """This machine's own, or else conda-forge's, which is kept in the cache."""
        if own := self.uv.installed_pythons().get(line):
            return own
        platform, prefix = host_platform().subdir, self.sources.cache / "pythons" / str(line)
        with FileLock(prefix.with_name(f"{line}.lock")):
            if not (prefix / "complete").exists():
                self._progress.step(f"Fetching Python {line}, to read a source archive with")
                virtual = virtual_system(platform, host_glibc(), cpu_level=1)
                query = CondaQuery([f"python={line}"], ["conda-forge"], str(platform), virtual)
                self.rattler.install(self.rattler.solve(query), prefix, str(platform), SILENT)
                (prefix / "complete").touch()
        return prefix / ("python.exe" if platform is Platform.WINDOWS else "bin/python")

    def _engine(self, name: str) -> CondaEngine:
        if name == "rattler":
            return self.rattler
        return CondaProgram(name, self._programs[name], self.sources, self.channels)

    def _obstacle(self, name: str) -> str | None:
        if name not in self._programs:
            return f"there is no {name} on the PATH"
        if not (version := program_version(self._programs[name])):
            return f"{self._programs[name]} does not start, or does not print its version"
        if Version(version) < _OLDEST[name]:
            return f"tfenv needs {name} {_OLDEST[name]} or later, and this is {version}"
        return None
