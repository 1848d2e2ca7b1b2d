"""An error that the program expected and caught, before its other way failed too.

Python prints both, and only the second has ended the run.
"""

import re
from collections.abc import Sequence

from tfenv.faults.failure import HANDLED, Failure, Raised
from tfenv.faults.frames import PROJECT

_OF_AN_ABSENCE = re.compile(
    r"No module named|cannot import name|has no attribute|No such file or directory"
)
_GIVES_UP = re.compile(r"raise|exit\(|quit\(")
_IMPORT = re.compile(r"(?:import|from) \w")


def without_expected_errors(failure: Failure, lines: Sequence[str]) -> Failure:
    start = failure.start
    while len(failure.chain) > 1:
        caught, later, *_ = failure.chain
        link = next((at for at in range(caught.at, later.at) if HANDLED.search(lines[at])), None)
        if link is None or not (_is_expected(caught) and _tries_another_way(later, caught)):
            break
        failure = failure._replace(start=link + 1, chain=failure.chain[1:])
    return failure._replace(expected=range(start, failure.start))


def _is_expected(caught: Raised) -> bool:
    """What the line in the try itself asks for is not there. Deeper, a package is at fault."""
    if [frame.owner for frame in caught.frames] != [PROJECT]:
        return False
    return bool(_OF_AN_ABSENCE.search(caught.first_line))


def _tries_another_way(later: Raised, caught: Raised) -> bool:
    """A handler that only reports the first error may fail too, in its own line."""
    own = [frame for frame in later.frames if frame.path == caught.frames[0].path]
    if not own:
        return bool(later.frames)
    handler = own[-1]
    if _GIVES_UP.search(handler.source):
        return False
    return handler is not later.frames[-1] or bool(_IMPORT.match(handler.source))
