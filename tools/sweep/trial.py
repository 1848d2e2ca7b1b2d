"""Building one release, with tfenv and plainly, and trying each."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from packaging.version import Version
from uv import find_uv_bin

from tfenv.base.values import Platform
from tfenv.lock.lockfile import Section, read_lock
from tools.install_engines import install_from_conda_forge, rattler

ROOT = Path(__file__).parents[2]
WORKS = Path(__file__).with_name("works.py")
CARD, DRIVER = "NVIDIA GeForce RTX 2080 Ti", "560.35.03"
STAND_IN = [str(ROOT / "tests/standin/with-gpu"), f"{CARD}|7.5|11264", DRIVER, "12.6"]
STAND_IN_WITH_NO_CARD = [STAND_IN[0], "", *STAND_IN[2:]]
_FIRST_WITH_EXTRA = Version("2.14")
LAST_TO_LINK_THE_DRIVER = Version("1.13.2")


def try_release(version: str, kind: str, folder: Path, plain: bool) -> dict[str, Any]:
    """``kind`` is gpu, cpu or conda. A result's ``fault`` is None where the release works."""
    machine = ["--cpu"] if kind == "cpu" else ["--gpu", CARD, "--driver", DRIVER]
    source = ["--source", "conda" if kind == "conda" else "pip"]
    command = [sys.executable, "-m", "tfenv", "create", "trial", "--json", "--tf", version]
    created = json.loads(run_in([*command, *machine, *source], folder).stdout)
    if "error" in created:
        return {"fault": created["error"]["message"]}
    prefix = Path(created["prefix"])
    section = read_lock(folder / "envs/trial/tfenv.lock").sections[Platform.LINUX]
    wheels = (p for p in section.pip if not p.generated and not p.name.startswith("nvidia-"))
    result = {
        "fault": created["verify"]["cause"] or fault_of(prefix, version, kind != "cpu", {}),
        "tensorboard": _tensorboard_starts(prefix),
        "verdict": created["verify"]["verdict"],
        "python": section.python,
        "cuda": section.cuda,
        "cudnn": section.cudnn,
        "versions": {package.name: package.version for package in wheels},
    }
    if plain:
        result["plain_fault"] = _try_plain(section, prefix, folder / "plain")
    return result


def try_committed_files(version: str, folder: Path) -> dict[str, Any]:
    """Plain micromamba builds it from envs/NAME/ alone."""
    flags = ["--gpu", CARD, "--driver", DRIVER, "--tf", version]
    run_in([sys.executable, "-m", "tfenv", "lock", "trial", *flags], folder).check_returncode()
    install_from_conda_forge(["micromamba"], folder / "tool")
    files = shutil.copytree(folder / "envs/trial", folder / "elsewhere/files")
    command = [
        str(folder / "tool/bin/micromamba"),
        "env",
        "create",
        "-y",
        "-p",
        str(folder / "env"),
    ]
    env = {**os.environ, "MAMBA_ROOT_PREFIX": str(folder / "root"), "PIP_NO_CACHE_DIR": "1"}
    built = run_in([*command, "-f", str(files / "environment.yml")], files.parent, env)
    fault = last_error(built.stderr) if built.returncode else None
    return {"fault": fault or fault_of(folder / "env", version, True, {})}


def fault_of(prefix: Path, version: str, gpu: bool, extra: Mapping[str, str]) -> str | None:
    """With no activation, and nothing but ``extra`` and the stand-in on the library path."""
    env = {"PATH": os.defpath, "HOME": str(prefix.parent), **extra}
    python = [str(prefix / "bin/python"), str(WORKS)]
    needs_driver = gpu and Version(version) <= LAST_TO_LINK_THE_DRIVER
    steps = [[*STAND_IN, *python, "gpu"]] if gpu else []
    if needs_driver:
        steps.append([*STAND_IN_WITH_NO_CARD, *python, "train"])
    else:
        steps.append([*python, "train"])
    for step in steps:
        finished = run_in(step, prefix.parent, env)
        if finished.returncode:
            return last_error(finished.stderr)
    return None


def free_disk(folder: Path) -> None:
    """NVIDIA's wheels stay in the cache, since many releases share them."""
    shutil.rmtree(folder, ignore_errors=True)
    names = ["tensorflow", "tensorflow-gpu", "tensorflow-cpu"]
    run_in([find_uv_bin(), "cache", "clean", *names], ROOT, uv_environment())


def _tensorboard_starts(prefix: Path) -> bool | None:
    """Not part of the definition of working, but recorded: most projects use it."""
    program = prefix / "bin/tensorboard"
    return run_in([str(program), "--help"], prefix).returncode == 0 if program.exists() else None


def _try_plain(section: Section, built: Path, prefix: Path) -> str | None:
    """The right Python, CUDA and cuDNN supplied, and dependencies left to the installer."""
    install_from_conda_forge([f"python={section.python}", "pip"], prefix)
    requirement, extra = section.pip_requirements[0], {}
    if Version(section.tensorflow) >= _FIRST_WITH_EXTRA:
        requirement = requirement.replace("==", "[and-cuda]==")
    else:
        site = next(built.glob("lib/python3.*/site-packages"))
        compiler = next((site / "nvidia").glob("cuda_nvcc"), built)
        folders = [*site.glob("nvidia/*/lib"), built / "lib"]
        extra["LD_LIBRARY_PATH"] = os.pathsep.join(map(str, folders))
        extra["XLA_FLAGS"] = f"--xla_gpu_cuda_data_dir={compiler}"
    install = [find_uv_bin(), "pip", "install", "--python", str(prefix / "bin/python"), requirement]
    if run_in(install, prefix, uv_environment()).returncode:
        return "does not install"
    return fault_of(prefix, section.tensorflow, True, extra)


def uv_environment() -> dict[str, str]:
    return {**os.environ, "UV_SYSTEM_CERTS": "1", "UV_CACHE_DIR": str(rattler().uv.cache)}


def run_in(
    command: Sequence[str], folder: Path, env: Mapping[str, str] | None = None
) -> "subprocess.CompletedProcess[str]":
    folder.mkdir(parents=True, exist_ok=True)
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)


def last_error(errors: str) -> str:
    lines = errors.strip().splitlines() or ["it ended without a word"]
    named = [line for line in lines if line.partition(":")[0].endswith(("Error", "Exception"))]
    return (named or lines)[-1][:200]
