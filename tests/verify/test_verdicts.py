"""What the checks make of the workload's answers. The answers here are scripted."""

import os
from dataclasses import replace

import pytest
from packaging.version import Version

from tfenv.base.progress import SILENT
from tfenv.base.values import Platform
from tfenv.machine.cluster.nodes import Node
from tfenv.machine.driver import DriverAnswer
from tfenv.machine.live import local_machine
from tfenv.machine.model import Gpu, Machine
from tfenv.prefix import compiler
from tfenv.prefix.cuda import cuda_requirements, cudnn_version
from tfenv.prefix.prefix import Prefix
from tfenv.prefix.record import Record
from tfenv.verify import runner
from tfenv.verify.kernel_checks import product_size
from tfenv.verify.session import WorkloadError
from tfenv.verify.state import VerifyState, Workload

NO_GPU = Machine(platform=Platform.LINUX)
CUDA_11 = {"version": "2.10.1", "cuda": "11.2", "cudnn": "8"}
NO_FILES = {"xla_flags": "--xla_gpu_cuda_data_dir=/gone"}


class Script:
    def __init__(self, folder, **changes):
        (folder / "nvvm/libdevice").mkdir(parents=True, exist_ok=True)
        (folder / "nvvm/libdevice/libdevice.10.bc").touch()
        self.log, self.calls, self.env = [], [], os.environ
        self.sought_modules = set()
        imported = {
            "version": "2.2.3",
            "python": "3.8.0",
            "prefix": str(folder),
            "cuda_home": "",
            "folder": str(folder),
            "is_cuda_build": True,
        }
        imported |= {"cuda": "10.1", "cudnn": "7", "xla_flags": f"--xla_gpu_cuda_data_dir={folder}"}
        self.answers = {
            "load_tensorflow": {
                **imported,
                "path": "",
                "startup_failures": {},
                **changes.pop("imported", {}),
            },
            "load_libraries": lambda names: {
                n: {"path": f"/lib/{n}"}
                | ({"version": int(n[-1]) * 1000 + 905} if "cudnn" in n else {})
                for n in names
            },
            "list_gpus": {"count": 2},
            "matmul": {"product": [[22, 28], [49, 64]]},
            "convolution": {"error": 0.0},
            "network": {"outputs": 0.0, "gradients": 0.0},
            "first_use": {"error": 0.0},
            "xla": {"error": 0.0},
            "train": {"losses": [0.7, 0.4], "error": 0.0},
            **changes,
        }

    def close(self):
        pass

    def call(self, function, **arguments):
        self.calls.append((function, arguments.get("device")))
        answer = self.answers[function]
        if isinstance(answer, Exception):
            raise answer
        return answer(**arguments) if callable(answer) else answer


@pytest.fixture
def two_cards(matrix, with_gpu):
    with_gpu("Tesla T4|7.5|15000;Tesla T4|7.5|15000")
    return local_machine(matrix)


def without_system_roots(matrix):
    original = matrix.compiler_of

    def compiler_of(_, release):
        found = original(release)
        return found._replace(roots=tuple(root for root in found.roots if root.startswith("{")))

    return compiler_of


@pytest.fixture
def evaluate(matrix, tmp_path, monkeypatch):
    # Not this machine's own toolkit.
    monkeypatch.setattr(matrix.__class__, "compiler_of", without_system_roots(matrix))

    def run(machine, cpu_wanted=False, planned=None, data=None, node=None, **changes):
        script, prefix = Script(tmp_path, **changes), Prefix(tmp_path)
        if planned:
            about = dict.fromkeys(
                ["name", "project", "prefix", "digest", "tensorflow", "python"], ""
            )
            prefix.write_record(Record(accelerator=planned, **about))
        workload = Workload(prefix, matrix, 60, cpu_wanted, data)
        state = VerifyState(workload=workload, machine=machine, session=script, node=node)
        run.report = report = runner.run_checks(state, SILENT)
        run.checks = {check.name: check for check in report.checks}
        failed = {check.name: check.detail for check in report.checks if check.status == "failed"}
        return report.verdict, failed, script.calls

    return run


def test_gpu_needs_kernels_on_every_card(evaluate, two_cards):
    verdict, _, calls = evaluate(two_cards)
    assert verdict == "gpu"
    assert {
        (name, f"/device:GPU:{n}") for name in ("matmul", "convolution", "xla") for n in (0, 1)
    } < set(calls)


