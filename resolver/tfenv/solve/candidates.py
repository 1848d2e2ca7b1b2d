"""The candidates that one release offers, best first."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from packaging.version import Version

from tfenv.matrix.model import Build, Release
from tfenv.solve.companions import fit_packages, frameworks_beside, sharing_frameworks
from tfenv.solve.model import Candidate, Remark, Situation
from tfenv.values import Platform


def candidates_of(release: Release, situation: Situation) -> Iterator[Candidate]:
    for build in _suitable_builds(release, situation):
        python = _best_python(release, build, situation)
        conda_build = _conda_build(release, build, python, situation)
        if build.cuda is None:
            yield Candidate(release, build, python, None, conda_build)
            continue
        frameworks = frameworks_beside(release, build, python, situation)
        for beside in frameworks or (None,):
            for libraries in [beside.cuda] if beside and beside.cuda else build.cuda.sets:
                if libraries.serves(situation.platform):
                    yield Candidate(release, build, python, libraries, conda_build, beside)


def why_no_candidate(release: Release, situation: Situation) -> Remark:
    platform, name = situation.platform, f"TensorFlow {release.version}"
    if not any(build.platform is platform for build in release.builds):
        return Remark("platform", "reject", f"{name} was not published for {platform}.")
    any_source = situation._replace(wish=situation.wish.from_any_source())
    if any(_suitable_builds(release, any_source)):
        kind = "GPU build" if situation.accelerator != "cpu" else "build"
        where = "on PyPI" if situation.wish.source == "pip" else "in a conda channel"
        return Remark("source", "reject", f"{name} has no known {kind} for {platform} {where}.")
    if situation.accelerator == "metal":
        return Remark("gpu-build", "reject", f"No tensorflow-metal plugin works with {name}.")
    if situation.accelerator == "cpu":
        return Remark("platform", "reject", f"{name} has no CPU build for {platform}.")
    moved = platform is Platform.WINDOWS and not situation.wish.wheel
    system = "native Windows, where GPU support moved to WSL2" if moved else str(platform)
    return Remark("gpu-build", "reject", f"{name} has no CUDA build for {system}.")


def pythons_of(release: Release, build: Build, situation: Situation) -> list[Version]:
    """The Pythons that the build, its Metal plugin and tfenv all support."""
    plugin = release.metal if situation.accelerator == "metal" else None
    return [
        python
        for python in build.pythons
        if python >= situation.matrix.oldest_python and (not plugin or python in plugin.pythons)
    ]


def offered_builds(
    release: Release, build: Build, python: Version, situation: Situation
) -> list[str] | None:
    """The channels' build strings that may serve, best first. None until they have been read."""
    origin, known = build.conda, situation.known
    if origin is None or known.offered is None:
        return None
    start, ranks = origin.pattern_for(python).removesuffix("*"), {}
    for package in known.offered:
        level, number = origin.level_and_number(package.build_number)
        if (
            package.version == str(release.version)
            and package.build.startswith(start)
            and number >= origin.first_build_number
            and level <= situation.cpu_level
        ):
            ranks[package.build] = package.build == known.conda_build, number, level
    failed = unsolved_builds(release, situation)
    usable = [name for name in ranks if not any(fnmatchcase(name, each) for each in failed)]
    return sorted(usable, key=ranks.__getitem__, reverse=True)


def unsolved_builds(release: Release, situation: Situation) -> list[str]:
    """Build strings, or patterns for them."""
    start = f"tensorflow={release.version}="
    return [text.removeprefix(start) for text in situation.known.unsolved if text.startswith(start)]


def _suitable_builds(release: Release, situation: Situation) -> Iterator[Build]:
    if situation.accelerator == "metal" and not release.metal:
        return
    for build in release.builds:
        if (
            build.platform is situation.platform
            # A wheel that the user gave is taken as it is, where no GPU depends on it.
            and (
                (build.cuda is not None) == (situation.accelerator == "cuda")
                or (build.location and situation.accelerator == "cpu")
            )
            and situation.wish.source in ("auto", build.source)
            and pythons_of(release, build, situation)
        ):
            yield build


def _best_python(release: Release, build: Build, situation: Situation) -> Version:
    """The locked or preferred one, else the nearest older, else the nearest newer."""
    preferred, known = situation.known.python or release.preferred_python, situation.known
    return min(
        pythons_of(release, build, situation),
        key=lambda python: (
            not situation.wish.allows_python(python),
            known.installed is not None and python not in known.installed,
            offered_builds(release, build, python, situation) == [],
            sum(python not in pythons for _, pythons in known.wheel_pythons),
            _misfits(release, build, python, situation),
            python > preferred,
            abs(python.minor - preferred.minor),
        ),
    )


def _misfits(release: Release, build: Build, python: Version, situation: Situation) -> int:
    if not situation.wanted(python):
        return 0
    levels = [level for level, _ in fit_packages(release, build, python, situation).findings]
    if sharing_frameworks(python, situation):
        levels += [] if frameworks_beside(release, build, python, situation) else ["reject"]
    return 100 * levels.count("reject") + len(levels)


def _conda_build(
    release: Release, build: Build, python: Version, situation: Situation
) -> str | None:
    """The exact build string where it is known and not known to be missing, else a pattern."""
    if build.conda is None:
        return None
    exact = build.conda.exact.get((release.version, python))
    offered = offered_builds(release, build, python, situation)
    if exact and (offered is None or exact in offered):
        return exact
    # A pattern cannot keep conda from the builds before the first good one.
    if offered and build.conda.first_build_number:
        return offered[0]
    return build.conda.pattern_for(python)
