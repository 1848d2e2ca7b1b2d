"""data/plans.jsonl holds model-labelled plans. The cases below add one for each rule."""

import json
import re
import shlex
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

CASES = [
    json.loads(line)
    for line in (Path(__file__).parents[1] / "data/plans.jsonl").read_text().splitlines()
]


@pytest.fixture
def plan(tfenv):
    return lambda flags: tfenv("plan", "--platform", "linux-64", *shlex.split(flags), "--json").json


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_plans(tfenv, case):
    outcome, expect = tfenv("plan", *case["args"], "--json"), case["expect"]
    plan = outcome.json
    assert (plan["ok"], outcome.status) == (expect["ok"], 0 if expect["ok"] else 1)
    for key in expect.keys() & {"tensorflow", "python", "cuda", "cudnn"}:
        assert plan[key] in SpecifierSet(expect[key]), key
    if "accelerator" in expect:
        assert plan["accelerator"] == expect["accelerator"]
    if "package" in expect:
        assert any(re.search(expect["package"], entry) for entry in plan["conda"] + plan["pip"])
    if "mentions" in expect:
        assert re.search(expect["mentions"], json.dumps(plan.get("warnings") or plan["error"]))


@pytest.mark.parametrize(
    ("flags", "rule"),
    [
        ("--gpu T4 --tf 2.21 --glibc 2.17", "glibc"),
        ("--gpu T4 --tf 2.10 --with numpy>=2", "packages"),
        ("--gpu P100 --tf 1.12.0", "channel"),
        ("--gpu K80 --driver 550.54.14 --tf 2.11", "driver-supports-gpu"),
        ("--gpu 4090 --driver 470.82.01 --tf 2.10", "driver-supports-gpu"),
        ("--gpu 'GTX 970' --platform wsl2 --tf 2.16", "wsl2"),
        ("--gpu A100 --tf 2.3", "cuda-too-old"),
        ("--gpu 'GTX 750 Ti' --tf 2.3", "gpu-code"),
        ("--gpu 'GTX 970' --tf 2.17", "gpu-code"),
        ("--gpu T4 --driver 525.60.12 --tf 2.15 --source pip", "driver"),
        ("--gpu H100 --driver 535.104.05 --tf 2.17 --source pip", "ptx-driver"),
        ("--gpu B200 --tf 2.22", "launch"),
        ("--gpu 10.7 --tf 2.22", "launch"),
        ("--gpu B300 --tf 2.19 --source conda", "ptxas"),
        ("--gpu T4 --tf 2.11 --platform win-64", "gpu-build"),
        ("--tf 2.17 --platform osx-64", "platform"),
        ("--tf 2.20 --platform osx-arm64", "gpu-build"),
    ],
)
def test_each_rule_rejects(plan, flags, rule):
    assert plan(flags)["error"]["code"] == rule


@pytest.mark.parametrize(
    ("flags", "tensorflow", "cuda", "levels"),
    [
        ("--gpu T4 --driver 525.60.13", "2.22.0", "12.9", {}),
        ("--gpu T4 --driver 525", "2.22.0", "12.9", {}),
        (
            "--gpu H100 --driver 535.104.05 --source pip",
            "2.16.2",
            "12.3",
            {"newer-driver": "note"},
        ),
        ("--gpu 5090", "2.19.1", "12.8", {}),
        ("--gpu 5090 --source pip", "2.22.0", "12.9", {"gpu-code": "risk"}),
        ("--gpu B200 --source pip", "2.21.0", "12.9", {"gpu-code": "risk"}),
        ("--gpu 3090 --tf 2.10", "2.10.1", "11.8", {}),
        ("--gpu H100 --driver 580.95.05", "2.22.0", "12.9", {}),
        ("--gpu 'GTX 1080' --driver 430.50 --tf 2.3", "2.3.4", "10.1", {"ptxas": "note"}),
        ("--gpu 'GTX 1080' --driver 470.82 --tf 2.3", "2.3.4", "10.1", {}),
        ("--gpu 4090 --tf 2.4", "2.4.4", "11.0", {}),
        ("--gpu H100 --tf 2.10", "2.10.1", "11.8", {"gpu-code": "risk"}),
        (
            "--gpu 'GTX 750 Ti' --driver 430.50",
            "2.2.3",
            "10.1",
            {"gpu-code": "risk", "newer-driver": "note"},
        ),
        ("--gpu K80 --tf 2.14", "2.14.1", "11.8", {"launch": "risk", "cudnn-supports-gpu": "risk"}),
        ("--gpu K80 --platform win-64", "2.10.1", "11.2", {}),
        ("--gpu T4 --driver 450.80.02", "2.11.1", "11.2", {"newer-driver": "note"}),
        ("--gpu A100 --glibc 2.17", "2.20.0", "12.5", {}),
        ("--gpu T4 --with numpy==1.19.5", "2.7.4", "11.8", {}),
        ("--gpu T4 --with \"numpy<1.20; sys_platform=='win32'\"", "2.22.0", "12.9", {}),
        (
            "--gpu A100 --tf 2.3 --ignore-rule cuda-too-old",
            "2.3.4",
            "10.1",
            {
                "cuda-too-old": "ignored",
                "gpu-code": "risk",
                "cudnn-supports-gpu": "risk",
                "cuda-supports-gpu": "risk",
            },
        ),
        ("--gpu 'GT 710' --gpu 4090 --ignore-gpu 0", "2.22.0", "12.9", {}),
    ],
)
def test_choices(plan, flags, tensorflow, cuda, levels):
    chosen = plan(flags)
    assert chosen["tensorflow"] == tensorflow
    assert chosen["cuda"].startswith(cuda)
    assert {w["code"]: w["level"] for w in chosen["warnings"] if w["code"] != "assumed"} == levels


