"""The errors that reach users. The class of each gives the exit code."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from tfenv.base.credentials import without_credentials


class Hint(NamedTuple):
    """Something to do about an error, with the command that does it where there is one."""

    text: str
    command: str | None = None

    def __str__(self) -> str:
        return f"{self.text}: {self.command}" if self.command else self.text


class TfenvError(Exception):
    """A failure with a stable ``code``, a ``message`` for people, and ``hints``."""

    exit_code = 1

    def __init__(self, code: str, message: str, hints: Iterable[Hint | str] = ()) -> None:
        self.code = code
        self.message = without_credentials(message)
        given = (Hint(hint) if isinstance(hint, str) else hint for hint in hints)
        self.hints = tuple(hint._replace(text=without_credentials(hint.text)) for hint in given)
        super().__init__(self.message)

    def to_json(self) -> dict[str, Any]:
        hints = [str(hint) for hint in self.hints]
        return {"ok": False, "error": {"code": self.code, "message": self.message, "hints": hints}}


class NoSolution(TfenvError):
    """The request is understood, and cannot be met."""


class BadInput(TfenvError):
    """A flag, name or file is wrong. Nothing was changed."""

    exit_code = 2


class OperationFailed(TfenvError):
    """The network, the disk or an engine failed."""

    exit_code = 3


def did_you_mean(given: str, choices: Iterable[str]) -> list[str]:
    """A hint that names the choices nearest to ``given``, or none if all are far off."""
    from difflib import get_close_matches

    by_lower_case = {choice.lower(): choice for choice in choices}
    # Just above the usual 0.6, at which any word of three letters is near to many of seven.
    near = get_close_matches(given.lower(), by_lower_case, n=2, cutoff=0.61)
    return [f"Did you mean {' or '.join(by_lower_case[name] for name in near)}?"] if near else []


def quote(text: object, limit: int = 60) -> str:
    """Users' text for a message: in quotes, on one line, masked, and then cut."""
    shown = without_credentials(str(text)[:10_000])
    return repr(shown if len(shown) <= limit else shown[:limit] + "...")
