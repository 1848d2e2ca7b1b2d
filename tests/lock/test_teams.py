import json

import pytest

from tests.support.files import pins, snapshot
from tests.support.registry import PYTHON, PYTHON_PATCH


@pytest.fixture
def machine(tfenv, project):
    def describe(name, *flags):
        (project / name).write_text(tfenv("inspect", *flags, "--json").out)
        return name

    return describe


def test_a_colleague_rebuilds_without_solving_from_a_crlf_checkout(lock, tfenv, project, registry):
    lock("--gpu", "T4")
    for path in project.glob("envs/default/*.[tyl]*"):
        if path.suffix != ".whl":
            path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    files = snapshot(project / "envs")
    registry.add_wheel("numpy", "9.0")
    registry.requests.clear()
    assert tfenv("create", "--locked", "--no-verify").status == 0
    assert tfenv("lock", "--check").status == 0
    assert snapshot(project / "envs") == files
    assert not [path for path in registry.requests if "repodata" in path or "numpy-9" in path]


def test_locked_fails_when_the_request_and_the_lock_disagree(lock, tfenv, project):
    lock()
    spec = project / "envs/default/tfenv.toml"
    spec.write_text(spec.read_text().replace("packages = []", 'packages = ["numpy"]'))
    before = snapshot(project)
    outcome = tfenv("create", "--locked", "--json")
    assert (outcome.status, outcome.json["error"]["code"], snapshot(project)) == (
        1,
        "lock-outdated",
        before,
    )


@pytest.mark.parametrize(
    ("locked_for", "here", "reason"),
    [
        (["--gpu", "T4"], {"driver": "470.82.01"}, "needs driver 525.60.13"),
        (["--gpu", "T4"], {"gpus": "GeForce GTX 970|5.2|4096"}, "neither machine code nor PTX"),
        (["--platform", "linux-64", "--gpu", "Radeon RX 580"], {}, "for machines without a GPU"),
    ],
)
def test_a_lock_that_does_not_suit_this_machine_changes_nothing(
    live_tfenv, registry, with_gpu, project, locked_for, here, reason
):
    assert live_tfenv("lock", "--python", PYTHON, *locked_for).status == 0
    before = snapshot(project)
    with_gpu(**here)
    outcome = live_tfenv("create", "--no-verify")
    assert (outcome.status, snapshot(project)) == (1, before)
    assert reason in outcome.said
    assert "tfenv create --add-machine local" in outcome.said
    assert live_tfenv("create", "--no-verify", "--any-machine").status == 0


def test_adding_this_machine(live_tfenv, registry, with_gpu, project):
    live_tfenv("lock", "--python", PYTHON, "--gpu", "Radeon RX 580")
    with_gpu()
    assert (
        live_tfenv("create", "--no-verify", "--add-machine", "local", "--json").json["plan"][
            "accelerator"
        ]
        == "cuda"
    )
    assert (project / "envs/default/tfenv.toml").read_text().count("[[machines]]") == 2


def test_the_locked_release_stays_until_upgrade_which_says_what_moved(
    lock, tfenv, project, registry
):
    registry.add_wheel("tensorflow-cpu", "2.21.0", ["numpy"])
    lock("--tf", "2.21")
    spec = project / "envs/default/tfenv.toml"
    spec.write_text(spec.read_text().replace('"2.21"', '">=2.21"'))
    registry.add_wheel("numpy", "2.1.0")
    assert "The lock holds 2.21.0" in tfenv("plan").said
    lock("--with", "numpy")
    assert pins(project)["tensorflow-cpu"]["version"] == "2.21.0"
    said = lock("--upgrade").said
    assert "tensorflow-cpu 2.21.0 -> 2.22.0" in said
    assert "numpy 2.0.0 -> 2.1.0" in said


def test_platforms_share_one_line_where_there_is_one(tfenv, machine):
    mac, windows = (
        machine("mac", "--platform", "osx-arm64"),
        machine("win", "--platform", "win-64", "--gpu", "3060"),
    )
    server, new = machine("a100", "--gpu", "A100"), machine("h100", "--gpu", "H100")

    def releases(*files):
        plan = tfenv(
            "plan",
            *(word for file in files for word in ("--machine", file)),
            "--source",
            "pip",
            "--json",
        ).json
        return [each["tensorflow"] for each in (plan, *plan["other_platforms"])], json.dumps(plan)

    assert releases(server, mac)[0] == ["2.18.1", "2.18.1"]
    assert releases(server, mac, windows)[0] == ["2.10.1", "2.10.0", "2.10.1"]
    apart, text = releases(new, windows)
    assert (apart, "No one line suits every platform" in text) == (["2.22.0", "2.10.1"], True)


def test_machines_that_nothing_serves_together(tfenv, machine):
    old, new = (
        machine("old", "--gpu", "GTX 1080", "--driver", "418.39"),
        machine("new", "--gpu", "A100"),
    )
    refused = tfenv("plan", "--machine", old, "--machine", new)
    assert (refused.status, "No release suits all of the linux-64 machines" in refused.said) == (
        1,
        True,
    )


def test_each_platform_gets_its_own_wheels_and_file(lock, machine, project, registry):
    registry.add_conda("python", PYTHON_PATCH, subdir="linux-aarch64")
    registry.add_conda("pip", "25.0", subdir="linux-aarch64")
    registry.add_wheel(
        "tensorflow",
        "2.22.0",
        ["arm-only; platform_machine == 'aarch64'"],
        tag="py3-none-manylinux_2_27_aarch64",
    )
    registry.add_wheel("arm-only", "1.0")
    lock()
    first = (project / "envs/default/environment.yml").read_bytes()
    lock("--machine", machine("arm", "--platform", "linux-aarch64"), "--machine", "local")
    assert (project / "envs/default/environment.yml").read_bytes() == first
    assert "arm-only==1.0" in (project / "envs/default/environment.linux-aarch64.yml").read_text()
    assert pins(project, platform="linux-aarch64")["tensorflow"]["file"].endswith("aarch64.whl")
    lock("--machine", "local")
    assert not (project / "envs/default/environment.linux-aarch64.yml").exists()


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("format = 1", "format = 2", "has format 2"),
        ('file = "pip-', 'file = "../../pip-', "is not a plain name"),
        ('name = "numpy"', 'name = "--index-url=x"', "is not a plain name"),
        ('version = "2.0.0"', 'version = "2.0.0 --no-verify-hashes"', "is not a plain name"),
        ('channel = "conda-forge"', 'channel = "../elsewhere"', "is not a channel"),
        ('subdir = "linux-64"', 'subdir = ".."', "is not a known subdir"),
        ('name = "python"', 'name = "snake"', "has no package for 'python'"),
        ("format = 1", "=======", "tfenv lock default --upgrade --overwrite"),
    ],
)
def test_a_lock_that_was_tampered_with_is_refused(lock, tfenv, project, old, new, said):
    lock()
    path = project / "envs/default/tfenv.lock"
    path.write_text(path.read_text().replace(old, new))
    outcome = tfenv("create")
    assert (outcome.status, said in outcome.said, (project / ".envs").exists()) == (
        2,
        True,
        False,
    ), outcome.said
