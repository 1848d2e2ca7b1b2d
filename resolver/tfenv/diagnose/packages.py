"""Faults among the installed packages."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from tfenv.diagnose.patient import Diagnosed, Patient, Repair
from tfenv.findings.catalogue import load_catalogue
from tfenv.installed import Distribution
from tfenv.matrix.model import Release
from tfenv.matrix.spans import Spans
from tfenv.requirements import package_name
from tfenv.values import Platform, either, line_of

# Those whose versions decide whether TensorFlow starts.
KEY_PACKAGES = ("numpy", "protobuf", "h5py", "keras", "tensorflow-estimator", "ml-dtypes")


def check_builds(patient: Patient) -> Iterator[Diagnosed]:
    stub, builds = patient.packages.get("tensorflow-gpu"), patient.builds
    if stub and stub.version == patient.matrix.empty_gpu_version:
        repair = Repair(build=_pin(builds[0])) if builds else None
        yield patient.found("tensorflow-gpu-stub", None, repair)
    if patient.machine.platform is Platform.MAC_ARM and patient.processor == "x86_64":
        yield patient.found("x86-python-on-apple-silicon")
    if not patient.core and not builds:
        if patient.bits == 32:
            yield patient.found(
                "no-wheel-for-python", "This Python is 32-bit, and TensorFlow is not."
            )
        yield patient.found("tensorflow-missing", f"{patient.python} has no TensorFlow.")
        return
    if patient.release and patient.release.needs_avx and patient.machine.avx is False:
        yield from [] if builds[0].installer == "conda" else [patient.found("cpu-no-avx")]
    yield from _overwritten(patient)
    if patient.wants_gpu and not patient.needs and not patient.is_cuda_build:
        yield from _cpu_build(patient)


def _overwritten(patient: Patient) -> Iterator[Diagnosed]:
    builds = patient.builds
    cuda = [build for build in builds if _is_cuda_wheel(build, patient)]
    if len(builds) < 2:
        return
    last, *earlier = (f"{build.name} {build.version}" for build in builds)
    over = f"{last} was installed over {either(earlier, 'and')}"
    same = [build for build in cuda if build.version == builds[0].version]
    repair = Repair(build=_pin((same or builds)[0]))
    if len({build.version for build in builds}) > 1:
        yield patient.found("mixed-tensorflow", f"{over}, so their files are mixed.", repair)
    elif cuda and not patient.is_cuda_build:
        yield patient.found("cpu-build-installed", f"{over}, so the GPU build is gone.", repair)
    elif len(cuda) < len(builds):
        message = f"{over}. Upgrading or removing either breaks the other."
        yield patient.found("gpu-build-over-cpu", message, repair)


def _cpu_build(patient: Patient) -> Iterator[Diagnosed]:
    release, platform = patient.release, patient.machine.platform.subdir
    wheels = [b for b in (release.builds if release else ()) if b.cuda and b.source == "pip"]
    gpu = next((build for build in wheels if build.platform is platform), None)
    if release and not gpu and platform is Platform.WINDOWS:
        yield patient.found("native-windows-no-gpu")
    elif platform is not Platform.LINUX_ARM:
        is_pip = all(build.installer != "conda" for build in patient.builds)
        repair = Repair(build=f"{gpu.package}=={patient.tensorflow}") if gpu and is_pip else None
        message = f"TensorFlow {patient.tensorflow} is a CPU build, on a machine with a GPU."
        yield patient.found("cpu-build-installed", message, repair)


def _is_cuda_wheel(build: Distribution, patient: Patient) -> bool:
    release = next((r for v, r in patient.matrix.releases.items() if str(v) == build.version), None)
    own = (b for b in (release.builds if release else ()) if b.source == "pip" and b.cuda)
    platform = patient.machine.platform.subdir
    return build.name == "tensorflow-gpu" or any(
        each.package == build.name and each.platform is platform for each in own
    )


def _pin(build: Distribution) -> str:
    return f"{build.name}=={build.version}"


def bounds_of(patient: Patient) -> dict[str, SpecifierSet]:
    """What TensorFlow declares, with the matrix's caps."""
    bounds: dict[str, SpecifierSet] = {}
    for name, versions in [*_declared(patient), *((n, v) for n, v, _ in _caps(patient))]:
        bounds[name] = bounds.get(name, SpecifierSet()) & versions
    return bounds


def check_versions(patient: Patient) -> Iterator[Diagnosed]:
    bounds, told = bounds_of(patient), set[str]()
    declared = ((name, at, None) for name, at in _declared(patient) if name in KEY_PACKAGES)
    limits = [*_caps(patient), *declared]
    for name, versions, why in limits:
        have = patient.version_of(name)
        if have and name not in told and not versions.contains(have, prereleases=True):
            told.add(name)
            code = _fault_about(name, have, patient)
            code = code or ("dependency-mismatch" if why else "outside-declared-range")
            message = (
                f"{name} is {have}, and TensorFlow {patient.tensorflow} needs {name}{versions}"
            )
            repair = Repair(install=(f"{name}{bounds[name]}",))
            yield patient.found(code, f"{message}: {why}." if why else f"{message}.", repair)
    for clash in patient.matrix.clashes:
        when, needs = Requirement(clash.when), Requirement(clash.needs)
        first, second = patient.version_of(when.name), patient.version_of(needs.name)
        is_met = first and second and first in when.specifier and second not in needs.specifier
        if is_met and second and needs.name not in told:
            code = _fault_about(needs.name, second, patient) or "dependency-mismatch"
            message = f"{needs.name} is {second}, beside {when.name} {first}: {clash.why}."
            yield patient.found(code, message, Repair(install=(clash.needs,)))
    if patient.release:
        yield from _companions(patient, patient.release, told)


