"""What the checks make of the workload's answers. The answers here are scripted."""

import os
from dataclasses import replace

import pytest
from packaging.version import Version

from tfenv.cluster.describing import Node
from tfenv.machine.driver import DriverAnswer
from tfenv.machine.live import local_machine
from tfenv.machine.model import Gpu, Machine
from tfenv.progress import SILENT
from tfenv.values import Platform
from tfenv.verify import runner
from tfenv.verify.kernel_checks import check_benchmark, fashion_mnist_check, product_size
from tfenv.verify.needs import cudnn_version, needs_of
from tfenv.verify.session import WorkloadError
from tfenv.verify.setup_checks import Examination

NO_GPU = Machine(platform=Platform.LINUX)


class Script:
    def __init__(self, folder, **changes):
        (folder / "nvvm/libdevice").mkdir(parents=True, exist_ok=True)
        (folder / "nvvm/libdevice/libdevice.10.bc").touch()
        self.log, self.calls = [], []
        imported = {
            "version": "2.3.4",
            "python": "3.8.0",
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
                n: {"path": f"/lib/{n}"} | ({"version": 7605} if "cudnn" in n else {})
                for n in names
            },
            "list_gpus": {"count": 2},
            "matmul": {"product": [[22, 28], [49, 64]]},
            "convolution": {"error": 0.0},
            "xla": {"error": 0.0},
            "train": {"losses": [0.7, 0.4], "error": 0.0},
            **changes,
        }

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


@pytest.fixture
def judge(matrix, tmp_path):
    def run(machine, cpu_wanted=False, planned=None, steps=runner.CHECKS, node=None, **changes):
        script = Script(tmp_path, **changes)
        exam = Examination(
            matrix=matrix,
            machine=machine,
            session=script,
            env=os.environ,
            own_prefix=None,
            planned=planned,
            cpu_wanted=cpu_wanted,
            node=node,
        )
        checks = runner.examine(exam, steps, SILENT)
        failed = {check.name: check.detail for check in checks if check.status == "failed"}
        return runner.verdict(exam, checks), failed, script.calls

    return run


def test_gpu_needs_kernels_on_every_card(judge, two_cards):
    verdict, _, calls = judge(two_cards)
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
def test_one_fault_fails_one_check(judge, two_cards, changes, check, detail):
    verdict, failed, _ = judge(two_cards, **changes)
    assert (verdict, list(failed)) == ("failed", [check])
    assert detail in failed[check]


def test_hidden_cards_are_named_as_the_cause(judge, two_cards, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    assert (
        "CUDA_VISIBLE_DEVICES='-1' hides"
        in judge(two_cards, list_gpus={"count": 0})[1]["gpu-listed"]
    )


def test_a_driver_under_the_floor(judge, matrix, with_gpu):
    with_gpu(driver="410.48", cuda="10.0")
    assert "needs driver 418.39" in judge(local_machine(matrix))[1]["driver"]


def test_verdicts_without_gpu_kernels(judge, two_cards):
    cpu_build = {"imported": {"is_cuda_build": False}}
    assert judge(NO_GPU)[0] == "ready"
    assert judge(NO_GPU, **cpu_build)[0] == "cpu"
    assert judge(two_cards, cpu_wanted=True, **cpu_build)[0] == "cpu"
    assert list(judge(two_cards, **cpu_build)[1]) == ["cuda-build"]
    assert list(judge(NO_GPU, planned="cuda", **cpu_build)[1]) == ["cuda-build"]


def test_metal(judge):
    verdict, _, calls = judge(
        Machine(platform=Platform.MAC_ARM),
        imported={"is_cuda_build": False},
        list_gpus={"count": 1},
    )
    assert verdict == "gpu"
    assert "xla" not in dict(calls)


@pytest.mark.parametrize(("accuracy", "verdict"), [(0.85, "ready"), (0.849, "failed")])
def test_the_accuracy_that_passes(judge, accuracy, verdict):
    steps = {**runner.CHECKS, "fashion-mnist": (fashion_mnist_check({}), ())}
    assert (
        judge(NO_GPU, steps=steps, fashion_mnist={"seconds": 1.0, "accuracy": accuracy})[0]
        == verdict
    )


def test_the_product_fits_the_fullest_memory():
    assert [product_size(free, True) for free in ([64000, 11000], [64000, 1000], [10])] == [
        8192,
        4096,
        512,
    ]


def test_ignored_cards_are_hidden_unless_the_user_chose():
    machine = replace(NO_GPU, gpus=(Gpu("display", Version("3.5")), Gpu("big", Version("8.9"))))
    marked = runner.with_ignored_gpus(machine, ["display"])
    assert runner.hiding_ignored_gpus(marked, {})["CUDA_VISIBLE_DEVICES"] == "1"
    assert runner.hiding_ignored_gpus(marked, {"CUDA_VISIBLE_DEVICES": "0"}) == {}


def test_on_a_node_the_product_fits_that_node_and_absent_data_is_named(judge, tmp_path):
    node = Node(NO_GPU, DriverAnswer(), {}, free_mib=(20, None))
    steps = {
        "import": runner.CHECKS["import"],
        "fashion-mnist": (fashion_mnist_check({"train": tmp_path / "train"}), ()),
        "benchmark": (check_benchmark, ()),
    }
    _, failed, _ = judge(
        NO_GPU,
        steps=steps,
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
    assert file in needs_of(matrix, platform, *about).files


def test_curand_is_needed_only_where_it_is_loaded(matrix):
    needs = [
        needs_of(matrix, Platform.LINUX, version, None, None) for version in ("2.13.1", "2.14.0")
    ]
    assert ["libcurand.so.10" in each.files for each in needs] == [True, False]


def test_cudnn_numbers():
    assert [str(cudnn_version(number)) for number in (7605, 8906, 91002)] == [
        "7.6.5",
        "8.9.6",
        "9.10.2",
    ]
