"""tfenv verify."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tfenv.base.errors import BadInput
from tfenv.base.progress import SILENT, Progress
from tfenv.base.values import VERIFY_TIMEOUT
from tfenv.commands.context import Context
from tfenv.install.lookup import find_prefix
from tfenv.prefix.prefix import Prefix
from tfenv.request.options import Options
from tfenv.verify.nodes import verify_on_nodes
from tfenv.verify.report import Report
from tfenv.verify.runner import verify_here
from tfenv.verify.state import Workload


def verify_environment(
    target: str | Path | None = None,
    root: Path | str = ".",
    *,
    full: bool = False,
    data: Path | str | None = None,
    cpu: bool = False,
    require_gpu: bool = False,
    timeout: float = VERIFY_TIMEOUT,
    on: Sequence[str] = (),
    srun: Sequence[str] = (),
    progress: Progress = SILENT,
) -> Report:
    """Run the workload in an environment: a name, a prefix or a Python executable."""
    check_timeout(timeout)
    context = Context(Options(on=on, srun=srun), root, progress)
    prefix, files = find_prefix(target, context.project), None
    if full or data is not None:
        from tfenv.verify.dataset import find_dataset

        folder = None if data is None else Path(data).absolute()
        files = find_dataset(folder, context.sources(), progress)
    return replace(verify_prefix(prefix, context, timeout, cpu, files), gpu_required=require_gpu)


def check_timeout(timeout: float) -> None:
    if not (math.isfinite(timeout) and 0 < timeout <= 1e6):
        raise BadInput("bad-flag", f"--timeout {timeout:g}: give seconds, from above 0 to 1000000.")


def verify_prefix(
    prefix: Prefix,
    context: Context,
    timeout: float,
    cpu: bool = False,
    data: dict[str, Path] | None = None,
) -> Report:
    """Runs the checks here or on the nodes, and keeps the result in the environment's record."""
    options, progress, record = context.options, context.progress, prefix.record
    on_cpu = cpu or bool(record and record.cpu_asked)
    workload = Workload(prefix, context.matrix, timeout, on_cpu, data)
    if options.on:
        progress.pause()  # ssh may ask for a password.
        report = verify_on_nodes(workload, options.on, options.srun, progress)
        place = ", ".join(node.label for node in report.nodes if node.report)
    else:
        progress.step("Verifying")
        report = verify_here(workload, context.machines.local, progress)
        place = context.machines.local.summary()
    if place and not cpu:
        with suppress(OSError):  # It may be a colleague's, and read-only.
            sought = report.sought_modules
            prefix.update_record(report=report.to_json(), verified_on=place, sought_modules=sought)
    return report
