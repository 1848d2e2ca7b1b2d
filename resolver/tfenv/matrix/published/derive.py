"""Describing a release that is newer than the matrix, as an overlay."""

from collections.abc import Mapping
from typing import Any

from packaging.requirements import Requirement
from packaging.version import Version

from tfenv.base.errors import NoSolution
from tfenv.base.values import Platform, line_of
from tfenv.matrix.files import FORMAT
from tfenv.matrix.model import LibrarySet, Matrix, is_known_as
from tfenv.matrix.published.listing import Published
from tfenv.matrix.published.wheel_facts import WheelFacts

_EVIDENCE = {"derived": "index"}
Wheels = Mapping[tuple[str, Platform], tuple[Published, WheelFacts | None, int]]


def derive_overlay(release: Version, wheels: Wheels, matrix: Matrix) -> dict[str, Any]:
    """``wheels`` has each package and platform's files, their facts where read, and a size."""
    newest = matrix.releases[max(matrix.releases)]
    pythons = sorted({python for each, _, _ in wheels.values() for python in each.pythons})
    preferred = min(pythons, key=lambda python: abs(python.minor - newest.preferred_python.minor))
    dates = [published.sample.uploaded for published, _, _ in wheels.values()]
    released = min(filter(None, dates), default="unknown")[:10]
    line = {"released": released, "python": str(preferred), "patches": [str(release)]}
    overlay: dict[str, Any] = {"format": FORMAT, "pythons": [str(python) for python in pythons]}
    overlay |= {"evidence": _EVIDENCE, "lines": {str(line_of(release)): line}, "wheels": []}
    for (package, platform), (published, facts, size) in wheels.items():
        cuda = facts if facts and facts.is_cuda_build else None
        if cuda and "needs" in overlay:
            continue  # A further platform's CUDA packages cannot be told from the first's.
        row = {"releases": str(release), "python": ", ".join(map(str, published.pythons))}
        row |= {"glibc": str(published.glibc or "2.17")} if platform.has_glibc else {}
        group = {"platform": str(platform), "package": package, "cuda": bool(cuda)}
        rows = [{**row, "megabytes": round(size / 1e6)}]
        overlay["wheels"].append({**group, "evidence": _EVIDENCE, "rows": rows})
        if cuda:
            overlay |= _cuda_tables(release, platform, cuda, matrix)
    return overlay


def _cuda_tables(
    release: Version, platform: Platform, facts: WheelFacts, matrix: Matrix
) -> dict[str, Any]:
    wanted = facts.extra("and-cuda")
    cudnn = next((r for r in wanted if "cudnn" in r.name), None)
    has_drivers = facts.cuda and matrix.drivers.shipped_with(facts.cuda, "linux")
    if not (facts.cuda and facts.targets and cudnn and has_drivers):
        wheel = f"The wheel of {release}"
        message = f"{wheel} does not describe a CUDA that this matrix has drivers for."
        raise NoSolution("underivable", message)
    oldest, common = _oldest_allowed(cudnn), {"releases": str(release), "evidence": _EVIDENCE}
    builds = (build for known in matrix.releases.values() for build in known.builds)
    # So that this file still loads when another derived one is deleted.
    builds = (build for build in builds if not is_known_as("derived", build.evidence))
    known = [build.cuda.sets[0] for build in builds if build.cuda and build.cuda.sets]
    # The toolkit of the last release, if it still fits, with whatever else the extra asks for.
    base = next(s for s in reversed(known) if s.members[0].pip and s.serves(platform))
    about = facts.cuda, facts.targets, max(matrix.cudnn_floors.values())
    names, libraries = _library_set(release, platform, wanted, base, *about)
    needs = {
        "cuda": str(facts.cuda),
        "cudnn": f">={line_of(oldest)},<{oldest.major + 1}",
        "loads": {**facts.loads, "cudnn": str(oldest.major)},
        "sets": [" + ".join(names)],
    }
    # Every release so far has PTX for its last target, and little machine code for it.
    last = str(facts.targets[-1])
    code = {"platforms": [str(platform)], "machine_code": [str(t) for t in facts.targets]}
    code |= {"ptx": [last]}
    code_row = {**common, **code, "mostly_ptx": last, "ptx_cuda": str(facts.cuda)}
    return {"libraries": libraries, "needs": [{**common, **needs}], "code": [code_row]}


def _library_set(
    release: Version,
    platform: Platform,
    wanted: list[Requirement],
    base: LibrarySet,
    cuda: Version,
    targets: tuple[Version, ...],
    doubtful_below: Version,
) -> tuple[list[str], dict[str, Any]]:
    remaining = {requirement.name: requirement for requirement in wanted}
    names, libraries = [], {}
    for library in base.members:
        pins = dict(pin.split("==") for pin in library.pip)
        if pins and all(n in remaining and at in remaining[n].specifier for n, at in pins.items()):
            names.append(library.name)
            remaining = {name: r for name, r in remaining.items() if name not in pins}
    kept = [library for library in base.members if library.name in names]
    for part in ("cudnn", "rest"):
        own = [r for name, r in remaining.items() if ("cudnn" in name) == (part == "cudnn")]
        if not own:
            continue
        entry: dict[str, Any] = {"platforms": [str(platform)], "evidence": _EVIDENCE}
        entry["pip"] = [f"{r.name}=={_oldest_allowed(r)}" for r in own]
        if part == "cudnn":
            entry["cudnn"] = str(_oldest_allowed(own[0]))
            entry["capabilities"] = [str(targets[0]), str(targets[-1])]
            entry["doubtful_below"] = str(doubtful_below)
        elif not any(library.cuda for library in kept):
            entry["cuda"] = entry["ptxas"] = str(cuda)
        libraries[f"{part}-for-{release}"] = entry
    return [*names, *libraries], libraries


def _oldest_allowed(requirement: Requirement) -> Version:
    floors = [s.version for s in requirement.specifier if s.operator in (">=", "==", "~=")]
    if not floors:
        raise NoSolution("underivable", f"The wheel gives no version for {requirement.name}.")
    return max(Version(floor.removesuffix(".*")) for floor in floors)
