"""What the matrix knows, as values. The files in compat_matrix/ explain each field."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from tfenv.base.packages import spec_name
from tfenv.base.values import DriverVersion, Platform, are_all_before, line_of


class Citation(NamedTuple):
    how: str
    source: str


Evidence = tuple[Citation, ...]


def is_known_as(how: str, evidence: Evidence) -> bool:
    return any(citation.how == how for citation in evidence)


def is_unconfirmed(evidence: Evidence) -> bool:
    return is_known_as("unconfirmed", evidence)


@dataclass(frozen=True, slots=True, kw_only=True)
class Library:
    """Packages that bring CUDA, cuDNN, ptxas or a helper of theirs."""

    name: str
    cuda: Version | None
    cudnn: Version | None
    ptxas: Version | None
    capabilities: tuple[Version, ...]
    doubtful_below: Version | None
    platforms: tuple[Platform, ...]
    unconfirmed_on: tuple[Platform, ...]
    glibc: Version | None
    conda: tuple[str, ...]
    channels: tuple[str, ...]
    pip: tuple[str, ...]
    aliases: Mapping[str, str]
    megabytes: int | None
    evidence: Evidence


class LibrarySet(NamedTuple):
    """One exact set of CUDA libraries."""

    members: tuple[Library, ...]
    cuda: Version
    cudnn: Version
    ptxas: Version | None

    @property
    def cudnn_library(self) -> Library | None:
        """None for a set that was found installed, which has no members."""
        return next((member for member in self.members if member.cudnn), None)

    def serves(self, platform: Platform) -> bool:
        return all(platform in member.platforms for member in self.members)


class GpuCode(NamedTuple):
    machine_code: tuple[Version, ...]
    portable_ptx: tuple[Version, ...]
    specific_ptx: tuple[Version, ...]
    mostly_ptx: Version | None
    ptx_cuda: Version | None
    evidence: Evidence

    def machine_code_for(self, capability: Version) -> Version | None:
        return _nearest_in_family(self.machine_code, capability)

    def has_ptx_for(self, capability: Version) -> bool:
        return capability in self.specific_ptx or any(t <= capability for t in self.portable_ptx)


class CudaBuild(NamedTuple):
    """What one CUDA build of TensorFlow needs, and the GPU code that it holds.

    ``launches`` has each capability that it was tried on: the error there, or None.
    ``xla_errors`` has those on which it launched, except for XLA's matrix products.
    """

    cuda: Version
    cudnn: SpecifierSet
    loads: Mapping[str, str]
    sets: tuple[LibrarySet, ...]
    code: GpuCode
    evidence: Evidence
    needs_virtual_memory: bool = False
    launches: Mapping[Version, str | None] = {}
    xla_errors: Mapping[Version, str] = {}

    def error_on(self, capability: Version) -> str | None:
        """An untried capability is compiled for as the nearest below it, so it fails as that."""
        tried = _nearest_in_family(self.launches, capability)
        return self.launches[tried] if tried else None


def _nearest_in_family(known: Iterable[Version], capability: Version) -> Version | None:
    nearest = max(filter(capability.__ge__, known), default=None)
    return nearest if nearest and nearest.major == capability.major else None


class Compiler(NamedTuple):
    """How the releases from ``first`` on compile for a GPU while they run."""

    first: Version
    roots: tuple[str, ...]
    needs_ptxas: bool
    falls_back_to_driver: bool
    never_falls_back_on: tuple[Platform, ...]
    has_first_use_kernels: bool

    def falls_back_on(self, platform: Platform) -> bool:
        """Whether the driver compiles there for a card that ptxas does not know."""
        return self.falls_back_to_driver and platform not in self.never_falls_back_on


class Layout(NamedTuple):
    """Where NVIDIA's wheels put their files, and how these are loaded."""

    linux_folders: tuple[str, ...] = ()
    windows_folders: tuple[str, ...] = ()
    compiler_folders: tuple[str, ...] = ()
    alias_folders: tuple[str, ...] = ()
    system_libraries: tuple[str, ...] = ()
    load_order: tuple[str, ...] = ()


class CondaOrigin(NamedTuple):
    channel: str
    pattern: str
    exact: Mapping[tuple[Version, Version], str]
    first_build_number: int
    also: tuple[str, ...]
    builds_per_level: int | None = None

    def level_and_number(self, build_number: int) -> tuple[int, int]:
        """The x86-64 level that a build needs, and the number that it has for level 1."""
        if not self.builds_per_level:
            return 1, build_number
        above = build_number % 100 // self.builds_per_level
        return 1 + above, build_number - above * self.builds_per_level

    def pattern_for(self, python: Version) -> str:
        return self.pattern.replace("{py}", f"{python.major}{python.minor}")


