"""The reading of a machine, and the stand-in, against what real drivers answered."""

import json

from tests.support import standin
from tests.support.drivers import for_each_recording
from tfenv.machine.driver import read_answer
from tfenv.machine.smi_text import parse_smi
from tools.real_driver.recording import compare

pytestmark = for_each_recording


def test_the_stand_in_answers_as_the_driver_did(recording, tmp_path):
    standin.folder()
    answers = compare(recording, tmp_path)
    assert len(answers) > len(recording["images"])
    assert {question: pair for question, pair in answers.items() if pair[0] != pair[1]} == {}


def test_each_form_of_nvidia_smi_tells_what_the_library_did(recording):
    inspected = recording["inspect"]
    (card,) = inspected["gpus"]
    for flags, text in recording["smi"].items():
        report = parse_smi(text)
        assert report.problem is None, flags
        assert flags == "-L" or str(report.driver) == inspected["driver"], flags
        assert flags == "--version" or [gpu.name for gpu in report.gpus] == [card["name"]], flags
    for flags in ("", "-q"):
        report = parse_smi(recording["smi"][flags])
        assert (report.cuda, report.gpus[0].memory_mib) == (inspected["cuda"], card["memory_mib"])


def test_cuda_and_the_kernel_module_tell_the_same_without_nvml(recording):
    answer = read_answer("cuda", recording["answers"]["probes"]["cuda"], recording["kernel_module"])
    inspected = recording["inspect"]
    assert (str(answer.driver), answer.cuda) == (inspected["driver"], inspected["cuda"])
    assert str(answer.gpus[0].capability) == inspected["gpus"][0]["compute_capability"]


def test_the_machine_file_and_the_table_give_one_plan(recording, tfenv, project):
    (project / "machine.json").write_text(json.dumps(recording["inspect"]))
    (project / "table.txt").write_text(recording["smi"][""])
    plans = [
        tfenv("plan", "--machine", name, "--glibc", "2.39", "--json").json
        for name in ("machine.json", "table.txt")
    ]
    assert plans[0]["accelerator"] == "cuda"
    assert all(plans[0][key] == plans[1][key] for key in ("tensorflow", "cuda", "cudnn"))


def test_a_stub_is_not_taken_for_a_driver_that_does_not_run(recording):
    fault = recording["faults"]["both stubs"]
    assert parse_smi(fault["smi"]).problem.code == "driver-stub"
    for has_device, code in ((True, "driver-stub"), (False, "driver-not-loaded")):
        answer = {**fault["nvml"], "library": "/stubs/libnvidia-ml.so", "has_device": has_device}
        assert read_answer("nvml", answer, "").problem.code == code
