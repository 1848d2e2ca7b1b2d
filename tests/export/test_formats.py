"""Each format is fed to the tool that reads it."""

import subprocess
import sys

import pytest
from uv import find_uv_bin

from tests.support.files import imports, put
from tests.support.registry import make_wheel


@pytest.fixture
def export(lock, tfenv, project):
    lock("--gpu", "RTX 4090")

    def run(form, name):
        outcome = tfenv("export", "--format", form)
        assert outcome.status == 0, outcome.said
        (project / name).write_text(outcome.out)
        return outcome

    return run


@pytest.mark.parametrize(
    ("form", "name", "installer"),
    [
        ("requirements", "wheels.txt", "pip"),
        ("requirements", "wheels.txt", "uv"),
        ("pylock", "pylock.toml", "uv"),
    ],
)
def test_the_wheels_install_with_their_hashes(export, registry, project, form, name, installer):
    assert "Not in this file: Python" in export(form, name).err
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "env"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", "env/bin/python", "install", "--require-hashes"]
    command = (
        pip
        if installer == "pip"
        else [find_uv_bin(), "pip", "install", "--python", "env/bin/python"]
    )
    subprocess.run([*command, "-r", name], check=True)
    assert all(
        imports(project / "env", each)
        for each in ("numpy_stub", "setuptools_stub", "_tfenv_startup")
    )


def test_pip_reads_a_path_with_a_space(export, lock, registry, project):
    file, content = make_wheel("mine", "1.0")
    put(project / "my wheels" / file, content)
    lock("--with", f"./my wheels/{file}")
    export("requirements", "wheels.txt")
    pip = [sys.executable, "-m", "pip", "install", "--dry-run", "--no-deps", "--ignore-installed"]
    said = subprocess.check_output([*pip, "-i", registry.index_url, "-r", "wheels.txt"], text=True)
    assert "mine-1.0" in said.splitlines()[-1]


@pytest.mark.real
@pytest.mark.parametrize("program", ["conda", "micromamba"])
def test_the_explicit_list_installs(
    export, conda_programs, project, tmp_path, monkeypatch, program
):
    assert "TensorFlow and the other wheels" in export("explicit", "conda.txt").out
    monkeypatch.setenv("CONDA_PKGS_DIRS", str(tmp_path / "pkgs"))
    subprocess.run(
        [conda_programs / program, "create", "-y", "-p", project / "env", "--file", "conda.txt"],
        check=True,
    )
    assert imports(project / "env", "json")


@pytest.mark.parametrize("form", ["dockerfile", "apptainer"])
def test_a_container_s_recipe_holds_both_lists_and_no_password(export, registry, monkeypatch, form):
    monkeypatch.setenv("UV_DEFAULT_INDEX", registry.index_url.replace("//", "//me:secret@"))
    recipe = export(form, "recipe").out
    wanted = export("explicit", "a").out.splitlines() + export("requirements", "b").out.splitlines()
    assert [
        line
        for line in wanted
        if line[0] != "#" and "setuptools==" not in line and line not in recipe
    ] == []
    assert "secret" not in recipe


def test_what_cannot_be_exported(export, tfenv):
    assert "Did you mean pylock?" in tfenv("export", "--format", "pylok").said
    assert tfenv("export", "--format", "dockerfile", "--platform", "win-64").status == 2
