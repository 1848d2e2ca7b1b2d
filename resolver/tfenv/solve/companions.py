"""How the added packages fit a release: its limits, its companions, and other frameworks."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from tfenv.matrix.model import Build, Framework, Pairing, Release
from tfenv.matrix.spans import span_text
from tfenv.request.wish import Wanted, specifier
from tfenv.solve.model import Candidate, Level, Situation
from tfenv.values import Platform, either, line_of


class Fit(NamedTuple):
    """``loosened`` names the packages whose pins give way. The rest are requirements."""

    findings: list[tuple[Level, str]]
    loosened: set[str]
    adds: list[str]
    limits: list[str]


def fit_packages(release: Release, build: Build, python: Version, situation: Situation) -> Fit:
    fit, wanted = Fit([], set(), [], []), situation.wanted(python)
    fit.findings.extend(("reject", text) for text in _contradictions(wanted))
    limited = (limit.package for limit in release.limits)
    known = dict.fromkeys([*limited, *situation.matrix.companions])
    for name in (name for name in known if name in wanted):
        package = wanted[name]
        about = release, build, python, situation
        objection = _objection(package, package.versions, *about)
        if objection and not _objection(package, package.firm, *about):
            fit.findings.append(("note", f"{objection} It takes a version that fits."))
            fit.loosened.add(name)
        elif objection:
            fit.findings.append(("reject", objection))
            continue
        versions = package.firm if name in fit.loosened else package.versions
        _pair(fit, package, versions, release, python, situation)
    if situation.wish.keras == "2" and has_keras_3(release, situation):
        fit.adds.append("tf-keras")
    return fit


def _contradictions(wanted: Mapping[str, Wanted]) -> Iterator[str]:
    for package in (package for package in wanted.values() if len(package.needs) > 1):
        if package.firm.is_unsatisfiable():
            yield f"{package} cannot hold together."


def has_keras_3(release: Release, situation: Situation) -> bool:
    newest = situation.matrix.companions["keras"][-1]
    return release.version >= newest.made_for[0]


def sharing_frameworks(python: Version, situation: Situation) -> list[Wanted]:
    """Those that would bring NVIDIA's wheels, the most exacting first."""
    if situation.accelerator != "cuda" or situation.platform is not Platform.LINUX:
        return []
    wanted = situation.wanted(python)
    names = dict.fromkeys(row.package for row in situation.matrix.frameworks)
    return [
        wanted[name]
        for name in names
        if name in wanted
        and not situation.wish.has_own_build_of(wanted[name])
        and _framework_rows(wanted[name], wanted[name].versions, situation)
    ]


def frameworks_beside(
    release: Release, build: Build, python: Version, situation: Situation
) -> list[Framework]:
    """The versions of the first such framework that can share this release's libraries."""
    for package in sharing_frameworks(python, situation)[:1]:
        for versions in (package.versions, package.firm):
            if rows := [
                row
                for row in _framework_rows(package, versions, situation)
                if release.version in row.releases
                and not (row.cuda and build.conda)
                and (not row.pythons or python in row.pythons)
                and all(c >= (row.from_capability or c) for c in situation.capabilities)
            ]:
                return rows
    return []


def framework_findings(candidate: Candidate, situation: Situation) -> Iterator[tuple[Level, str]]:
    release, beside, own = candidate.release, candidate.beside, candidate.build.cuda
    if not own:
        return
    for index, package in enumerate(sharing_frameworks(candidate.python, situation)):
        rows = _framework_rows(package, package.versions, situation)
        if beside and not index:
            if beside.cuda:
                shared = f"TensorFlow and {beside.package}{beside.versions} share {beside.needs}."
                older = f" TensorFlow was built with CUDA {own.cuda}."
                yield "note", shared + older * (line_of(beside.cuda.cuda) < own.cuda)
        elif not (beside and beside.cuda and any(_also_suits(row, beside) for row in rows)):
            yield "reject", _framework_conflict(package, rows, candidate, situation)
            return
    if beside and beside not in _framework_rows(
        (first := situation.wanted(candidate.python)[beside.package]), first.versions, situation
    ):
        yield "note", f"{first} cannot share libraries with {release.version}, so it moves."


