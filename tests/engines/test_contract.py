"""One suite for rattler, conda, mamba and micromamba, against a channel on loopback."""

import json
import os
import subprocess

import pytest

from tests.support.files import imports, pins
from tests.support.registry import PYTHON
from tfenv import TfenvError
from tfenv.base.progress import SILENT
from tfenv.commands.context import Context
from tfenv.engines.choice import Engines
from tfenv.engines.conda import CondaQuery

LINUX = {"__unix": "0", "__linux": "5", "__glibc": "2.28"}


@pytest.fixture
def conda(engine, project):
    return Engines(engine, Context().sources(), SILENT).solver


def solve(conda, *specs, subdir="linux-64", preferred=(), **virtual):
    return conda.solve(CondaQuery(specs, ["conda-forge"], subdir, {**LINUX, **virtual}, preferred))


def test_every_engine_gives_the_same_records(conda, registry):
    registry.add_conda("data", "1.0", depends=["python"], subdir="noarch")
    expected = Engines("rattler", Context().sources(), SILENT).solver
    assert solve(conda, "data", "pip") == solve(expected, "data", "pip")
    assert [(p.version, p.subdir) for p in conda.search("data", ["conda-forge"], "linux-64")] == [
        ("1.0", "noarch")
    ]
    assert conda.search("nothing", ["conda-forge"], "linux-64") == []


def test_the_planned_machine_counts_and_not_the_host(conda, registry):
    registry.add_conda("tensorflow", "2.14.0", "cuda118py311_0", ["__cuda >=11"])
    registry.add_conda("tensorflow", "2.14.0", "cpu_py311_0")
    registry.add_conda("tool", "1.0", subdir="win-64")
    assert solve(conda, "tensorflow=2.14.0=cuda118*", __cuda="12.2")[0].build == "cuda118py311_0"
    assert solve(conda, "tool", subdir="win-64")[0].subdir == "win-64"
    with pytest.raises(TfenvError) as caught:
        solve(conda, "tensorflow=2.14.0=cuda118*", __cuda="10.2")
    assert (caught.value.code, "tensorflow" in caught.value.message) == ("conda-conflict", True)


def test_earlier_versions_are_kept(conda, registry):
    registry.add_conda("tool", "1.0")
    registry.add_conda("tool", "2.0")
    assert solve(conda, "tool", preferred=solve(conda, "tool=1.0"))[0].version == "1.0"


def test_rattler_keeps_a_dependency_under_its_ceiling_and_adds_nothing_for_one(project, registry):
    registry.add_conda("tool", "1.0", depends=["part"])
    for name, version in (("part", "1.0"), ("part", "2.0"), ("other", "1.0")):
        registry.add_conda(name, version)
    rattler = Engines("rattler", Context().sources(), SILENT).solver
    query = CondaQuery(["tool"], ["conda-forge"], "linux-64", LINUX, ceilings=["part<2", "other<2"])
    assert [(p.name, p.version) for p in rattler.solve(query)] == [("part", "1.0"), ("tool", "1.0")]


def test_a_wrong_hash_is_refused(conda, tmp_path):
    packages = [package._replace(sha256="0" * 64) for package in solve(conda, "python")]
    with pytest.raises(TfenvError) as caught:
        conda.install(packages, tmp_path / "prefix", "linux-64", SILENT)
    assert caught.value.code == "hash-mismatch", caught.value.message
    assert not (tmp_path / "prefix/bin/python").exists()


@pytest.mark.real
def test_the_result_is_an_environment_that_conda_finds_by_name(
    engine, create, conda_programs, monkeypatch, tmp_path
):
    monkeypatch.setenv("CONDA_EXE", str(conda_programs / "conda"))
    monkeypatch.setenv("CONDA_ENVS_PATH", str(tmp_path / "named"))
    created = create("--conda-name", "thesis")
    assert (created["engine"], created["prefix"]) == (engine, str(tmp_path / "named/thesis"))
    listed = json.loads(
        subprocess.check_output([conda_programs / "conda", "list", "-n", "thesis", "--json"])
    )
    assert {"python", "pip"} < {package["name"] for package in listed}
    assert imports(created["prefix"], "numpy_stub")


@pytest.mark.real
def test_auto_takes_the_fastest_that_shares_the_user_s_cache(
    create, conda_programs, monkeypatch, tmp_path
):
    monkeypatch.setenv("TFENV_ENGINE", "auto")
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{conda_programs}")
    assert create()["engine"] == "rattler"
    monkeypatch.delenv("TFENV_CACHE_DIR")
    monkeypatch.setenv("MAMBA_ROOT_PREFIX", str(tmp_path / "mamba"))
    assert create("--rebuild")["engine"] == "micromamba"
    assert list(tmp_path.glob("mamba/pkgs/**/pip-25.0-h0_0"))


def test_an_old_conda_is_passed_over_unless_it_is_asked_for(create, monkeypatch, tmp_path):
    (tmp_path / "conda").write_text("#!/bin/sh\necho conda 4.8.2\n")
    (tmp_path / "conda").chmod(0o755)
    monkeypatch.setattr(
        "tfenv.engines.choice.find_conda_programs", lambda: {"conda": str(tmp_path / "conda")}
    )
    monkeypatch.delenv("TFENV_CACHE_DIR")
    assert "this is 4.8" in create("--engine", "conda", status=2)["error"]["message"]
    assert create("--engine", "auto")["engine"] == "rattler"


