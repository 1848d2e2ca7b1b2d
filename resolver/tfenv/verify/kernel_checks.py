"""The checks that compute. They run on every listed GPU, or on the CPU where there is none."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tfenv.machine.driver import ask_driver
from tfenv.machine.host import available_mib, read_system_file
from tfenv.values import Platform
from tfenv.verify.report import WRONG_NUMBERS, Check
from tfenv.verify.session import WorkloadError
from tfenv.verify.setup_checks import CPU, Examination, short_name

EPOCHS, PASSING_ACCURACY = 5, 0.85
_PRODUCT = [[22, 28], [49, 64]]
# Ampere and later multiply with a 10-bit mantissa unless told otherwise.
_TOLERANCE = 5e-3
_LARGEST_PRODUCT = {"gpu": 8192, "cpu": 4096}
_SMALLEST_PRODUCT = 512


def check_matmul(exam: Examination) -> Check:
    for device in exam.devices:
        product = exam.session.call("matmul", device=device)["product"]
        exam.has_started = bool(exam.gpus)
        if product != _PRODUCT:
            detail = f"{short_name(device)} gave {product}, not {_PRODUCT}"
            return _wrong_numbers(exam, "matmul", detail)
    return Check("matmul", "passed", f"{_PRODUCT} on {exam.device_names}")


def check_convolution(exam: Examination) -> Check:
    return _compare_with_numpy("convolution", exam)


def check_network(exam: Examination) -> Check:
    for device in exam.devices:
        for part, error in exam.session.call("network", device=device).items():
            if not error <= _TOLERANCE:
                wrong = f"the {part} on {short_name(device)} are off by {error:.2%}"
                return _wrong_numbers(exam, "network", f"{wrong} from NumPy's on the CPU")
    return Check("network", "passed", f"outputs and gradients match NumPy on {exam.device_names}")


def check_first_use(exam: Examination) -> Check:
    has_such_kernels = exam.needs and exam.needs.compiler.has_first_use_kernels
    if exam.gpus and not has_such_kernels:
        return Check("first-use", "skipped", "this build compiles no ordinary kernel at first use")
    return _compare_with_numpy("first-use", exam)


def check_xla(exam: Examination) -> Check:
    if exam.gpus and exam.why_no_xla:
        return Check("xla", "skipped", exam.why_no_xla)
    if exam.gpus and exam.machine.platform is Platform.MAC_ARM:
        return Check("xla", "skipped", "the Metal plugin has no XLA")
    return _compare_with_numpy("xla", exam)


def check_train(exam: Examination) -> Check:
    device = exam.devices[0]
    facts = exam.session.call("train", device=device)
    first, last = facts["losses"][0], facts["losses"][-1]
    losses = f"from {first:.2f} to {last:.2f} on {short_name(device)}"
    if not last < first:
        return _wrong_numbers(exam, "train", f"the loss went {losses}")
    if not facts["error"] <= _TOLERANCE:
        return _wrong_numbers(exam, "train", "the reloaded model gives other answers")
    return Check("train", "passed", f"loss fell {losses}; saved and loaded again")


def fashion_mnist_check(files: dict[str, Path]) -> Callable[[Examination], Check]:
    def check(exam: Examination) -> Check:
        if tuple(map(int, exam.imported["version"].split(".")[:2])) < (1, 9):
            return Check("fashion-mnist", "skipped", "Keras takes tf.data from TensorFlow 1.9")
        device, paths = exam.devices[0], {name: str(path) for name, path in files.items()}
        try:
            facts = exam.session.call("fashion_mnist", device=device, files=paths, epochs=EPOCHS)
        except WorkloadError as error:
            if not str(error).startswith("FileNotFoundError"):
                raise
            detail = f"the data in {next(iter(files.values())).parent} is not on this machine"
            return Check("fashion-mnist", "failed", detail, "Give --data a folder that it shares.")
        trained = f"{EPOCHS} epochs in {facts['seconds']:.1f} s on {short_name(device)}"
        detail = f"test accuracy {facts['accuracy']:.3f} after {trained}"
        if not facts["accuracy"] >= PASSING_ACCURACY:
            detail = f"{detail}; {PASSING_ACCURACY} passes"
            return _wrong_numbers(exam, "fashion-mnist", detail, facts)
        return Check("fashion-mnist", "passed", detail, facts=facts)

    return check


def check_benchmark(exam: Examination) -> Check:
    free = exam.node.free_mib if exam.node else _free_mib_here(bool(exam.gpus))
    # Under MIG, only CUDA knows how small the instance is.
    sizes = [*free, *(gpu.memory_mib for gpu in exam.driver_sees)]
    size = product_size([mib for mib in sizes if mib is not None], bool(exam.gpus))
    seconds = {}
    for device in dict.fromkeys([*exam.devices, CPU]):
        facts = exam.session.call("time_product", device=device, size=size)
        if facts["value"] != size:
            detail = f"{short_name(device)} gave {facts['value']}, not {size}"
            return _wrong_numbers(exam, "benchmark", detail)
        seconds[short_name(device)] = facts["seconds"]
    times = [
        f"{name} {taken * 1000:.0f} ms ({2 * size**3 / taken / 1e9:.0f} GFLOP/s)"
        for name, taken in seconds.items()
    ]
    detail = f"{size} x {size} product: {', '.join(times)}"
    if exam.gpus:
        detail += f"; GPU:0 runs at {seconds['CPU:0'] / seconds['GPU:0']:.1f} times the CPU's speed"
    return Check("benchmark", "passed", detail, facts={"size": size, "seconds": seconds})


def product_size(free_mib: list[int], has_gpu: bool) -> int:
    """The largest power of two whose three float32 matrices fill half of what is free."""
    size = _LARGEST_PRODUCT["gpu" if has_gpu else "cpu"]
    while size > _SMALLEST_PRODUCT and any(3 * 4 * size**2 > (mib << 20) / 2 for mib in free_mib):
        size //= 2
    return size


def _free_mib_here(with_gpus: bool) -> tuple[int | None, ...]:
    own = available_mib(read_system_file(Path("/proc/meminfo")))
    if sys.platform == "darwin":
        own = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") >> 22  # A quarter of all.
    return own, *(ask_driver().free_mib if with_gpus else ())


def _compare_with_numpy(name: str, exam: Examination) -> Check:
    for device in exam.devices:
        facts = exam.session.call(name.replace("-", "_"), device=device)
        if "unavailable" in facts:
            return Check(name, "skipped", facts["unavailable"])
        if not facts["error"] <= _TOLERANCE:
            detail = f"{short_name(device)} is off by {facts['error']:.2%} from NumPy on the CPU"
            return _wrong_numbers(exam, name, detail)
    return Check(name, "passed", f"matches NumPy on {exam.device_names}")


def _wrong_numbers(exam: Examination, name: str, detail: str, facts: Any = None) -> Check:
    check = exam.failure(name, detail, WRONG_NUMBERS, facts)
    if exam.gpus and exam.machine.platform is Platform.MAC_ARM:
        remedy = "Do not train with tensorflow-metal here. `tfenv create --cpu` leaves it out."
        return check._replace(remedy=remedy)
    return check