class Build(NamedTuple):
    """A TensorFlow for some Pythons of one platform. ``location`` is that of --wheel."""

    source: str
    platform: Platform
    package: str
    pythons: tuple[Version, ...]
    glibc: Version | None
    megabytes: int | None
    cuda: CudaBuild | None
    evidence: Evidence
    conda: CondaOrigin | None = None
    location: str | None = None


class Caution(NamedTuple):
    releases: frozenset[Version] | None
    libraries: tuple[str, ...]
    from_capability: Version | None
    driver_below: DriverVersion | None
    message: str
    evidence: Evidence


class PluginDevice(NamedTuple):
    """A GPU that TensorFlow reaches through a plugin, and that every such machine has."""

    accelerator: str
    title: str
    platform: Platform
    package: str
    has_xla: bool


class MetalPlugin(NamedTuple):
    requirement: str
    pythons: tuple[Version, ...]
    evidence: Evidence
    warning: str | None = None


class PackageLimit(NamedTuple):
    """Versions of a dependency that suit a release: declared, cap, add or override."""

    role: str
    package: str
    versions: SpecifierSet
    pythons: tuple[Version, ...] | None
    why: str | None
    evidence: Evidence


class Pairing(NamedTuple):
    """Some versions of a companion, and the releases that they go with."""

    first: Version
    below: Version
    made_for: tuple[Version, ...]
    may_work: tuple[Version, ...]
    pythons: tuple[Version, ...] | None
    not_with: str | None
    adds: tuple[str, ...]
    limits: tuple[str, ...]
    only_if_asked: bool = False
    risk: str | None = None

    def covers(self, version: Version) -> bool:
        return self.first <= version < self.below


class Framework(NamedTuple):
    """Some versions of PyTorch or JAX. With no ``cuda`` they take no NVIDIA wheels."""

    package: str
    extras: tuple[str, ...]
    versions: str
    needs: str
    releases: tuple[Version, ...]
    cuda: LibrarySet | None
    pythons: tuple[Version, ...] | None
    from_capability: Version | None


class Clash(NamedTuple):
    """Where it ``is_undeclared``, nothing else may bring the package that is needed."""

    when: str
    needs: str
    why: str
    is_undeclared: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Release:
    """``released`` is the date of its line, and ``published`` its own."""

    version: Version
    line: Version
    released: str
    published: str
    preferred_python: Version
    needs_avx: bool
    builds: tuple[Build, ...]
    metal: MetalPlugin | None
    limits: tuple[PackageLimit, ...]

    def limits_for(self, python: Version) -> list[PackageLimit]:
        return [limit for limit in self.limits if limit.pythons is None or python in limit.pythons]

    def takes(self, package: str, version: Version) -> bool:
        """Whether that version is within all of its limits, on every Python."""
        return all(version in limit.versions for limit in self.limits if limit.package == package)

    def takes_any(self, package: str, versions: SpecifierSet) -> bool:
        """False only where a limit that holds on every Python excludes all of those versions."""
        limits = (each for each in self.limits if each.package == package and not each.pythons)
        return not any(limit.versions.is_disjoint(versions) for limit in limits)


class Architecture(NamedTuple):
    name: str
    first_cuda: Version
    last_cuda: Version | None
    last_driver: DriverVersion | None
    evidence: Evidence


class GpuModel(NamedTuple):
    name: str
    capability: Version


class OtherVendor(NamedTuple):
    """``routes`` say, for each platform, how TensorFlow can use its GPUs without tfenv."""

    name: str
    pattern: str
    routes: Mapping[Platform, str]


