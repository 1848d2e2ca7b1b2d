"""An environment's Jupyter kernel, which any Jupyter of this user then offers."""

import json
import os
import re
import shutil
import zlib
from pathlib import Path
from typing import NamedTuple

from tfenv.base.processes import run_program
from tfenv.base.textfiles import write_atomically
from tfenv.prefix.prefix import Prefix
from tfenv.probes import probe_path
from tfenv.request.project import Project


class Kernel(NamedTuple):
    """``fault`` is None where a cell ran in it."""

    name: str
    title: str
    fault: str | None


def register_kernel(
    project: Project, name: str, prefix: Prefix, with_tensorflow: bool, timeout: float
) -> Kernel:
    """Writes the kernel's description, and runs a cell in it."""
    folder = _kernel_folder(project, name)
    title = f"TensorFlow ({project.root.name}, {name})"
    description = {
        "argv": [str(prefix.python), "-m", "ipykernel_launcher", "-f", "{connection_file}"],
        "display_name": title,
        "language": "python",
        # So that !pip in a cell is this environment's. Jupyter fills in the variable.
        "env": {"PATH": os.pathsep.join([*prefix.program_folders, "${PATH}"])},
    }
    write_atomically(folder / "kernel.json", json.dumps(description, indent=1).encode())
    cell = "import tensorflow\n" * with_tensorflow + "print(6 * 7)"
    command = [prefix.python, "-I", probe_path("kernel"), folder.name, cell, str(timeout)]
    env = {**os.environ, "JUPYTER_PATH": str(folder.parents[1])}
    finished = run_program([str(word) for word in command], timeout=timeout + 10, env=env)
    if finished.status == 0 and finished.output.split()[-1:] == ["42"]:
        return Kernel(folder.name, title, None)
    said = finished.errors.strip().splitlines() or ["the cell gave no answer"]
    return Kernel(folder.name, title, said[-1])


def remove_kernel(project: Project, name: str) -> None:
    shutil.rmtree(_kernel_folder(project, name), ignore_errors=True)


def _kernel_folder(project: Project, name: str) -> Path:
    from jupyter_core.paths import jupyter_data_dir

    digest = zlib.crc32(os.fsencode(project.folder(name)))
    plain_name = re.sub("[^a-z0-9.-]", "", name.lower())
    return Path(jupyter_data_dir(), "kernels", f"tfenv-{plain_name}-{digest:08x}")
