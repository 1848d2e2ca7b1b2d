import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.files import SAVED_AS
from tfenv.machine.smi_text import parse_smi

TABLE = """\
Thu Feb  8 10:01:02 2024
+---------------------------------------------------------------------------------------+
| NVIDIA-SMI 535.154.05             Driver Version: 535.154.05   CUDA Version: 12.2     |
|-----------------------------------------+----------------------+----------------------+
| GPU  Name                 Persistence-M | Bus-Id        Disp.A | Volatile Uncorr. ECC |
| Fan  Temp   Perf          Pwr:Usage/Cap |         Memory-Usage | GPU-Util  Compute M. |
|=========================================+======================+======================|
|   0  NVIDIA GeForce RTX 3080 ...    Off | 00000000:17:00.0  On |                  N/A |
| 30%   41C    P8              19W / 150W |    210MiB / 16384MiB |      1%      Default |
+-----------------------------------------+----------------------+----------------------+
|   1  Tesla P100-PCIE-16GB           On  | 00000000:B3:00.0 Off |                    0 |
| N/A   33C    P0              26W / 250W |      4MiB / 16280MiB |      0%      Default |
+-----------------------------------------+----------------------+----------------------+
| Processes:                                                                            |
|  GPU   GI   CI        PID   Type   Process name                            GPU Memory |
|    0   N/A  N/A      1201      G   /usr/lib/xorg/Xorg                          200MiB |
+---------------------------------------------------------------------------------------+
"""
CARDS = [("8.6", 16384), ("6.0", 16280)]
PASTED = {
    "as-is": lambda text: text,
    "forum": lambda text: (
        "\n".join(" ".join(line.split()) for line in text.splitlines())
        .replace("+-", "±")
        .replace("...", "&#8230;")
    ),
    "quoted-mail": lambda text: "".join(f"> {line}\n" for line in text.splitlines()),
    "fenced": lambda text: f"my output:\n```\n$ nvidia-smi\n{text}```\nany ideas?",
    "one-line": lambda text: " ".join(text.split()),
    "no-break-spaces": lambda text: text.replace(" ", "\xa0"),
    "log": lambda text: "".join(
        f"2024-02-08T10:01:02Z \x1b[0m{line}\n" for line in text.splitlines()
    ),
    "looping": lambda text: text * 3,
}


def cards(outcome):
    return [(gpu["compute_capability"], gpu["memory_mib"]) for gpu in outcome.json["gpus"]]


