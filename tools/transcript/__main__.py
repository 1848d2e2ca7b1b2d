"""python -m tools.transcript OUTPUT. Runs scenarios.toml with the tfenv that this Python has."""

import contextlib
import io
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import tomli

from tfenv.cli.app import run

SCENARIOS = Path(__file__).with_name("scenarios.toml")
# By name, since the tests' helpers have no type annotations.
registry_support = import_module("tests.support.registry")
standin = import_module("tests.support.standin")


def record(scenario: dict[str, Any], flags: list[str], folder: Path) -> Iterator[str]:
    """Each command with its exit code, its output and the committed files that it changed."""
    project = folder / "project"
    project.mkdir()
    os.chdir(project)
    for name, text in scenario.get("files", {}).items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text, encoding="utf-8")
    files = _committed_files(project)
    for line in scenario["commands"].strip().splitlines():
        command = line.replace("{python}", registry_support.PYTHON)
        if command.startswith("!"):
            subprocess.run(command[1:], shell=True, check=True)
            continue
        output, errors = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(output), contextlib.redirect_stderr(errors):
            status = run([*shlex.split(command), *flags])
        yield f"$ tfenv {' '.join([command, *flags])}\nexit {status}\n"
        yield output.getvalue()
        yield f"-- stderr\n{errors.getvalue()}"
        before, files = files, _committed_files(project)
        for name, text in files.items():
            if before.get(name) != text:
                yield f"-- {name}\n{text}"


def _committed_files(project: Path) -> dict[str, str]:
    files = {}
    for path in sorted(project.glob("envs/*/*")):
        is_text = path.suffix != ".whl"
        files[str(path.relative_to(project))] = path.read_text("latin-1") if is_text else ""
    return files


def in_own_world(scenario: dict[str, Any], flags: list[str]) -> str:
    """Records it with an empty home, servers on loopback and the scenario's stand-in GPUs."""
    with TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name)
        with registry_support.Registry(folder / "registry") as registry:
            if scenario.get("installs"):
                registry.stock()
            for wheel in scenario.get("wheels", ()):
                registry.add_wheel(*wheel)
            os.environ.clear()
            os.environ.update(PATH=os.defpath, HOME=name, XDG_CONFIG_DIRS=name, COLUMNS="80")
            os.environ.update(registry.variables(folder) if scenario.get("installs") else {})
            os.environ.update(standin.variables(*scenario["gpus"]) if "gpus" in scenario else {})
            text = "".join(record(scenario, flags, folder))
    return re.sub(r"127\.0\.0\.1:\d+", "SERVER", text.replace(name, "/HOME"))


def main() -> None:
    output = Path(sys.argv[1]).absolute()
    standin.folder()
    with output.open("w", encoding="utf-8") as file:
        for name, scenario in tomli.loads(SCENARIOS.read_text(encoding="utf-8")).items():
            for flags in ([], ["--json"]):
                file.write(f"======== {name} {' '.join(flags)}\n{in_own_world(scenario, flags)}")


if __name__ == "__main__":
    main()