def _also_suits(row: Framework, first: Framework) -> bool:
    return bool(row.cuda and first.cuda and first.cuda.cudnn >= row.cuda.cudnn)


def _framework_conflict(
    package: Wanted, rows: Sequence[Framework], candidate: Candidate, situation: Situation
) -> str:
    release, own = candidate.release.version, candidate.build.cuda
    assert own is not None
    for row in (row for row in rows if release in row.releases):
        if row.from_capability and min(situation.capabilities) < row.from_capability:
            floor = row.from_capability
            return f"{package} needs a GPU of capability {floor} beside TensorFlow {release}."
        if row.pythons and candidate.python not in row.pythons:
            span = span_text(row.pythons, situation.matrix.pythons)
            return f"Beside TensorFlow {release}, {package} needs Python {span}."
    return (
        f"{package} brings {either(list(dict.fromkeys(row.needs for row in rows))[:3])}, and "
        f"TensorFlow {release} needs CUDA {own.cuda} with cuDNN {own.cudnn}. One environment "
        "holds one set of NVIDIA's libraries."
    )


def _framework_rows(
    package: Wanted, versions: SpecifierSet, situation: Situation
) -> list[Framework]:
    return [
        row
        for row in situation.matrix.frameworks
        if row.package == package.name
        and (not row.extras or package.extras.intersection(row.extras))
        and not specifier(row.versions).is_disjoint(versions)
    ]


def _objection(
    package: Wanted,
    versions: SpecifierSet,
    release: Release,
    build: Build,
    python: Version,
    situation: Situation,
) -> str | None:
    name, tensorflow = package.name, situation.tensorflow_text(release)
    # Conda's builds have limits of their own for the rest.
    applies = not build.conda or name in ("numpy", "keras")
    for limit in release.limits_for(python) if applies else ():
        if limit.package == name and limit.versions.is_disjoint(versions):
            why = f": {limit.why}" if limit.why else ""
            return f"{tensorflow} needs {name}{limit.versions}, not {package}{why}."
    rows = _pairings(name, versions, situation)
    # A release that was added after the table was written is left to the resolver.
    if not rows or release.version > situation.matrix.newest_paired:
        return None
    if not (near := [row for row in rows if release.version in (*row.made_for, *row.may_work)]):
        return f"{package} is made for TensorFlow {_made_for(rows)}, not for {tensorflow}."
    if all(row.not_with == build.package for row in near):
        return f"{package} does not load with {build.package} {release.version}."
    if all(row.pythons and python not in row.pythons for row in near):
        pythons = sorted({each for row in near for each in row.pythons or ()})
        span = span_text(pythons, situation.matrix.pythons)
        return f"{package} has wheels for Python {span}, not {python}."
    return None


def _pair(
    fit: Fit,
    package: Wanted,
    versions: SpecifierSet,
    release: Release,
    python: Version,
    situation: Situation,
) -> None:
    every = _pairings(package.name, versions, situation)
    usable = [row for row in every if not row.pythons or python in row.pythons]
    rows = [row for row in usable if release.version in row.made_for]
    if not rows and (rows := [row for row in usable if release.version in row.may_work]):
        made_for = f"{package} is made for TensorFlow {_made_for(every)}"
        fit.findings.append(("risk", f"{made_for}, and is untested with {release.version}."))
    if rows:
        span = f">={rows[0].first},<{rows[-1].below}"
        fit.limits.extend([] if versions.is_subset(specifier(span)) else [package.name + span])
        fit.limits.extend(rows[-1].limits)
        fit.adds.extend(rows[-1].adds)


def _pairings(name: str, versions: SpecifierSet, situation: Situation) -> list[Pairing]:
    rows = situation.matrix.companions.get(name, ())
    return [r for r in rows if not specifier(f">={r.first},<{r.below}").is_disjoint(versions)]


def _made_for(rows: Sequence[Pairing]) -> str:
    lines = sorted({line_of(release) for row in rows for release in row.made_for})
    return f"{lines[0]} to {lines[-1]}" if lines[1:] else str(lines[0])
