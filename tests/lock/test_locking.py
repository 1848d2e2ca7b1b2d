import subprocess

import pytest
import yaml

from tests.support.files import pins, snapshot
from tests.support.registry import PYTHON_PATCH, make_source_archive


def test_the_files_name_no_address_or_path_and_are_reproducible(lock, project, registry):
    lock("--gpu", "T4", "--driver", "550.54.14")
    first = snapshot(project)
    assert len(first) == 4
    for content in first.values():
        assert not any(
            text.encode() in content for text in ("127.0.0.1", str(project.parent), "://")
        )
    for path in (project / "envs/default").iterdir():
        path.unlink()
    lock("--gpu", "T4", "--driver", "550.54.14")
    assert snapshot(project) == first
    assert not (project / ".envs").exists()


def test_environment_yml_pins_every_wheel(lock, project):
    lock("--gpu", "T4")
    text = (project / "envs/default/environment.yml").read_text()
    *conda, pip = yaml.safe_load(text)["dependencies"]
    assert conda == [f"python={PYTHON_PATCH}", "pip=25.0", "setuptools=80.0"]
    assert {"tensorflow==2.22.0", "numpy==2.0.0", "nvidia-cudnn-cu12==9.10.2.21"} < set(pip["pip"])
    assert (project / "envs/default" / pip["pip"][-1]).is_file()
    assert "Tesla T4" in text
    assert "conda env create -f envs/default/environment.yml" in text


def test_a_current_lock_resolves_nothing(lock, registry):
    lock()
    registry.requests.clear()
    assert "is current" in lock().said
    lock("--check")
    assert registry.requests == []


def test_check_says_what_is_out_of_date_and_writes_nothing(lock, project):
    assert "there is no tfenv.lock" in lock("--check", status=1).said
    lock()
    before = snapshot(project)
    assert "have changed" in lock("--check", "--with", "numpy", status=1).said
    assert snapshot(project) == before


def test_adding_a_package_keeps_the_other_pins(lock, project, registry):
    lock()
    registry.add_wheel("numpy", "2.1.0")
    registry.add_conda("pip", "26.0", depends=["python", "setuptools"])
    registry.add_wheel("extra", "1.0")
    lock("--with", "extra")
    assert (pins(project)["numpy"]["version"], pins(project, "conda")["pip"]["version"]) == (
        "2.0.0",
        "25.0",
    )
    assert "extra" in pins(project)


def test_a_package_that_conda_owns_is_conda_s_at_the_version_needed(lock, project, registry):
    registry.add_conda_library("setuptools", "60.0")
    registry.add_wheel("setuptools", "60.0")
    registry.add_wheel("fussy", "1.0", ["setuptools<70"])
    lock("--with", "fussy")
    assert pins(project, "conda")["setuptools"]["version"] == "60.0"
    assert "setuptools" not in pins(project)


def test_a_version_that_conda_lacks_is_named_as_the_reason(lock, registry):
    registry.add_conda_library("setuptools", "60.0")
    for version in ("60.0", "61.0"):
        registry.add_wheel("setuptools", version)
    said = lock("--with", "setuptools==61.0", status=1).said
    assert "setuptools==60.0 comes from conda, whose channels cannot give 61.0" in said


def test_a_package_that_requires_plain_tensorflow_does_not_bring_a_second_build(
    lock, project, registry
):
    registry.add_wheel("addon", "1.0", ["tensorflow>=2"])
    lock("--with", "addon")
    assert pins(project)["tensorflow"]["generated"]
    assert "generated" not in pins(project)["tensorflow-cpu"]
    lock("--without", "addon")
    assert list(project.glob("envs/default/*.whl")) == []


def test_wheels_are_chosen_for_the_machine_s_glibc(lock, project, registry):
    for version, tag in (
        ("1.0", "manylinux_2_17"),
        ("2.0", "manylinux_2_27"),
        ("3.0", "manylinux_2_28"),
        ("4.0", "manylinux_2_34"),
    ):
        registry.add_wheel("native", version, tag=f"py3-none-{tag}_x86_64")
    for glibc, version in (("2.27", "2.0"), ("2.35", "3.0")):
        lock("--with", "native", "--glibc", glibc, "--upgrade")
        assert pins(project)["native"]["version"] == version
    lock("--with", "native>=4")
    assert pins(project)["native"]["version"] == "4.0"


def test_a_source_archive_is_the_last_resort(lock, project, registry):
    registry.add_wheel("both", "1.0")
    registry.add_file("both", *make_source_archive("both", "2.0"))
    registry.add_file("bare", *make_source_archive("bare", "1.0"))
    lock("--with", "both")
    assert pins(project)["both"]["file"].endswith(".whl")
    lock("--with", "bare")
    assert pins(project)["bare"]["file"] == "bare-1.0.tar.gz"


def test_a_package_that_may_come_as_source_is_a_wheel_where_it_has_one(lock, project, registry):
    registry.add_file("gast", *make_source_archive("gast", "0.2.2"))
    registry.add_file("wrapt", *make_source_archive("wrapt", "2.0"))
    registry.add_wheel("wrapt", "2.0")
    lock("--with", "gast", "--with", "wrapt")
    assert [pins(project)[name]["file"][-4:] for name in ("gast", "wrapt")] == ["r.gz", ".whl"]


def test_a_conflict_is_exit_1_with_the_engine_s_reason(lock, project):
    assert "no-such-thing" in lock("--with", "no-such-thing", status=1).said
    assert list(project.iterdir()) == []


@pytest.mark.parametrize("pattern", ["environment.yml", "tfenv.lock", "*.whl"])
def test_an_edited_file_is_replaced_only_on_request(lock, project, pattern):
    lock("--gpu", "T4")
    (path,) = (project / "envs/default").glob(pattern)
    path.write_bytes(path.read_bytes() + b"# mine\n")
    before = snapshot(project)
    lock(status=2 if pattern == "*.whl" else 0)
    assert "--overwrite" in lock("--with", "numpy", status=2).said
    assert snapshot(project) == before
    lock("--with", "numpy", "--overwrite")
    assert b"# mine" not in path.read_bytes()


def test_it_warns_when_git_ignores_a_file(lock, project):
    subprocess.run(["git", "init", "-q"], check=True)
    (project / ".gitignore").write_text("*.whl\n")
    assert "git ignores tfenv_startup" in lock("--gpu", "T4").said