def test_the_gpu_build_is_picked_among_nine_on_defaults(
    engine, tfenv, registry, project, monkeypatch
):
    exact = {"2.7": "gpu_py27hb041a2f_0", "3.6": "gpu_py36h6b29c10_0", "3.7": "gpu_py37h768510d_0"}
    main = {"channel": "pkgs/main"}
    for python, gpu_build in exact.items():
        registry.add_conda("python", f"{python}.9", **main)
        tag = python.replace(".", "")
        for build in (f"eigen_py{tag}h1_0", f"mkl_py{tag}h2_0", gpu_build):
            registry.add_conda("tensorflow", "2.0.0", build, [f"python {python}.*"], **main)
    for name, version in {
        "pip": "21",
        "numpy": "1.18",
        "protobuf": "3.9",
        "h5py": "2.10",
        "cudatoolkit": "10.0.130",
        "cudnn": "7.6.5",
    }.items():
        registry.add_conda(name, version, **main)
    monkeypatch.setenv(
        "CONDA_DEFAULT_CHANNELS", f"{registry.conda_url}/pkgs/main,{registry.conda_url}/pkgs/r"
    )
    outcome = tfenv(
        "lock",
        "--gpu",
        "GTX 1080",
        "--driver",
        "430.50",
        "--tf",
        "2.0.0",
        "--python",
        "3.6",
        "--source",
        "conda",
        "-c",
        "defaults",
    )
    assert outcome.status == 0, outcome.said
    assert "Skipping pkgs/r" in outcome.said
    assert (
        pins(project, "conda")["tensorflow"]["build"],
        pins(project, "conda")["python"]["channel"],
    ) == (exact["3.6"], "pkgs/main")
    assert (
        "tensorflow=2.0.0=gpu_py36h6b29c10_0"
        in (project / "envs/default/environment.yml").read_text()
    )
    builds = tfenv("matrix", "builds", "2.0.0", "-c", "defaults", "--json").json["builds"]
    assert sorted(build["accelerator"] for build in builds) == ["cpu"] * 6 + ["cuda"] * 3


def test_a_channel_that_lacks_the_build(tfenv, registry, project):
    registry.add_conda("python", "3.11.9")
    registry.add_conda("tensorflow", "2.15.0", "cpu_py311_0")
    registry.add_wheel("tensorflow", "2.14.1")
    machine = ("--gpu", "T4", "--driver", "470.82.01")
    for pin in tfenv("plan", *machine, "--source", "pip", "--json").json["pip"][1:]:
        registry.add_wheel(*pin.split("=="))
    assert "tensorflow=2.15.0=cuda118py311*" in tfenv("plan", *machine, "--json").json["conda"]
    refused = tfenv("lock", *machine, "--tf", "2.15", "--source", "conda")
    assert (
        refused.status,
        "There is no tensorflow=2.15.0=cuda118py311* in conda-forge" in refused.said,
    ) == (1, True)
    assert (
        "has no tensorflow=2.15.0=cuda118py311*. Moving to the next" in tfenv("lock", *machine).said
    )
    assert (
        pins(project)["tensorflow"]["version"]
        == tfenv("plan", "--json").json["tensorflow"]
        == "2.14.1"
    )


def test_wheels_never_replace_what_conda_installed(create, registry, project, tmp_path):
    (tmp_path / "site.toml").write_text(
        'format = 1\n[[conda_builds]]\nchannel = "conda-forge"\nplatforms = ["linux-64"]\nreleases = "2.22"\n'
        f'build = "cpu_py{{py}}*"\npython = "{PYTHON}"\nevidence = {{ measured = "conda-forge" }}\n'
    )
    registry.add_conda_library("numpy", "1.26.0")
    registry.add_conda(
        "odd-name",
        "1.0",
        depends=["python"],
        files={
            f"lib/python{PYTHON}/site-packages/hidden-1.0.dist-info/METADATA": "Name: hidden\nVersion: 1.0\n"
        },
    )
    registry.add_conda(
        "tensorflow",
        "2.22.0",
        f"cpu_py{PYTHON.replace('.', '')}_0",
        ["python", "numpy <2", "odd-name"],
    )
    registry.add_wheel("numpy", "1.26.0")
    registry.add_wheel("hidden", "2.0")
    registry.add_wheel("frames", "2.0", ["numpy>=2", "tensorflow"])
    registry.add_wheel("frames", "1.0", ["numpy", "tensorflow", "hidden"])
    prefix = create("--source", "conda", "--with", "frames", "--matrix", tmp_path / "site.toml")[
        "prefix"
    ]
    assert {name: package["version"] for name, package in pins(project).items()} == {
        "frames": "1.0",
        "hidden": "2.0",
    }
    assert (
        imports(prefix, "frames_stub"),
        imports(prefix, "numpy_stub"),
        imports(prefix, "hidden_stub"),
    ) == (True, False, False)
