"""A program that goes on after an error, and then misses the value which that step would have set.

Its last error reads as its own mistake. Notebooks do this, and so do servers that catch everything.
"""

import re
from collections.abc import Sequence

from tfenv.faults.catalogue import PROGRAM, Finding
from tfenv.faults.failure import REACH, Failure

_UNSET = re.compile(r"(?:name|variable) '(\w{1,80})' (?:is not defined|referenced|where it is)")
_UNSET_MODEL = re.compile(r"object has no attribute '(_?model)'")
_OF_NONE = re.compile(r"'NoneType' object (?:has no attribute '(\w{1,80})'|is not callable)")
_AS_PROGRAMS_REPORT = re.compile(r"(?i)\W{0,9}(?:error|failed|exception|could not|unable to)\b")
_HOW_TO_TELL = "The last error misses a value, which the step that failed here would have set."


def missing_value(failure: Failure) -> str | None:
    """The name of the variable that the last error finds unset, or None in."""
    if not failure.chain:
        return None
    raised = failure.chain[-1]
    if found := _UNSET.search(raised.first_line) or _UNSET_MODEL.search(raised.first_line):
        return found[1]
    if not (raised.frames and (found := _OF_NONE.match(raised.first_line))):
        return None
    use = rf"\.{found[1]}\b" if found[1] else r"\("
    variable = re.search(rf"(?<!\w)(\w{{1,80}}){use}", raised.frames[-1].source)
    return variable and variable[1]


def would_have_set(name: str, earlier: Failure, last: Failure, lines: Sequence[str]) -> bool:
    """A failed import leaves any name unset. Another step must mention it, unless it is a model."""
    start = earlier.start if earlier.chain else earlier.at
    end = earlier.chain[-1].end if earlier.chain else earlier.at + 1
    if end + REACH < last.start:
        return False
    is_import = any(
        raised.is_while_importing or raised.kind in ("ImportError", "ModuleNotFoundError")
        for raised in earlier.chain
    )
    is_mentioned = re.search(rf"\b{name}\b", "\n".join(lines[start:end]))
    return bool(is_import or is_mentioned or "model" in name.lower())


def with_earlier_causes(
    findings: list[Finding], earlier: Failure, its_findings: list[Finding], lines: Sequence[str]
) -> list[Finding]:
    """``findings`` has the program's mistake first, which becomes a guess or gives way to one."""
    own, *others = findings
    if fatal := [each for each in its_findings if each.severity == "fatal"]:
        guesses = [f._replace(is_certain=False, test=f.test or _HOW_TO_TELL) for f in fatal]
        return [*guesses, *(f for f in others if f.code not in {each.code for each in fatal})]
    is_error = earlier.chain or _AS_PROGRAMS_REPORT.match(lines[earlier.at])
    is_own_too = any(each.code == PROGRAM and each.is_certain for each in its_findings)
    return [own._replace(is_certain=is_own_too or not is_error), *others]
