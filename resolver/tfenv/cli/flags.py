"""Declaring flags, and those that several commands share."""

import os
from collections.abc import Callable, Sequence
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any

import typer

from tfenv.base.shortcut import project_root
from tfenv.cli.progress import logging_to_stderr
from tfenv.request.options import FLAGS, REPEATABLE, Options

Command = Callable[..., int | None]
_KIND = Parameter.POSITIONAL_OR_KEYWORD


def flag(names: str, text: str, default: object = False, group: str | None = None) -> Any:
    """``names`` are as in the help, such as "--output -o PATH". Without ``text`` it is hidden."""
    words = names.split()
    metavar = None if words[-1].startswith("-") else words.pop()
    return typer.Option(
        default, *words, metavar=metavar, help=text, hidden=not text, rich_help_panel=group
    )


def argument(metavar: str, text: str, default: object = None) -> Any:
    return typer.Argument(default, metavar=metavar, help=text, show_default=False)


def project_here() -> str:
    """For commands that need an existing environment, which may be in a folder above."""
    return project_root(os.getcwd())


NAME = flag("--name -n NAME", "The environment.", None)
AS_JSON = flag("--json", "Print one JSON object, errors included.")
YES = flag("--yes -y", "Answer any question with yes.")
OVERWRITE = flag("--overwrite", "Replace a generated file that was edited.")
TARGET = argument("TARGET", "A NAME, a prefix or a Python executable.")
_VERBOSE = flag("--verbose -v", "Log each program that is run and each request.")

# For each field of Options, the name of its value, and its help. A switch has no value.
_SHARED = {
    "What to install": {
        "tf": ("SPEC", 'TensorFlow: 2.10, 2.10.1, ">=2.15" or any.'),
        "python": ("SPEC", "Python, such as 3.11, or any."),
        "with_packages": ("REQUIREMENT", "Add a package, or conda:NAME. Repeatable."),
        "without": ("NAME", "Take an added package out again."),
        "keras": ("2|3|any", "Which Keras tf.keras is."),
        "cpu": ("", "Choose the CPU build, even with a GPU."),
        "venv": ("", "A virtual environment, with no conda."),
    },
    "An existing project": {
        "from_paths": ("PATH", "A project, one of its files, or an environment. Repeatable."),
        "extras": ("NAME", "An extra or group of that project."),
        "loosen": ("", "Let any of the project's pins move for a newer release, or none at all."),
        "age": ("DATE|none", "Prefer the packages of that day. --from works it out."),
        "as_of": ("DATE|git|none", "Take nothing that was published later."),
        "tf1_layer": ("", "Run TensorFlow 1 code on a 2.x build, for RTX 30 and later cards."),
        "custom_ops": ("", "Add nvcc and a C++ compiler, for custom CUDA operations."),
    },
    "Another machine": {
        "machines": (
            "FILE",
            "The output of `inspect --json` or of nvidia-smi. "
            "- is standard input, and local is this machine. Repeatable.",
        ),
        "add_machines": ("FILE", "Like --machine, but keeps those recorded."),
        "gpus": ("NAME", 'A card, such as "RTX 3060" or 8.6. Repeatable.'),
        "driver": ("VERSION", "Its NVIDIA driver, such as 550.54.14."),
        "glibc": ("VERSION", "Its glibc, such as 2.17."),
        "platform": ("NAME", "linux-64, linux-aarch64, wsl2, win-64, osx-arm64 or osx-64."),
        "ignore_gpus": ("N", "Leave out a card, counting from 0."),
    },
    "A cluster": {
        "on": ("slurm:PARTITION|ssh:HOST", "Ask those machines. Repeatable."),
        "srun": ("OPTIONS", 'More for srun, such as "--account=lab".'),
    },
    "Other builds and rules": {
        "source": ("auto|pip|conda", "Where TensorFlow itself comes from."),
        "channels": ("NAME", "Conda channels, in place of conda-forge."),
        "wheel": ("PATH_OR_URL", "Somebody else's build of TensorFlow, or none."),
        "ignore_rules": ("RULE", "Turn a rejection into a warning."),
        "matrices": ("PATH", "A site's own data, added to the matrix."),
    },
    "Downloads": {
        "mirror": ("NAME", "For conda and pip; see `tfenv mirrors`."),
        "conda_mirror": ("URL", "The base of a conda mirror."),
        "index_url": ("URL", "The index to use in place of PyPI."),
        "engine": ("NAME", "auto, conda, mamba, micromamba or rattler."),
    },
}
DOWNLOADS = tuple(_SHARED["Downloads"])
PLANNING = ("name", *(name for group in _SHARED.values() for name in group))


def command(*shared: str, hidden: Sequence[str] = ()) -> Callable[[Command], Command]:
    """Adds -v, and the flags for these fields of the function's ``options`` parameter."""

    def decorate(function: Command) -> Command:
        @wraps(function)
        def gather(verbose: bool, **values: Any) -> int | None:
            given = {name: values.pop(name) for name in (*shared, *hidden)}
            if given:
                values["options"] = Options(**{k: v for k, v in given.items() if v is not None})
            with logging_to_stderr(verbose):
                return function(**values)

        parameters = [_parameter(name, name in hidden) for name in (*shared, *hidden)]
        parameters += [p for p in signature(function).parameters.values() if p.name != "options"]
        parameters.append(Parameter("verbose", _KIND, default=_VERBOSE, annotation=bool))
        # typer reads a command's flags from these two.
        gather.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        gather.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return gather

    return decorate


def _parameter(name: str, is_hidden: bool) -> Parameter:
    if name == "name":
        default = argument("NAME", "The environment; its files are in envs/NAME.")
        return Parameter(name, _KIND, default=default, annotation=str | None)
    group = next(title for title, flags in _SHARED.items() if name in flags)
    value, text = _SHARED[group][name]
    kind: Any = str if value else bool
    if name in REPEATABLE:
        kind = list[int] if name == "ignore_gpus" else list[str]
    switch = name.replace("_", "-")
    names = f"{FLAGS[name]} {value}" if value else f"--{switch}/--no-{switch}"
    names = names.replace("-c ", "--channel -c ")
    default = flag(names, "" if is_hidden else text, None, group)
    return Parameter(name, _KIND, default=default, annotation=kind | None)
