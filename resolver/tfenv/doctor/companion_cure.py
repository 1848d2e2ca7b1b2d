"""The change that cures an error of a companion, from the versions that are installed."""

from collections.abc import Sequence

from packaging.version import Version

from tfenv.base.requirements import package_name
from tfenv.base.values import line_of
from tfenv.doctor.subject import Subject
from tfenv.faults.catalogue import Finding
from tfenv.faults.change import Change
from tfenv.faults.parsing.frames import Frame
from tfenv.matrix.model import Matrix, Pairing


def with_fitting_companion(finding: Finding, frames: Sequence[Frame], subject: Subject) -> Finding:
    """For an error in a companion that is made for another release than the installed one."""
    if finding.code != "companion-version-skew" or finding.change or subject.tf1_layer:
        return finding
    owners = (package_name(frame.owner) for frame in reversed(frames))
    name = next((each for each in owners if each.startswith("tensorflow-")), "")
    rows, version = subject.matrix.companions.get(name, ()), subject.version_of(name)
    row = next((row for row in rows if version and row.covers(version)), None)
    if not (row and subject.release) or subject.release.version in row.made_for:
        return finding
    release = subject.release.version
    finding = finding._replace(message=f"{name} {version} {made_for_text(row, release)}")
    advice, change = cure_of(name, row, release, subject.matrix)
    return finding._replace(advice=advice).cured_by(change)


def made_for_text(row: Pairing, release: Version) -> str:
    """To follow a companion's name and version."""
    lines = " to ".join(dict.fromkeys(str(line_of(row.made_for[n])) for n in (0, -1)))
    return f"is made for TensorFlow {lines}, and this is {release}."


def cure_of(name: str, installed: Pairing, release: Version, matrix: Matrix) -> tuple[str, Change]:
    """The companion moves if it has a version for this release, and else TensorFlow does."""
    rows = matrix.companions[name]
    if fitting := [each for each in rows if release in each.made_for and not each.only_if_asked]:
        wanted = f"{name}>={fitting[0].first},<{fitting[-1].below}"
        return f"Install {wanted}.", Change((wanted,))
    line = line_of(installed.made_for[-1])
    advice = f"No version of it is made for this release. Use TensorFlow {line}."
    return advice, Change(tf=str(line))