@pytest.mark.parametrize(
    ("changes", "check", "detail"),
    [
        ({"list_gpus": {"count": 1}}, "gpu-listed", "1 of 2"),
        ({"list_gpus": {"count": 0}}, "gpu-listed", "no GPU"),
        (
            {
                "matmul": lambda device: {
                    "product": [[22, 28], [49, 64 if device.endswith("0") else 0]]
                }
            },
            "matmul",
            "GPU:1 gave",
        ),
        ({"convolution": {"error": float("nan")}}, "convolution", "off by"),
        (
            {"convolution": WorkloadError("Python was killed by SIGABRT", [])},
            "convolution",
            "SIGABRT",
        ),
        ({"network": {"outputs": 0.9, "gradients": 0.0}}, "network", "the outputs"),
        ({"network": {"outputs": 0.0, "gradients": 0.1}}, "network", "the gradients"),
        (
            {"xla": WorkloadError("InternalError: libdevice not found at ./x", [])},
            "compiler",
            "libdevice",
        ),
        ({"xla": {"error": 0.5}}, "xla", "off by 50"),
        ({"train": {"losses": [0.7, float("nan")], "error": 0.0}}, "train", "the loss went"),
        ({"train": {"losses": [0.7, 0.1], "error": 1.0}}, "train", "reloaded"),
        (
            {"load_libraries": lambda names: {n: {"path": n, "version": 7402} for n in names}},
            "libraries",
            "cuDNN 7.4.2",
        ),
    ],
)
def test_one_fault_fails_one_check(evaluate, two_cards, changes, check, detail):
    verdict, failed, _ = evaluate(two_cards, **changes)
    assert (verdict, list(failed)) == ("failed", [check])
    assert detail in failed[check]


