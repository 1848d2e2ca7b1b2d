"""How the added packages fit a release: its limits, its companions, and other frameworks."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from tfenv.base.values import Platform, either, line_of
from tfenv.matrix.model import Build, Framework, Pairing, Release
from tfenv.matrix.spans import span_text
from tfenv.request.spec import MergedRequirement, specifier
from tfenv.solve.model import Candidate, Level, Target


class Fit(NamedTuple):
    """``loosened`` names the packages whose pins give way. The rest are requirements."""

    findings: list[tuple[Level, str]]
    loosened: set[str]
    adds: list[str]
    limits: list[str]


def fit_packages(release: Release, build: Build, python: Version, target: Target) -> Fit:
    fit, wanted = Fit([], set(), [], []), target.wanted(python)
    contradictory = [name for name, package in wanted.items() if _is_contradictory(package)]
    fit.findings.extend(("reject", _contradiction(wanted[name])) for name in contradictory)
    limited = (limit.package for limit in release.limits)
    for name in dict.fromkeys([*limited, *target.matrix.companions]):
        # With the layer, a rule of its own speaks of Keras.
        if not (package := wanted.get(name)) or (target.tf1 and name == "keras"):
            continue
        if name in contradictory:
            continue
        about = release, build, python, target
        objection = _objection(package, package.versions, *about)
        if objection and not _objection(package, package.firm, *about):
            fit.findings.append(("note", f"{objection} It takes a version that fits."))
            fit.loosened.add(name)
        elif objection:
            fit.findings.append(("reject", objection))
            continue
        versions = package.firm if name in fit.loosened else package.versions
        _pair(fit, package, versions, release, python, target)
    if target.spec.keras == "2" and has_keras_3(release, target):
        fit.adds.append("tf-keras")
    if "tf-keras" in fit.adds and "tf-keras" not in wanted:
        fit.limits.extend(tf_keras_limits(release, target))
    return fit


def tf_keras_limits(release: Release, target: Target) -> list[str]:
    """Its first versions require no TensorFlow, so a resolver takes them to fit any."""
    rows = target.matrix.companions["tf-keras"]
    return [
        f"tf-keras>={row.first},<{row.below}" for row in rows if release.version in row.made_for
    ]


def _is_contradictory(package: MergedRequirement) -> bool:
    return len(package.needs) > 1 and package.firm.is_unsatisfiable()


def _contradiction(package: MergedRequirement) -> str:
    return f"{package} cannot hold together."


def has_keras_3(release: Release, target: Target) -> bool:
    newest = target.matrix.companions["keras"][-1]
    return release.version >= newest.made_for[0]


def sharing_frameworks(python: Version, target: Target) -> list[MergedRequirement]:
    """Those that would bring NVIDIA's wheels, the most exacting first."""
    if not target.uses_cuda or target.platform is not Platform.LINUX:
        return []
    wanted = target.wanted(python)
    names = dict.fromkeys(row.package for row in target.matrix.frameworks)
    return [
        wanted[name]
        for name in names
        if name in wanted
        and not target.spec.has_own_build_of(wanted[name])
        and _framework_rows(wanted[name], wanted[name].versions, target)
    ]


def frameworks_beside(
    release: Release, build: Build, python: Version, target: Target
) -> list[Framework]:
    """The versions of the first such framework that can share this release's libraries."""
    for package in sharing_frameworks(python, target)[:1]:
        for versions in (package.versions, package.firm):
            if rows := [
                row
                for row in _framework_rows(package, versions, target)
                if release.version in row.releases
                and not (row.cuda and build.conda)
                and (not row.pythons or python in row.pythons)
                and all(c >= (row.from_capability or c) for c in target.capabilities)
            ]:
                return rows
    return []


def framework_findings(candidate: Candidate, target: Target) -> Iterator[tuple[Level, str]]:
    release, beside, own = candidate.release, candidate.beside, candidate.build.cuda
    if not own:
        return
    for index, package in enumerate(sharing_frameworks(candidate.python, target)):
        rows = _framework_rows(package, package.versions, target)
        if beside and not index:
            if beside.cuda:
                shared = f"TensorFlow and {beside.package}{beside.versions} share {beside.needs}."
                older = f" TensorFlow was built with CUDA {own.cuda}."
                yield "note", shared + older * (line_of(beside.cuda.cuda) < own.cuda)
        elif not (beside and beside.cuda and any(_also_suits(row, beside) for row in rows)):
            yield "reject", _framework_conflict(package, rows, candidate, target)
            return
    first = target.wanted(candidate.python)[beside.package] if beside else None
    if first and beside not in _framework_rows(first, first.versions, target):
        yield "note", f"{first} cannot share libraries with {release.version}, so it moves."


def _also_suits(row: Framework, first: Framework) -> bool:
    return bool(row.cuda and first.cuda and first.cuda.cudnn >= row.cuda.cudnn)


