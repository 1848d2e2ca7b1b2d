"""Projects locked and built by the real engines, from the registry on loopback."""

import subprocess

import pytest

from tests.support.files import imports, pins
from tests.support.registry import PYTHON, make_source_archive, make_wheel

FROM = ("--from", ".")


def offer_release(registry, version, requires=()):
    registry.add_wheel("tensorflow-cpu", version, requires, {"tensorflow/__init__.py": ""})


def test_what_was_read_is_saved_and_the_next_reading_replaces_it(lock, write, registry, project):
    for name in ("first", "second", "mine"):
        registry.add_wheel(name, "1.0")
    write({"requirements.txt": "tensorflow==2.22.0\nfirst\npywin32==300"})
    assert "only for Windows" in lock(*FROM, "--with", "mine").said
    (project / "requirements.txt").unlink()
    lock("--check")
    write({"requirements.txt": "tensorflow==2.22.0\nsecond"})
    lock(*FROM)
    assert {"first", "second", "mine"} & pins(project).keys() == {"second", "mine"}


def test_a_package_s_own_requirement_chooses_the_release(lock, write, registry, project):
    offer_release(registry, "2.17.1")
    registry.add_wheel("model", "1.0")
    registry.add_wheel("model", "2.0", ["tensorflow<2.18"])
    registry.add_wheel("numpy", "1.26.0")
    write({"requirements.txt": "model"})
    assert lock(*FROM, "--json").json["plan"]["tensorflow"] == "2.17.1"
    assert pins(project)["model"]["version"] == "2.0"


@pytest.mark.parametrize(
    ("code", "line"), [("import keras", "2.15"), ("from tensorflow import keras", "2.22")]
)
def test_keras_2_moves_a_locked_release_only_for_import_keras(lock, plan, code, line):
    lock()
    planned = plan({"a.py": code}, "--keras", "2", "--age", "2024-08-01")
    assert planned["tensorflow"].startswith(line)


def test_an_older_line_is_taken_where_the_packages_conflict_with_the_newest(lock, registry):
    registry.add_wheel("shared", "1.0")
    registry.add_wheel("shared", "2.0")
    offer_release(registry, "2.22.0", ["shared>=2"])
    offer_release(registry, "2.21.0", ["shared"])
    assert lock("--with", "shared<2", "--json").json["plan"]["tensorflow"] == "2.21.0"


def test_a_pin_s_wheels_choose_the_python(tfenv, registry):
    registry.add_wheel("compiled", "1.0", tag=f"cp{PYTHON.replace('.', '')}-none-manylinux1_x86_64")
    assert tfenv("lock", "--with", "compiled==1.0", "--json").json["plan"]["python"] == PYTHON


def test_a_conflict_says_where_each_side_came_from_and_loosening_reports_the_move(
    lock, write, registry
):
    registry.add_wheel("base", "1.0")
    registry.add_wheel("base", "2.0")
    registry.add_wheel("app", "1.0", ["base>=2"])
    write(
        {"requirements.txt": "tensorflow==2.22.0\napp==1.0\n-r more.txt", "more.txt": "base==1.0"}
    )
    said = lock(*FROM, "--no-loosen", status=1).said
    assert (
        "app==1.0 comes from requirements.txt:2" in said
        and "base==1.0 comes from more.txt:1" in said
    )
    assert "base==1.0 (more.txt:1) did not fit, and became 2.0" in lock(*FROM, "--loosen").said


def test_a_known_clash_and_a_constraint_hold(lock, write, registry, project):
    registry.add_wheel("jinja2", "2.11.3", ["markupsafe", "other"])
    for name, version in (
        ("markupsafe", "2.0.1"),
        ("markupsafe", "2.1.5"),
        ("other", "1"),
        ("other", "2"),
    ):
        registry.add_wheel(name, version)
    write({"requirements.txt": "tensorflow\njinja2\n-c c.txt", "c.txt": "other<2\nabsent==1"})
    lock(*FROM)
    assert [pins(project)[name]["version"] for name in ("markupsafe", "other")] == ["2.0.1", "1"]


def test_a_package_gets_what_it_imports_and_does_not_require(lock, registry, project):
    registry.add_wheel("librosa", "0.9.2")
    registry.add_conda_library("setuptools", "84.0")
    for name in ("tensorflow", "tensorflow-cpu"):
        registry.add_wheel(name, "2.22.0", ["numpy"])
    lock("--with", "librosa")
    assert pins(project, "conda")["setuptools"]["version"] == "80.0"
    lock("--check")


def test_hashes_are_honoured(lock, write, registry):
    from tfenv.base.textfiles import file_sha256

    digest = file_sha256(registry.add_wheel("tool", "1.0"))
    write({"requirements.txt": f"tensorflow\ntool==1.0 --hash=sha256:{'0' * 64}"})
    assert "none of the hashes that requirements.txt:2 lists" in lock(*FROM, status=1).said
    write({"requirements.txt": f"tensorflow\ntool==1.0 --hash=sha256:{digest}"})
    lock(*FROM)


def test_as_of_uses_the_index_s_dates_or_says_that_it_has_none(lock, registry, project):
    registry.add_wheel("tool", "1.0")
    registry.add_wheel("tool", "2.0")
    assert "gives no upload dates" in lock("--as-of", "2026-12-01", status=1).said
    registry.date({"tool-2.0": "2026-12-20"})
    lock("--with", "tool")
    lock("--as-of", "2026-12-01")
    assert pins(project)["tool"]["version"] == "1.0"