def test_a_processor_without_avx(tfenv, project):
    (project / "old.json").write_text('{"platform": "linux-64", "avx": false, "gpus": []}')
    plan = tfenv("plan", "--machine", "old.json", "--source", "pip", "--json").json
    assert plan["tensorflow"] == "1.5.1"
    assert plan["rejected"][0]["rule"] == "avx"


def test_two_machines_get_what_suits_both(tfenv, project):
    for name, gpu, driver in (("a", "4090", "560.35.03"), ("b", "T4", "470.82.01")):
        (project / name).write_text(
            tfenv("inspect", "--gpu", gpu, "--driver", driver, "--json").out
        )
    assert (
        tfenv("plan", "--machine", "a", "--machine", "b", "--source", "pip", "--json").json[
            "tensorflow"
        ]
        == "2.14.1"
    )


@pytest.mark.parametrize(
    ("python", "spec"),
    [
        ("3.11", "python=3.11"),
        ("3.11.4", "python=3.11.4"),
        ("'>=3.12.2'", "python 3.12.*,>=3.12.2"),
        ("'<3.12'", "python=3.11"),
    ],
)
def test_python_specs(plan, python, spec):
    assert plan(f"--python {python}")["conda"][0] == spec


@pytest.mark.parametrize(
    ("flags", "answer"),
    [
        ("--why-not 2.17", "2.17.1 is rejected. - Rule gpu-code"),
        ("--why-not 2.16", "2.16.2 is the choice"),
        ("--why-not 2.15", "2.16.2 is newer"),
        ("--why-not 2.16 --tf 2.10", "you asked for TensorFlow 2.10"),
    ],
)
def test_why_not(tfenv, flags, answer):
    assert answer in tfenv("plan", "--gpu", "GTX 970", *flags.split()).said


@pytest.mark.parametrize(
    ("card", "driver", "is_planned"),
    [
        ("GTX 970", "582.78", True),
        ("GTX 970", "590.26", False),
        ("K80", "475.14", True),
        ("K80", "496.13", False),
        ("A100", "450", True),
        ("A100", "446.14", False),
    ],
)
def test_a_driver_branch_spans_several_numbers_on_windows(tfenv, card, driver, is_planned):
    plan = tfenv("plan", "--platform", "win-64", "--gpu", card, "--driver", driver, "--json").json
    assert plan["ok"] == is_planned
    assert is_planned or plan["error"]["code"] == "driver-supports-gpu"


@pytest.mark.parametrize(("driver", "has_ptxas"), [("430.50", False), ("450.80.02", True)])
def test_cuda_10_gets_a_ptxas_where_the_driver_can_load_its_code(plan, driver, has_ptxas):
    pip = plan(f"--gpu V100 --driver {driver} --tf 1.15")["pip"]
    assert any("nvcc" in requirement for requirement in pip) == has_ptxas


@pytest.mark.parametrize(
    ("platform", "card", "wheel"),
    [("win-64", "5090", "cu12"), ("win-64", "4090", "cu11"), ("linux-64", "5090", "cu11")],
)
def test_only_on_windows_ptxas_must_know_the_card(tfenv, platform, card, wheel):
    plan = tfenv("plan", "--platform", platform, "--gpu", card, "--tf", "2.10", "--json").json
    assert [text.split("==")[0][-4:] for text in plan["pip"] if "nvcc" in text] == [wheel]
