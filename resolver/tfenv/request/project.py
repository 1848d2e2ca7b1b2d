"""Where a project keeps its environments, and which one a command means."""

import re
from pathlib import Path
from typing import NamedTuple

from tfenv.base.errors import BadInput, did_you_mean, quote

DEFAULT_NAME = "default"
SPEC_FILE = "tfenv.toml"
LOCK_FILE = "tfenv.lock"
_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com[0-9]|lpt[0-9])(\..*)?", re.IGNORECASE)


class Project(NamedTuple):
    root: Path

    def folder(self, name: str) -> Path:
        """The committed files of an environment."""
        return self.root / "envs" / name

    def names(self) -> list[str]:
        return sorted(path.parent.name for path in self.root.glob(f"envs/*/{SPEC_FILE}"))

    def needs_a_name(self) -> bool:
        names = self.names()
        return len(names) > 1 and DEFAULT_NAME not in names

    def choose(self, name: str | None) -> str:
        """The environment that NAME, or its absence, means. It need not exist yet."""
        if name is not None:
            return check_name(name)
        names = self.names()
        if not self.needs_a_name():
            return check_name(names[0]) if len(names) == 1 else DEFAULT_NAME
        message = f"There are several environments here: {', '.join(names)}."
        raise BadInput("ambiguous-name", message, ["Give one of these names, or a new one."])

    def unknown(self, name: str) -> BadInput:
        hints = did_you_mean(name, self.names()) or ["`tfenv list` shows the environments here."]
        return BadInput("unknown-environment", f"There is no environment named {name}.", hints)

    def shown(self, path: Path) -> str:
        """A path as it reads best in a message."""
        return str(path.relative_to(self.root) if path.is_relative_to(self.root) else path)


def is_valid_name(name: str) -> bool:
    # The same folder has to check out on Windows, which drops a final dot.
    shaped = re.fullmatch(r"\w[\w.-]{0,63}", name) and not name.endswith(".")
    return bool(shaped) and not _WINDOWS_DEVICES.fullmatch(name)


def check_name(name: str) -> str:
    if not is_valid_name(name):
        hint = "Use up to 64 letters, digits, dots, dashes and underscores, such as tf-2.10."
        raise BadInput("malformed-name", f"{quote(name)} cannot name an environment.", [hint])
    return name
