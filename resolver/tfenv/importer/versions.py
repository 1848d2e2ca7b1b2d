"""Which TensorFlow and which Python a project means."""

import re
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from tfenv.base.errors import NoSolution, quote
from tfenv.base.requirements import Dependency, applies_on, from_index, place_of
from tfenv.base.values import Platform, are_all_before, either, line_of, patches_of
from tfenv.importer.model import Reading, malformed
from tfenv.matrix.model import Matrix

_ONE_FILE = "To read only one of the files, give it to --from."


class AllowedVersions(NamedTuple):
    """``versions`` are in order, and ``origin`` is None where nothing narrows them."""

    versions: list[Version]
    origin: str | None

    def text(self, every: Sequence[Version]) -> str | None:
        """As --tf or --python would say it."""
        first, last = self.versions[0], self.versions[-1]
        if self.versions == [each for each in every if line_of(each) == line_of(first)]:
            return str(line_of(first))
        if first == last:
            return str(first)
        clauses = [] if first == every[0] else [f">={_short(first)}"]
        if last != every[-1]:
            following = every[every.index(last) + 1]
            is_end_of_line = line_of(following) != line_of(last)
            clauses.append(f"<{line_of(following)}" if is_end_of_line else f"<={last}")
        gaps = [each for each in every if first < each < last and each not in self.versions]
        return ",".join([*clauses, *(f"!={gap}" for gap in gaps[:6])]) or None


def allowed_pythons(
    reading: Reading, needs: Sequence[Dependency], matrix: Matrix, may_move: bool
) -> AllowedVersions:
    allowed: dict[Dependency, set[Version]] = {}
    for need in needs:
        try:
            versions = SpecifierSet(re.sub(r"([<>]=?[0-9.]+)\.\*", r"\1", need.text))
        except InvalidSpecifier:
            malformed(need.origin, f"{quote(need.text)} is not a version of Python")
        shown = Dependency(f"python{need.text}", need.origin)
        # ==3.8 is how Poetry and people write a line.
        lines = {line for line in matrix.pythons if not versions.is_disjoint(patches_of(line))}
        if not lines:
            hint = "Choose one with --python."
            raise NoSolution("python", f"No TensorFlow release has wheels for {shown}.", [hint])
        if max(lines) < matrix.oldest_python:
            lines, oldest = {matrix.oldest_python}, matrix.oldest_python
            reason = f"cannot be built; {oldest} is tfenv's oldest, and the code may need porting"
            reading.report(need.origin, shown.text, reason)
        elif re.fullmatch(r"==\d+\.\d+\.\d+(\.\*)?", need.text):
            reading.report(need.origin, shown.text, f"takes the newest patch of {max(lines)}")
        allowed[shown] = lines
    return _common(allowed, matrix.usable_pythons, reading if may_move else None)


def allowed_releases(
    reading: Reading,
    needs: Sequence[Dependency],
    python: AllowedVersions,
    matrix: Matrix,
    platform: Platform,
    may_move: bool,
) -> tuple[AllowedVersions, AllowedVersions]:
    """Markers may tie the release to the Python, which is then narrowed too."""
    by_selection: dict[tuple[Dependency, ...], list[Version]] = {}
    for line in python.versions:
        selection = tuple(need for need in needs if applies_on(need.text, platform, line))
        by_selection.setdefault(selection, []).append(line)

    def newest(selection: tuple[Dependency, ...]) -> Version:
        fitting = [
            release.version
            for release in matrix.releases.values()
            if selection
            and all(release.version in specifier_of(need) for need in selection)
            and any(set(by_selection[selection]) & set(b.pythons) for b in release.builds)
        ]
        return max(fitting, default=Version("0"))

    chosen = max(by_selection, key=newest) if len(by_selection) > 1 else next(iter(by_selection))
    if len(by_selection) > 1 and chosen:
        python = AllowedVersions(by_selection[chosen], chosen[0].origin)
    for need in needs:
        if chosen and need not in chosen:
            reading.report(need.origin, need.text, "left out, since its marker does not hold")
    chosen = chosen or tuple(needs)
    allowed = {need: _releases(reading, need, len(chosen) > 1, matrix, may_move) for need in chosen}
    return _common(allowed, list(matrix.releases), reading if may_move else None), python


def fitting_python(
    reading: Reading, pythons: AllowedVersions, releases: AllowedVersions, matrix: Matrix
) -> AllowedVersions:
    """Where none of the releases installs with the project's Python, the nearest that does."""
    builds = (build for each in releases.versions for build in matrix.releases[each].builds)
    possible = {python for build in builds for python in build.pythons} & {*matrix.usable_pythons}
    if not (possible and pythons.origin and possible.isdisjoint(pythons.versions)):
        return pythons
    nearest = min(possible, key=lambda p: min(abs(p.minor - own.minor) for own in pythons.versions))
    reason = f"becomes {nearest}, since the project's TensorFlow has no wheel for it"
    entry = f"Python {pythons.text(matrix.usable_pythons)}"
    reading.report(pythons.origin, entry, f"{reason}; --no-loosen refuses instead")
    return AllowedVersions([nearest], pythons.origin)


