"""Keeping an edit that is made to the committed files while a command works."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from tfenv.base.errors import OperationFailed
from tfenv.commands.context import Context
from tfenv.lock.folder import fingerprint

T = TypeVar("T")
_MOST_ATTEMPTS = 10


class _Edited(Exception):
    pass


class EditGuard:
    def __init__(self, folder: Path) -> None:
        self._folder, self._files = folder, fingerprint(folder)

    def check(self) -> None:
        """Ends the attempt if the files are no longer those that it began with."""
        if fingerprint(self._folder) != self._files:
            raise _Edited


def keeping_edits(context: Context, attempt: Callable[[EditGuard], T]) -> T:
    """Makes the attempt again, with the same flags, until the files have stayed the same."""
    folder = context.project.folder(context.folder.name)
    for _ in range(_MOST_ATTEMPTS):
        try:
            return attempt(EditGuard(folder))
        except _Edited:
            context.progress.remark(
                f"The files in envs/{folder.name} have changed. Starting again."
            )
            context.forget_request()
    message = f"The files in envs/{folder.name} keep changing, so tfenv has not written them."
    raise OperationFailed("edited-meanwhile", message, ["Run the command again."])
