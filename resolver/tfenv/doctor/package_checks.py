"""Faults among the installed packages."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from tfenv.base.requirements import package_name
from tfenv.base.values import Platform, either, line_of
from tfenv.doctor.companion_cure import cure_of, made_for_text
from tfenv.doctor.subject import CheckResult, Repair, Subject
from tfenv.faults.catalogue import load_catalogue
from tfenv.matrix.code_knowledge import load_code_knowledge
from tfenv.matrix.model import Release
from tfenv.matrix.spans import Spans
from tfenv.prefix.packages import Distribution

# Those whose versions decide whether TensorFlow starts.
KEY_PACKAGES = ("numpy", "protobuf", "h5py", "keras", "tensorflow-estimator", "ml-dtypes")
# The values with which TensorFlow takes its switch for Keras 2 to be on.
_ON = ("1", "true", "True")


def check_builds(subject: Subject) -> Iterator[CheckResult]:
    stub, builds = subject.packages.get("tensorflow-gpu"), subject.builds
    if stub and stub.version == subject.matrix.empty_gpu_version:
        repair = Repair(build=_pin(builds[0])) if builds else None
        yield subject.found("tensorflow-gpu-stub", None, repair)
    if subject.machine.platform is Platform.MAC_ARM and subject.processor == "x86_64":
        yield subject.found("x86-python-on-apple-silicon")
    if not subject.core and not builds:
        if subject.bits == 32:
            message = "This Python is 32-bit, and TensorFlow is not."
            yield subject.found("no-wheel-for-python", message)
        yield subject.found("tensorflow-missing", f"{subject.python} has no TensorFlow.")
        return
    needs_avx = subject.release and subject.release.needs_avx and builds[0].installer != "conda"
    if needs_avx and subject.machine.avx is False:
        yield subject.found("cpu-no-avx")
    yield from _overwritten(subject)
    if subject.wants_gpu and not subject.required and not subject.is_cuda_build:
        yield from _cpu_build(subject)


def _overwritten(subject: Subject) -> Iterator[CheckResult]:
    builds = subject.builds
    cuda = [build for build in builds if _is_cuda_wheel(build, subject)]
    if len(builds) < 2:
        return
    last, *earlier = (f"{build.name} {build.version}" for build in builds)
    over = f"{last} was installed over {either(earlier, 'and')}"
    same = [build for build in cuda if build.version == builds[0].version]
    repair = Repair(build=_pin((same or builds)[0]))
    if len({build.version for build in builds}) > 1:
        yield subject.found("mixed-tensorflow", f"{over}, so their files are mixed.", repair)
    elif cuda and not subject.is_cuda_build:
        yield subject.found("cpu-build-installed", f"{over}, so the GPU build is gone.", repair)
    elif len(cuda) < len(builds):
        message = f"{over}. Upgrading or removing either breaks the other."
        yield subject.found("gpu-build-over-cpu", message, repair)


def _cpu_build(subject: Subject) -> Iterator[CheckResult]:
    release, platform = subject.release, subject.machine.platform.subdir
    wheels = [b for b in (release.builds if release else ()) if b.cuda and b.source == "pip"]
    gpu = next((build for build in wheels if build.platform is platform), None)
    if release and not gpu and platform is Platform.WINDOWS:
        yield subject.found("native-windows-no-gpu")
    elif platform is not Platform.LINUX_ARM:
        is_pip = all(build.installer != "conda" for build in subject.builds)
        repair = Repair(build=f"{gpu.package}=={subject.tensorflow}") if gpu and is_pip else None
        message = f"TensorFlow {subject.tensorflow} is a CPU build, on a machine with a GPU."
        yield subject.found("cpu-build-installed", message, repair)


def _is_cuda_wheel(build: Distribution, subject: Subject) -> bool:
    release = next((r for v, r in subject.matrix.releases.items() if str(v) == build.version), None)
    own = (b for b in (release.builds if release else ()) if b.source == "pip" and b.cuda)
    platform = subject.machine.platform.subdir
    names = [each.package for each in own if each.platform is platform]
    return build.name in ("tensorflow-gpu", *names)


def _pin(build: Distribution) -> str:
    return f"{build.name}=={build.version}"


def bounds_of(subject: Subject) -> dict[str, SpecifierSet]:
    """What TensorFlow declares, with the matrix's caps."""
    bounds: dict[str, SpecifierSet] = {}
    for name, versions in [*_declared(subject), *((n, v) for n, v, _ in _caps(subject))]:
        bounds[name] = bounds.get(name, SpecifierSet()) & versions
    return bounds


