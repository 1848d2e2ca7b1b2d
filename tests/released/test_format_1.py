"""What b2954c1 wrote, and what programs could rely on in it.

The files in format-1/ came from that commit, run in /tmp/released/project with Python 3.11 against
the tests' registry. built.tar.gz is its .envs after one `doctor --fix`. They are never regenerated.
"""

import inspect
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

import tfenv as package
from tests.support.files import imports, snapshot
from tests.support.needs import require
from tests.support.registry import PYTHON, SITE
from tfenv.cli.app import _app

DATA = Path(__file__).with_name("format-1")
INTERFACE = json.loads((DATA / "interface.json").read_text())


@pytest.fixture
def committed(project, tmp_path, monkeypatch):
    monkeypatch.setenv("REAL_PYTHON", os.path.realpath(sys.executable))
    return shutil.copytree(DATA / "envs", project / "envs")


@pytest.fixture
def built(committed, project):
    require(PYTHON == "3.11", "Python 3.11")
    subprocess.run(["tar", "-xzf", DATA / "built.tar.gz"], check=True)
    record = project / ".envs/lab/.tfenv.json"
    record.write_text(record.read_text().replace("/tmp/released/project", str(project)))
    return record.parent.resolve()


def test_the_lock_is_current_and_its_files_are_left_alone(committed, tfenv):
    before = snapshot(committed)
    assert tfenv("lock", "--check").status == 0
    assert tfenv("lock", "--json").json["written"] == []
    assert snapshot(committed) == before


def test_the_plan_follows_its_tfenv_toml(committed, tfenv):
    plan = tfenv("plan", "--json").json
    assert (plan["tensorflow"], plan["python"]) == ("2.22.0", "3.11")
    assert plan["pip"][-2:] == ["tqdm>=4", "extra"]
    assert "Quadro P400 (6.1), ignored" in tfenv("plan").said


def test_its_machine_and_matrix_files_open(tfenv):
    machine = json.loads((DATA / "machine.json").read_text())
    read = tfenv("inspect", "--machine", DATA / "machine.json", "--json").json
    assert read.keys() >= machine.keys()
    assert [gpu["name"] for gpu in read["gpus"]] == [gpu["name"] for gpu in machine["gpus"]]
    plan = tfenv("plan", "--gpu", "Lab X9", "--matrix", DATA / "site.toml", "--json").json
    assert plan["tensorflow"] == "2.21.0"


def test_its_bundle_installs(committed, tfenv, project):
    require(PYTHON == "3.11", "Python 3.11")
    created = tfenv("create", "--bundle", DATA / "bundle.zip", "--no-verify", "--json")
    assert created.status == 0, created.said
    assert imports(project / ".envs/lab", "extra_stub, tqdm_stub, _tfenv_startup")


def test_its_environment_is_listed_reused_and_removed(built, tfenv):
    (listed,) = tfenv("list", "--json").json["environments"]
    assert (listed["state"], listed["verdict"]) == ("built", "failed")
    assert tfenv("create", "--locked", "--no-verify", "--json").json["built"] is False
    assert tfenv("remove", "lab", "--yes", "--json").json["removed"] == [str(built)]


def test_its_environment_still_hides_the_ignored_card(built, live_tfenv, with_gpu, capfd):
    with_gpu("Quadro P400|6.1|2048;NVIDIA GeForce RTX 2080 Ti|7.5|11264")
    command = [sys.executable, "-m", "tfenv", "run", "--", "printenv", "CUDA_VISIBLE_DEVICES"]
    assert subprocess.check_output(command) == b"1\n"


def test_its_repair_is_undone(built, tfenv):
    removed = built / SITE / "tensorflow_gpu-2.12.0.dist-info"
    assert not removed.exists()
    assert (
        "pip: remove tensorflow-gpu 2.12.0"
        in tfenv("doctor", "lab", "--undo", "--json").json["undone"]
    )
    assert (removed / "METADATA").is_file()


@pytest.mark.parametrize(("name", "flags"), INTERFACE["flags"].items())
def test_every_flag_is_still_taken(name, flags):
    command = get_command(_app(name)).commands[name]
    for each in getattr(command, "commands", {name: command}).values():
        taken = {flag for one in each.params for flag in (*one.opts, *one.secondary_opts)}
        assert taken >= set(flags.split())


@pytest.mark.parametrize(("name", "parameters"), INTERFACE["parameters"].items())
def test_every_public_name_keeps_its_parameters_in_order(name, parameters):
    taken = list(inspect.signature(getattr(package, name)).parameters)
    assert [each for each in taken if each in parameters.split()] == parameters.split()
