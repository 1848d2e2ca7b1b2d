"""The flags that state a wish and its machines, as they were typed."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from tfenv.errors import BadInput
from tfenv.sources.credentials import without_credentials


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    """Each field is the flag of the same name. What is unset comes from tfenv.toml."""

    name: str | None = None
    tf: str | None = None
    python: str | None = None
    with_packages: Sequence[str] = ()
    without: Sequence[str] = ()
    from_paths: Sequence[str] = ()
    extras: Sequence[str] = ()
    loosen: bool | None = None
    keras: str | None = None
    as_of: str | None = None
    venv: bool | None = None
    cpu: bool | None = None
    source: str | None = None
    channels: Sequence[str] = ()
    ignore_rules: Sequence[str] = ()
    machines: Sequence[str] = ()
    on: Sequence[str] = ()
    srun: Sequence[str] = ()
    gpus: Sequence[str] = ()
    driver: str | None = None
    glibc: str | None = None
    platform: str | None = None
    ignore_gpus: Sequence[int] = ()
    add_machines: Sequence[str] = ()
    wheel: str | None = None
    matrices: Sequence[str] = ()
    engine: str | None = None
    mirror: str | None = None
    conda_mirror: str | None = None
    index_url: str | None = None

    def __post_init__(self) -> None:
        if self.srun and not any(target.startswith("slurm:") for target in self.on):
            raise BadInput("bad-flag", "--srun has no effect without --on slurm:PARTITION.")

    @property
    def describes_machines(self) -> bool:
        """Whether the flags themselves speak of another machine than this one."""
        return bool(
            {*self.machines} - {"local"}
            or self.on
            or self.gpus
            or self.driver
            or self.glibc
            or self.platform
        )

    def command(self, verb: str) -> str:
        """The command line that gives these options."""
        flags: list[tuple[str, Sequence[object]]] = [
            ("--machine", self.machines),
            ("--on", self.on),
            ("--srun", self.srun),
            ("--add-machine", self.add_machines),
            ("--platform", [self.platform]),
            ("--gpu", self.gpus),
            ("--driver", [self.driver]),
            ("--glibc", [self.glibc]),
            ("--ignore-gpu", self.ignore_gpus),
            ("--from", self.from_paths),
            ("--extra", self.extras),
            ("--tf", [self.tf]),
            ("--python", [self.python]),
            ("--with", self.with_packages),
            ("--without", self.without),
            ("--keras", [self.keras]),
            ("--as-of", [self.as_of]),
            ("--source", [self.source]),
            ("-c", self.channels),
            ("--ignore-rule", self.ignore_rules),
            ("--wheel", [self.wheel]),
            ("--matrix", self.matrices),
            ("--engine", [self.engine]),
            ("--mirror", [self.mirror]),
            ("--conda-mirror", [self.conda_mirror]),
            ("--index-url", [self.index_url]),
        ]
        words = ["tfenv", verb, *([self.name] if self.name else [])]
        for flag, values in flags:
            for value in values:
                words += [] if value is None else [flag, without_credentials(str(value))]
        for flag, state in (("loosen", self.loosen), ("venv", self.venv), ("cpu", self.cpu)):
            words += [] if state is None else [f"--{flag}" if state else f"--no-{flag}"]
        return " ".join(shell_word(word) for word in words)


def shell_word(word: str) -> str:
    """Prefers double quotes, which cmd.exe and PowerShell read as a POSIX shell does."""
    if re.fullmatch(r"[\w./:=+-]+", word):
        return word
    return shlex.quote(word) if re.search(r'["$`!]|\\(\\|$)', word) else f'"{word}"'