def check_versions(subject: Subject) -> Iterator[CheckResult]:
    bounds, told = bounds_of(subject), set[str]()
    declared = ((name, at, None) for name, at in _declared(subject) if _matters(name, subject))
    limits = [*_caps(subject), *declared]
    for name, versions, why in limits:
        have = subject.version_of(name)
        if have and name not in told and not versions.contains(have, prereleases=True):
            told.add(name)
            code = _fault_about(name, have, subject)
            code = code or ("dependency-mismatch" if why else "outside-declared-range")
            needs = f"TensorFlow {subject.tensorflow} needs {name}{versions}"
            message = f"{name} is {have}, and {needs}"
            repair = Repair(install=(f"{name}{bounds[name]}",))
            yield subject.found(code, f"{message}: {why}." if why else f"{message}.", repair)
    for clash in subject.matrix.clashes:
        when, required = Requirement(clash.when), Requirement(clash.needs)
        first, second = subject.version_of(when.name), subject.version_of(required.name)
        is_met = first and second and first in when.specifier and second not in required.specifier
        if is_met and second and required.name not in told:
            code = _fault_about(required.name, second, subject) or "dependency-mismatch"
            message = f"{required.name} is {second}, beside {when.name} {first}: {clash.why}."
            yield subject.found(code, message, Repair(install=(clash.needs,)))
    if subject.release:
        yield from _companions(subject, subject.release, told)


def _matters(name: str, subject: Subject) -> bool:
    """Other packages are often outside their declared range, and work."""
    have = subject.version_of(name)
    return name in KEY_PACKAGES or bool(have and _fault_about(name, have, subject))


def _declared(subject: Subject) -> Iterator[tuple[str, SpecifierSet]]:
    """conda's builds are held to their recipes, and not to this."""
    markers = subject.machine.platform.markers_for(line_of(subject.version))
    for text in (t for b in subject.builds[:1] if b.installer != "conda" for t in b.requires):
        with suppress(InvalidRequirement):
            parsed = Requirement(text)
            applies = parsed.marker is None or parsed.marker.evaluate(markers)
            if applies:
                yield package_name(parsed.name), parsed.specifier


def _caps(subject: Subject) -> Iterator[tuple[str, SpecifierSet, str | None]]:
    """A patch that the matrix does not list has those of the last one of its line."""
    same_line = subject.matrix.releases_in_line(subject.tensorflow) if subject.tensorflow else []
    if not (release := subject.release or next(reversed(same_line), None)):
        return
    is_conda = subject.builds[0].installer == "conda"
    limits = release.limits_for(line_of(subject.version))
    for limit in [*limits, *(subject.tf1_layer.caps if subject.tf1_layer else ())]:
        # Only TensorBoard needs the older setuptools.
        caps_tensorboard = limit.role == "cap" and "tensorboard" in subject.packages
        is_idle = limit.package == "setuptools" and not caps_tensorboard
        if limit.why and not is_idle and not (is_conda and limit.package == "protobuf"):
            yield limit.package, limit.versions, limit.why