def _declared(patient: Patient) -> Iterator[tuple[str, SpecifierSet]]:
    """conda's builds are held to their recipes, and not to this."""
    markers = patient.machine.platform.markers_for(line_of(patient.version))
    for text in (t for b in patient.builds[:1] if b.installer != "conda" for t in b.requires):
        with suppress(InvalidRequirement):
            parsed = Requirement(text)
            applies = parsed.marker is None or parsed.marker.evaluate(markers)
            if applies:
                yield package_name(parsed.name), parsed.specifier


def _caps(patient: Patient) -> Iterator[tuple[str, SpecifierSet, str | None]]:
    if not patient.release:
        return
    is_conda = patient.builds[0].installer == "conda"
    for limit in patient.release.limits_for(line_of(patient.version)):
        # Only TensorBoard needs the older setuptools.
        is_idle = limit.package == "setuptools" and (
            limit.role != "cap" or "tensorboard" not in patient.packages
        )
        if limit.why and not is_idle and not (is_conda and limit.package == "protobuf"):
            yield limit.package, limit.versions, limit.why


def _fault_about(name: str, version: Version, patient: Patient) -> str | None:
    span = Spans(list(patient.matrix.releases), "release")
    for fault in load_catalogue(patient.matrix.folder).faults.values():
        for text, _, releases in (each.partition(" on ") for each in fault.installed):
            about = Requirement(text)
            is_about = about.name == name and about.specifier.contains(version, prereleases=True)
            if is_about and (not releases or patient.tensorflow in span(releases)):
                return fault.code
    return None


def _companions(patient: Patient, release: Release, told: set[str]) -> Iterator[Diagnosed]:
    for name, rows in patient.matrix.companions.items():
        have = patient.version_of(name)
        row = next((row for row in rows if have and row.first <= have < row.below), None)
        # A companion that is still kept up may have caught up with a release added since.
        may_have_caught_up = release.version > rows[-1].made_for[-1] == patient.matrix.newest_paired
        if not row or name in told or may_have_caught_up:
            continue
        fitting = [each for each in rows if release.version in each.made_for]
        wanted = f"{name}>={fitting[0].first},<{fitting[-1].below}" if fitting else ""
        if release.version not in (*row.made_for, *row.may_work):
            code = "keras-tf-version-skew" if "keras" in name else "companion-version-skew"
            lines = " to ".join(dict.fromkeys(str(line_of(row.made_for[n])) for n in (0, -1)))
            message = (
                f"{name} {have} is made for TensorFlow {lines}, and this is {release.version}."
            )
            found = patient.found(code, message, Repair(install=(wanted,)) if wanted else None)
            # TensorFlow itself still works.
            yield found._replace(finding=found.finding._replace(severity="degraded"))
        elif "tf-keras" in row.adds and "tf-keras" not in patient.packages:
            message = f"{name} {have} imports tf-keras, which is not installed."
            repair = Repair(install=(f"tf-keras=={release.line}.*",))
            yield patient.found("companion-version-skew", message, repair)
    if (metal := patient.version_of("tensorflow-metal")) and patient.machine.platform.is_mac:
        plugin = Requirement(release.metal.requirement) if release.metal else None
        pinned = plugin and Version(next(iter(plugin.specifier)).version.rstrip(".*"))
        if not pinned or line_of(pinned) != line_of(metal):
            message = f"tensorflow-metal {metal} was not built for TensorFlow {release.version}."
            swap = Repair(install=(str(plugin),)) if plugin else None
            yield patient.found("tensorflow-metal-skew", message, swap)


def check_leaks(patient: Patient) -> Iterator[Diagnosed]:
    listed = [Path(p).resolve() for p in patient.env.get("PYTHONPATH", "").split(os.pathsep) if p]
    places = dict.fromkeys(listed, "PYTHONPATH")
    if patient.user_site and not patient.is_system:
        places[patient.user_site] = "your user folder"
    own = {each.name for each in patient.everything if patient.holds(each.info)}
    watched = {*own, *KEY_PACKAGES, *(build.name for build in patient.builds)}
    for folder, source in places.items():
        leaked = [
            f"{each.name} {each.version}"
            for each in patient.packages.values()
            if each.info.parent == folder and each.name in watched and not patient.holds(folder)
        ]
        if leaked:
            listing = either(sorted(leaked)[:6], "and")
            message = f"Python takes {listing} from {folder} ({source}), not from the environment."
            yield patient.found("package-leak", message)
