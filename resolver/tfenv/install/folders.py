"""Installing a project's own folder as editable, which compiles its extensions in place."""

import re
from pathlib import Path

from tfenv.base.errors import OperationFailed
from tfenv.base.packages import local_requirement
from tfenv.base.processes import run_program
from tfenv.base.textfiles import read_system_file
from tfenv.engines.failures import require_success
from tfenv.engines.uv import Uv
from tfenv.prefix.prefix import Prefix


def install_folder(folder: str, root: Path, prefix: Prefix, uv: Uv) -> None:
    try:
        _install(folder, root, prefix, uv)
    except OperationFailed as failure:
        hint = f"To build the environment without this folder, add --without {folder}"
        raise OperationFailed(failure.code, failure.message, [*failure.hints, hint]) from None


def _install(folder: str, root: Path, prefix: Prefix, uv: Uv) -> None:
    """A setup.py that declares nothing is built with the environment's own packages.

    It expects them to be there, and an extension has to be compiled for that very NumPy.
    """
    requirement, path = f"-e {local_requirement(folder, root)}", root / folder
    declares_needs = "[build-system]" in read_system_file(path / "pyproject.toml")
    compiles = re.search(r"(ext|cffi)_modules", read_system_file(path / "setup.py"))
    is_old_python = prefix.python_line() == "3.6"
    # The last setuptools for Python 3.6 cannot make the editable wheel that uv needs.
    is_for_pip = (compiles and not declares_needs) or (
        is_old_python and (path / "setup.py").exists()
    )
    if not is_for_pip:
        uv.install_unhashed([requirement], prefix.python, prefix.program_folders)
        return
    try:
        _install_with_pip(path, prefix)
    except OperationFailed as failure:
        try:
            uv.install_unhashed([requirement], prefix.python, prefix.program_folders)
        except OperationFailed:
            raise failure from None


def _install_with_pip(path: Path, prefix: Prefix) -> None:
    command: list[str | Path] = [prefix.python, "-m", "pip", "--isolated", "install", "--no-index"]
    command += ["--no-deps", "--no-build-isolation", "--disable-pip-version-check", "-e", path]
    finished = run_program(command, env={**prefix.activated(), "PYTHONNOUSERSITE": "1"})
    require_success(f"Building {path.name}", finished)