def working_version(reading: Reading, need: Dependency, matrix: Matrix) -> Dependency:
    """In place of a companion that is older than all of tfenv's releases."""
    if not (row := matrix.first_working(need.name, specifier_of(need))):
        return need
    reason = f"becomes {row.first}, the first that works with a TensorFlow that tfenv builds"
    reading.report(need.origin, need.text, f"{reason}; --no-loosen keeps it")
    return need._replace(text=f"{need.name}=={row.first}")


def is_before_all(need: Dependency, matrix: Matrix) -> bool:
    return are_all_before(specifier_of(need), min(matrix.releases))


def specifier_of(need: Dependency) -> SpecifierSet:
    if parsed := from_index(need.text):
        return SpecifierSet(re.sub(r"\+[\w.]*|(?<===)=", "", str(parsed.specifier)))
    wheel = re.search(r"-([0-9]+(\.[0-9]+)+)[^/]*\.whl", str(place_of(need.text)))
    return SpecifierSet(f"=={wheel[1]}" if wheel else "")


def _releases(
    reading: Reading, need: Dependency, has_peers: bool, matrix: Matrix, may_move: bool
) -> set[Version]:
    versions, empty = specifier_of(need), matrix.empty_gpu_version
    if need.name != "tensorflow" or place_of(need.text):
        reason = "means TensorFlow, of which one build is installed: the one for the machine"
        if need.name == "tensorflow-gpu" and empty in versions:
            reason += f", and never the empty tensorflow-gpu {empty}"
        elif need.name == "tensorflow-cpu":
            reason += "; --cpu keeps to the CPU"
        reading.report(need.origin, need.text, reason)
    if need.name == "tensorflow-gpu" and has_peers and str(versions) == f"=={empty}":
        return set(matrix.releases)
    if releases := set(versions.filter(matrix.releases)):
        return releases
    pinned = re.fullmatch(r"==([0-9]+\.[0-9]+).*", str(versions))
    if pinned and (same_line := matrix.releases_in_line(Version(pinned[1]))):
        reason = f"is not a release that tfenv knows, so another of {pinned[1]} is taken"
        reading.report(need.origin, need.text, reason)
        return {each.version for each in same_line}
    first, *_, last = matrix.releases
    if may_move and is_before_all(need, matrix):
        reason = f"is older than {line_of(first)}, tfenv's first, so the nearest one is taken"
        reading.report(need.origin, need.text, f"{reason}; --no-loosen refuses instead")
        return {release for release in matrix.releases if release.major == first.major}
    message = f"{need} matches no release that tfenv knows, which are {first} to {last}."
    raise NoSolution("unknown-release", message, ["Choose one with --tf, such as --tf 1.15."])


def _common(
    allowed: dict[Dependency, set[Version]], every: list[Version], moves: Reading | None
) -> AllowedVersions:
    """Where there is none, as few as possible give way, if there is a reading to tell that to."""
    narrowing = {need: versions for need, versions in allowed.items() if set(every) - versions}
    if common := [each for each in every if all(each in own for own in narrowing.values())]:
        origins = list(dict.fromkeys(need.origin for need in narrowing))
        return AllowedVersions(common, either(origins[:3], "and") or None)
    if moves:
        return _common(_without_the_fewest(narrowing, every, moves), every, None)
    pairs = (p for p in combinations(narrowing, 2) if not narrowing[p[0]] & narrowing[p[1]])
    named = either([str(need) for need in next(pairs, list(narrowing)[:5])], "and")
    hints = ["Choose with --tf or --python, which win over the files.", _ONE_FILE]
    raise NoSolution("conflict", f"{named} cannot both hold.", hints)


def _without_the_fewest(
    allowed: dict[Dependency, set[Version]], every: list[Version], reading: Reading
) -> dict[Dependency, set[Version]]:
    """Keeps those that allow the version which most allow, and which is nearest to the others."""
    places = {version: index for index, version in enumerate(every)}

    def distances(version: Version) -> tuple[int, int]:
        steps = [
            min((abs(places[version] - places[v]) for v in own if v in places), default=0)
            for own in allowed.values()
        ]
        return sum(map(bool, steps)), sum(steps)

    chosen = min(reversed(every), key=distances)
    kept = {need: own for need, own in allowed.items() if chosen in own}
    for need in (need for need in allowed if need not in kept):
        reason = f"gives way, since it cannot hold with {next(iter(kept), 'the others')}"
        reading.report(need.origin, need.text, f"{reason}; --no-loosen refuses instead")
    return kept


def _short(release: Version) -> Version:
    return line_of(release) if not release.micro and not release.post else release
