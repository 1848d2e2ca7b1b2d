"""What people state outside the usual lists: Dockerfiles, READMEs, notebooks, tox, pixi and locks."""

import json

import pytest

from tests.importer.test_files import added, changes
from tests.importer.test_meaning import ADA, notebook

CODE = {"train.py": "import tensorflow as tf\nimport tqdm\nprint(tf.keras.layers.Dense(1))"}


@pytest.mark.parametrize(
    ("text", "tensorflow", "python"),
    [
        ("FROM tensorflow/tensorflow:2.4.1-gpu-jupyter", "2.4.1", "3.8"),
        ("from --platform=linux/amd64 tensorflow/tensorflow:1.12.0-gpu-py3 AS a", "1.12.0", "3.6"),
        ('ARG V="2.9.1"\nFROM tensorflow/tensorflow:${V}-gpu', "2.9.1", "3.10"),
        ("FROM nvcr.io/nvidia/tensorflow:21.02-tf1-py3", "1.15.5", "3.7"),
        (
            "FROM python:3.7.9-slim\nRUN apt-get update && \\\n# why\n  pip3 install -U --no-cache-dir \\\n 'tensorflow-gpu>=2.2,<2.4' && echo tensorflow==1.4",
            "2.3.4",
            "3.7",
        ),
        ('FROM ubuntu\nRUN ["pip", "install", "tensorflow==2.8.0"]', "2.8.0", "3.10"),
        (
            "FROM x\nRUN conda create -y -n a -c conda-forge python=3.8 tensorflow=2.6",
            "2.6.5",
            "3.8",
        ),
    ],
)
def test_a_dockerfile(plan, text, tensorflow, python):
    planned = plan({"Dockerfile": text, **CODE})
    assert (planned["tensorflow"], planned["python"]) == (tensorflow, python)
    assert planned["project"]["files"] == ["Dockerfile"]


def test_a_dockerfile_s_packages_lists_and_programs(plan, project):
    lines = "FROM python:3.9\nRUN apt-get install -y ffmpeg vim > /dev/null; touch ran\nRUN pip install -i https://h.invalid/simple sklearn $EXTRA -r /app/needs.txt -e ."
    planned = plan({"docker/Dockerfile.gpu": lines, "needs.txt": "tensorflow==2.7.0\nrich"})
    assert added(planned) == ["scikit-learn", "rich"]
    assert planned["conda"] == ["python=3.9", "pip", "ffmpeg"]
    assert not (project / "ran").exists()


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("Tested with TensorFlow 2.3.0 and Python 3.7.", "2.3"),
        ("## Requirements\n\n- [Tensorflow](https://h.invalid/2.1) r1.13\n", "1.13"),
        ("| tensorflow-gpu | 2.5.0 |", "2.5"),
        ("It works with TF 2.6, 2.7 and 2.8.", "2.8"),
        ("本项目的运行环境为 tensorflow2.2", "2.2"),
        ("```sh\n$ python -m pip install tensorflow == 2.11.0\n```", "2.11"),
        ("Run `pip install tensorflow==2.6.0` first, and then train.", "2.6"),
        ("It requires TensorFlow 2.2 or higher.", "2.15"),
        ("It was not tested with TensorFlow 2.3.", "2.22"),
        (
            "In the paper that we published in that year, the score of TensorFlow 1.8 was lower.",
            "2.22",
        ),
    ],
)
def test_a_readme(plan, text, line):
    assert plan({"README.md": text, **CODE})["tensorflow"].startswith(f"{line}.")


def test_a_sentence_after_a_command_is_not_installed(plan):
    text = "pip install tqdm flask==1.1.2 and then run it\npip install my-project"
    assert added(plan({"README.md": text, **CODE})) == ["tqdm", "flask==1.1.2"]


def test_beside_a_list_a_tested_version_is_a_choice_that_gives_way_to_the_card(plan):
    files = {
        "requirements.txt": "tensorflow",
        "Dockerfile": "FROM tensorflow/tensorflow:2.2.0",
        **CODE,
    }
    planned = plan(files)
    assert planned["tensorflow"] == "2.2.3"
    assert changes(planned)["tensorflow==2.2.0"]["origin"] == "Dockerfile:1"
    assert plan({}, *ADA)["tensorflow"] == "2.4.4"
    assert plan({"requirements.txt": "tensorflow==2.9.0"})["tensorflow"] == "2.9.0"


@pytest.mark.parametrize(
    ("cell", "tensorflow", "packages"),
    [
        ("!pip install -q tensorflow==2.13.0 \\\n  rich", "2.13.0", ["rich"]),
        ("%pip install 'tensorflow<2.9'", "2.8.4", []),
        ("try:\n  %tensorflow_version 1.x\nexcept Exception:\n  pass", "1.15.5", []),
    ],
)
def test_a_notebook_s_commands(plan, cell, tensorflow, packages):
    cells = ("markdown", "!pip install other"), ("code", cell), ("code", "import tensorflow")
    planned = plan({"a.ipynb": notebook(*cells)})
    assert (planned["tensorflow"], added(planned)) == (tensorflow, packages)


