"""What tfenv asks of any conda engine."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from packaging.version import Version

from tfenv.base.credentials import bare_address
from tfenv.base.errors import NoSolution
from tfenv.base.packages import CondaPackage
from tfenv.base.progress import Progress
from tfenv.base.values import Platform
from tfenv.engines.failures import telling_lines
from tfenv.engines.wheel_target import OLDEST_MACOS

_ARM_PROCESSORS = {Platform.LINUX_ARM: "aarch64", Platform.MAC_ARM: "m1"}


class CondaQuery(NamedTuple):
    """``virtual`` describes the planned machine, such as ``{"__glibc": "2.28"}``.

    A value is a version, or a version and a build joined by "=".
    """

    specs: Sequence[str]
    channels: Sequence[str]
    subdir: str
    virtual: Mapping[str, str]
    preferred: Sequence[CondaPackage] = ()
    as_of: str | None = None  # Only rattler takes it.
    ceilings: Sequence[str] = ()  # On packages that may come as dependencies. Rattler's too.

    def conflict(self, explanation: str) -> NoSolution:
        message = f"These cannot be resolved for {self.subdir}: {', '.join(self.specs)}."
        return NoSolution("conda-conflict", f"{message}\n{telling_lines(explanation)}")


class CondaEngine(Protocol):
    name: str

    def search(self, package: str, channels: Sequence[str], subdir: str) -> list[CondaPackage]:
        """Every build of the package in these channels."""

    def solve(self, query: CondaQuery) -> list[CondaPackage]:
        """Raises NoSolution where the specs conflict or a package is missing."""

    def install(
        self,
        packages: Sequence[CondaPackage],
        prefix: Path,
        subdir: str,
        progress: Progress,
        files: Mapping[str, Path] = {},
    ) -> None:
        """Installs exactly these, checking each hash, into a folder that has no packages.

        ``files`` are archives that were fetched already, by name.
        """

    def has_unpacked(self, package: CondaPackage) -> bool:
        """Whether its cache seems to hold the package."""


def package_from_record(record: Mapping[str, Any], addresses: Mapping[str, str]) -> CondaPackage:
    """From repodata's form, which all the engines print. The channel is told by the address."""
    base = bare_address(record["url"]).rsplit("/", 2)[0]
    names = [name for name, address in addresses.items() if bare_address(address) == base]
    names += [name for name in addresses if base.endswith(f"/{name}")]
    noarch = record.get("noarch")
    return CondaPackage(
        name=record["name"],
        version=record["version"],
        build=record["build"],
        build_number=record["build_number"],
        channel=names[0],
        subdir=record["url"].rsplit("/", 2)[1],
        file=record["fn"],
        sha256=record.get("sha256") or "",
        size=record.get("size") or 0,
        depends=tuple(sorted(spec for spec in record.get("depends") or () if spec != "pip")),
        noarch=noarch if noarch in ("python", "generic") else "generic" if noarch else None,
    )


def virtual_system(platform: Platform, glibc: Version | None, cpu_level: int) -> dict[str, str]:
    """A machine's system, as conda's virtual packages."""
    x86 = "x86_64" if cpu_level == 1 else f"x86_64_v{cpu_level}"
    processor = {"__archspec": f"1={_ARM_PROCESSORS.get(platform, x86)}"}
    if platform is Platform.WINDOWS:
        return {**processor, "__win": "10"}
    if glibc is None:
        return {**processor, "__unix": "0", "__osx": f"{OLDEST_MACOS}.0"}
    return {**processor, "__unix": "0", "__linux": "3.10", "__glibc": str(glibc)}
