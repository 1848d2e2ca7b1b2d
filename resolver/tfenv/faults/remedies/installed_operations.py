"""A compiled operation that came in a companion's wheel, so that the user cannot compile it."""

import re
from collections.abc import Sequence

from tfenv.faults.catalogue import Finding

_IN_A_COMPANION = re.compile(r"-packages[\\/]+tensorflow_(?!core\b)")


def without_advice_to_compile(findings: Sequence[Finding]) -> list[Finding]:
    """Where the companion's version is among the causes, that says the same and has the cure."""
    if not any(each.code == "companion-version-skew" and each.is_certain for each in findings):
        return list(findings)
    return [
        each
        for each in findings
        if not (each.code == "custom-op-abi" and _IN_A_COMPANION.search(each.line or ""))
    ]
