"""The checks that compute. They run on every listed GPU, or on the CPU where there is none."""

import os
import sys
from pathlib import Path
from typing import Any

from tfenv.base.textfiles import read_system_file
from tfenv.machine.driver import ask_driver
from tfenv.machine.host import available_mib
from tfenv.verify.report import WRONG_NUMBERS, Check
from tfenv.verify.session import WorkloadError
from tfenv.verify.state import CPU, VerifyState, short_name

EPOCHS, PASSING_ACCURACY = 5, 0.85
_PRODUCT = [[22, 28], [49, 64]]
# Ampere and later multiply with a 10-bit mantissa unless told otherwise.
_TOLERANCE = 5e-3
_LARGEST_PRODUCT = {"gpu": 8192, "cpu": 4096}
_SMALLEST_PRODUCT = 512


def check_matmul(state: VerifyState) -> Check:
    for device in state.devices:
        product = state.session.call("matmul", device=device)["product"]
        state.has_started = bool(state.gpus)
        if product != _PRODUCT:
            detail = f"{short_name(device)} gave {product}, not {_PRODUCT}"
            return _wrong_numbers(state, "matmul", detail)
    return Check("matmul", "passed", f"{_PRODUCT} on {state.device_names}")


def check_convolution(state: VerifyState) -> Check:
    return _compare_with_numpy("convolution", state)


def check_network(state: VerifyState) -> Check:
    for device in state.devices:
        for part, error in state.session.call("network", device=device).items():
            if not error <= _TOLERANCE:
                wrong = f"the {part} on {short_name(device)} are off by {error:.2%}"
                return _wrong_numbers(state, "network", f"{wrong} from NumPy's on the CPU")
    return Check("network", "passed", f"outputs and gradients match NumPy on {state.device_names}")


def check_first_use(state: VerifyState) -> Check:
    has_such_kernels = state.required and state.required.compiler.has_first_use_kernels
    if state.gpus and not has_such_kernels:
        return Check("first-use", "skipped", "this build compiles no ordinary kernel at first use")
    return _compare_with_numpy("first-use", state)


def check_xla(state: VerifyState) -> Check:
    if state.gpus and state.why_no_xla:
        return Check("xla", "skipped", state.why_no_xla)
    if state.gpus and state.plugin_device and not state.plugin_device.has_xla:
        return Check("xla", "skipped", f"the {state.plugin_device.title} plugin has no XLA")
    return _compare_with_numpy("xla", state)


def check_train(state: VerifyState) -> Check:
    device = state.devices[0]
    facts = state.session.call("train", device=device)
    first, last = facts["losses"][0], facts["losses"][-1]
    losses = f"from {first:.2f} to {last:.2f} on {short_name(device)}"
    if not last < first:
        return _wrong_numbers(state, "train", f"the loss went {losses}")
    if not facts["error"] <= _TOLERANCE:
        return _wrong_numbers(state, "train", "the reloaded model gives other answers")
    return Check("train", "passed", f"loss fell {losses}; saved and loaded again")


def check_tf1_layer(state: VerifyState) -> Check:
    name = "tf1-layer"
    if not state.imported["tf1_layer"]:
        return state.failure(name, "the layer is installed, and is not in use", "tf1-layer-broken")
    for device in state.devices:
        facts = state.session.call("tf1_session", device=device)
        if not facts["losses"][-1] < facts["losses"][0]:
            return _wrong_numbers(state, name, f"the loss did not fall on {short_name(device)}")
        if not facts["error"] <= _TOLERANCE:
            wrong = (
                f"the restored convolution on {short_name(device)} is off by {facts['error']:.2%}"
            )
            return _wrong_numbers(state, name, wrong)
    done = "a tf.Session trained a convolution, and restored it from a checkpoint"
    return Check(name, "passed", f"{done}, on {state.device_names}")


def check_fashion_mnist(state: VerifyState) -> Check:
    files = state.workload.data or {}
    if tuple(map(int, state.imported["version"].split(".")[:2])) < (1, 9):
        return Check("fashion-mnist", "skipped", "Keras takes tf.data from TensorFlow 1.9")
    device, paths = state.devices[0], {name: str(path) for name, path in files.items()}
    try:
        facts = state.session.call("fashion_mnist", device=device, files=paths, epochs=EPOCHS)
    except WorkloadError as error:
        if not str(error).startswith("FileNotFoundError"):
            raise
        detail = f"the data in {next(iter(files.values())).parent} is not on this machine"
        return Check("fashion-mnist", "failed", detail, "Give --data a folder that it shares.")
    trained = f"{EPOCHS} epochs in {facts['seconds']:.1f} s on {short_name(device)}"
    detail = f"test accuracy {facts['accuracy']:.3f} after {trained}"
    if not facts["accuracy"] >= PASSING_ACCURACY:
        detail = f"{detail}; {PASSING_ACCURACY} passes"
        return _wrong_numbers(state, "fashion-mnist", detail, facts)
    return Check("fashion-mnist", "passed", detail, facts=facts)


def check_benchmark(state: VerifyState) -> Check:
    free = state.node.free_mib if state.node else _free_mib_here(bool(state.gpus))
    # Under MIG, only CUDA knows how small the instance is.
    sizes = [*free, *(gpu.memory_mib for gpu in state.driver_sees)]
    size = product_size([mib for mib in sizes if mib is not None], bool(state.gpus))
    seconds = {}
    for device in dict.fromkeys([*state.devices, CPU]):
        facts = state.session.call("time_product", device=device, size=size)
        if facts["value"] != size:
            detail = f"{short_name(device)} gave {facts['value']}, not {size}"
            return _wrong_numbers(state, "benchmark", detail)
        seconds[short_name(device)] = facts["seconds"]
    times = [
        f"{name} {taken * 1000:.0f} ms ({2 * size**3 / taken / 1e9:.0f} GFLOP/s)"
        for name, taken in seconds.items()
    ]
    detail = f"{size} x {size} product: {', '.join(times)}"
    if state.gpus:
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


def _compare_with_numpy(name: str, state: VerifyState) -> Check:
    for device in state.devices:
        facts = state.session.call(name.replace("-", "_"), device=device)
        if "unavailable" in facts:
            return Check(name, "skipped", facts["unavailable"])
        if not facts["error"] <= _TOLERANCE:
            detail = f"{short_name(device)} is off by {facts['error']:.2%} from NumPy on the CPU"
            return _wrong_numbers(state, name, detail)
    return Check(name, "passed", f"matches NumPy on {state.device_names}")


def _wrong_numbers(state: VerifyState, name: str, detail: str, facts: Any = None) -> Check:
    check = state.failure(name, detail, WRONG_NUMBERS, facts)
    if state.gpus and (device := state.plugin_device):
        remedy = f"Do not train with {device.package} here. `tfenv create --cpu` leaves it out."
        return check._replace(remedy=remedy)
    return check
