"""Real TensorFlow from the real channel and index. No kernel here runs on a GPU."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.real.command import tfenv
from tests.support import standin
from tests.support.needs import require
from tfenv.prefix.prefix import Prefix
from tfenv.probes import probe_path
from tfenv.probes.driver import KERNEL
from tfenv.verify.dataset import SYSTEM_COPIES
from tools.sweep.__main__ import RESULTS
from tools.sweep.launches import launch, on_stand_in, rehearse_checks
from tools.sweep.trial import CARD, DRIVER, fault_of

pytestmark = [pytest.mark.real, pytest.mark.xdist_group("tensorflow")]
CHECKS = [
    "import",
    "cuda-build",
    "libraries",
    "compiler",
    "driver",
    "gpu-listed",
    "matmul",
    "convolution",
    "network",
    "first-use",
    "xla",
    "train",
]


def statuses(report):
    return {check["name"]: check["status"] for check in report["checks"]}


# 2.21 sees no GPU after a plain install. 1.15 takes CUDA from conda, and runs graphs.
@pytest.fixture(scope="module", params=["2.21.0", pytest.param("1.15.5", marks=pytest.mark.slow)])
def built(request, tmp_path_factory):
    require(not shutil.which("nvidia-smi"), "a machine without a real NVIDIA driver")
    folder = tmp_path_factory.mktemp("real")
    status, created = tfenv(
        folder, "create", "--gpu", CARD, "--driver", DRIVER, "--tf", request.param
    )
    assert status == 0, created
    yield folder, created
    shutil.rmtree(folder)


def test_the_workload_s_optional_imports_are_recorded(built):
    sought = Prefix(Path(built[1]["prefix"]).resolve()).record.sought_modules
    assert {"tensorflow", "numpy", "scipy"} <= set(sought) and "easydict" not in sought


def test_create_ends_ready(built):
    report = built[1]["verify"]
    assert (report["verdict"], list(statuses(report))) == ("ready", CHECKS)
    assert [name for name, status in statuses(report).items() if status != "passed"] == [
        "driver",
        "gpu-listed",
    ]
    assert tfenv(built[0], "create", "--require-gpu")[0] == 1


def test_the_release_works_with_no_activation(built):
    standin.folder()
    assert fault_of(Path(built[1]["prefix"]), built[1]["plan"]["tensorflow"], True, {}) is None


def test_under_the_stand_in_it_lists_the_gpu_beside_a_wrong_cuda_and_fails_at_matmul(
    built, tmp_path
):
    libraries = next(
        check for check in built[1]["verify"]["checks"] if check["name"] == "libraries"
    )
    for name in libraries["facts"]:
        (tmp_path / name).write_text("not a library")
    variables = standin.variables()
    variables["LD_LIBRARY_PATH"] += f":{tmp_path}"
    status, report = tfenv(
        built[0], "verify", XLA_FLAGS="--xla_gpu_cuda_data_dir=/nowhere", **variables
    )
    assert (status, report["verdict"]) == (1, "failed")
    assert list(statuses(report).values()) == ["passed"] * 6 + ["failed"] + ["skipped"] * 5


def test_using_it_is_no_change_by_hand(built):
    contents = Prefix(Path(built[1]["prefix"]).resolve()).contents()
    assert (contents.added, contents.edited, contents.missing) == ([], [], [])


def test_without_the_start_up_wheel_verify_finds_what_is_missing(built):
    if built[1]["plan"]["tensorflow"] != "2.21.0":
        pytest.skip("conda's Python finds conda's libraries by itself")
    _, report = tfenv(
        built[0], "verify", built[1]["python"], TFENV_NO_STARTUP="1", LD_LIBRARY_PATH=""
    )
    if statuses(report)["libraries"] == "failed":
        assert report["cause"] == "TensorFlow cannot load libcusolver.so.11"
    else:
        assert "libcusolver.so.11 from /" in report["checks"][2]["detail"]


def test_the_kernels_run_on_the_device_that_is_named(built):
    command = [
        built[1]["python"],
        Path(__file__).with_name("second_cpu.py"),
        probe_path("workload").parent,
    ]
    answers = json.loads(subprocess.check_output(command).splitlines()[-1])
    assert answers["matmul"]["product"] == [[22, 28], [49, 64]]
    assert (
        max(answers[name]["error"] for name in ("convolution", "first_use", "xla", "train")) < 1e-5
    )
    assert max(answers["network"].values()) < 1e-5
    assert "GPU:0" in answers["absent"]


@pytest.mark.parametrize("capability", ["5.2", "12.0"])
def test_it_launches_as_the_sweep_recorded(built, capability):
    prefix, version = Path(built[1]["prefix"]), built[1]["plan"]["tensorflow"]
    recorded = json.loads(RESULTS.read_text())[f"launch:{version}"]["capabilities"][capability]
    assert launch(prefix, on_stand_in(prefix, capability)) == recorded


@pytest.mark.slow
def test_every_gpu_check_reaches_its_numbers_and_finds_them_wrong(built):
    require(os.path.isdir(SYSTEM_COPIES[0]), "the system package dataset-fashion-mnist")
    assert rehearse_checks(Path(built[1]["prefix"])) is None


@pytest.mark.slow
def test_full(built):
    require(os.path.isdir(SYSTEM_COPIES[0]), "the system package dataset-fashion-mnist")
    status, report = tfenv(built[0], "verify", "--full")
    fashion, benchmark = report["checks"][-2:]
    assert (status, benchmark["status"]) == (0, "passed")
    assert fashion["facts"]["accuracy"] >= 0.85


def test_doctor_finds_nothing_and_then_mends_and_restores_what_pip_broke(built):
    folder, python = built[0], built[1]["python"]

    def problems(*flags, **variables):
        findings = tfenv(folder, "doctor", *flags, **variables)[1]["findings"]
        return [each["code"] for each in findings if each["severity"] != "harmless"]

    assert problems() == []
    assert problems("--no-import", **standin.variables()) == ["driver-cannot-launch"]
    if built[1]["plan"]["tensorflow"] == "2.21.0":
        ptxas = next(Path(built[1]["prefix"]).glob("lib/*/site-packages/nvidia/*/bin/ptxas"))
        (folder / "kernel.ptx").write_bytes(KERNEL)
        subprocess.run([ptxas, "-arch=sm_75", "kernel.ptx"], cwd=folder, check=True)
        return
    # A package that requires plain tensorflow must leave the GPU build alone.
    pip = [python, "-m", "pip", "install", "--quiet"]
    subprocess.run([*pip, "tensorflow<2", "protobuf==4.24.4"], check=True)
    assert problems() == ["protobuf-mismatch"]
    assert tfenv(folder, "doctor", "--fix", "--yes")[1]["verify"]["verdict"] == "ready"
    assert tfenv(folder, "doctor", "--undo")[0] == 0
    assert problems("--no-import") == ["protobuf-mismatch"]