def _framework_conflict(
    package: MergedRequirement, rows: Sequence[Framework], candidate: Candidate, target: Target
) -> str:
    release, own = candidate.release.version, candidate.build.cuda
    assert own is not None
    for row in (row for row in rows if release in row.releases):
        if row.from_capability and min(target.capabilities) < row.from_capability:
            floor = row.from_capability
            return f"{package} needs a GPU of capability {floor} beside TensorFlow {release}."
        if row.pythons and candidate.python not in row.pythons:
            span = span_text(row.pythons, target.matrix.pythons)
            return f"Beside TensorFlow {release}, {package} needs Python {span}."
    return (
        f"{package} brings {either(list(dict.fromkeys(row.needs for row in rows))[:3])}, and "
        f"TensorFlow {release} needs CUDA {own.cuda} with cuDNN {own.cudnn}. One environment "
        "holds one set of NVIDIA's libraries."
    )


def _framework_rows(
    package: MergedRequirement, versions: SpecifierSet, target: Target
) -> list[Framework]:
    return [
        row
        for row in target.matrix.frameworks
        if row.package == package.name
        and (not row.extras or package.extras.intersection(row.extras))
        and not specifier(row.versions).is_disjoint(versions)
    ]


def _objection(
    package: MergedRequirement,
    versions: SpecifierSet,
    release: Release,
    build: Build,
    python: Version,
    target: Target,
) -> str | None:
    name, tensorflow = package.name, target.tensorflow_text(release)
    for limit in release.limits_for(python) if _has_wheel_limits(package, build, target) else ():
        if limit.package == name and limit.versions.is_disjoint(versions):
            if len(package.needs) > 1 and versions.is_unsatisfiable():
                return _contradiction(package)
            why = f": {limit.why}" if limit.why else ""
            return f"{tensorflow} needs {name}{limit.versions}, not {package}{why}."
    first = target.matrix.first_working(name, versions)
    if first and release.version not in first.made_for:
        return f"{package} is far too old for {tensorflow}."
    rows = _pairings(name, versions, target)
    # A release that was added after the table was written is left to the resolver.
    if not rows or release.version > target.matrix.newest_paired:
        return None
    paired = _paired_release(name, release, target)
    if not (near := [row for row in rows if paired in (*row.made_for, *row.may_work)]):
        return f"{package} is made for TensorFlow {_made_for(rows)}, not for {tensorflow}."
    if all(row.not_with == build.package for row in near):
        return f"{package} does not load with {build.package} {release.version}."
    if all(row.pythons and python not in row.pythons for row in near):
        pythons = sorted({each for row in near for each in row.pythons or ()})
        span = span_text(pythons, target.matrix.pythons)
        return f"{package} has wheels for Python {span}, not {python}."
    return None


def _has_wheel_limits(package: MergedRequirement, build: Build, target: Target) -> bool:
    """Conda's builds have limits of their own for most packages, which the matrix lacks."""
    if not build.conda or package.name in ("numpy", "keras"):
        return True
    # Those are mostly tighter, so a pin that may move is no reason to take such a build.
    return target.spec.source == "auto" and all(map(target.spec.may_move, package.needs))


def _pair(
    fit: Fit,
    package: MergedRequirement,
    versions: SpecifierSet,
    release: Release,
    python: Version,
    target: Target,
) -> None:
    if first := target.matrix.first_working(package.name, versions):
        only_a_part = (
            f"{package} is older than every release that tfenv builds, so parts of it fail."
        )
        fit.findings.append(("risk", f"{only_a_part} {first.first} is the first that works."))
        fit.limits.extend(first.limits)
    every = _pairings(package.name, versions, target)
    usable = [row for row in every if not row.pythons or python in row.pythons]
    paired = _paired_release(package.name, release, target)
    rows = [row for row in usable if paired in row.made_for]
    if not rows and (rows := [row for row in usable if paired in row.may_work]):
        made_for = f"{package} is made for TensorFlow {_made_for(every)}"
        untested = f", and is untested with {paired}."
        known = rows[-1].risk and f", not for {paired}. {rows[-1].risk}"
        fit.findings.append(("risk", made_for + (known or untested)))
    if rows:
        span = f">={rows[0].first},<{rows[-1].below}"
        fit.limits.extend([] if versions.is_subset(specifier(span)) else [package.name + span])
        fit.limits.extend(rows[-1].limits)
        fit.adds.extend(rows[-1].adds)


def _paired_release(name: str, release: Release, target: Target) -> Version:
    return target.tf1.layer.seen_by(name) if target.tf1 else release.version


def _pairings(name: str, versions: SpecifierSet, target: Target) -> list[Pairing]:
    rows = target.matrix.companions.get(name, ())
    allowed = [r for r in rows if not specifier(f">={r.first},<{r.below}").is_disjoint(versions)]
    return [row for row in allowed if not row.only_if_asked] or allowed


def _made_for(rows: Sequence[Pairing]) -> str:
    lines = sorted({line_of(release) for row in rows for release in row.made_for})
    return f"{lines[0]} to {lines[-1]}" if lines[1:] else str(lines[0])
