"""Finding the environment that a TARGET means, and verifying it."""

import math
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tfenv.errors import BadInput
from tfenv.install.prefix import prefix_of, python_in, read_record, write_record
from tfenv.install.store import Store
from tfenv.operations.environments import built_prefix
from tfenv.operations.planning import inputs_at
from tfenv.progress import SILENT, Progress
from tfenv.request.gather import Inputs
from tfenv.request.options import Options
from tfenv.request.project import Project, is_valid_name
from tfenv.values import VERIFY_TIMEOUT
from tfenv.verify.nodes import verify_on_nodes
from tfenv.verify.report import Report
from tfenv.verify.runner import Subject, run_checks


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
    inputs = inputs_at(root)
    python = find_python(None if target is None else str(target), inputs.project)
    nodes, files = Options(on=on, srun=srun), None
    if full or data is not None:
        from tfenv.verify.dataset import find_dataset

        folder = None if data is None else Path(data).absolute()
        files = find_dataset(folder, inputs.sources(Options()), progress)
    report = verify_python(python, inputs, timeout, progress, cpu=cpu, data=files, nodes=nodes)
    return replace(report, gpu_required=require_gpu)


def check_timeout(timeout: float) -> None:
    if not (math.isfinite(timeout) and 0 < timeout <= 1e6):
        raise BadInput("bad-flag", f"--timeout {timeout:g}: give seconds, from above 0 to 1000000.")


def verify_python(
    python: Path,
    inputs: Inputs,
    timeout: float,
    progress: Progress,
    *,
    cpu: bool = False,
    data: dict[str, Path] | None = None,
    nodes: Options | None = None,
) -> Report:
    """Where tfenv built the environment, the result is kept in its record."""
    prefix = prefix_of(python)
    record = read_record(prefix)
    subject = Subject(python, cpu_wanted=cpu)
    if record:
        wants_cpu = cpu or record.cpu_asked
        subject = Subject(python, prefix, record.accelerator, wants_cpu, record.ignored_gpus or ())
    if nodes and nodes.on:
        progress.pause()  # ssh may ask for a password.
        about = subject, nodes.on, nodes.srun, inputs.matrix
        report = verify_on_nodes(*about, timeout=timeout, data=data, progress=progress)
        place = ", ".join(node.label for node in report.nodes if node.report)
    else:
        progress.step("Verifying")
        report = run_checks(
            subject, inputs.local, inputs.matrix, timeout=timeout, data=data, progress=progress
        )
        place = inputs.local.summary()
    if record and place and not cpu:
        with suppress(OSError):  # It may be a colleague's, and read-only.
            write_record(prefix, replace(record, report=report.to_json(), verified_on=place))
    return report


def find_python(target: str | None, project: Project) -> Path:
    """A name wins over a folder of the same name; write ./NAME for the folder."""
    if target is None:
        return _active_python(project) or python_in(built_prefix(project, None))
    if is_valid_name(target) and target in (*project.names(), *Store.names(project)):
        return python_in(built_prefix(project, target))
    path = Path(target).expanduser().absolute()
    if os.path.isdir(path) and python_in(path).exists():
        return python_in(path.resolve())
    if os.path.isdir(path):
        raise BadInput("unknown-environment", f"{target} is not an environment: it has no Python.")
    program = path if os.path.isfile(path) else Path(shutil.which(target) or "")
    if program.name.lower().startswith(("python", "pypy")):
        return program.absolute()
    if os.path.isfile(path):
        raise BadInput("unknown-environment", f"{target} is not a Python executable.")
    if is_valid_name(target):
        raise project.unknown(target)
    raise BadInput("unknown-environment", f"There is no environment or Python at {target}.")


def _active_python(project: Project) -> Path | None:
    """Passes over one without TensorFlow, such as tfenv's own, where the project has one."""
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        prefix = Path(os.environ.get(variable) or os.devnull)
        if python_in(prefix).exists():
            patterns = ("lib/python*/site-packages/tensorflow*", "Lib/site-packages/tensorflow*")
            has_tensorflow = any(any(prefix.glob(pattern)) for pattern in patterns)
            return python_in(prefix) if has_tensorflow or not Store.names(project) else None
    return None
