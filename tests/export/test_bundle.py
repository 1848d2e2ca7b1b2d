import subprocess
import sys
import tarfile
from importlib import metadata

import pytest
from packaging.requirements import Requirement

from tests.support.files import imports, pins, snapshot
from tests.support.needs import require
from tests.support.registry import make_source_archive


@pytest.fixture
def bundle(lock, tfenv, registry, tmp_path):
    registry.add_file("extra", *make_source_archive("extra", "1.0"))
    for requirement in map(Requirement, metadata.requires("tfenv")):
        if not requirement.marker:
            registry.add_wheel(requirement.name, metadata.version(requirement.name))
    lock("lab", "--gpu", "T4", "--with", "extra")

    def make(name):
        outcome = tfenv("bundle", "lab", "--output", tmp_path / name)
        assert outcome.status == 0, outcome.said
        return tmp_path / name

    return make


@pytest.mark.parametrize(
    "name", ["b.tar", *(pytest.param(n, marks=pytest.mark.slow) for n in ("folder", "b.zip"))]
)
def test_it_installs_in_a_network_namespace_with_no_route(
    bundle, project, tmp_path, monkeypatch, name
):
    require(subprocess.run(["unshare", "-rn", "true"]).returncode == 0, "network namespaces")
    path, elsewhere = bundle(name), tmp_path / "offline"
    elsewhere.mkdir()
    monkeypatch.setenv("TFENV_CACHE_DIR", str(tmp_path / "empty"))
    command = [
        "unshare",
        "-rn",
        sys.executable,
        "-m",
        "tfenv",
        "create",
        "--bundle",
        path,
        "--no-verify",
        "--any-machine",
    ]
    subprocess.run(command, cwd=elsewhere, check=True)
    assert imports(elsewhere / ".envs/lab", "extra_stub, numpy_stub, _tfenv_startup")
    assert sorted(snapshot(elsewhere / "envs").values()) == sorted(
        snapshot(project / "envs").values()
    )


def test_it_holds_a_tfenv_that_runs(bundle, tmp_path):
    (wheel,) = bundle("folder").glob("tfenv/tfenv-*.whl")
    subprocess.run(
        [sys.executable, "-m", "zipfile", "-e", wheel, tmp_path / "unpacked"], check=True
    )
    code = "import tfenv.matrix.load as m; print(m.shipped_matrix().folder)"
    assert "unpacked" in subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path / "unpacked", text=True
    )
    assert list(wheel.parent.glob("typer-*.whl"))


@pytest.mark.slow
def test_a_second_run_fetches_only_what_is_missing(bundle, registry):
    folder = bundle("folder")
    (wheel,) = folder.glob("wheels/numpy*")
    wheel.unlink()
    registry.requests.clear()
    bundle("folder")
    assert [path for path in registry.downloads() if ".tar" in path] == []
    assert wheel.exists()


def test_a_damaged_or_incomplete_bundle(bundle, tfenv, project):
    folder = bundle("folder")
    wheel = folder / "wheels" / pins(project, name="lab")["numpy"]["file"]
    wheel.write_bytes(wheel.read_bytes() + b"\0")
    assert tfenv("create", "--bundle", folder, "--json").json["error"]["code"] == "hash-mismatch"
    wheel.unlink()
    assert f"has no {wheel.name}" in tfenv("create", "--bundle", folder).said


def test_nothing_in_an_archive_lands_outside(tfenv, registry, tmp_path):
    with tarfile.open(tmp_path / "b.tar", "w") as archive:
        archive.addfile(tarfile.TarInfo("../../../escaped"))
    assert (
        tfenv("create", "--bundle", tmp_path / "b.tar", "--json").json["error"]["code"]
        == "bad-bundle"
    )
    assert not list(tmp_path.rglob("escaped"))


def test_it_does_not_write_into_a_folder_of_other_things(bundle, tfenv, project):
    assert (
        tfenv("bundle", "lab", "--output", project, "--json").json["error"]["code"]
        == "would-overwrite"
    )
