"""Odd homes and paths work, or get a message that names the cause."""

import pwd
import subprocess
import sys

import pytest

from tests.support.files import imports, put, snapshot
from tests.support.needs import require


def with_read_only(folder, *arguments):
    """A mount, since permissions do not hold root back."""
    require(subprocess.run(["unshare", "-rm", "true"]).returncode == 0, "mount namespaces")
    script = 'mount --bind "$0" "$0" && mount -o remount,ro,bind "$0" && cd "$PWD" && exec "$@"'
    command = ["unshare", "-rm", "sh", "-c", script, folder, sys.executable, "-m", "tfenv"]
    return subprocess.run([*command, *arguments], capture_output=True, text=True)


def test_nothing_is_written_at_home_when_the_cache_is_elsewhere(create, tmp_path):
    create()
    assert snapshot(tmp_path / "home") == {}


def test_a_user_with_no_home(create, monkeypatch):
    def unknown(uid):
        raise KeyError(uid)

    monkeypatch.delenv("HOME")
    monkeypatch.setattr(pwd, "getpwuid", unknown)
    assert imports(create()["prefix"], "numpy_stub")
    monkeypatch.delenv("TFENV_CACHE_DIR")
    assert "TFENV_CACHE_DIR" in str(create("--rebuild", status=3)["error"])


def test_a_read_only_project_can_be_used_and_not_changed(create, project):
    create()
    assert with_read_only(project, "run", "--", "python", "-c", "import numpy_stub").returncode == 0
    for arguments in (["create", "--rebuild"], ["lock", "--cpu"], ["remove", "default", "--json"]):
        finished = with_read_only(project, *arguments)
        assert (finished.returncode, "write" in finished.stdout + finished.stderr) == (3, True)


@pytest.mark.parametrize("name", ["C# 100% [old]", "it's $HOME?"])
def test_odd_characters_in_every_path(create, registry, tmp_path, monkeypatch, name):
    (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / name)
    monkeypatch.setenv("TFENV_CACHE_DIR", str(tmp_path / name / "cache"))
    registry.add_wheel("extra", "1.0").rename("extra-1.0-py3-none-any.whl")
    created = create("--gpu", "T4", "--with", "./extra-1.0-py3-none-any.whl")
    assert imports(created["prefix"], "extra_stub, _tfenv_startup")


def test_a_folder_that_uv_cannot_name(create, project, monkeypatch):
    put(project / "C#/lib/pyproject.toml", '[project]\nname = "mine"\nversion = "1"')
    monkeypatch.chdir("C#")
    assert create("--with", "./lib", status=2)["error"]["code"] == "bad-path"


def test_a_colon_in_the_project_s_path(create, tmp_path, monkeypatch):
    (tmp_path / "run 12:30").mkdir()
    monkeypatch.chdir(tmp_path / "run 12:30")
    assert create(status=2)["error"]["code"] == "bad-path"
    monkeypatch.setenv("TFENV_ENVS_DIR", str(tmp_path / "scratch"))
    assert imports(create()["prefix"], "numpy_stub")
