"""A kind of node, and the way to run a program on one."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from tfenv.base.values import shortened


class NodeKind(NamedTuple):
    """``on`` is what --on said. With an ``obstacle`` it is known to be out of reach."""

    on: str
    nodes: tuple[str, ...]
    launcher: tuple[str, ...] = ()
    obstacle: str | None = None
    job: str | None = None

    def __str__(self) -> str:
        return f"{self.on} ({', '.join(shortened(self.nodes, 3))})" if self.job else self.on

    def command(self, words: Sequence[str]) -> list[str]:
        # ssh hands one line to the user's shell there, and srun takes the words as they are.
        return [*self.launcher, *(words if self.job else [shlex.join(words)])]


class Unreachable(Exception):
    """The node gave no answer. The text says why."""
