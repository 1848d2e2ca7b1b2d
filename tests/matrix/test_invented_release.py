"""A release with another CUDA, other libraries and other folders is added by data alone."""

import subprocess
from pathlib import Path

import pytest

from tests.support.registry import PYTHON, SITE

CARD = "NVIDIA GeForce RTX 5090|12.0|32607"
# Like the real one, it asks for its libraries by name.
TENSORFLOW = """
import ctypes, os, shutil
print(ctypes.CDLL("libcudart.so.13").answer(), ctypes.CDLL("libcudnn.so.9").cudnnGetVersion())
print(os.environ["XLA_FLAGS"].partition("=")[2], shutil.which("ptxas"), sep="\\n")
"""


@pytest.fixture(autouse=True)
def overlay(own_settings, monkeypatch):
    monkeypatch.setenv("TFENV_MATRIX", str(Path(__file__).with_name("invented_release.toml")))


@pytest.fixture
def published(registry, tmp_path, with_gpu):
    def library(name, source, *linked):
        command = ["cc", "-shared", "-fPIC", f"-Wl,-soname,{name}", "-o", name, "-xc", "-"]
        subprocess.run(
            [*command, "-xnone", *linked], input=source, text=True, cwd=tmp_path, check=True
        )
        return (tmp_path / name).read_bytes()

    with_gpu(CARD, "580.95.05", "13.0")
    helper = library("libhelper.so.13", "int help() { return 42; }")
    cudart = library(
        "libcudart.so.13", "int help(); int answer() { return help(); }", "libhelper.so.13"
    )
    cudnn = library("libcudnn.so.9", "long cudnnGetVersion() { return 92000; }")
    runtime = {"nvidia/cu13/lib/libhelper.so.13": helper, "nvidia/cu13/lib/libcudart.so.13": cudart}
    compiler = {
        "nvidia/cu13/bin/ptxas": "#!/bin/sh\necho release 13.0\n",
        "nvidia/cu13/nvvm/libdevice/libdevice.10.bc": "",
    }
    build = {
        "tensorflow/__init__.py": TENSORFLOW,
        "tensorflow/python/platform/build_info.py": "is_cuda_build = True\n",
    }
    registry.add_wheel("nvidia-cuda-runtime", "13.0.1", files=runtime)
    registry.add_wheel("nvidia-cuda-nvcc", "13.0.1", files=compiler)
    registry.add_wheel(
        "nvidia-cudnn-cu13", "9.20.0", files={"nvidia/cudnn/lib/libcudnn.so.9": cudnn}
    )
    registry.add_wheel("tensorflow", "2.30.0", files=build)


@pytest.mark.parametrize(
    ("card", "driver", "release"),
    [
        ("5090", "580.95.05", "2.30.0"),
        ("4090", "570.86.10", "2.22.0"),
        ("V100", "580.95.05", "2.22.0"),
    ],
)
def test_the_rules_hold_for_it(tfenv, card, driver, release):
    assert tfenv("plan", "--gpu", card, "--driver", driver, "--json").json["tensorflow"] == release


def test_it_is_built_finds_its_files_and_is_examined(published, live_tfenv, project):
    created = live_tfenv("create", "--python", PYTHON, "--no-verify", "--json")
    assert created.status == 0, created.said
    root = (project / ".envs/default" / SITE / "nvidia/cu13").resolve()
    said = subprocess.check_output([created.json["python"], "-c", "import tensorflow"], text=True)
    answers, data_folder, ptxas = said.splitlines()
    assert answers == "42 92000"
    assert (Path(data_folder.strip('"')).resolve(), Path(ptxas).resolve()) == (
        root,
        root / "bin/ptxas",
    )

    def problems():
        findings = live_tfenv("doctor", "--no-import", "--json").json["findings"]
        # The stand-in's kernels compute nothing.
        known = [each for each in findings if each["code"] != "driver-cannot-launch"]
        return {each["code"]: each["message"] for each in known if each["severity"] != "harmless"}

    assert problems() == {}
    (root / "lib/libhelper.so.13").unlink()
    assert "needs libhelper.so.13" in problems()["cuda-library-missing"]
