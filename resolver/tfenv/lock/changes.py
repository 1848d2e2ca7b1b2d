"""What differs between two locks."""

from typing import NamedTuple

from tfenv.base.requirements import CONDA
from tfenv.lock.lockfile import Lock, Section


class VersionChange(NamedTuple):
    platform: str
    package: str
    before: str | None
    after: str | None


def changes_between(old: Lock, new: Lock) -> list[VersionChange]:
    changes = []
    for platform in (platform for platform in new.sections if platform in old.sections):
        pair = old.sections[platform], new.sections[platform]
        # conda's tzdata, for one, only shares its name with the wheel beside it.
        both = _twice(pair[0]) | _twice(pair[1])
        before, after = (_versions(each, both) for each in pair)
        for name in sorted({*before, *after}):
            was, now = before.get(name), after.get(name)
            if was != now:
                shown = 2 if was and now and was[0] == now[0] else 1
                texts = (" ".join(each[:shown]).strip() if each else None for each in (was, now))
                changes.append(VersionChange(str(platform), name, *texts))
    return changes


def _twice(section: Section) -> set[str]:
    return {package.name for package in section.conda} & {package.name for package in section.pip}


def _versions(section: Section, both: set[str]) -> dict[str, tuple[str, str]]:
    """Each package's version and build."""
    conda = {CONDA * (p.name in both) + p.name: (p.version, p.build) for p in section.conda}
    return conda | {package.name: (package.version, "") for package in section.pip}