def test_an_example_notebook_pins_nothing(plan):
    cells = ("code", "!pip install tensorflow==2.0.0b1"), ("code", "import tensorflow")
    assert plan({"docs/a.ipynb": notebook(*cells), **CODE})["tensorflow"] == "2.22.0"


def test_tox(plan):
    text = "[tox]\nenvlist = py38-tf{24,26}\n[testenv]\ndeps =\n  pytest\n  tqdm<4.60\n  tf24: tensorflow~=2.4.0\n  tf26: tensorflow~=2.6.0\n  {[base]deps}"
    planned = plan({"tox.ini": text, **CODE})
    assert (planned["tensorflow"], planned["python"]) == ("2.6.5", "3.8")
    assert added(planned) == ["tqdm<4.60"]


@pytest.mark.parametrize(("name", "top"), [("pixi.toml", ""), ("pyproject.toml", "tool.pixi.")])
def test_pixi(plan, name, top):
    text = f'[{top}dependencies]\npython = "3.10.*"\ntensorflow = "==2.12.1"\nffmpeg = "*"\n[{top}pypi-dependencies]\nrich = ">=13"\nme = {{ path = ".", editable = true }}\n[{top}feature.test.dependencies]\npytest = {{ version = ">=8" }}'
    planned = plan({name: text})
    assert (planned["tensorflow"], added(planned)) == ("2.12.1", ["rich>=13"])
    assert planned["conda"] == ["python=3.10", "pip", "ffmpeg"]
    assert added(plan({}, "--extra", "test")) == ["rich>=13", "pytest>=8"]


def toml_lock(*packages, source=""):
    return "".join(f'[[package]]\nname = "{n}"\nversion = "{v}"\n{source}\n' for n, v in packages)


LOCKED = ("tensorflow", "2.8.2"), ("tqdm", "4.64.0"), ("black", "22.3.0")
LOCKS = {
    "poetry.lock": {
        "pyproject.toml": '[tool.poetry.dependencies]\ntensorflow = "^2"\ntqdm = "*"',
        "poetry.lock": toml_lock(*LOCKED),
    },
    "uv.lock": {
        "pyproject.toml": '[project]\nname = "a"\ndependencies = ["tensorflow", "tqdm"]',
        "uv.lock": toml_lock(*LOCKED, source='source = { registry = "x" }')
        + toml_lock(("a", "1"), source='source = { editable = "." }'),
    },
    "Pipfile.lock": {
        "Pipfile": '[packages]\ntensorflow = "*"\ntqdm = "*"',
        "Pipfile.lock": json.dumps({"default": {n: {"version": f"=={v}"} for n, v in LOCKED}}),
    },
}


@pytest.mark.parametrize("name", LOCKS)
def test_a_lock_pins_what_its_list_brings(plan, name):
    for flags in ((), ("--from", name)):
        planned = plan(LOCKS[name], *flags)
        assert (planned["tensorflow"], added(planned)) == ("2.8.2", ["tqdm", "tqdm==4.64.0"])


def test_a_lock_alone_stands_for_the_list(plan):
    text = toml_lock(*LOCKED[:2]) + toml_lock(LOCKED[2], source='category = "dev"')
    assert added(plan({"poetry.lock": text}, "--from", "poetry.lock")) == ["tqdm==4.64.0"]


def test_a_list_that_moved_on_wins_over_its_lock(plan):
    planned = plan({**LOCKS["Pipfile.lock"], "Pipfile": '[packages]\ntensorflow = "==2.10.1"'})
    assert planned["tensorflow"] == "2.10.1"
    assert "Pipfile:2 asks for" in changes(planned)["tensorflow==2.8.2"]["reason"]


def test_a_damaged_lock_is_named(plan):
    files = {**LOCKS["uv.lock"], "uv.lock": "package = [1]"}
    assert "not a lock" in changes(plan(files))["the lock"]["reason"]
    assert plan({}, "--from", "uv.lock", status=2)["code"] == "malformed-file"


@pytest.mark.parametrize(
    ("files", "python"),
    [
        (
            {"pyproject.toml": '[tool.poetry.dependencies]\npython = "3.8"\ntensorflow = "^2.4"'},
            "3.8",
        ),
        ({"Pipfile": '[packages]\ntensorflow = "*"\n[requires]\npython_version = "3.8"'}, "3.8"),
        (
            {"requirements.txt": "tensorflow\nhttps://h.invalid/a-1-cp37-cp37m-linux_x86_64.whl"},
            "3.7",
        ),
    ],
)
def test_where_a_python_is_named(plan, files, python):
    assert plan(files)["python"] == python


def test_what_cannot_be_read_in_a_note_is_named(plan):
    planned = plan({"Dockerfile": "RUN pip install $MORE tensorflow", "a.ipynb": '{"cells": ['})
    assert changes(planned)["$MORE"]["origin"] == "Dockerfile:1"
    assert "damaged" in changes(planned)["the notebook"]["reason"]
