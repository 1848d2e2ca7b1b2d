"""A source archive whose own setup.py does not run on this Python."""

from collections.abc import Sequence

from tfenv.faults.catalogue import Finding
from tfenv.faults.change import Change
from tfenv.faults.exception_causes import overriding_cause, reasoned_cause
from tfenv.faults.parsing.facts import Facts
from tfenv.faults.parsing.tracebacks import last_exception
from tfenv.matrix.model import Matrix


def with_python_for_build(
    finding: Finding, lines: Sequence[str], facts: Facts, matrix: Matrix
) -> Finding:
    """The installer quotes the build's traceback, which is read like any other."""
    if finding.code != "source-build-failed" or not (failure := last_exception(lines)):
        return finding
    about = failure.chain[-1], facts, matrix, False
    cause = overriding_cause(*about) or reasoned_cause(*about)
    if not (cause and cause.change.python) or cause.change.packages:
        return finding
    message = f"{finding.message} Its build does not run on this Python. {cause.message}"
    advice = "Use another Python, or another version of the package."
    finding = finding._replace(message=message, advice=advice)
    return finding.cured_by(Change(python=cause.change.python))
