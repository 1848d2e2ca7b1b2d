"""Windows and macOS, as far as their answers can be given on Linux."""

import os
from pathlib import PureWindowsPath

import pytest

from tfenv import TfenvError
from tfenv.base.processes import Finished
from tfenv.cli.activation import windows_activations
from tfenv.install import preflight
from tfenv.machine import host


@pytest.mark.parametrize(
    ("uname", "translated", "platform"),
    [
        (("Darwin", "", "23.0", "", "x86_64"), "1", "osx-arm64"),
        (("Darwin", "", "23.0", "", "x86_64"), "", "osx-64"),
        (("Linux", "", "5.15.1-microsoft-standard-WSL2", "", "x86_64"), "", "wsl2"),
        (("Linux", "", "6.8.0", "", "aarch64"), "", "linux-aarch64"),
    ],
)
def test_the_host_s_platform(live_tfenv, monkeypatch, uname, translated, platform):
    monkeypatch.setattr(os, "uname", lambda: os.uname_result(uname))
    monkeypatch.setattr(host, "run_program", lambda *a, **k: Finished(0, translated, ""))
    assert live_tfenv("inspect", "--json").json["platform"] == platform
    assert ("under Rosetta" in live_tfenv("plan").said) == bool(translated)


def test_a_windows_path_that_is_too_long(matrix, monkeypatch):
    monkeypatch.setattr(preflight, "long_paths_work", lambda: False)
    preflight.require_short_path(PureWindowsPath("C:/" + "a" * 68), "lab", matrix)
    with pytest.raises(TfenvError) as caught:
        preflight.require_short_path(PureWindowsPath("C:/" + "a" * 69), "lab", matrix)
    assert "--prefix C:" in str(caught.value.hints[0])


@pytest.mark.parametrize(
    ("platform", "card", "route"),
    [
        ("win-64", "AMD Radeon RX 7600", "DirectML"),
        ("wsl2", "Intel Arc A770", "DirectML"),
        ("linux-64", "MI250X", "tensorflow-rocm"),
        ("linux-64", "UHD Graphics 630", "intel-extension-for-tensorflow"),
    ],
)
def test_another_maker_s_card_gets_the_cpu_build_and_its_route(tfenv, platform, card, route):
    said = tfenv("plan", "--platform", platform, "--gpu", card).said
    assert f"do not use {card}, so tfenv offers the CPU build" in said
    assert route in said.replace("- ", "-")


def test_activation_on_windows_runs_no_script_and_keeps_the_path_as_text():
    lines = windows_activations(["C:\\Users\\O'Neil $x\\env", "C:\\b"])
    assert list(lines.values()) == [
        "$env:PATH = 'C:\\Users\\O''Neil $x\\env;C:\\b;' + $env:PATH",
        'set "PATH=C:\\Users\\O\'Neil $x\\env;C:\\b;%PATH%"',
    ]


@pytest.mark.parametrize(("release", "warns"), [("2.12", False), ("2.13", True), ("2.18", True)])
def test_a_plan_for_metal_warns_of_wrong_numbers(tfenv, release, warns):
    plan = tfenv("plan", "--platform", "osx-arm64", "--tf", release, "--json").json
    assert ("metal" in [warning["code"] for warning in plan["warnings"]]) == warns
