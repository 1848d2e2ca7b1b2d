import os

import pytest

from tfenv.machine import driver, pci
from tfenv.machine.host import cpu_level
from tfenv.machine.live import local_machine

TWO_CARDS = "NVIDIA GeForce RTX 2080 Ti|7.5|11264;Unheard-of Card|9.0|4096"
SMI_QUERY = "Driver Version : 470.82.01\nCUDA Version : 11.4\n Product Name : Tesla T4\n"


@pytest.fixture(autouse=True)
def bus(tmp_path, monkeypatch):
    """An empty PCI bus, and a function that plugs a card into it."""
    devices, names = tmp_path / "devices", tmp_path / "pci.ids"
    devices.mkdir()
    names.write_text(
        "#\n1002  AMD\n\t73bf  Navi 21 [Radeon RX 6800]\n10de  NVIDIA\n\t1b80  GP104 [GeForce GTX 1080]\n10df  Other\n\tffff  Not ours\n"
    )
    monkeypatch.setattr(pci, "DEVICES", devices)
    monkeypatch.setattr(pci, "NAME_LISTS", [names])

    def plug(vendor, device, kind="0x030000"):
        folder = devices / device
        folder.mkdir()
        for name, value in {
            "class": kind,
            "vendor": f"0x{vendor}",
            "device": f"0x{device}",
        }.items():
            (folder / name).write_text(f"{value}\n")

    return plug


@pytest.fixture
def nvidia_smi(tmp_path, monkeypatch):
    def install(script):
        program = tmp_path / "nvidia-smi"
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")

    return install


def test_nvml_answers_first(live_tfenv, with_gpu):
    with_gpu(TWO_CARDS)
    found = live_tfenv("inspect", "--json").json
    assert (found["driver"], found["cuda"], found["detected_by"]) == ("560.35.03", "12.6", "nvml")
    assert found["gpus"][1] == {
        "name": "Unheard-of Card",
        "compute_capability": "9.0",
        "memory_mib": 4096,
        "lacks_virtual_memory": False,
        "mig_instances": None,
    }
    assert found["problems"] == []


@pytest.mark.parametrize("fault", ["12", "crash", "hang"])
def test_the_cuda_library_answers_when_nvml_does_not(matrix, with_gpu, monkeypatch, fault):
    with_gpu(TWO_CARDS, nvml_fault=fault)
    monkeypatch.setattr(driver, "SECONDS_PER_METHOD", 3)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    machine = local_machine(matrix)
    assert (machine.detected_by, len(machine.gpus), machine.problems) == ("cuda", 2, ())
    assert str(machine.driver) == "560.28.03"
    assert "the first with CUDA 12.6" in machine.assumed[0]


def test_nvidia_smi_answers_last(matrix, with_gpu, nvidia_smi):
    with_gpu(nvml_fault="crash", cuda_fault="crash")
    nvidia_smi(f"printf '{SMI_QUERY}'")
    machine = local_machine(matrix)
    assert (machine.detected_by, str(machine.driver)) == ("nvidia-smi", "470.82.01")
    assert [str(gpu) for gpu in machine.gpus] == ["Tesla T4 (7.5)"]


def test_a_hanging_nvidia_smi_is_a_problem(matrix, with_gpu, nvidia_smi, bus, monkeypatch):
    with_gpu(nvml_fault="12", cuda_fault="100")
    nvidia_smi("exec sleep 600")
    bus("10de", "1b80")
    monkeypatch.setattr(driver, "SECONDS_PER_METHOD", 2)
    assert [problem.code for problem in local_machine(matrix).problems] == ["driver-unresponsive"]


@pytest.mark.parametrize(
    ("nvml", "cuda", "code"),
    [
        ("12", "34", "driver-missing"),
        ("9", "100", "driver-not-loaded"),
        ("18", "803", "driver-library-mismatch"),
    ],
)
def test_a_card_without_a_working_driver_is_an_error_with_a_remedy(
    live_tfenv, with_gpu, nvidia_smi, bus, nvml, cuda, code
):
    with_gpu(nvml_fault=nvml, cuda_fault=cuda)
    nvidia_smi("exit 1")
    bus("10de", "1b80")
    bus("10de", "10f0", kind="0x040300")
    assert [gpu["name"] for gpu in live_tfenv("inspect", "--json").json["gpus"]] == [
        "NVIDIA GeForce GTX 1080"
    ]
    refused = live_tfenv("plan", "--json")
    assert (refused.status, refused.json["error"]["code"]) == (1, code)
    assert "start" in refused.json["error"]["hints"][0]
    assert live_tfenv("plan", "--cpu", "--json").json["accelerator"] == "cpu"
    assert live_tfenv("plan", "--driver", "550.54.14", "--json").json["accelerator"] == "cuda"


