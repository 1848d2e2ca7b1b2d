import getpass
import json
import os
import shutil
import struct
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from packaging.version import Version

from tests.support import standin
from tests.support.files import put
from tests.support.needs import require
from tfenv.base.progress import SILENT
from tfenv.base.values import DriverVersion, Platform
from tfenv.doctor import driver_checks as driver
from tfenv.doctor import loader
from tfenv.doctor.examine import examine
from tfenv.doctor.subject import Subject
from tfenv.machine import problems
from tfenv.machine.driver import launch_kernel
from tfenv.machine.model import Gpu, Machine
from tfenv.prefix import compiler
from tfenv.probes import probe_path

CUDA_11 = [
    "cudart.so.11.0",
    "cublas.so.11",
    "cufft.so.10",
    "curand.so.10",
    "cusolver.so.11",
    "cusparse.so.11",
    "cudnn.so.8",
]
DLLS = [name.replace(".so.", "64_").replace(".", "") + ".dll" for name in CUDA_11]


def machine(capability="7.5", driver="560.35.03", platform=Platform.LINUX, **more):
    gpus = (Gpu("Card", Version(capability)),) if capability else ()
    return Machine(
        platform=platform,
        glibc=Version("2.35"),
        gpus=gpus,
        driver=driver and DriverVersion(driver),
        **more,
    )


NO_GPU = machine(None, None)


@pytest.fixture
def problems_in(env, matrix, monkeypatch):
    """On a machine with no CUDA of its own, whose driver runs the kernel."""
    monkeypatch.setattr(loader, "_system_folders", list)
    monkeypatch.setattr(driver, "launch_kernel", lambda _: {"launched": [True]})
    roots = compiler.cuda_roots
    monkeypatch.setattr(compiler, "cuda_roots", lambda *about: roots(*about)[:-2])

    def run(on=NO_GPU, with_import=False, **variables):
        variables = {
            "PATH": "",
            "HOME": str(env.prefix.parent),
            **{k: str(v) for k, v in variables.items()},
        }
        found = examine(
            Subject(env.prefix / "bin/python", variables, on, matrix), with_import, SILENT
        )
        assert "check-incomplete" not in [each.finding.code for each in found]
        return {
            each.finding.code: each.finding.message
            for each in reversed(found)
            if each.finding.is_problem
        }

    return run


def toolkit(folder, names=None, cudnn="8.1.0", ptxas="11.2", lib="lib64"):
    for name in names or [f"lib{name}" for name in CUDA_11]:
        put(folder / lib / name)
    put(
        folder / "include/cudnn_version.h",
        "".join(
            f"#define CUDNN_{k} {v}\n"
            for k, v in zip(("MAJOR", "MINOR", "PATCHLEVEL"), cudnn.split("."), strict=True)
        ),
    )
    put(folder / "nvvm/libdevice/libdevice.10.bc")
    put(folder / "bin/ptxas", f"#!/bin/sh\necho release {ptxas}").chmod(0o755)
    return {
        "LD_LIBRARY_PATH": folder / lib,
        "XLA_FLAGS": f"--xla_gpu_cuda_data_dir={str(folder)!r}",
    }


def test_a_healthy_environment_has_no_problem(env, problems_in, tmp_path):
    env.add_tensorflow("2.10.1", cuda=True, requires=["numpy>=1.20", "protobuf<3.20"])
    env.add("numpy", "1.26.4")
    env.add("protobuf", "3.20.3")
    env.add("tensorflow-probability", "0.17.0")
    assert problems_in() == {}
    assert problems_in(machine(), **toolkit(tmp_path / "cuda")) == {}


@pytest.mark.parametrize(
    ("tensorflow", "others", "code"),
    [
        ("2.10.1", ["numpy 2.0.2"], "numpy-2-abi"),
        ("2.3.4", ["numpy 1.24.0"], "numpy-removed-alias"),
        ("2.3.4", ["numpy 1.20.1"], "numpy-1-20-symbolic-tensor"),
        ("2.3.4", ["protobuf 4.21.0"], "protobuf-mismatch"),
        ("2.0.0", ["h5py 3.1.0"], "h5py-3-decode"),
        ("2.6.0", ["keras 2.7.0"], "keras-tf-version-skew"),
        ("2.17.1", ["keras 3.16.0"], "keras-tf-version-skew"),
        ("2.20.0", ["numpy 2.6.0"], "dependency-mismatch"),
        ("2.22.99", ["numpy 2.6.0"], "dependency-mismatch"),
        ("2.9.0", ["tensorflow-probability 0.18.0"], "companion-version-skew"),
        ("2.18.0", ["tensorflow-probability 0.25.0"], "companion-version-skew"),
        ("2.19.0", ["tensorflow-io 0.37.1"], "companion-version-skew"),
        ("2.22.0", ["tensorboard 2.20.0", "setuptools 84.0.0"], "dependency-mismatch"),
        ("2.18.0", ["jinja2 2.11.3", "markupsafe 2.1.1"], "markupsafe-soft-unicode"),
        ("2.18.0", ["tensorflow-gpu 2.12.0"], "tensorflow-gpu-stub"),
    ],
)
def test_a_package_that_does_not_fit(env, problems_in, tensorflow, others, code):
    env.add_tensorflow(tensorflow)
    for other in others:
        env.add(*other.split())
    assert list(problems_in()) == [code]


