"""The candidates that one release offers, best first."""

from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase

from packaging.version import Version

from tfenv.base.values import Platform
from tfenv.matrix.model import Build, Release
from tfenv.solve.companions import fit_packages, frameworks_beside, sharing_frameworks
from tfenv.solve.model import Candidate, Remark, Target


def candidates_of(release: Release, target: Target) -> Iterator[Candidate]:
    for build in _suitable_builds(release, target):
        python = _best_python(release, build, target)
        conda_build = _conda_build(release, build, python, target)
        if build.cuda is None:
            yield Candidate(release, build, python, None, conda_build)
            continue
        frameworks = frameworks_beside(release, build, python, target)
        for beside in frameworks or (None,):
            for libraries in [beside.cuda] if beside and beside.cuda else build.cuda.sets:
                if libraries.serves(target.platform):
                    yield Candidate(release, build, python, libraries, conda_build, beside)


def why_no_candidate(release: Release, target: Target) -> Remark:
    platform, name = target.platform, f"TensorFlow {release.version}"
    if not any(build.platform is platform for build in release.builds):
        return Remark("platform", "reject", f"{name} was not published for {platform}.")
    any_source = target._replace(spec=replace(target.spec, source="auto"))
    if any(_suitable_builds(release, any_source)):
        kind = "GPU build" if target.uses_gpu else "build"
        where = "on PyPI" if target.spec.source == "pip" else "in a conda channel"
        return Remark("source", "reject", f"{name} has no known {kind} for {platform} {where}.")
    if device := target.plugin_device:
        return Remark("gpu-build", "reject", f"No {device.package} plugin works with {name}.")
    if not target.uses_gpu:
        return Remark("platform", "reject", f"{name} has no CPU build for {platform}.")
    moved = platform is Platform.WINDOWS and not target.spec.wheel
    system = "native Windows, where GPU support moved to WSL2" if moved else str(platform)
    return Remark("gpu-build", "reject", f"{name} has no CUDA build for {system}.")


def pythons_of(release: Release, build: Build, target: Target) -> list[Version]:
    """The Pythons that the build, its plugin and tfenv all support."""
    plugin = target.plugin_for(release)
    pythons = [python for python in build.pythons if python >= target.matrix.oldest_python]
    return [python for python in pythons if not plugin or python in plugin.pythons]


def offered_builds(
    release: Release, build: Build, python: Version, target: Target
) -> list[str] | None:
    """The channels' build strings that may serve, best first. None until they have been read."""
    origin, facts = build.conda, target.facts
    if origin is None or facts.offered is None:
        return None
    start, ranks = origin.pattern_for(python).removesuffix("*"), {}
    for package in facts.offered:
        level, number = origin.level_and_number(package.build_number)
        if (
            package.version == str(release.version)
            and package.build.startswith(start)
            and number >= origin.first_build_number
            and level <= target.cpu_level
        ):
            ranks[package.build] = package.build == facts.conda_build, number, level
    failed = unsolved_builds(release, target)
    usable = [name for name in ranks if not any(fnmatchcase(name, each) for each in failed)]
    return sorted(usable, key=ranks.__getitem__, reverse=True)


def unsolved_builds(release: Release, target: Target) -> list[str]:
    """Build strings, or patterns for them."""
    start = f"tensorflow={release.version}="
    return [text.removeprefix(start) for text in target.facts.unsolved if text.startswith(start)]


def _suitable_builds(release: Release, target: Target) -> Iterator[Build]:
    if target.plugin_device and not target.plugin_for(release):
        return
    for build in release.builds:
        if build.platform is not target.platform or target.spec.source not in (
            "auto",
            build.source,
        ):
            continue
        # A wheel that the user gave is taken as it is, where no GPU depends on it.
        is_given = build.location and not target.uses_gpu
        if (is_given or bool(build.cuda) == target.uses_cuda) and pythons_of(
            release, build, target
        ):
            yield build


def _best_python(release: Release, build: Build, target: Target) -> Version:
    """The locked or preferred one, else the nearest older, else the nearest newer."""
    facts, tested = target.facts, target.spec.preferred_python
    preferred = facts.python or (Version(tested) if tested else release.preferred_python)
    return min(
        pythons_of(release, build, target),
        key=lambda python: (
            not target.spec.allows_python(python),
            facts.installed is not None and python not in facts.installed,
            offered_builds(release, build, python, target) == [],
            sum(python not in pythons for _, pythons in facts.build_pythons),
            sum(python not in pythons for _, pythons in facts.wheel_pythons),
            _misfits(release, build, python, target),
            python > preferred,
            abs(python.minor - preferred.minor),
        ),
    )


def _misfits(release: Release, build: Build, python: Version, target: Target) -> int:
    if not target.wanted(python):
        return 0
    levels = [level for level, _ in fit_packages(release, build, python, target).findings]
    if sharing_frameworks(python, target):
        levels += [] if frameworks_beside(release, build, python, target) else ["reject"]
    return 100 * levels.count("reject") + len(levels)


def _conda_build(release: Release, build: Build, python: Version, target: Target) -> str | None:
    """The exact build string where it is known and not known to be missing, else a pattern."""
    if build.conda is None:
        return None
    exact = build.conda.exact.get((release.version, python))
    offered = offered_builds(release, build, python, target)
    if exact and (offered is None or exact in offered):
        return exact
    # A pattern cannot keep conda from the builds before the first good one.
    if offered and build.conda.first_build_number:
        return offered[0]
    return build.conda.pattern_for(python)
