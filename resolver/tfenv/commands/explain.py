"""tfenv explain."""

import sys
from pathlib import Path
from typing import Any, NamedTuple

from tfenv.base.errors import BadInput
from tfenv.base.textfiles import STANDARD_INPUT
from tfenv.faults.catalogue import Finding
from tfenv.faults.explain import explain_stream
from tfenv.matrix.load import shipped_matrix


class Explanation(NamedTuple):
    findings: list[Finding]

    def to_json(self) -> dict[str, Any]:
        return {"ok": True, "findings": [finding.to_json() for finding in self.findings]}


def explain_log(path: Path | str) -> Explanation:
    """Find the causes in a log of any size. ``-`` is standard input."""
    if path == STANDARD_INPUT:
        return Explanation(explain_stream(sys.stdin.buffer, shipped_matrix()))
    try:
        with open(path, "rb") as file:
            return Explanation(explain_stream(file, shipped_matrix()))
    except OSError as error:
        hint = "Give a file, or paste the log after `tfenv explain`."
        message = f"Cannot read {path}: {error.strerror}."
        raise BadInput("unreadable-file", message, [hint]) from None
