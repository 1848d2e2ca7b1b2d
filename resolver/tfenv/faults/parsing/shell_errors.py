"""A command that the shell did not find, and the later error that only follows from that."""

import re
from collections.abc import Collection, Sequence

from tfenv.faults.parsing.failure import REACH, Failure, Raised
from tfenv.faults.parsing.launchers import end_of_output
from tfenv.faults.parsing.log_lines import LOG_LINE

SHELL_ERROR = "shell"
_PROGRAM = r"([A-Za-z][\w.+-]{0,60})"
# zsh, dash, bash and make, Ubuntu's hint, and cmd and PowerShell. Some also in Chinese.
_NOT_FOUND = re.compile(
    rf"\bcommand not found: {_PROGRAM}$"
    rf"|\d: {_PROGRAM}: not found$"
    rf"|(?:^|: ){_PROGRAM}(?:: |\uff1a)(?:[Cc]ommand not found|未找到命令)$"
    rf"|^Command '{_PROGRAM}' not found"
    rf"|'{_PROGRAM}' (?:is not recognized as |不是内部或外部命令)"
)
_MOST_LINES_OF_MESSAGE = 8  # PowerShell's is the longest.
_OF_WORK = re.compile(rf"{LOG_LINE.pattern}|\b(?:[Ee]poch|[Ss]tep|loss)\b")
_ABOUT_A_FILE = re.compile(r"(?i)No such file|cannot find the (?:file|path)|does not exist")


def unfound_program(line: str) -> str | None:
    found = _NOT_FOUND.search(line.rstrip())
    return next(filter(None, found.groups())) if found else None


def from_unfound_program(
    failure: Failure | None, lines: Sequence[str], known: Collection[str]
) -> Failure | None:
    """The shell's line in place of the failure, if that follows from it.

    Only the ``known`` programs are taken to write a file that is then missed. Nor does another
    count as the last line of a log, since it may be a typing mistake.
    """
    if failure and failure.kind in ("installer", "crash"):
        return failure
    is_raised = bool(failure and failure.kind == "exception")
    end = failure.start if failure and is_raised else end_of_output(lines, len(lines))
    for at in reversed(range(max(end - REACH, 0), end)):
        if not (program := unfound_program(lines[at])):
            continue
        if failure and is_raised:
            follows = _follows(failure, program, lines, known)
        else:
            is_last_error = not failure or failure.at <= at or failure.at >= end
            follows = program in known and is_last_error and _is_the_end(lines[at + 1 : end])
        if follows:
            raised = Raised(SHELL_ERROR, lines[at], (), at, at + 1)
            return Failure("exception", at, at, at + 1, (raised,))
    return failure


def _is_the_end(below: Sequence[str]) -> bool:
    """Whether these lines may be the rest of the shell's message, and no further work."""
    return len(below) <= _MOST_LINES_OF_MESSAGE and not any(map(_OF_WORK.search, below))


def _follows(failure: Failure, program: str, lines: Sequence[str], known: Collection[str]) -> bool:
    error = lines[failure.at]
    if "CalledProcessError" in error:
        return program in error or "exit status 127" in error
    return program in known and bool(_ABOUT_A_FILE.search(error))
