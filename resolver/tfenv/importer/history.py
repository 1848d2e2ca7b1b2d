"""When a project was last worked on, by its git history."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tfenv.base.processes import run_program

_COMMITS_READ = 100
# A fix or two from a passer-by, years later, does not show that the code was run then.
_STRAY_DAYS = 2


class History(NamedTuple):
    """The days on which the lists of packages and the code last changed.

    ``is_whole`` is False for a single day's commits, as in a shallow clone or a fresh copy.
    """

    lists: str | None
    code: str | None
    is_whole: bool


def read_history(folder: Path, lists: Sequence[str]) -> History:
    code_days = _days(folder, ["*.py", "*.ipynb"])
    list_days = _days(folder, [f":(literal){name}" for name in lists]) if lists else []
    stray = min(_STRAY_DAYS, (len(code_days) - 1) // 2)
    return History(
        lists=list_days[0] if list_days else None,
        code=code_days[stray] if code_days else None,
        is_whole=len({*code_days, *list_days}) > 1,
    )


def _days(folder: Path, paths: Sequence[str]) -> list[str]:
    """On which a person changed them, the latest first. Bots move pins without running anything."""
    # A repository's own settings can make git run a program to check signatures.
    command = ["git", "-c", "log.showSignature=false", "log", f"-{_COMMITS_READ}", "--no-merges"]
    command += ["--format=%ad %an", "--date=short", "--", *paths]
    offline = {**os.environ, "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
    try:
        finished = run_program(command, cwd=folder, env=offline, timeout=10)
    except OSError:
        return []
    days = re.findall(r"(?m)^(20\d\d-\d\d-\d\d) (?!.*(?:\[bot\]|-bot)$)", finished.output)
    return sorted(set(days), reverse=True)
