"""What differs between two locks."""

from typing import NamedTuple

from tfenv.lock.lockfile import Lock, Section


class VersionChange(NamedTuple):
    platform: str
    package: str
    before: str | None
    after: str | None


def changes_between(old: Lock, new: Lock) -> list[VersionChange]:
    changes = []
    for platform in (platform for platform in new.sections if platform in old.sections):
        before, after = _versions(old.sections[platform]), _versions(new.sections[platform])
        for name in sorted({*before, *after}):
            was, now = before.get(name), after.get(name)
            if was != now:
                shown = 2 if was and now and was[0] == now[0] else 1
                texts = (" ".join(each[:shown]).strip() if each else None for each in (was, now))
                changes.append(VersionChange(str(platform), name, *texts))
    return changes


def _versions(section: Section) -> dict[str, tuple[str, str]]:
    """Each package's version and build."""
    conda = {package.name: (package.version, package.build) for package in section.conda}
    return conda | {package.name: (package.version, "") for package in section.pip}