@pytest.mark.parametrize(
    ("tensorflow", "declared", "installed", "codes"),
    [
        ("2.3.4", "gast==0.3.3", "gast 0.5.3", ["dependency-mismatch"]),
        ("2.10.1", "gast<=0.4.0", "gast 0.5.3", []),
        ("2.12.1", "wrapt<1.15", "wrapt 1.15.0", ["dependency-mismatch"]),
        ("2.15.1", "wrapt<1.15", "wrapt 1.15.0", []),
        ("2.15.1", "flatbuffers>=23.5.26", "flatbuffers 1.12", ["dependency-mismatch"]),
    ],
)
def test_a_declared_range_counts_where_leaving_it_is_known_to_fail(
    env, problems_in, tensorflow, declared, installed, codes
):
    env.add_tensorflow(tensorflow, requires=[declared])
    env.add(*installed.split())
    assert list(problems_in()) == codes


@pytest.mark.parametrize(
    ("first", "second", "code"),
    [
        (("2.0.0", "tensorflow-gpu", True), ("2.0.0", "tensorflow", False), "cpu-build-installed"),
        (("2.0.0", "tensorflow", False), ("2.0.0", "tensorflow-gpu", True), "gpu-build-over-cpu"),
        (
            ("2.12.0", "tensorflow", True),
            ("2.12.0", "tensorflow-cpu", False),
            "cpu-build-installed",
        ),
        (("2.6.0", "tensorflow-gpu", True), ("2.8.0", "tensorflow", True), "mixed-tensorflow"),
    ],
)
def test_one_build_over_another(env, problems_in, first, second, code):
    env.add_tensorflow(*first)
    env.add_tensorflow(*second)
    assert list(problems_in()) == [code]


def test_the_switch_for_keras_2_needs_tf_keras(env, problems_in):
    env.add_tensorflow("2.19.1")
    assert not problems_in(TF_USE_LEGACY_KERAS="0")
    assert "tf-keras is not" in problems_in(TF_USE_LEGACY_KERAS="1")["keras-tf-version-skew"]
    env.add("tf-keras", "2.19.0")
    assert not problems_in(TF_USE_LEGACY_KERAS="1")


def test_a_release_that_ignores_the_switch_for_keras_2(env, problems_in):
    env.add_tensorflow("2.14.1")
    assert not problems_in(TF_USE_LEGACY_KERAS="1")


def test_packages_that_leak_in(env, problems_in, tmp_path):
    env.add_tensorflow("2.10.1")
    env.add("numpy", "1.26.4")
    env.add("numpy", "2.0.2", site=tmp_path / "mine")
    found = problems_in(PYTHONPATH=tmp_path / "mine")
    assert (
        found.keys() == {"numpy-2-abi", "package-leak"} and "(PYTHONPATH)" in found["package-leak"]
    )
    config = env.prefix / "pyvenv.cfg"
    config.write_text(config.read_text().replace("= false", "= true"))
    env.add("h5py", "3.1.0", site=tmp_path / "user" / env.site.relative_to(env.prefix))
    assert "h5py 3.1.0" in problems_in(PYTHONUSERBASE=tmp_path / "user")["package-leak"]


def test_each_missing_library_and_the_cuda_that_is_there_instead(env, problems_in, tmp_path):
    env.add_tensorflow("2.10.1", cuda=True)
    other = toolkit(
        tmp_path / "cuda-12.1", ["libcudart.so.12", "libcublas.so.12", "libcurand.so.10"]
    )
    found = problems_in(machine(), **other)
    assert [name for name in CUDA_11 if name not in found["cuda-library-missing"]] == [
        "curand.so.10"
    ]
    assert "That is CUDA 12.1" in found["wrong-cuda"]


