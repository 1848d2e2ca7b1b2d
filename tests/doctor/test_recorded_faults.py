"""doctor on the answers that real drivers gave, with each fault made for real."""

import pytest

from tests.support.drivers import for_each_recording
from tfenv.base.values import Platform
from tfenv.doctor import driver_checks
from tfenv.doctor.subject import Subject
from tfenv.machine.driver import read_answer, telling_answer
from tfenv.machine.live import machine_from
from tfenv.machine.model import Machine
from tfenv.machine.pci import NVIDIA, PciCard

# What the probe tells beside the driver's status. It follows from how each fault was made.
CIRCUMSTANCES = {
    "stub of CUDA": {"library": "/cuda/stubs/libcuda.so", "has_device": True},
    "both stubs": {"library": "/cuda/stubs/libnvidia-ml.so", "has_device": True},
    "older libcuda": {"library": "/compat/libcuda.so.1"},
    "address space of 4 GiB": {"address_limit_mib": 4 << 10},
    "address space of 16 GiB": {"address_limit_mib": 16 << 10},
}


@for_each_recording
@pytest.mark.parametrize(
    ("name", "code", "told"),
    [
        ("none", "driver-works", "ran a tiny kernel"),
        ("absent card", "cuda-visible-devices", "has only 0"),
        ("card named twice", "cuda-visible-devices", "twice"),
        ("unknown order", "cuda-visible-devices", "CUDA_DEVICE_ORDER='pci"),
        ("no JIT", "ptx-jit-unavailable", "CUDA_DISABLE_PTX_JIT is set"),
        ("stub of CUDA", "stale-library-path", "stubs/libcuda.so"),
        ("both stubs", "stale-library-path", "stubs/libnvidia-ml.so"),
        ("older libcuda", "driver-library-mismatch", "does not belong to the running driver"),
        ("address space of 4 GiB", "process-limit", "4096 MiB, too little for CUDA to start"),
        ("address space of 16 GiB", "process-limit", "all of the card"),
        ("full card", "oom-at-library-init", "busy"),
    ],
)
def test_the_cause_is_named(env, matrix, monkeypatch, recording, name, code, told):
    fault = recording["faults"][name]
    said = {
        key: {**CIRCUMSTANCES.get(name, {}), **fault[key]} for key in ("nvml", "cuda", "launch")
    }
    answer = telling_answer(read_answer(method, said[method], "") for method in ("nvml", "cuda"))
    cards = [PciCard(NVIDIA, "0000", "Card")]
    machine = machine_from(Machine(platform=Platform.LINUX), answer, cards, matrix)
    monkeypatch.setattr(driver_checks, "launch_kernel", lambda _: said["launch"])
    subject = Subject(env.prefix / "bin/python", fault["variables"], machine, matrix)
    (found,) = driver_checks.check_driver(subject)
    assert found.finding.code == code
    assert told in found.finding.message
    assert "Restart" not in (found.finding.advice or "")