def _fault_about(name: str, version: Version, subject: Subject) -> str | None:
    span = Spans(list(subject.matrix.releases), "release")
    for fault in load_catalogue(subject.matrix.folder).faults.values():
        for text, _, releases in (each.partition(" on ") for each in fault.installed):
            about = Requirement(text)
            is_about = about.name == name and about.specifier.contains(version, prereleases=True)
            if is_about and (not releases or subject.tensorflow in span(releases)):
                return fault.code
    return None


def _companions(subject: Subject, release: Release, told: set[str]) -> Iterator[CheckResult]:
    for name, rows in subject.matrix.companions.items():
        have = subject.version_of(name)
        row = next((row for row in rows if have and row.covers(have)), None)
        # A companion that is still kept up may have caught up with a release added since.
        may_have_caught_up = release.version > rows[-1].made_for[-1] == subject.matrix.newest_paired
        if not row or name in told or may_have_caught_up:
            continue
        seen = subject.tf1_layer.seen_by(name) if subject.tf1_layer else release.version
        if seen not in row.made_for and (row.risk or seen not in row.may_work):
            code = "keras-tf-version-skew" if "keras" in name else "companion-version-skew"
            message = f"{name} {have} {made_for_text(row, seen)} {row.risk or ''}".rstrip()
            advice, change = cure_of(name, row, seen, subject.matrix)
            if change.packages:
                found = subject.found(code, message, Repair(install=change.packages))
            else:
                command = change.command(subject.create_command)
                found = subject.found(code, message).changed(advice=advice, command=command)
            yield found.changed(severity="degraded")  # TensorFlow itself still works.
        elif "tf-keras" in row.adds and "tf-keras" not in subject.packages:
            message = f"{name} {have} imports tf-keras, which is not installed."
            repair = Repair(install=(f"tf-keras=={release.line}.*",))
            yield subject.found("companion-version-skew", message, repair)
    device = subject.matrix.plugin_device(subject.platform)
    if device and (metal := subject.version_of(device.package)):
        plugin = Requirement(release.metal.requirement) if release.metal else None
        pinned = plugin and Version(next(iter(plugin.specifier)).version.rstrip(".*"))
        if not pinned or line_of(pinned) != line_of(metal):
            message = f"{device.package} {metal} was not built for TensorFlow {release.version}."
            swap = Repair(install=(str(plugin),)) if plugin else None
            yield subject.found("tensorflow-metal-skew", message, swap)


def check_keras_switch(subject: Subject) -> Iterator[CheckResult]:
    """TensorFlow itself still imports, and fails only at the first use of tf.keras."""
    known, version = load_code_knowledge(subject.matrix.folder), subject.tensorflow
    if subject.env.get(known.keras_2_switch) not in _ON or "tf-keras" in subject.packages:
        return
    if version and known.keras_2_switch_from and line_of(version) >= known.keras_2_switch_from:
        message = f"{known.keras_2_switch} is set, and tf-keras is not installed."
        repair = Repair(install=(f"tf-keras=={line_of(version)}.*",))
        found = subject.found("keras-tf-version-skew", message, repair)
        yield found.changed(advice="Install tf-keras, or unset that variable.")


def check_leaks(subject: Subject) -> Iterator[CheckResult]:
    listed = [Path(p).resolve() for p in subject.env.get("PYTHONPATH", "").split(os.pathsep) if p]
    places = dict.fromkeys(listed, "PYTHONPATH")
    if subject.user_site and not subject.is_system:
        places[subject.user_site] = "your user folder"
    own = {each.name for each in subject.distributions if subject.prefix.holds(each.info)}
    watched = {*own, *KEY_PACKAGES, *(build.name for build in subject.builds)}
    for folder, source in places.items():
        leaked = [
            f"{each.name} {each.version}"
            for each in subject.packages.values()
            if each.info.parent == folder
            and each.name in watched
            and not subject.prefix.holds(folder)
        ]
        if leaked:
            listing = either(sorted(leaked)[:6], "and")
            message = f"Python takes {listing} from {folder} ({source}), not from the environment."
            yield subject.found("package-leak", message)
