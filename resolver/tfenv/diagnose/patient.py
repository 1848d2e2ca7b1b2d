"""The environment under examination, and what a finding's repair would take."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

from tfenv.errors import OperationFailed
from tfenv.findings.catalogue import Finding, load_catalogue
from tfenv.install.prefix import Record, read_record
from tfenv.installed import Distribution, distributions_in, is_environment
from tfenv.machine.host import read_system_file
from tfenv.machine.model import Machine
from tfenv.matrix.model import Matrix, Release
from tfenv.probes import probe_path
from tfenv.processes import run_program
from tfenv.published.wheel_facts import says_cuda_build, stated_version
from tfenv.verify.needs import Needs, needs_of

_BUILD_NAMES = re.compile(
    r"(intel-|nvidia-)?tensorflow(-(gpu|cpu|intel|macos|cpu-aws|aarch64|rocm|directml|cuda13))?"
    r"|tf-nightly(-(gpu|cpu|intel))?"
)


class Repair(NamedTuple):
    """``install`` has requirements, for whichever installer owns each, and ``libraries`` NVIDIA's.

    ``build`` is the one TensorFlow to put in place of all that are there.
    """

    install: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()
    build: str | None = None
    startup: bool = False


class Diagnosed(NamedTuple):
    finding: Finding
    repair: Repair | None = None


@dataclass(frozen=True, kw_only=True)
class Patient:
    """``path`` is its sys.path, and ``env`` the variables that it would be started with."""

    python: Path
    version: Version
    prefix: Path
    path: tuple[Path, ...]
    user_site: Path | None
    bits: int
    processor: str
    has_startup: bool
    env: Mapping[str, str]
    machine: Machine
    matrix: Matrix

    def found(
        self, code: str, message: str | None = None, repair: Repair | None = None
    ) -> Diagnosed:
        release = self.release.version if self.release else None
        return Diagnosed(load_catalogue(self.matrix.folder).finding(code, message, release), repair)

    @property
    def is_system(self) -> bool:
        return not is_environment(self.prefix)

    @property
    def is_conda(self) -> bool:
        return (self.prefix / "conda-meta").is_dir()

    def holds(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self.prefix)

    @cached_property
    def record(self) -> Record | None:
        return read_record(self.prefix)

    @cached_property
    def everything(self) -> list[Distribution]:
        return distributions_in(dict.fromkeys(self.path))

    @cached_property
    def packages(self) -> dict[str, Distribution]:
        """The copy of each that Python imports."""
        return {each.name: each for each in reversed(self.everything)}

    def version_of(self, name: str) -> Version | None:
        try:
            return Version(self.packages[name].version) if name in self.packages else None
        except InvalidVersion:
            return None

    @cached_property
    def site(self) -> Path | None:
        """The folder from which TensorFlow is imported."""
        return next((folder for folder in self.path if (folder / "tensorflow").is_dir()), None)

    @cached_property
    def builds(self) -> list[Distribution]:
        """The packages that wrote TensorFlow's files there, the last one first."""
        named = [d for d in self.everything if _BUILD_NAMES.fullmatch(d.name)]
        real = [d for d in named if d.info.parent == self.site and _has_files(d, self.matrix)]
        return sorted(real, key=_installed_at, reverse=True)

    @cached_property
    def tensorflow(self) -> Version | None:
        number = self.builds and re.match(
            r"[0-9]+\.[0-9]+\.[0-9]+(\.post[0-9])?", self.builds[0].version
        )
        return Version(number[0]) if number else None

    @property
    def release(self) -> Release | None:
        return self.matrix.releases.get(self.tensorflow) if self.tensorflow else None

    @cached_property
    def core(self) -> Path | None:
        """1.15 to 2.1 keep their files in a second folder."""
        folders = (self.site / name for name in ("tensorflow_core", "tensorflow") if self.site)
        return next((folder for folder in folders if (folder / "python").is_dir()), None)

    @cached_property
    def _build_info(self) -> str:
        return read_system_file(self.core / "python/platform/build_info.py") if self.core else ""

    @property
    def is_cuda_build(self) -> bool:
        says = says_cuda_build(self._build_info)
        return (
            says if says is not None else any(b.name == "tensorflow-gpu" for b in self.builds[:1])
        )

    @cached_property
    def needs(self) -> Needs | None:
        """Of its CUDA build, also where a CPU build has overwritten that."""
        gpu = next((build for build in self.builds if build.name == "tensorflow-gpu"), None)
        version = str(self.tensorflow) if self.is_cuda_build else gpu.version if gpu else ""
        said = (stated_version(self._build_info, name) for name in ("cuda", "cudnn"))
        return needs_of(self.matrix, self.machine.platform, version, *said)

    @property
    def wants_gpu(self) -> bool:
        has_gpu = bool(self.machine.gpus or self.machine.problems)
        return has_gpu and not (self.record and self.record.cpu_asked)


def admit(python: Path, env: Mapping[str, str], machine: Machine, matrix: Matrix) -> Patient:
    try:
        finished = run_program([python, probe_path("interpreter")], timeout=60, env=env)
        said, answer = finished.errors, re.search(r"(?m)^tfenv:(\{.*\})$", finished.output)
    except OSError as error:
        said, answer = str(error.strerror), None
    if not answer:
        last = "".join(said.strip().splitlines()[-1:]) or "it gave no answer"
        hint = "PYTHONHOME may be set, or the environment was moved. `tfenv create` builds another."
        raise OperationFailed("python-broken", f"{python} does not start: {last}", [hint])
    facts = json.loads(answer[1])
    return Patient(
        python=python,
        version=Version(re.sub(r"[^0-9.].*", "", facts["version"])),
        prefix=Path(facts["prefix"]).resolve(),
        path=tuple(Path(folder).resolve() for folder in facts["path"]),
        user_site=Path(facts["user_site"]).resolve() if facts["user_site"] else None,
        bits=facts["bits"],
        processor=facts["processor"],
        has_startup=facts["has_startup"],
        env=env,
        machine=machine,
        matrix=matrix,
    )


def _installed_at(build: Distribution) -> int:
    record = build.info / "RECORD"
    return (record if record.exists() else build.info).stat().st_mtime_ns


def _has_files(build: Distribution, matrix: Matrix) -> bool:
    """Some only depend on the package that has them."""
    if build.is_placeholder:
        return False
    listing = read_system_file(build.info / "RECORD")
    is_stub = build.name == "tensorflow-gpu" and build.version == matrix.empty_gpu_version
    return not is_stub and (not listing or bool(re.search(r"(?m)^tensorflow(_core)?/", listing)))
