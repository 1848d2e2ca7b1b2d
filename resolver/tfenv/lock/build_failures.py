"""What uv says of a source archive that does not build. It tells that only in its text."""

import re

from packaging.version import Version

from tfenv.base.errors import OperationFailed
from tfenv.base.requirements import package_name
from tfenv.faults.change import allows
from tfenv.faults.explain import explain_text
from tfenv.matrix.model import Matrix


def failed_builds(failure: OperationFailed) -> set[str]:
    found = re.findall(r"Failed to (?:download and )?build `([\w.-]+)", failure.message)
    return set(map(package_name, found))


def failed_versions(failure: OperationFailed) -> list[tuple[str, Version]]:
    """Of those that were downloaded, and come from an index."""
    found = re.findall(r"Failed to build `([\w.-]+)==([^`]+)`", failure.message)
    return [(package_name(name), Version(version)) for name, version in found]


def failed_and_askers(failure: OperationFailed) -> set[str]:
    """The packages that did not build, and those that asked for them."""
    failed = failed_builds(failure)
    askers = re.findall(r"because `([\w.-]+)`", failure.message) if failed else []
    return {*failed, *askers}


def pythons_that_may_build(failure: OperationFailed, matrix: Matrix) -> tuple[Version, ...]:
    """Where the build's own error is one that only some Pythons give, the others."""
    findings = explain_text(failure.message, matrix) if failed_builds(failure) else []
    if not (findings and (wanted := findings[0].change.python)):
        return ()
    is_ceiling = wanted[0].isdigit()
    return tuple(each for each in matrix.usable_pythons if allows(wanted, each, is_ceiling))
