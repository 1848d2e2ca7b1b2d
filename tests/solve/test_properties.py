"""The solver's promises, over seeded random machines and requests."""

import shlex
from dataclasses import replace

from hypothesis import assume, given, settings
from hypothesis import strategies as st
from packaging.version import Version

from tfenv import Options
from tfenv.base.values import DriverVersion
from tfenv.commands.context import Context
from tfenv.matrix.load import shipped_matrix
from tfenv.solve.solver import Refusal, solve

MATRIX = shipped_matrix()
CAPABILITIES = [str(capability) for capability in MATRIX.architectures]
DRIVERS = sorted(
    {
        *MATRIX.drivers.milestones("linux"),
        *MATRIX.drivers.milestones("windows"),
        DriverVersion("470.256.02"),
    }
)
LINES = sorted({str(release.line) for release in MATRIX.releases.values()})


def maybe(values):
    return st.none() | st.sampled_from(values)


OPTIONS = st.builds(
    Options,
    platform=st.sampled_from(["linux-64"] * 4 + ["wsl2", "win-64", "linux-aarch64"]),
    gpus=st.lists(
        st.sampled_from(CAPABILITIES + ["6.1", "7.5", "8.6"] * 4), min_size=1, max_size=3
    ),
    driver=maybe([str(driver) for driver in DRIVERS]),
    glibc=st.sampled_from(["2.17", "2.27", "2.35", "2.35"]),
    tf=maybe(LINES),
    python=st.none() | maybe(["3.6", "3.7", "3.9", "3.11", "3.13"]),
    source=st.none() | maybe(["pip", "conda"]),
    channels=st.sampled_from([(), (), ("defaults",), ("conda-forge", "defaults")]),
    with_packages=st.sampled_from([(), (), (), ("numpy>=2",), ("protobuf<3.20", "pandas")]),
)


def attempt(options):
    """Without the offers that follow a refusal, which take most of the time."""
    try:
        return solve(MATRIX, Context(options).request)
    except Refusal:
        return None


@given(OPTIONS)
def test_no_plan_breaks_a_rule(project, options):
    """The limits are written out here, so that they do not come from the code under test."""
    plan = attempt(options)
    assume(plan)
    answer, candidate = plan.to_json(), plan.candidate
    cuda, cudnn, release = (Version(answer[key]) for key in ("cuda", "cudnn", "tensorflow"))
    driver, on_windows = plan.target.machines[0].driver, options.platform in ("win-64", "wsl2")
    floors = {
        8: (367, 369),
        9: (384, 385),
        10: (410, 411),
        11: (450, 451),
        12: (525, 527),
        13: (580, 580),
    }
    assert answer["accelerator"] == "cuda"
    assert driver.major >= floors[cuda.major][on_windows]
    assert options.platform != "linux-aarch64"
    assert options.platform != "win-64" or release <= Version("2.10.1")
    assert options.tf is None or answer["tensorflow"].startswith(f"{options.tf}.")
    assert answer["python"] == (options.python or answer["python"])
    assert candidate.python in candidate.build.pythons
    assert cudnn in candidate.build.cuda.cudnn
    assert cuda.major == candidate.build.cuda.cuda.major
    assert answer["source"] == (options.source or answer["source"])
    assert cuda.major >= 10 or "defaults" in options.channels
    assert "numpy>=2" not in options.with_packages or release >= Version("2.18")
    if options.platform != "win-64" and options.glibc == "2.17" and answer["source"] == "pip":
        assert release < Version("2.21") and cudnn < Version("9.6")
    code = candidate.build.cuda.code
    for gpu in map(Version, options.gpus):
        has_machine_code = any(
            t.major == gpu.major and t.minor <= gpu.minor for t in code.machine_code
        )
        assert (
            has_machine_code or gpu in code.specific_ptx or any(t <= gpu for t in code.portable_ptx)
        )
        assert has_machine_code or any(w["level"] == "risk" for w in answer["warnings"])
        assert gpu.major < 8 or cuda.major >= 11
        assert gpu.major > 3 or (cudnn < Version("8.9") and driver.major <= 470)
        assert gpu >= Version("7.5") or (cudnn < Version("9.11") and cuda.major < 13)
        if answer["source"] == "pip":
            assert gpu.major < 10 or not Version("2.16") <= release < Version("2.21")
            assert gpu.major != 9 or release < Version("2.19") or driver.major >= 555


@given(OPTIONS, st.sampled_from(DRIVERS), st.data())
def test_a_newer_driver_never_takes_a_plan_away(project, options, older, data):
    last = MATRIX.newest_driver([Version(gpu) for gpu in options.gpus], "linux")
    newer = [driver for driver in DRIVERS if driver > older and driver.major <= last.major]
    before = attempt(replace(options, driver=str(older)))
    assume(before and newer)
    updated = replace(options, driver=str(data.draw(st.sampled_from(newer))))
    assert attempt(updated)
    assert attempt(replace(updated, tf=before.to_json()["tensorflow"]))


@given(OPTIONS, st.data())
def test_the_order_of_gpus_does_not_matter(project, options, data):
    shuffled = replace(options, gpus=data.draw(st.permutations(options.gpus)))
    first, second = attempt(options), attempt(shuffled)
    assert (first and first.to_json()) == (second and second.to_json())


@settings(max_examples=settings.default.max_examples // 2)
@given(OPTIONS)
def test_every_command_that_a_refusal_offers_does_plan(tfenv, options):
    refused = tfenv(*shlex.split(options.command("plan"))[1:], "--json")
    assume(refused.status)
    hints = [hint for hint in refused.json["error"]["hints"] if "outside tfenv" not in hint]
    commands = [hint[hint.index("tfenv plan") :] for hint in hints]
    assert commands
    for command in commands:
        assert tfenv(*shlex.split(command)[1:]).status == 0, command