def backend(name):
    file, wheel = make_wheel(name, "1.0")
    build = f"(folder, config_settings=None, metadata_directory=None):\n    open(folder + '/{file}', 'wb').write({wheel!r})\n    return {file!r}\n"
    return {
        f"{name}/backend.py": f"open(__file__ + '.ran', 'w').close()\ndef build_wheel{build}def build_editable{build}",
        f"{name}/pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
    }


def test_git_addresses_files_folders_and_indexes(lock, create, write, registry, project):
    write({**backend("cloned"), **backend("edited")})
    commit = "git init -q && git add . && git -c user.name=a -c user.email=a@a commit -qm a && git rev-parse HEAD"
    head = subprocess.check_output(commit, shell=True, cwd=project / "cloned", text=True).strip()
    served = registry.add_file("x", *make_source_archive("served", "1.0")).name
    registry.add_file("only-source", *make_source_archive("only_source", "1.0"))
    registry.add_wheel("private", "1.0")
    (registry.root / "own").mkdir()
    (registry.index_root / "private").rename(registry.root / "own/private")
    local, content = make_wheel("local", "1.0")
    lines = [
        f"git+{(project / 'cloned').as_uri()}",
        f"{registry.index_url}/x/{served}",
        f"wheels/{local}",
        "-e edited",
        f"--extra-index-url {registry.url}/own",
        "private\nonly-source\ntensorflow",
    ]
    write({"requirements.txt": "\n".join(lines), f"wheels/{local}": content})
    lock(*FROM)
    assert pins(project)["cloned"]["location"].endswith(f"@{head}")
    assert not (project / "edited/backend.py.ran").exists()
    prefix = create("--locked")["prefix"]
    names = ("cloned", "served", "local", "edited", "private", "only_source")
    assert [name for name in names if not imports(prefix, f"{name}_stub")] == []
    assert "- -e ../../edited\n" in (project / "envs/default/environment.yml").read_text()


def test_a_conda_package(create, lock, registry, project):
    registry.add_conda("ffmpeg", "6.0")
    assert "conda:absent comes from --with" in lock("--with", "conda:absent", status=1).said
    create("--with", "conda:ffmpeg=6")
    assert (project / ".envs/default/share/ffmpeg.txt").read_text() == "6.0"


def test_keras_2_needs_no_activation(create, registry):
    registry.add_wheel("tf-keras", "2.22.0", ["tensorflow"])
    python = create("--keras", "2")["python"]
    show = "import os; print(os.environ['TF_USE_LEGACY_KERAS'])"
    assert subprocess.check_output([python, "-c", show], env={}, text=True) == "1\n"


def test_a_virtual_environment_takes_nothing_from_conda(tfenv, registry, project):
    registry.add_wheel("pip", "25.0")
    said = tfenv("create", "--venv", "--python", PYTHON, "--no-verify").said
    assert [path for path in registry.requests if "/conda/" in path] == []
    assert (project / ".envs/default/pyvenv.cfg").exists() and imports(
        project / ".envs/default", "numpy_stub"
    )
    assert f'source "{project}/.envs/default/bin/activate"' in said
    assert tfenv("remove", "default").status == 0 and not (project / ".envs/default").exists()


@pytest.mark.parametrize(
    "flags", [("--with", "conda:ffmpeg"), ("--gpu", "GTX 1080", "--tf", "2.3")]
)
def test_a_virtual_environment_is_refused_where_conda_is_needed(tfenv, flags):
    outcome = tfenv("plan", "--venv", *flags)
    assert outcome.status == 1 and "from conda" in outcome.said and "--no-venv" in outcome.said


def test_conda_s_own_packages_follow_the_project_s_pins(lock, write, registry, project):
    registry.add_conda("pip", "26.0", depends=["python", "packaging"])
    registry.add_conda_library("packaging", "26.0")
    registry.add_conda_library("packaging", "21.3", depends=["pyparsing"])
    registry.add_wheel("packaging", "21.3", ["pyparsing"])
    for version in ("3.0.9", "3.3.2"):
        registry.add_conda_library("pyparsing", version)
        registry.add_wheel("pyparsing", version)
    write({"requirements.txt": "tensorflow\npackaging==21.3\npyparsing==3.0.9"})
    lock(*FROM)
    assert pins(project, "conda")["pyparsing"]["version"] == "3.0.9"


def test_a_wheel_whose_metadata_uv_cannot_parse_is_still_locked(lock, registry, project):
    registry.add_wheel("pandas", "0.23.4", ["pytz (>=2011k)"])
    registry.add_wheel("pytz", "2020.1")
    registry.add_wheel("python-dateutil", "2.8.0")
    lock("--with", "pandas==0.23.4", "--ignore-rule", "packages")
    assert pins(project)["pytz"]["version"] == "2020.1"


def test_nvcc_is_locked_beside_an_older_cuda_that_it_forbids(tfenv, registry, project):
    registry.add_conda("python", "3.7.12")
    for name, version in (("cudatoolkit", "10.0.130"), ("cudnn", "7.6.5"), ("gxx", "11.4")):
        registry.add_conda(name, version)
    registry.add_conda("sysroot_linux-64", "2.17")
    registry.add_conda("cuda-nvcc", "12.9.86", constrains=["cudatoolkit 12.9.*"])
    registry.add_wheel("tensorflow-gpu", "1.15.5")
    registry.add_wheel("nvidia-cuda-nvcc-cu11", "11.8.89")
    flags = "--tf", "1.15", "--gpu", "V100", "--driver", "560.35.03", "--custom-ops"
    locked = tfenv("lock", *flags)
    assert locked.status == 0, locked.said
    assert {"cuda-nvcc", "cudatoolkit", "gxx"} <= pins(project, "conda").keys()
    assert "- cuda-nvcc" not in (project / "envs/default/environment.yml").read_text()
