import os
import shutil
import subprocess
import sys

import pytest

from tests.support.files import imports, snapshot
from tests.support.registry import make_source_archive
from tfenv.prefix.prefix import Prefix


def mark_as_passed(prefix):
    report = {"python": "", "verdict": "cpu", "checks": []}
    Prefix(prefix).update_record(report=report)


def test_it_builds_in_the_store_and_switches_a_link(create, project, registry):
    created = create("--gpu", "T4")
    link = project / ".envs/default"
    assert (created["prefix"], created["plan"]["tensorflow"], created["verify"]) == (
        str(link),
        "2.22.0",
        None,
    )
    assert imports(link, "numpy_stub, _tfenv_startup")
    assert (project / ".envs/.gitignore").read_text() == "*\n"
    first = link.resolve()
    registry.add_file("extra", *make_source_archive("extra", "1.0"))
    create("--with", "extra")
    assert link.resolve() != first
    assert imports(link, "extra_stub")
    assert imports(first, "numpy_stub")
    create("--rebuild")
    assert not first.exists()


def test_a_current_environment_is_left_alone(create, registry):
    create()
    registry.requests.clear()
    assert not create()["built"]
    assert registry.requests == []


def test_a_moved_project_is_rebuilt(create, project, monkeypatch):
    create()
    monkeypatch.chdir(project.rename(project.with_name("项目 moved")))
    assert create()["built"]


def test_a_first_build_that_fails_verify_is_kept(create, project):
    created = create(verify=True, status=1)
    assert (created["verify"]["verdict"], created["switched"]) == ("failed", True)
    assert "only a name" in created["verify"]["cause"]
    assert imports(project / ".envs/default", "numpy_stub")


def test_a_build_that_fails_verify_does_not_replace_one_that_passed(create, project, registry):
    create()
    passed = (project / ".envs/default").resolve()
    mark_as_passed(passed)
    files = snapshot(project / "envs")
    registry.add_wheel("extra", "1.0")
    assert not create("--with", "extra", verify=True, status=1)["switched"]
    assert ((project / ".envs/default").resolve(), snapshot(project / "envs")) == (passed, files)
    taken = create("--with", "extra")
    assert (taken["switched"], taken["built"]) == (True, False)


def test_an_ignored_rule_is_repeated_on_every_create(create, tfenv):
    create("--gpu", "T4", "--driver", "470.82.01", "--ignore-rule", "driver")
    assert (
        "Warning (driver): TensorFlow 2.22.0 needs driver 525.60.13"
        in tfenv("create", "--no-verify").said
    )


def test_prefix_is_remembered_outside_the_committed_files(
    create, tfenv, project, tmp_path, registry
):
    prefix = tmp_path / "scratch/env"
    assert create("--prefix", prefix)["prefix"] == str(prefix)
    assert not any(b"scratch" in content for content in snapshot(project / "envs").values())
    registry.add_wheel("extra", "1.0").unlink()
    create("--with", "extra", status=3)
    assert imports(prefix, "numpy_stub")
    registry.add_wheel("extra", "1.0")
    assert create("--with", "extra")["prefix"] == str(prefix)
    assert imports(prefix, "extra_stub")
    assert tfenv("remove", "default").status == 0
    assert list(prefix.parent.iterdir()) == []


def test_other_people_s_folders_are_never_touched(create, tfenv, project, tmp_path):
    theirs = tmp_path / "theirs"
    theirs.mkdir()
    (theirs / "thesis.tex").write_text("years of work")
    assert create("--prefix", theirs, status=2)["error"]["code"] == "foreign-prefix"
    create("--prefix", tmp_path / "mine")
    clone = shutil.copytree(tmp_path / "mine", tmp_path / "clone")
    assert create("--prefix", clone, status=2)["error"]["code"] == "foreign-prefix"
    shutil.rmtree(tmp_path / "mine")
    theirs.rename(tmp_path / "mine")
    assert tfenv("remove", "default").status == 2
    assert (tmp_path / "mine/thesis.tex").exists()


@pytest.mark.parametrize("make", [os.mkdir, lambda path: os.symlink(sys.prefix, path)])
def test_something_else_at_the_link_s_place_is_left_there(create, tfenv, project, make):
    (project / ".envs").mkdir()
    make(project / ".envs/default")
    assert create(status=2)["error"]["code"] == "foreign-prefix"
    assert tfenv("remove", "default").status == 2
    assert (project / ".envs/default").is_dir()


def test_a_copy_of_a_project_leaves_the_original_s_builds_alone(
    create, tfenv, project, tmp_path, monkeypatch
):
    monkeypatch.setenv("TFENV_ENVS_DIR", str(tmp_path / "scratch"))
    create("a")
    create("b", "--prefix", tmp_path / "chosen")
    monkeypatch.chdir(shutil.copytree(project, tmp_path / "copy", symlinks=True))
    assert create("a")["built"]
    assert "belongs to the project in" in create("b", status=2)["error"]["message"]
    assert [tfenv("remove", name).status for name in "ab"] == [0, 2]
    assert all(imports(project / ".envs" / name, "numpy_stub") for name in "ab")


def test_without_links_the_real_path_is_given(create, tfenv, monkeypatch):
    def refuse(*arguments, **keywords):
        raise PermissionError

    monkeypatch.setattr("pathlib.Path.symlink_to", refuse)
    assert imports(create()["prefix"], "numpy_stub")
    assert tfenv("list", "--json").json["environments"][0]["state"] == "built"


def test_list_and_remove(create, tfenv, project):
    def states():
        return {
            entry["name"]: entry["state"] for entry in tfenv("list", "--json").json["environments"]
        }

    create("a")
    create("b")
    (project / "envs/b/tfenv.toml").write_text('tensorflow = "2.21"')
    (project / "envs/c").mkdir()
    (project / "envs/c/tfenv.toml").write_text("[")
    assert states() == {"a": "built", "b": "outdated", "c": "unreadable"}
    files = snapshot(project / "envs")
    assert len(tfenv("remove", "a", "--json").json["removed"]) == 1
    assert (states()["a"], snapshot(project / "envs")) == ("locked", files)
    assert not os.path.lexists(project / ".envs/a")


def test_run_passes_arguments_status_and_activation(create, project):
    create()
    hooks = project / ".envs/default/etc/conda/activate.d"
    hooks.mkdir(parents=True)
    (hooks / "a.sh").write_text("export HOOKED=yes\n")
    code = "import os, sys, numpy_stub; print(sys.argv[1:], os.environ['HOOKED'], sys.prefix); sys.exit(7)"
    command = [sys.executable, "-m", "tfenv", "run", "--", "python", "-c", code, "--json", "$a b"]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert finished.returncode == 7
    assert finished.stdout == f"['--json', '$a b'] yes {(project / '.envs/default').resolve()}\n"
