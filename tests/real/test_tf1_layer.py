"""The TensorFlow 1 layer on the real build, against what 1.15.5 gave. All of it runs on the CPU."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.real.command import tfenv
from tfenv.matrix.load import shipped_matrix
from tfenv.matrix.tf1 import load_tf1_layer
from tools.tf1.compare import (
    CASES,
    RECORDED,
    RECORDED_PROGRAMS,
    case_differences,
    differences,
    results_of,
)

pytestmark = [pytest.mark.real, pytest.mark.xdist_group("tf1-layer")]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("layer")
    status, created = tfenv(folder, "create", "--tf1-layer", "--cpu", "--with", "keras==2.2.4")
    assert status == 0, created
    yield folder, created
    shutil.rmtree(folder)


@pytest.fixture
def python(built):
    return Path(built[1]["python"])


def printed(python, code, **variables):
    env = {**os.environ, **variables}
    return subprocess.check_output([python, "-c", code], text=True, env=env).split()


def test_tfenv_reports_the_real_build_and_verifies_the_layer(built):
    checks = {check["name"]: check for check in built[1]["verify"]["checks"]}
    assert checks["tf1-layer"]["status"] == "passed"
    assert "TensorFlow 2.10.1" in checks["import"]["detail"]


@pytest.mark.slow
def test_results_and_names_of_variables_are_those_of_1_15(python):
    recorded = json.loads(RECORDED.read_text())
    assert list(differences(recorded, results_of(python, RECORDED_PROGRAMS))) == []


# tools.tf1's sweep runs all of them.
@pytest.mark.parametrize("name", ["keras-two-heads", "restore-and-freeze", "version-and-workers"])
def test_whole_programs(python, name, tmp_path):
    assert case_differences(python, name, tmp_path) == []


def test_a_lacking_name_says_so_and_a_wrong_one_does_not(python):
    script = CASES.with_name("programs") / "lacking_names.py"
    assert (
        subprocess.check_output([python, script], text=True).split()
        == ["tensorflow.no_such_name"] * 2
    )


def test_the_user_can_have_tf32_and_the_base_build(python):
    code = "import tensorflow as tf; print(tf.__version__, tf.config.experimental.tensor_float_32_execution_enabled())"
    assert printed(python, code) == ["1.15.5", "False"]
    assert printed(python, code, NVIDIA_TF32_OVERRIDE="1") == ["1.15.5", "True"]
    assert printed(python, code, TFENV_NO_TF1="1") == ["2.10.1", "True"]


def test_the_lock_is_kept_with_no_download_of_the_sources(built, tmp_path):
    files = {path: path.read_bytes() for path in (built[0] / "envs/default").iterdir()}
    assert tfenv(built[0], "lock", TFENV_CACHE_DIR=str(tmp_path))[0] == 0
    assert {path: path.read_bytes() for path in (built[0] / "envs/default").iterdir()} == files
    source = load_tf1_layer(shipped_matrix().folder).sources[0]
    assert not list(tmp_path.rglob(source.file))


@pytest.mark.slow
def test_doctor_names_it_and_mends_a_keras_that_pip_replaced(built, python):
    def codes():
        return [each["code"] for each in tfenv(built[0], "doctor", "--no-import")[1]["findings"]]

    assert "tf1-layer" in codes()
    subprocess.run(
        [python, "-m", "pip", "install", "--quiet", "--no-deps", "keras==2.2.4"], check=True
    )
    assert tfenv(built[0], "doctor", "--no-import")[0] == 1
    assert tfenv(built[0], "doctor", "--fix", "--yes")[1]["verify"]["verdict"] == "cpu"
    assert printed(python, "import keras; print(keras.__version__)") == ["2.2.4"]