@pytest.fixture
def inspect(tfenv, project):
    def inspect_text(content, *flags):
        (project / "m.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
        return tfenv("inspect", "--machine", "m.txt", "--json", *flags)

    return inspect_text


@pytest.mark.parametrize("paste", PASTED)
def test_the_table_as_people_paste_it(inspect, paste):
    outcome = inspect(PASTED[paste](TABLE))
    assert (outcome.json["driver"], outcome.json["cuda"]) == ("535.154.05", "12.2")
    assert outcome.json["platform"] == "linux-64"
    assert cards(outcome) == CARDS


@pytest.mark.parametrize("saved", SAVED_AS)
def test_both_kinds_of_file_as_people_save_them(inspect, saved):
    clean = inspect(TABLE).json
    assert inspect(SAVED_AS[saved](f"显卡信息\n{TABLE}")).json == clean
    assert inspect(SAVED_AS[saved](json.dumps(clean, indent=1))).json == clean


@pytest.mark.parametrize(
    ("changes", "platform", "driver"),
    [
        (
            {"535.154.05": "537.13", "Persistence-M": "TCC/WDDM", "Off | 0": "WDDM | 0"},
            "win-64",
            "537.13",
        ),
        ({"Version: 535.154.05": "Version: 537.13"}, "wsl2", "537.13"),
        ({"535.154.05": "440.100"}, "linux-64", "440.100"),
        (
            {"Driver Version": "KMD Version", "CUDA Version": "CUDA UMD Version"},
            "linux-64",
            "535.154.05",
        ),
        ({"Tesla P100-PCIE-16GB": "NVIDIA GH200 480GB"}, "linux-aarch64", "535.154.05"),
    ],
)
def test_the_table_tells_the_platform(inspect, changes, platform, driver):
    text = TABLE
    for old, new in changes.items():
        text = text.replace(old, new)
    found = inspect(text).json
    assert (found["platform"], found["driver"], found["cuda"]) == (platform, driver, "12.2")
    assert len(found["gpus"]) == 2


@pytest.mark.parametrize(
    ("text", "driver", "expected"),
    [
        (
            "GPU 0: Tesla T4 (UUID: GPU-1234)\nGPU 1: NVIDIA L4 (UUID: GPU-5678)\n",
            None,
            [("7.5", None), ("8.9", None)],
        ),
        (
            "name, driver_version, memory.total [MiB], compute_cap\nNew Card, 580.95.05, 8192 MiB, 12.0\n",
            "580.95.05",
            [("12.0", 8192)],
        ),
        (
            "Driver Version : 470.82.01\nGPU 0000:01:00.0\n  Product Name : Tesla K80\n  FB Memory Usage\n    Total : 11441 MiB\n  BAR1 Memory Usage\n    Total : 16384 MiB\n",
            "470.82.01",
            [("3.7", 11441)],
        ),
        (
            "NVIDIA-SMI version : 550.78\nDRIVER version : 550.78\nCUDA Version : 12.4\n",
            "550.78",
            [],
        ),
    ],
)
def test_other_outputs_of_nvidia_smi(inspect, text, driver, expected):
    outcome = inspect(text)
    assert (outcome.json["driver"], cards(outcome)) == (driver, expected)


@pytest.mark.parametrize("separator", [", ", ",", ";", "\t", '","'])
@pytest.mark.parametrize("header", ["name driver_version", "gpu_name DriverVersion", None])
def test_csv_with_any_separator_and_header(inspect, separator, header):
    rows = [*([header.split()] if header else []), ["Tesla T4", "535.104.05"]]
    quote = '"' if '"' in separator else ""
    outcome = inspect("".join(f"{quote}{separator.join(row)}{quote}\n" for row in rows))
    assert (outcome.json["driver"], cards(outcome)) == ("535.104.05", [("7.5", None)])


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (
            "$ nvidia-smi\nFailed to initialize NVML: Driver/library version mismatch\nNVML library version: 550.90\n",
            "driver-library-mismatch",
        ),
        (
            "NVIDIA-SMI has failed because it couldn’t communicate with the\nNVIDIA driver.",
            "driver-not-loaded",
        ),
        (
            "Failed to initialize NVML: GPU access blocked by the operating system",
            "gpu-access-blocked",
        ),
        ("'nvidia-smi' 不是内部或外部命令，也不是可运行的程序", "driver-missing"),
        ("Failed to initialize NVML: Unknown Error", "driver-error"),
    ],
)
def test_a_failure_is_a_problem_that_stops_a_gpu_plan(inspect, tfenv, text, code):
    found = inspect(text).json
    assert ([p["code"] for p in found["problems"]], found["driver"]) == ([code], None)
    refused = tfenv("plan", "--machine", "m.txt", "--json")
    assert (refused.status, refused.json["error"]["code"]) == (1, code)
    assert "--cpu" in refused.json["error"]["hints"][-1]


def test_gpu_completes_a_name_that_was_cut_too_short(inspect):
    text = TABLE.replace("RTX 3080 ...", "...")
    assert inspect(text).json["error"]["code"] == "ambiguous-gpu"
    completed = inspect(text, "--gpu", "3080")
    assert (completed.json["driver"], cards(completed)) == ("535.154.05", [("8.6", None)])


def test_a_driver_without_a_card_is_not_taken_for_a_machine_without_one(inspect, tfenv):
    inspect(TABLE[: TABLE.index("|   0")])
    assert tfenv("plan", "--machine", "m.txt", "--json").json["error"]["code"] == "no-gpu-named"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "neither the output"),
        ('{"platform": "linux-64", "gpus": [', "not valid JSON"),
        (
            '{"platform": "linux-64", "gpus": [{"name": "T4", "compute_capability": "x"}]}',
            "gpus[0].compute_capability",
        ),
        ('{"platform": "linux-64"}', "gpus: missing"),
        ('{"a":' * 100_000, "not valid JSON"),
        ("x" * (2 << 20), "over the limit of 1 MiB"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "not a text file"),
    ],
    ids=range(7),
)
def test_a_bad_file(inspect, content, message):
    outcome = inspect(content)
    assert outcome.status == 2
    assert message in outcome.json["error"]["message"]


@given(
    st.lists(
        st.one_of(
            st.sampled_from(TABLE.splitlines(keepends=True)),
            st.sampled_from(
                [
                    "GPU 0: ",
                    "(UUID: GPU-1)",
                    "Driver Version",
                    "Product Name",
                    "CUDA Version",
                    "name, ",
                    "compute_cap",
                    "memory.total [MiB]",
                    "8.6",
                    "999999999.1",
                    "MiB",
                    *":,|/\n",
                ]
            ),
            st.text(max_size=4),
        ),
        max_size=30,
    )
)
def test_any_shuffle_of_nvidia_smi_s_words_is_read_or_passed_over(parts):
    report = parse_smi("".join(parts))
    assert report is None or all(gpu.name and gpu.name.isprintable() for gpu in report.gpus)


@given(start=st.integers(0, len(TABLE)), length=st.integers(0, 300), junk=st.text(max_size=5))
def test_a_damaged_table_never_gains_cards(start, length, junk):
    report = parse_smi(TABLE[:start] + junk + TABLE[start + length :])
    assert report is None or len(report.gpus) <= 2
