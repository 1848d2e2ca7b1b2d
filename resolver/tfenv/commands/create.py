"""tfenv create."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

from tfenv.base.errors import BadInput
from tfenv.base.progress import SILENT, Progress
from tfenv.base.values import VERIFY_TIMEOUT
from tfenv.commands.building import Building, build_environment
from tfenv.commands.context import Context
from tfenv.commands.created import Created
from tfenv.commands.verify import check_timeout
from tfenv.lock.bundle import Bundle, open_bundle
from tfenv.lock.folder import fingerprint
from tfenv.request.options import Options
from tfenv.request.project import LOCK_FILE, SPEC_FILE, Project

__all__ = ["Created", "create_environment"]


def create_environment(
    options: Options | None = None,
    root: Path | str = ".",
    *,
    prefix: Path | str | None = None,
    conda_name: str | None = None,
    bundle: Path | str | None = None,
    kernel: bool = False,
    locked: bool = False,
    any_machine: bool = False,
    verify: bool = True,
    require_gpu: bool = False,
    rebuild: bool = False,
    overwrite: bool = False,
    timeout: float = VERIFY_TIMEOUT,
    progress: Progress = SILENT,
    try_command: str | None = None,
    try_output: IO[bytes] | None = None,
) -> Created:
    """Lock if needed, install and verify. If anything fails, what was there before remains.

    ``try_command`` is a line for the shell, as for --try, and ``try_output`` gets what it prints.
    """
    check_timeout(timeout)
    if try_command is not None and not try_command.strip():
        raise BadInput("bad-flag", '--try needs a command, as in --try "python demo.py".')
    if require_gpu and not verify:
        raise BadInput("bad-flag", "--require-gpu needs the check that --no-verify leaves out.")
    if prefix is not None and conda_name is not None:
        raise BadInput("bad-flag", "Give --prefix or --conda-name, not both.")
    context = Context(options, root, progress)
    with _using_bundle(context, bundle) as opened:
        building = Building(
            prefix=prefix,
            conda_name=conda_name,
            bundle=opened,
            kernel=kernel,
            locked=locked,
            any_machine=any_machine,
            verify=verify,
            require_gpu=require_gpu,
            rebuild=rebuild,
            overwrite=overwrite,
            timeout=timeout,
            try_command=try_command,
            try_output=try_output,
        )
        return build_environment(context, building)


@contextmanager
def _using_bundle(context: Context, path: Path | str | None) -> Iterator[Bundle | None]:
    """The bundle gives the name, and the committed files where the project has none."""
    if path is None:
        yield None
        return
    with open_bundle(Path(path).absolute()) as bundle:
        context.options = replace(context.options, name=context.options.name or bundle.name)
        if not fingerprint(context.folder).keys() & {SPEC_FILE, LOCK_FILE}:
            context.folder = Project(bundle.folder).folder(bundle.name)
        yield bundle