@pytest.mark.parametrize("tag", ["--enable-new-dtags", "--disable-new-dtags"])
def test_the_binary_s_search_path_and_a_stale_library_path(env, problems_in, tmp_path, tag):
    require(shutil.which("cc"), "a C compiler")
    env.add_tensorflow("2.10.1", cuda=True)
    flags = toolkit(env.site / "nvidia/all", lib="lib")["XLA_FLAGS"]
    assert "does not search" in problems_in(machine(), XLA_FLAGS=flags)["cuda-library-missing"]
    link = ["cc", "-shared", "-xc", os.devnull, f"-Wl,{tag},-rpath,$ORIGIN/../nvidia/all/lib"]
    subprocess.run([*link, "-o", env.site / "tensorflow/libtensorflow_framework.so.2"], check=True)
    assert problems_in(machine(), XLA_FLAGS=flags) == {}
    found = problems_in(machine(), **toolkit(tmp_path / "old", cudnn="8.0.5"))
    assert set(found) == (
        {"stale-library-path", "cudnn-runtime-mismatch"} if "enable" in tag else set()
    )


def test_the_compiler_and_cupti(env, problems_in, tmp_path):
    env.add_tensorflow("2.10.1", cuda=True)
    variables = toolkit(tmp_path / "cuda")
    assert list(problems_in(machine("8.9"), **variables)) == ["ptxas-too-old"]
    put(tmp_path / "cuda/extras/CUPTI/lib64/libcupti.so.11.2")
    found = problems_in(machine(), **{**variables, "XLA_FLAGS": "--xla_gpu_cuda_data_dir=/gone"})
    assert set(found) == {"stale-xla-flags", "libdevice-missing", "ptxas-missing", "cupti-missing"}


def test_the_driver_compiles_for_a_card_that_no_ptxas_of_this_cuda_knows(
    env, problems_in, tmp_path
):
    env.add_tensorflow("2.10.1", cuda=True)
    found = problems_in(machine("12.0", "580.95.05"), **toolkit(tmp_path / "cuda"))
    assert list(found) == ["ptx-jit-slow-start"]


def test_a_release_that_cannot_compile_for_the_card(env, problems_in):
    env.add_tensorflow("2.22.0", cuda=True)
    assert "gpu-too-new" in problems_in(machine("10.0", "580.95.05"))
    assert "gpu-too-new" not in problems_in(machine("12.0", "580.95.05"))


def test_a_virtual_gpu_and_mig_without_an_instance(env, problems_in):
    env.add_tensorflow("2.22.0", cuda=True)
    card = Gpu("A100", Version("8.0"), lacks_virtual_memory=True, mig_instances=0)
    found = problems_in(replace(machine(), gpus=(card,)))
    assert {"no-virtual-memory", "mig-no-instance"} <= set(found)


def test_a_cudnn_that_dropped_the_card(env, problems_in, tmp_path):
    env.add_tensorflow("2.20.0", cuda=True)
    variables = toolkit(tmp_path / "cuda", ["libcudnn.so.9"], cudnn="9.17.0")
    assert "cudnn-dropped-gpu" in problems_in(machine("6.1"), **variables)
    assert "cudnn-dropped-gpu" not in problems_in(machine("7.5"), **variables)


def test_windows_search_order_on_folders_laid_out_as_there(env, problems_in, tmp_path):
    env.add_tensorflow("2.10.1", cuda=True)
    flags, bin_folder = (
        toolkit(tmp_path / "cuda", DLLS, "8.6.0", lib="bin")["XLA_FLAGS"],
        tmp_path / "cuda/bin",
    )

    def found():
        on = machine(platform=Platform.WINDOWS)
        return set(
            problems_in(on, PATH=bin_folder, SYSTEMROOT=tmp_path / "Windows", XLA_FLAGS=flags)
        )

    assert found() == {"zlibwapi-missing"}
    for processor, expected in ((0x14C, {"zlibwapi-32-bit"}), (0x8664, set())):
        put(
            bin_folder / "zlibwapi.dll",
            b"MZ".ljust(60, b"\0") + struct.pack("<I4sH", 64, b"PE", processor),
        )
        assert found() == expected
    put(tmp_path / "Windows/System32/cublas64_11.dll")
    assert found() == {"system32-dll"}
    shutil.rmtree(env.site)
    env.add_tensorflow("2.15.0", "tensorflow-intel")
    assert found() == {"native-windows-no-gpu"}


@pytest.mark.parametrize(
    ("tensorflow", "on", "code"),
    [
        ("2.18.0", machine(driver="470.82.01"), "driver-too-old"),
        ("2.18.0", machine("5.2"), "gpu-too-old"),
        ("2.18.0", machine("12.0", "580.95.05"), "gpu-too-new"),
        ("2.1.0", machine("8.6"), "gpu-too-new"),
        ("2.18.0", machine(driver=None, problems=(problems.MISMATCH,)), "driver-library-mismatch"),
        ("2.18.0", replace(NO_GPU, avx=False), "cpu-no-avx"),
    ],
)
def test_the_machine(env, problems_in, tensorflow, on, code):
    env.add_tensorflow(tensorflow, cuda=True)
    assert code in problems_in(on)


