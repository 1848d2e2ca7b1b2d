"""Taking back the moves that a further index causes for no reason.

uv gives up a preferred version if the first index that lists it has no upload dates, or has only
wheels for other Pythons.
"""

from collections.abc import Mapping
from contextlib import suppress

from packaging.version import Version

from tfenv.base.packages import PipPackage
from tfenv.engines.uv import Uv
from tfenv.engines.uv_resolver import Conflict, WheelQuery


def without_needless_moves(
    packages: list[PipPackage], kept: Mapping[str, str], query: WheelQuery, uv: Uv
) -> list[PipPackage]:
    """Each goes back to its ``kept`` version, if that is old enough and nothing else moves."""
    if not (date := query.as_of):
        return packages
    moved = [p.name for p in packages if p.version != kept.get(p.name, p.version)]
    for name, listing in uv.listings.of(moved).items():
        day = next((each.day for each in listing if each.version == Version(kept[name])), None)
        if not day or day > date or query.preferred.get(name) != kept[name]:
            continue
        query = query._replace(timeless=[*query.timeless, name])
        packages = _with_version(packages, name, kept[name], query, uv)
    return packages


def without_needless_downgrades(
    packages: list[PipPackage], kept: Mapping[str, str], query: WheelQuery, uv: Uv
) -> list[PipPackage]:
    """Each goes back up to its ``kept`` version, if nothing else moves."""
    staying = {name: at for name, at in kept.items() if query.preferred.get(name) == at}
    older = [
        package.name
        for package in packages
        if package.name in staying and not package.location
        if Version(package.version) < Version(staying[package.name])
    ]
    for name in older:
        packages = _with_version(packages, name, kept[name], query, uv)
    return packages


def _with_version(
    packages: list[PipPackage], name: str, version: str, query: WheelQuery, uv: Uv
) -> list[PipPackage]:
    others = [f"{p.name}=={p.version}" for p in packages if not (p.name == name or p.location)]
    pins = [*query.constraints, *others, f"{name}=={version}"]
    with suppress(Conflict):
        return uv.resolve(query._replace(constraints=pins))
    return packages
