"""tfenv matrix: new releases, the published files, and what the channels offer."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomlkit
from packaging.version import Version

from tfenv.base.errors import BadInput, NoSolution, OperationFailed
from tfenv.base.packages import CondaPackage
from tfenv.base.progress import Progress
from tfenv.base.textfiles import write_atomically
from tfenv.base.values import Platform
from tfenv.commands.context import Context
from tfenv.engines.choice import Engines
from tfenv.matrix.model import Build, Matrix, Release
from tfenv.matrix.overlay import apply_overlay, derived_folder
from tfenv.matrix.published.derive import derive_overlay
from tfenv.matrix.published.listing import Published, group_wheels
from tfenv.matrix.published.wheel_facts import WheelFacts, read_wheel_facts
from tfenv.request.spec import DEFAULT_CHANNELS, parse_channel, parse_tensorflow, specifier
from tfenv.sources.index import list_files, open_wheel
from tfenv.sources.network import Web

_LARGEST_STUB = 100_000


class _Index:
    def __init__(self, engines: Engines, web: Web, progress: Progress) -> None:
        self._url, self._web, self._progress = engines.uv.index_url(), web, progress
        self._cache = engines.sources.cache
        self._listed: dict[str, dict[tuple[Version, Platform], Published]] = {}
        if not self.wheels("tensorflow"):
            raise OperationFailed("network", "The index lists no wheels of tensorflow.")

    def wheels(self, package: str) -> dict[tuple[Version, Platform], Published]:
        if package not in self._listed:
            self._listed[package] = group_wheels(list_files(self._web, self._url, package))
        return self._listed[package]

    def read(self, published: Published) -> tuple[WheelFacts, int]:
        url = published.sample.url
        with open_wheel(self._web, url, self._cache, self._progress) as (wheel, size):
            return read_wheel_facts(wheel), size


def update_matrix(context: Context) -> dict[str, Any]:
    """Derives each release that is newer than the matrix, or than the last of its line."""
    matrix, engines, progress = context.matrix, context.engines(), context.progress
    added, skipped = [], []
    with engines.uv.web() as web:
        index = _Index(engines, web, progress)
        for release in _unknown_releases(index, matrix):
            progress.step(f"Reading the wheels of TensorFlow {release}")
            wheels = {}
            for package in ("tensorflow", "tensorflow-cpu"):
                for platform in Platform:
                    if published := index.wheels(package).get((release, platform)):
                        wheels[package, platform] = (published, *index.read(published))
            path = derived_folder() / f"{release}.toml"
            try:
                matrix = _keep(derive_overlay(release, wheels, matrix), path, matrix)
                added.append({"tensorflow": str(release), "file": str(path)})
            except (NoSolution, BadInput) as error:
                skipped.append({"tensorflow": str(release), "reason": error.message})
    return {"ok": not skipped, "added": added, "skipped": skipped}


def check_matrix(context: Context, version: str | None) -> dict[str, Any]:
    """Lists every wheel, and opens those of each line's last patch, or all those asked for."""
    matrix, progress = context.matrix, context.progress
    wanted, engines = version and parse_tensorflow(version, matrix), context.engines()
    releases = [r for r in matrix.releases.values() if r.version in specifier(wanted or "")]
    opened = {r.version for r in (releases if wanted else {r.line: r for r in releases}.values())}
    differences, builds = [], 0
    with engines.uv.web() as web:
        index = _Index(engines, web, progress)
        progress.step("Comparing the matrix with the published wheels")
        for number, release in enumerate(releases):
            progress.count("releases", number, len(releases))
            for build in (build for build in release.builds if build.source == "pip"):
                builds += 1
                for problem in _compare(release, build, index, release.version in opened):
                    which = f"{build.package} {release.version}, {build.platform}"
                    differences.append(f"{which}: {problem}")
        unknown = [] if wanted else _unknown_releases(index, matrix)
    for release_version in unknown:
        differences.append(f"tensorflow {release_version}: published, and not in the matrix")
    return {"ok": not differences, "builds": builds, "differences": differences}


def channel_builds(context: Context, version: str) -> dict[str, Any]:
    options, engines = context.options, context.engines()
    wanted = parse_tensorflow(version, context.matrix) or ""
    channels = [parse_channel(name) for name in options.channels or DEFAULT_CHANNELS]
    platform = context.machines.read(options)[0].platform
    found = engines.solver.search("tensorflow", channels, str(platform.subdir))
    final = (package for package in found if re.fullmatch(r"[\d.]+", package.version))
    builds = [_describe(package) for package in final if package.version in specifier(wanted)]
    return {"ok": True, "platform": str(platform.subdir), "channels": channels, "builds": builds}


def _describe(package: CondaPackage) -> dict[str, Any]:
    python = re.search(r"py(\d)(\d+)", package.build)
    return {
        "version": package.version,
        "build": package.build,
        "channel": package.channel,
        "python": f"{python[1]}.{python[2]}" if python else None,
        "accelerator": "cuda" if package.build.startswith(("gpu", "cuda")) else "cpu",
    }


def _unknown_releases(index: _Index, matrix: Matrix) -> list[Version]:
    last = {release.line.release: release.version for release in matrix.releases.values()}
    published = {release for release, _ in index.wheels("tensorflow")}
    return sorted(v for v in published if v > last.get(v.release[:2], max(matrix.releases)))


def _keep(overlay: dict[str, Any], path: Path, matrix: Matrix) -> Matrix:
    """Saved only once it is known to load, since every later command reads it."""
    trial = path.with_suffix(".trial")
    header = "# Derived by `tfenv matrix update`, and untested. Delete it to forget the release.\n"
    write_atomically(trial, (header + tomlkit.dumps(overlay)).encode())
    try:
        extended = apply_overlay(matrix, trial)
        trial.replace(path)
    finally:
        trial.unlink(missing_ok=True)
    return extended


def _compare(release: Release, build: Build, index: _Index, inside: bool) -> Iterator[str]:
    published = index.wheels(build.package).get((release.version, build.platform))
    if not published:
        yield "no wheel is published"
        return
    # A stub has more Pythons than the wheel behind it, where the two differ.
    is_stub = (published.sample.size or _LARGEST_STUB) < _LARGEST_STUB
    is_within_stub = is_stub and set(build.pythons) < set(published.pythons)
    if build.pythons != published.pythons and not is_within_stub:
        yield f"the wheels are for Python {', '.join(map(str, published.pythons))}"
    if build.glibc != published.glibc and not is_stub:
        yield f"the wheels need glibc {published.glibc}, not {build.glibc}"
    if not (inside and build.cuda):
        return
    facts, _ = index.read(published)
    if facts.cuda != build.cuda.cuda:
        yield f"built for CUDA {facts.cuda}, not {build.cuda.cuda}"
    if str(facts.cudnn_major) != build.cuda.loads["cudnn"]:
        yield f"built for cuDNN {facts.cudnn_major}, not {build.cuda.loads['cudnn']}"
    if facts.targets and facts.targets != build.cuda.code.machine_code:
        yield f"built for capabilities {' '.join(map(str, facts.targets))}"
    for requirement in facts.extra("and-cuda"):
        for pin in (pin for s in build.cuda.sets[:1] for member in s.members for pin in member.pip):
            name, _, at = pin.partition("==")
            if name == requirement.name and at not in requirement.specifier:
                yield f"[and-cuda] asks for {name}{requirement.specifier}, not {at}"