@pytest.mark.parametrize(
    ("marks", "code"), [((), "driver-missing"), (("/",), "container-without-gpu")]
)
def test_a_card_without_a_driver(env, problems_in, monkeypatch, marks, code):
    env.add_tensorflow("2.18.0", cuda=True)
    monkeypatch.setattr(driver, "_CONTAINER_FILES", marks)
    assert code in problems_in(machine(driver=None, problems=(problems.NOT_INSTALLED,)))


def test_the_driver_s_own_kernel(env, live_tfenv, with_gpu, monkeypatch, tmp_path):
    require(shutil.which("cc"), "a C compiler")
    source = Path(__file__).with_name("launching.c")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", tmp_path / "libcuda.so.1"], check=True)
    assert launch_kernel({"LD_LIBRARY_PATH": str(tmp_path)}) == {"launched": [True, True]}
    assert launch_kernel({"LD_LIBRARY_PATH": str(tmp_path), "WRONG": "1"}) == {
        "launched": [False, False]
    }

    def last_problem():
        findings = live_tfenv("doctor", "./venv", "--no-import", "--json").json["findings"]
        return findings[-1]["code"]

    with_gpu()
    assert last_problem() == "driver-cannot-launch"
    monkeypatch.setenv("CUDA_DISABLE_PTX_JIT", "1")
    assert last_problem() == "ptx-jit-unavailable"
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3")
    assert last_problem() == "cuda-visible-devices"


def test_the_probe_names_the_file_behind_a_link_and_the_limit(tmp_path):
    folder = tmp_path / "a folder"
    folder.mkdir()
    shutil.copy(Path(standin.folder(), "libcuda.so.1"), folder / "libcuda.so.575.57.08")
    (tmp_path / "libcuda.so.1").symlink_to(folder / "libcuda.so.575.57.08")
    env = {**standin.variables(cuda_fault="803"), "LD_LIBRARY_PATH": str(tmp_path)}
    command = ["sh", "-c", 'ulimit -v 4194304; exec "$@"', "sh", sys.executable]
    answer = json.loads(
        subprocess.check_output([*command, probe_path("driver"), "launch"], env=env)
    )
    assert answer["library"] == str(folder / "libcuda.so.575.57.08")
    assert (answer["status"], answer["address_limit_mib"]) == (803, 4096)


@pytest.mark.parametrize(
    ("init", "code"),
    [
        ("import os; os.kill(os.getpid(), 4)", "cpu-no-avx"),
        ("import os; os.abort()", "import-failed"),
        ('raise ImportError("version `GLIBCXX_3.4.29\' not found")', "libstdcxx-too-old"),
    ],
)
def test_an_import_that_crashes(env, problems_in, init, code):
    env.add_tensorflow("2.18.0", init=init)
    assert (problems_in(), list(problems_in(with_import=True))) == ({}, [code])


def test_the_active_environment_and_a_report_without_names_or_secrets(env, tfenv, monkeypatch):
    env.add_tensorflow("2.10.1")
    env.add("numpy", "2.0.2")
    monkeypatch.setenv("VIRTUAL_ENV", str(env.prefix))
    monkeypatch.setenv("LOGNAME", "xiaoming")
    monkeypatch.setenv("MY_TOKEN", "abc123xyz")
    monkeypatch.setenv("PYTHONPATH", "/scratch/xiaoming/abc123xyz:/home/colleague/lib")
    monkeypatch.setenv("TF_CONFIG", "https://me:hunter2@host/")
    outcome = tfenv("doctor", "--report", "--no-import")
    assert (
        outcome.status == 1
        and "**numpy-2-abi** (fatal)" in outcome.out
        and "numpy==2.0.2" in outcome.out
    )
    assert [
        word
        for word in (getpass.getuser(), "abc123xyz", "colleague", "hunter2")
        if word in outcome.out
    ] == []


@pytest.mark.parametrize(("driver", "works"), [("525.60.13", False), ("555.42.06", True)])
def test_doctor_and_plan_agree_on_a_driver_that_must_compile_ptx(
    env, problems_in, tfenv, driver, works
):
    env.add_tensorflow("2.19.1", cuda=True)
    flags = ["--gpu", "H100", "--driver", driver, "--source", "pip", "--why-not", "2.19.1"]
    answer, found = tfenv("plan", *flags, "--json").json, problems_in(machine("9.0", driver))
    assert (answer["why_not"]["works"], "driver-too-old" not in found) == (works, works)
    assert works or "must compile the PTX" in found["driver-too-old"]
