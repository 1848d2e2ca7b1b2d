"""WSL2 keeps its driver in /usr/lib/wsl/lib. Here the stand-in lies there, in a private mount."""

import io
import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.support import standin
from tests.support.needs import require
from tfenv.lock.generated_wheels import startup_wheel

MOUNT = 'mount -t overlay overlay -o "lowerdir=$0:/usr/lib" /usr/lib && exec "$@"'


@pytest.fixture
def in_wsl(tmp_path):
    """Runs a command beside a Linux driver that was installed by mistake, and finds no GPU."""
    shutil.copytree(standin.folder(), tmp_path / "layer/wsl/lib")
    (tmp_path / "linux").mkdir()
    (tmp_path / "empty.c").write_text(
        "int cuInit() { return 100; } int nvmlInit_v2() { return 9; }"
    )
    for name in ("libcuda.so.1", "libnvidia-ml.so.1"):
        compile_it = ["cc", "-shared", f"-Wl,-soname,{name}", "-o", f"linux/{name}", "empty.c"]
        subprocess.run(compile_it, cwd=tmp_path, check=True)
    wrapper = ["unshare", "-rm", "sh", "-c", MOUNT, tmp_path / "layer"]
    require(subprocess.run([*wrapper, "true"]).returncode == 0, "overlay mounts in a namespace")

    def run(*command, library_path=tmp_path / "linux"):
        env = {**os.environ, **standin.variables(), "LD_LIBRARY_PATH": str(library_path)}
        return subprocess.check_output([*wrapper, *command], env=env, cwd=tmp_path, text=True)

    return run


def test_inspect_asks_the_windows_driver(in_wsl):
    found = json.loads(in_wsl(sys.executable, "-m", "tfenv", "inspect", "--json"))
    assert (len(found["gpus"]), found["detected_by"], found["problems"]) == (1, "nvml", [])


def test_tensorflow_and_cudnn_get_the_windows_driver_by_either_name(in_wsl, tmp_path, matrix):
    prefix = tmp_path / "env"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", prefix], check=True)
    zipfile.ZipFile(io.BytesIO(startup_wheel([], matrix.layout).content)).extractall(tmp_path)
    script = (
        "import ctypes, _tfenv_startup as startup; startup.prepare();"
        "print([ctypes.CDLL(name).cuInit(0) for name in ('libcuda.so.1', 'libcuda.so')])"
    )
    # conda's Python searches the prefix's lib by itself.
    path = f"{tmp_path}/linux:{prefix}/lib"
    assert in_wsl(prefix / "bin/python", "-c", script, library_path=path).strip() == "[0, 0]"
