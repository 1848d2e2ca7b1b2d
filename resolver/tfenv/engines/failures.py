"""Turning an engine's failure into an error that names the cause."""

import re

from tfenv.base.credentials import without_credentials
from tfenv.base.errors import Hint, OperationFailed
from tfenv.base.processes import Finished
from tfenv.faults.explain import engine_fault
from tfenv.matrix.load import shipped_matrix

_TELLING_LINES = 25


def engine_failure(doing: str, output: str) -> OperationFailed:
    """``doing`` begins the message, as in "Installing the wheels"."""
    said = telling_lines(output)
    if cause := engine_fault(said, shipped_matrix()):
        hint = Hint(str(cause.advice).rstrip("."), cause.command)
        return OperationFailed(cause.code, f"{doing} failed. {cause.message}\n{said}", [hint])
    return OperationFailed("engine-failed", f"{doing} failed.\n{said}")


def require_success(doing: str, finished: Finished) -> None:
    if finished.status:
        raise engine_failure(doing, finished.errors)


def telling_lines(output: str) -> str:
    """The engine's own words from its first error on, indented."""
    lines = without_credentials(output).splitlines()
    errors = (n for n, line in enumerate(lines) if re.match(r"\s*(error\b|critical|\u00d7)", line))
    lines = lines[next(errors, 0) :]
    if len(lines) > _TELLING_LINES:
        lines = [*lines[:10], "...", *lines[10 - _TELLING_LINES :]]
    return "\n".join(f"  {line}" for line in lines)