def test_hidden_cards_are_named_as_the_cause(evaluate, two_cards, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    assert (
        "CUDA_VISIBLE_DEVICES='-1' hides"
        in evaluate(two_cards, list_gpus={"count": 0})[1]["gpu-listed"]
    )


def test_a_driver_under_the_floor(evaluate, matrix, with_gpu):
    with_gpu(driver="410.48", cuda="10.0")
    assert "needs driver 418.39" in evaluate(local_machine(matrix))[1]["driver"]


def test_verdicts_without_gpu_kernels(evaluate, two_cards):
    cpu_build = {"imported": {"is_cuda_build": False}}
    assert evaluate(NO_GPU)[0] == "ready"
    assert evaluate(NO_GPU, **cpu_build)[0] == "cpu"
    assert evaluate(two_cards, cpu_wanted=True, **cpu_build)[0] == "cpu"
    assert list(evaluate(two_cards, **cpu_build)[1]) == ["cuda-build"]
    assert list(evaluate(NO_GPU, planned="cuda", **cpu_build)[1]) == ["cuda-build"]


def test_metal(evaluate):
    verdict, _, calls = evaluate(
        Machine(platform=Platform.MAC_ARM),
        imported={"is_cuda_build": False},
        list_gpus={"count": 1},
    )
    assert verdict == "gpu"
    assert "xla" not in dict(calls)


def test_metal_s_wrong_dense_layer_fails_and_the_cpu_is_offered(evaluate):
    wrong = {"list_gpus": {"count": 1}, "network": {"outputs": 0.8, "gradients": 0.0}}
    mac = Machine(platform=Platform.MAC_ARM)
    assert list(evaluate(mac, imported={"is_cuda_build": False}, **wrong)[1]) == ["network"]
    assert "--cpu" in evaluate.report.failure.remedy


def test_what_tensorflow_compiles_with_passes_wherever_it_lies(evaluate, two_cards):
    assert evaluate(two_cards, imported={**CUDA_11, **NO_FILES})[0] == "gpu"
    assert evaluate.checks["first-use"].status == "passed"
    assert list(evaluate(NO_GPU, imported={**CUDA_11, **NO_FILES})[1]) == ["compiler"]


def test_a_kernel_compiled_at_first_use_is_checked(evaluate, two_cards):
    broken = WorkloadError("UnknownError: JIT compilation failed", ["libdevice not found at ./x"])
    assert list(evaluate(two_cards, imported=CUDA_11, first_use=broken)[1]) == ["first-use"]
    assert evaluate.report.failure.code == "libdevice-missing"


@pytest.mark.parametrize(
    ("version", "cuda", "status"), [("2.10.1", "11.2", "passed"), ("2.19.1", "12.5", "failed")]
)
def test_a_ptxas_that_does_not_know_the_card(
    evaluate, matrix, with_gpu, tmp_path, version, cuda, status
):
    with_gpu("NVIDIA GeForce RTX 5090|12.0|32607", "580.95.05", "13.0")
    ptxas = tmp_path / "bin/ptxas"
    ptxas.parent.mkdir()
    ptxas.write_text('#!/bin/sh\necho release 11.8\n[ "$1" = --version ]\n')
    ptxas.chmod(0o755)
    imported = {"version": version, "cuda": cuda, "cudnn": None}
    evaluate(local_machine(matrix), imported=imported, matmul=WorkloadError("no device", []))
    assert evaluate.checks["compiler"].status == status


def test_2_3_without_ptxas_is_not_asked_to_compile(evaluate, two_cards):
    verdict, _, calls = evaluate(two_cards, imported={"version": "2.3.4"})
    assert (verdict, evaluate.checks["xla"].status) == ("gpu", "skipped")
    assert "xla" not in dict(calls)


@pytest.mark.parametrize(
    ("version", "variables", "from_conda", "folder", "is_found"),
    [
        ("2.15.1", {}, False, "site/nvidia/cuda_nvcc/nvvm/libdevice", True),
        ("2.15.1", {}, False, "nvvm/libdevice", False),
        ("2.19.1", {}, False, "nvvm/libdevice", True),
        ("2.14.0", {}, True, "lib", True),
        ("2.19.1", {"CUDA_HOME": "kit"}, False, "kit/nvvm/libdevice", False),
        ("2.22.0", {"CUDA_HOME": "kit"}, False, "kit/nvvm/libdevice", True),
    ],
)
def test_libdevice_is_looked_for_where_that_release_looks(
    matrix, project, version, variables, from_conda, folder, is_found
):
    (project / folder).mkdir(parents=True)
    (project / folder / "libdevice.10.bc").touch()
    if from_conda:
        (project / "conda-meta").mkdir()
        (project / "conda-meta/tensorflow-base-2.14.0-cuda118py311_0.json").touch()
    needs = cuda_requirements(matrix, Platform.LINUX, version, None, None, from_conda)
    roots = compiler.cuda_roots(needs, variables, project, project / "site")
    own = [root for root in roots if root.absolute().is_relative_to(project)]
    assert bool(compiler.find_libdevice(own)) == is_found


@pytest.mark.parametrize(
    ("second", "variables", "verdict"),
    [
        ("3", {}, "gpu"),
        ("8", {}, "failed"),
        ("3", {"TF_MIN_GPU_MULTIPROCESSOR_COUNT": "2"}, "failed"),
    ],
)
def test_only_a_small_display_card_may_be_left_out(
    evaluate, matrix, with_gpu, monkeypatch, second, variables, verdict
):
    with_gpu(f"NVIDIA GeForce GTX 1080|6.1|8192|20;NVIDIA GeForce GT 1030|6.1|2048|{second}")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert evaluate(local_machine(matrix), list_gpus={"count": 1})[0] == verdict
    assert ("GT 1030" in evaluate.checks["gpu-listed"].detail) == (verdict == "gpu")


@pytest.mark.parametrize(("instances", "code"), [(3, None), (0, "mig-no-instance")])
def test_mig(evaluate, matrix, with_gpu, monkeypatch, instances, code):
    with_gpu("NVIDIA A100|8.0|40960;NVIDIA A100|8.0|40960")
    monkeypatch.setenv("STANDIN_MIG", str(instances))
    evaluate(local_machine(matrix), list_gpus={"count": min(instances, 1)})
    assert evaluate.report.to_json()["code"] == code


@pytest.mark.parametrize(
    ("status", "free_mib", "code"),
    [
        ("NOT_INITIALIZED", 15000, "library-start-failed"),
        ("ARCH_MISMATCH", 15000, "library-start-failed"),
        ("NOT_INITIALIZED", 200, "oom-at-library-init"),
        ("ALLOC_FAILED", 15000, "oom-at-library-init"),
    ],
)
def test_the_card_is_called_busy_only_if_it_is(evaluate, matrix, with_gpu, status, free_mib, code):
    with_gpu(f"Tesla T4|7.5|{free_mib}")
    log = [f"failed to create cublas handle: CUBLAS_STATUS_{status}"]
    error = WorkloadError("InternalError: Blas GEMM launch failed", log)
    evaluate(local_machine(matrix), list_gpus={"count": 1}, matmul=error)
    assert evaluate.report.failure.code == code
    assert ("busy" in evaluate.report.failure.detail) == (code == "oom-at-library-init")


def test_libraries_that_were_not_checked_are_not_said_to_load(evaluate):
    assert evaluate(NO_GPU, imported={"version": "2.30.0", "cuda": "14.0"})[0] == "untested"
    assert "they were not checked" in evaluate.report.meaning


@pytest.mark.parametrize(("accuracy", "verdict"), [(0.85, "ready"), (0.849, "failed")])
def test_the_accuracy_that_passes(evaluate, accuracy, verdict):
    answers = {
        "fashion_mnist": {"seconds": 1.0, "accuracy": accuracy},
        "time_product": lambda device, size: {"value": size, "seconds": 1.0},
    }
    assert evaluate(NO_GPU, data={"train": "train"}, **answers)[0] == verdict


def test_the_product_fits_the_fullest_memory():
    assert [product_size(free, True) for free in ([64000, 11000], [64000, 1000], [10])] == [
        8192,
        4096,
        512,
    ]


def test_ignored_cards_are_hidden_unless_the_user_chose():
    machine = replace(NO_GPU, gpus=(Gpu("display", Version("3.5")), Gpu("big", Version("8.9"))))
    marked = machine.ignoring(["display"])
    assert marked.hiding_variables({})["CUDA_VISIBLE_DEVICES"] == "1"
    assert marked.hiding_variables({"CUDA_VISIBLE_DEVICES": "0"}) == {}


def test_on_a_node_the_product_fits_that_node_and_absent_data_is_named(evaluate, tmp_path):
    node = Node(NO_GPU, DriverAnswer(), {}, free_mib=(20, None))
    _, failed, _ = evaluate(
        NO_GPU,
        data={"train": tmp_path / "train"},
        node=node,
        fashion_mnist=WorkloadError("FileNotFoundError: train", []),
        time_product={"value": 0},
    )
    assert failed == {
        "fashion-mnist": f"the data in {tmp_path} is not on this machine",
        "benchmark": "CPU:0 gave 0, not 512",
    }


@pytest.mark.parametrize(
    ("platform", "about", "file"),
    [
        (Platform.LINUX, ("2.4.4", "11.0", "8"), "libcusolver.so.10"),
        (Platform.LINUX, ("2.2.0", "10", "7"), "libcudart.so.10.1"),
        (Platform.LINUX, ("1.14.0", "10.1", "7"), "libcudart.so.10.1"),
        (Platform.LINUX, ("2.6.2", "11.0", "8"), "libcusolver.so.10"),
        (Platform.LINUX, ("2.17.0", "12.0", "9"), "libcudnn.so.9"),
        (Platform.LINUX, ("2.30.0-dev1", None, None), "libcudart.so.12"),
        (Platform.WINDOWS, ("2.10.1", "64_112", "64_8"), "cudart64_110.dll"),
    ],
)
def test_the_libraries_that_a_build_needs(matrix, platform, about, file):
    assert file in cuda_requirements(matrix, platform, *about, False).files


def test_curand_is_needed_only_where_it_is_loaded(matrix):
    needs = [
        cuda_requirements(matrix, Platform.LINUX, version, None, None, False)
        for version in ("2.13.1", "2.14.0")
    ]
    assert ["libcurand.so.10" in each.files for each in needs] == [True, False]


def test_cudnn_numbers():
    assert [str(cudnn_version(number)) for number in (7605, 8906, 91002)] == [
        "7.6.5",
        "8.9.6",
        "9.10.2",
    ]


def test_of_two_like_cards_only_the_ignored_one_is_hidden():
    card = Gpu("Tesla T4", Version("7.5"))
    labels = replace(NO_GPU, gpus=(card, card._replace(ignored=True), card)).ignored_labels
    found = replace(NO_GPU, gpus=(card,) * 3).ignoring(labels)
    assert found.hiding_variables({})["CUDA_VISIBLE_DEVICES"] == "0,2"
