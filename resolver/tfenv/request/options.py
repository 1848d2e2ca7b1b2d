"""The flags that say what to install and for which machines, as they were typed."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields

from tfenv.base.credentials import without_credentials
from tfenv.base.errors import BadInput
from tfenv.base.values import shell_word

# Each field that takes a value, with its flag, in the order in which a command shows them.
FLAGS = {
    "machines": "--machine",
    "on": "--on",
    "srun": "--srun",
    "add_machines": "--add-machine",
    "platform": "--platform",
    "gpus": "--gpu",
    "driver": "--driver",
    "glibc": "--glibc",
    "ignore_gpus": "--ignore-gpu",
    "from_paths": "--from",
    "extras": "--extra",
    "tf": "--tf",
    "python": "--python",
    "with_packages": "--with",
    "without": "--without",
    "keras": "--keras",
    "as_of": "--as-of",
    "age": "--age",
    "source": "--source",
    "channels": "-c",
    "ignore_rules": "--ignore-rule",
    "wheel": "--wheel",
    "matrices": "--matrix",
    "engine": "--engine",
    "mirror": "--mirror",
    "conda_mirror": "--conda-mirror",
    "index_url": "--index-url",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    """Each field is the flag of the same name. What is unset comes from tfenv.toml.

    For a flag that can be repeated, one value counts as a list of one.
    """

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
    age: str | None = None
    custom_ops: bool | None = None
    tf1_layer: bool | None = None

    def __post_init__(self) -> None:
        for name in REPEATABLE:
            if isinstance(value := getattr(self, name), str | int | os.PathLike):
                object.__setattr__(self, name, (value,))
        if self.srun and not any(target.startswith("slurm:") for target in self.on):
            raise BadInput("bad-flag", "--srun has no effect without --on slurm:PARTITION.")

    @property
    def describes_machines(self) -> bool:
        """Whether the flags themselves speak of another machine than this one."""
        has_files = set(self.machines) - {"local"}
        return any([has_files, self.on, self.gpus, self.driver, self.glibc, self.platform])

    def command(self, verb: str) -> str:
        """The command line that gives these options."""
        words = ["tfenv", verb, *([self.name] if self.name else [])]
        for name, flag in FLAGS.items():
            value = getattr(self, name)
            for each in value if name in REPEATABLE else [value]:
                words += [] if each is None else [flag, without_credentials(str(each))]
        for name in ("loosen", "custom_ops", "tf1_layer", "venv", "cpu"):
            flag, state = name.replace("_", "-"), getattr(self, name)
            words += [] if state is None else [f"--{flag}" if state else f"--no-{flag}"]
        return " ".join(shell_word(word) for word in words)


REPEATABLE = {field.name for field in fields(Options) if field.default == ()}
