"""The entry point, and the one place where errors become messages and exit codes."""

import errno
import io
import os
import signal
import sys
import textwrap
from collections.abc import Sequence
from importlib import import_module
from inspect import getdoc
from typing import Any, NoReturn

import typer

from tfenv import __version__
from tfenv.base.credentials import without_credentials
from tfenv.base.errors import BadInput, OperationFailed, TfenvError
from tfenv.base.values import either
from tfenv.cli.flags import Command, flag
from tfenv.cli.help import GroupedHelp, Subcommands
from tfenv.cli.output import show_error
from tfenv.cli.progress import logging_to_stderr

_INTERRUPTED = 130

# Each is a module of this package, with the function ``main`` or with ``SUBCOMMANDS``.
COMMANDS = (
    *("inspect", "plan", "lock", "create", "run", "shell", "add", "drop", "upgrade", "rollback"),
    *("show", "list", "verify", "doctor", "explain"),
    *("remove", "mirrors", "bundle", "export", "matrix", "cache"),
)
# What users of other tools type, and the commands that they may mean.
_NEAR_MISSES = {
    "install": ("add PACKAGE", "create"),
    "sync": ("create",),
    "init": ("create",),
    "new": ("create",),
    "build": ("create",),
    "activate": ("shell",),
    "exec": ("run -- COMMAND",),
    "uninstall": ("drop PACKAGE",),
    "rm": ("drop PACKAGE", "remove NAME"),
    "delete": ("remove NAME",),
    "update": ("upgrade",),
    "tree": ("show",),
    "why": ("show PACKAGE",),
    "freeze": ("export --format requirements",),
    "undo": ("rollback",),
    "ls": ("list",),
    "env": ("list",),
    "info": ("inspect", "show"),
    "check": ("verify", "doctor"),
    "clean": ("cache clean",),
}


def _app(first_word: str | None) -> typer.Typer:
    """With only the command that is named, since importing the others would slow it."""
    app = typer.Typer(
        name="tfenv",
        help="Plan, build and verify a TensorFlow environment that uses your GPU.\n\n"
        "Start with `tfenv plan`, then `tfenv create`.",
        context_settings={"help_option_names": ["-h", "--help"]},
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback(invoke_without_command=True)(_before_any_command)
    for name in [first_word] if first_word in COMMANDS else COMMANDS:
        module = import_module(f"tfenv.cli.{name}")
        if hasattr(module, "main"):
            _add_command(app, name, module.main)
            continue
        group = typer.Typer(name=name, cls=Subcommands, **_help(module.SUBCOMMANDS["show"]))
        for word, function in module.SUBCOMMANDS.items():
            _add_command(group, word, function)
        app.add_typer(group)
    return app


def _add_command(app: typer.Typer, name: str, function: Command) -> None:
    settings = {"allow_interspersed_args": name != "run"}
    app.command(name, cls=GroupedHelp, context_settings=settings, **_help(function))(function)


def _help(function: Command) -> dict[str, Any]:
    """The docstring's second paragraph holds the examples, which must not be wrapped."""
    summary, _, examples = str(getdoc(function)).partition("\n\n")
    return {"help": summary, "epilog": f"\b\nFor example:\n{textwrap.indent(examples, '  ')}"}


def _before_any_command(
    context: typer.Context,
    version: bool = flag("--version", "Print the version."),
    verbose: bool = flag("--verbose -v", ""),
) -> None:
    context.with_resource(logging_to_stderr(verbose))
    if version:
        from tfenv.matrix.load import shipped_matrix

        print(f"tfenv {__version__} (matrix {shipped_matrix().version})")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def run_process() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        # A console in code page 936 or 1252 cannot show every path or package name.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # A scheduler's SIGTERM gets the same clean-up as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(run(sys.argv[1:]))


def run(arguments: Sequence[str]) -> int:
    """Run a command line, and return its exit code."""
    own = arguments[: arguments.index("--")] if "--" in arguments else arguments
    try:
        if meant := _NEAR_MISSES.get(next(iter(arguments), "")):
            hint = f"You may want {either([f'`tfenv {each}`' for each in meant])}."
            raise BadInput("usage", f"tfenv has no command {arguments[0]}.", [hint])
        app = _app(next(iter(arguments), None))
        status = app(list(arguments), prog_name="tfenv", standalone_mode=False)
        sys.stdout.flush()
        if status != _INTERRUPTED:
            return int(status or 0)
        raise typer.Abort  # typer turns Ctrl-C into this status.
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (Exception, KeyboardInterrupt) as caught:
        if "-v" in own or "--verbose" in own:
            import traceback

            print(without_credentials(traceback.format_exc()), file=sys.stderr)
        error = _as_error(caught)
        show_error(error, as_json="--json" in own)
        return error.exit_code


def _as_error(caught: BaseException) -> TfenvError:
    if isinstance(caught, TfenvError):
        return caught
    if isinstance(caught, typer.Abort | KeyboardInterrupt):
        error = TfenvError("interrupted", "Interrupted.", ["Run the command again to go on."])
        error.exit_code = _INTERRUPTED
        return error
    if isinstance(caught, typer.TyperException):
        command = getattr(getattr(caught, "ctx", None), "command_path", "tfenv")
        return BadInput("usage", caught.format_message(), [f"See `{command} --help`."])
    if isinstance(caught, OSError):
        code = "disk-full" if caught.errno in (errno.ENOSPC, errno.EDQUOT) else "system-error"
        place = f": {caught.filename}" if caught.filename else ""
        return OperationFailed(code, f"{caught.strerror or caught}{place}.")
    message = f"tfenv has a fault of its own: {type(caught).__name__}: {caught}"
    return OperationFailed("internal-error", message, ["Run it with -v, and report the traceback."])