def test_a_login_node_with_driver_files_has_no_gpu(matrix, with_gpu, nvidia_smi):
    with_gpu(nvml_fault="9", cuda_fault="100")
    nvidia_smi("exit 1")
    machine = local_machine(matrix)
    assert (machine.gpus, machine.problems) == ((), ())


@pytest.mark.parametrize("kind", ["0x030000", "0x120000"])
def test_another_vendor_is_named_with_its_route(live_tfenv, with_gpu, nvidia_smi, bus, kind):
    with_gpu(nvml_fault="12", cuda_fault="34")
    nvidia_smi("exit 1")
    bus("1002", "73bf", kind)
    bus("8086", "7d1d", "0x120000")
    said = live_tfenv("plan").said
    assert "do not use AMD Radeon RX 6800, so tfenv offers the CPU build" in said
    assert "tensorflow-rocm" in said


@pytest.mark.parametrize("instances", [0, 3])
def test_a_card_under_mig_is_planned_for_as_a_whole(live_tfenv, with_gpu, monkeypatch, instances):
    with_gpu("NVIDIA A100-SXM4-40GB|8.0|40960")
    monkeypatch.setenv("STANDIN_MIG", str(instances))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "MIG-c6d4f1ef-42e4-5de3-91c7-45d71c87eb3f")
    (gpu,) = live_tfenv("inspect", "--json").json["gpus"]
    assert (gpu["compute_capability"], gpu["mig_instances"]) == ("8.0", instances)
    assert live_tfenv("plan", "--json").json["accelerator"] == "cuda"


def test_a_virtual_gpu_gets_a_release_that_starts_on_it(live_tfenv, with_gpu, monkeypatch, project):
    with_gpu("GRID A100D-20C|8.0|20480")
    assert live_tfenv("plan", "--json").json["tensorflow"] == "2.22.0"
    monkeypatch.setenv("STANDIN_NO_VMM", "1")
    (project / "machine.json").write_text(live_tfenv("inspect", "--json").out)
    for flags in ((), ("--machine", "machine.json")):
        plan = live_tfenv("plan", *flags, "--json").json
        assert (plan["tensorflow"], plan["rejected"][0]["rule"]) == ("2.21.0", "virtual-memory")


def test_cuda_is_started_only_for_a_card_that_may_be_virtual(matrix, with_gpu, monkeypatch):
    with_gpu(cuda_fault="crash")
    assert not next(driver.ask_libraries(["nvml"], os.environ)).may_be_virtual
    monkeypatch.setenv("STANDIN_NO_VMM", "1")
    machine = local_machine(matrix)
    assert (len(machine.gpus), machine.problems) == (1, ())


@pytest.mark.parametrize(
    ("flags", "level"),
    [
        ("", None),
        ("sse2 ssse3 cx16 lahf_lm", 1),
        ("cx16 lahf_lm popcnt sse4_1 sse4_2 ssse3 avx xsave", 2),
        ("cx16 lahf_lm popcnt sse4_1 sse4_2 ssse3 avx avx2 bmi1 bmi2 f16c fma abm movbe xsave", 3),
    ],
)
def test_the_processor_s_level(flags, level):
    assert cpu_level(flags.split()) == level


def test_a_name_is_not_taken_from_the_next_vendor(bus):
    assert pci.PciCard("10de", "ffff").name() == "NVIDIA device 10de:ffff"


def test_system_toolkits_and_engines(live_tfenv, tmp_path, monkeypatch):
    (tmp_path / "kit").mkdir()
    (tmp_path / "kit/version.txt").write_text("CUDA Version 9.2.148\n")
    (tmp_path / "conda").write_text("#!/bin/sh\necho conda 4.8.2\n")
    (tmp_path / "conda").chmod(0o755)
    monkeypatch.setenv("CUDA_HOME", str(tmp_path / "kit"))
    monkeypatch.setenv("CONDA_EXE", str(tmp_path / "conda"))
    found = live_tfenv("inspect", "--json").json
    assert {"name": "cuda", "version": "9.2", "path": str(tmp_path / "kit")} in found["toolkits"]
    assert {"name": "conda", "version": "4.8.2", "path": str(tmp_path / "conda")} in found[
        "engines"
    ]
