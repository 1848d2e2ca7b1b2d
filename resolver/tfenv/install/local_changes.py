"""What was changed by hand in an environment that tfenv built."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from tfenv.base.requirements import CONDA, TENSORFLOW_PACKAGES, package_name
from tfenv.lock.lockfile import Section
from tfenv.prefix.prefix import Prefix


class PackageChange(NamedTuple):
    """``requirement`` is what --with would take for it as it is installed."""

    name: str
    built: str | None
    installed: str | None
    requirement: str | None

    def __str__(self) -> str:
        if self.built and self.installed:
            return f"{self.name} {self.built} -> {self.installed}"
        return (
            f"{self.name} {self.installed} (added)" if self.installed else f"{self.name} (removed)"
        )


class LocalChanges(NamedTuple):
    """``files`` are paths from ``folder``."""

    folder: Path
    packages: list[PackageChange]
    files: list[str]

    def __bool__(self) -> bool:
        return bool(self.packages or self.files)

    def to_json(self) -> dict[str, Any]:
        packages = [change._asdict() for change in self.packages]
        return {"folder": str(self.folder), "packages": packages, "files": self.files}


def installed_versions(prefix: Prefix) -> dict[str, str]:
    conda = {CONDA + record.name: record.version for record in prefix.conda_records()}
    return conda | {each.name: each.version for each in prefix.distributions()}


def package_changes(prefix: Prefix, section: Section, root: Path) -> list[PackageChange]:
    """``section`` stands in where the record is too old to list the packages."""
    record, now = prefix.record, installed_versions(prefix)
    built = record.packages if record and record.packages else _locked_versions(section, prefix)
    names = sorted(name for name in {*built, *now} if built.get(name) != now.get(name))
    places = {each.name: each.place for each in prefix.distributions() if each.name in names}
    changes = []
    for name in names:
        version = now.get(name)
        if CONDA + name not in names:  # conda's packages also show as wheels do.
            requirement = version and _requirement(name, version, places.get(name), root)
            changes.append(PackageChange(name, built.get(name), version, requirement))
    return changes


def _locked_versions(section: Section, prefix: Prefix) -> dict[str, str]:
    conda = {CONDA + package.name: package.version for package in section.conda}
    pip = {package.name: package.version for package in section.pip}
    shared = {package_name(name) for name in conda}
    for each in prefix.distributions():
        is_from_conda = each.installer not in ("pip", "uv") or each.name in shared
        if (
            is_from_conda
            or (each.editable and section.editable)
            or (each.commit and each.name in pip)
        ):
            pip[each.name] = each.version
    return conda | pip


def _requirement(name: str, version: str, place: str | Path | None, root: Path) -> str | None:
    if isinstance(place, Path):
        return (
            f"./{Path(os.path.relpath(place, root)).as_posix()}"
            if place.anchor == root.anchor
            else None
        )
    if name in TENSORFLOW_PACKAGES:
        return None
    if place:
        return f"{name} @ {place}"
    return f"{name}={version}" if name.startswith(CONDA) else f"{name}=={version}"