@dataclass(frozen=True)
class Drivers:
    """Driver versions by CUDA version, then by driver family."""

    shipped: Mapping[Version, Mapping[str, DriverVersion]]
    minor_version_floors: Mapping[int, Mapping[str, DriverVersion]]
    evidence: Evidence

    def shipped_with(self, cuda: Version, family: str) -> DriverVersion | None:
        """The first driver that compiles this CUDA's PTX. None for CUDA older than the table."""
        by_family = self.shipped.get(line_of(cuda))
        return by_family[family] if by_family else None

    def floor(self, cuda: Version, family: str) -> DriverVersion:
        """The first driver that runs this CUDA's machine code."""
        floors = [self.shipped[line_of(cuda)][family]]
        if cuda.major in self.minor_version_floors:
            floors.append(self.minor_version_floors[cuda.major][family])
        return min(floors)

    @cached_property
    def _branches(self) -> list[int]:
        return sorted(first["linux"].major for first in self.shipped.values())

    def branch_of(self, driver: DriverVersion) -> int:
        """A branch is named for its Linux drivers. On Windows it goes on: 582.78 is still 580."""
        index = bisect_right(self._branches, driver.major)
        return self._branches[index - 1] if index else driver.major

    def meets(self, driver: DriverVersion, floor: DriverVersion) -> bool:
        """A bare number such as 525 stands for the latest driver of its branch."""
        if len(driver.release) == 1:
            return self.branch_of(driver) >= self.branch_of(floor)
        return driver >= floor

    def newest_cuda(self, driver: DriverVersion, family: str) -> Version:
        """What nvidia-smi would print as the driver's CUDA version."""
        known = [cuda for cuda, first in self.shipped.items() if self.meets(driver, first[family])]
        return max(known, default=min(self.shipped))

    def milestones(self, family: str) -> list[DriverVersion]:
        """Every version at which something starts to work, oldest first."""
        tables = [*self.shipped.values(), *self.minor_version_floors.values()]
        return sorted({table[family] for table in tables})


@dataclass(frozen=True, slots=True, kw_only=True)
class Matrix:
    version: str
    folder: Path
    releases: Mapping[Version, Release]
    pythons: tuple[Version, ...]
    oldest_python: Version
    other_megabytes: int
    longest_windows_path: int
    drivers: Drivers
    libraries: Mapping[str, Library]
    layout: Layout
    plugin_devices: tuple[PluginDevice, ...]
    cudnn_floors: Mapping[Version, Version]
    cudnns_with_zlib: SpecifierSet
    empty_gpu_version: str
    other_sets: tuple[LibrarySet, ...]
    pypi_names: Mapping[str, str]
    architectures: Mapping[Version, Architecture]
    safe_cuda_from_capability: Version
    oldest_safe_cuda: Version
    wsl2_oldest_capability: Version
    wsl2_driver: DriverVersion
    gpus: tuple[GpuModel, ...]
    arm_only_gpus: tuple[str, ...]
    other_vendors: tuple[OtherVendor, ...]
    cautions: tuple[Caution, ...]
    compilers: tuple[Compiler, ...]
    companions: Mapping[str, tuple[Pairing, ...]]
    frameworks: tuple[Framework, ...]
    clashes: tuple[Clash, ...]
    source_only: tuple[str, ...]
    channel_terms: Mapping[str, str | None]
    sources: Mapping[str, str]

    @property
    def usable_pythons(self) -> list[Version]:
        return [python for python in self.pythons if python >= self.oldest_python]

    @property
    def newest_paired(self) -> Version:
        """The last release that the table of companions was written for."""
        return self.companions["keras"][-1].made_for[-1]

    @property
    def oldest_keras(self) -> Version:
        return self.companions["keras"][0].first

    def first_working(self, companion: str, versions: SpecifierSet) -> Pairing | None:
        """Its first versions that work whole with any release, if all of these are older."""
        rows = self.companions.get(companion)
        if rows and rows[0].only_if_asked and are_all_before(versions, rows[0].first):
            return rows[0]
        return None

    def releases_in_line(self, version: Version) -> list[Release]:
        """Those with the same first two numbers, oldest first."""
        return [each for each in self.releases.values() if each.line == line_of(version)]

    def plugin_device(self, platform: Platform) -> PluginDevice | None:
        return next((each for each in self.plugin_devices if each.platform is platform), None)

    def library_wheels(self) -> set[str]:
        return {spec_name(pin) for library in self.libraries.values() for pin in library.pip}

    def compiler_of(self, release: Version) -> Compiler:
        earlier = [compiler for compiler in self.compilers if compiler.first <= release]
        return earlier[-1] if earlier else self.compilers[0]

    def newest_driver(self, capabilities: list[Version], family: str) -> DriverVersion:
        """The newest driver branch that supports all of these GPUs."""
        known = [self.architectures[c] for c in capabilities if c in self.architectures]
        newest = DriverVersion(str(self.drivers.milestones(family)[-1].major))
        return min([newest, *(a.last_driver for a in known if a.last_driver)])
