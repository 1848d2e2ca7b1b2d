"""Printing results and errors, as text that fits 80 columns or as JSON."""

import json
import os
import re
import sys
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

import typer

from tfenv.base.credentials import without_credentials
from tfenv.base.errors import TfenvError

WIDTH = 79
LABEL_WIDTH = 13


def show(content: dict[str, Any], lines: Iterable[str], as_json: bool) -> None:
    print(json.dumps(content, indent=2) if as_json else "\n".join(lines))


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def confirm(question: str, yes: bool) -> None:
    if not yes and can_ask():
        typer.confirm(question, abort=True, err=True)


def show_error(error: TfenvError, as_json: bool) -> None:
    if as_json:
        print(json.dumps(error.to_json(), indent=2))
        return
    headline, *quoted = error.message.split("\n")
    lines = wrap(f"error: {headline}", "", "  ")
    lines[0] = lines[0].replace("error:", styled("error:", "red", sys.stderr), 1)
    lines += quoted
    for hint in error.hints:
        lines += wrap(f"{hint.text}:" if hint.command else hint.text, "  - ", "    ")
        lines += [f"      {hint.command}"] if hint.command else []
    print("\n".join(lines), file=sys.stderr)


def wrap(text: str, first: str = "", rest: str = "") -> list[str]:
    """Never breaks a word, so that paths and versions can be copied."""
    printable = re.sub(r"[\x00-\x1f\x7f]", " ", without_credentials(text))
    wrapper = textwrap.TextWrapper(WIDTH, first, rest, break_long_words=False)
    wrapper.break_on_hyphens = False
    return wrapper.wrap(printable) or [first.rstrip()]


def field(label: str, *paragraphs: str, width: int = LABEL_WIDTH) -> list[str]:
    """A label, and text in a column beside it."""
    lines = []
    for index, text in enumerate(paragraphs):
        lines += wrap(text, ("" if index else label).ljust(width), " " * width)
    return lines


def command_field(label: str, command: str) -> str:
    """On one line however long, so that it can be pasted."""
    return label.ljust(LABEL_WIDTH) + styled(command, "bold")


def columns(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(len(row[index]) for row in rows) for index in range(len(rows[0]))]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def styled(text: str, style: str, stream: TextIO | None = None) -> str:
    # An old Windows console prints escape codes as they are.
    capable = os.environ.get("TERM") != "dumb" and (os.name != "nt" or "WT_SESSION" in os.environ)
    if not (stream or sys.stdout).isatty() or not capable or os.environ.get("NO_COLOR"):
        return text
    return typer.style(text, bold=True) if style == "bold" else typer.style(text, fg=style)
