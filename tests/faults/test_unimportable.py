"""Imports that a healthy TensorFlow refuses. The errors are those of 1.8, 2.1, 2.15 and 2.22."""

import pytest

from tests.faults.test_reasoning import SITE, traceback
from tfenv.faults.change import Change

ABSENT = "ModuleNotFoundError: No module named 'tensorflow.{}'"
EMPTY = "ImportError: cannot import name '{}' from 'tensorflow.{}' (unknown location)"


def cause(explanation):
    return next(each for each in explanation.findings if each.is_cause)


@pytest.mark.parametrize(
    ("source", "error", "code", "tf"),
    [
        (
            "from tensorflow.distribute import MirroredStrategy",
            EMPTY.format("MirroredStrategy", "distribute"),
            "tensorflow-too-new",
            "2.6",
        ),
        (
            "from tensorflow.distribute import MirroredStrategy",
            ABSENT.format("distribute"),
            "tensorflow-too-old",
            ">=2.2,<2.7",
        ),
        (
            "from tensorflow.data import Dataset",
            ABSENT.format("data"),
            "tensorflow-too-old",
            ">=2.2",
        ),
        (
            "import tensorflow.compat.v1.keras.backend as K",
            ABSENT.format("compat.v1.keras"),
            "keras-3",
            "2.15",
        ),
        (
            "from tensorflow.losses import log_loss",
            ABSENT.format("losses"),
            "tf1-code-on-tf2",
            "1.15",
        ),
    ],
)
def test_a_release_in_which_the_import_works(explained, source, error, code, tf):
    found = cause(explained(traceback(error, source)))
    assert (found.code, found.change) == (code, Change(tf=tf))


@pytest.mark.parametrize(
    ("source", "error", "instead"),
    [
        (
            "from tensorflow.optimizers import Adam",
            ABSENT.format("optimizers"),
            "tf.optimizers.Adam",
        ),
        ("from tensorflow.losses import Huber", ABSENT.format("losses"), "tf.losses.Huber"),
        ("from tensorflow.lite import OpsSet", EMPTY.format("OpsSet", "lite"), "tf.lite.OpsSet"),
    ],
)
def test_an_import_that_works_in_no_release(explained, source, error, instead):
    explanation = explained(traceback(error, source))
    assert explanation.verdict == "program"
    assert instead in cause(explanation).advice


def test_no_rewrite_is_offered_for_a_name_that_the_release_lacks(explained):
    log = traceback(ABSENT.format("losses"), "from tensorflow.losses import log_loss")
    assert "tf.losses" not in cause(explained(log)).advice


def test_a_companion_that_imports_it_does_not_fit(explained):
    inner = ("tensorflow_probability/layers.py", "import tensorflow.compat.v2.keras")
    found = cause(explained(traceback(ABSENT.format("compat.v2.keras"), "import x", inner)))
    assert (found.code, found.change) == ("companion-version-skew", Change(tf="2.15"))
    assert "version of tensorflow_probability" in found.advice


def test_a_release_that_can_import_it_is_damaged(explained):
    log = traceback(ABSENT.format("data"), "import tensorflow.data")
    assert not cause(explained(log)).is_certain
    assert cause(explained(f"TensorFlow version: 2.1.0\n{log}")).is_certain
    assert cause(explained(f"TensorFlow version: 2.10.1\n{log}")).code == "mixed-tensorflow"


def test_an_error_of_the_real_module_is_not_about_the_import(explained):
    place = f"'tensorflow._api.v2.lite' ({SITE}/tensorflow/_api/v2/lite/__init__.py)"
    log = traceback(f"ImportError: cannot import name 'TocoConverter' from {place}")
    assert cause(explained(log)).code == "tf1-code-on-tf2"


def test_the_releases_before_the_generated_api_import_none_of_it(explained):
    found = cause(explained(traceback(ABSENT.format("nn"), "from tensorflow.nn import relu")))
    assert "This import works in 1.9 to 1.15, 2.2 to " in found.message


def lacking_in(release, module, name):
    error = f"ImportError: cannot import name '{name}' from 'tensorflow._api.v2.{module}'"
    source = f"from tensorflow.{module} import {name}"
    return f"TensorFlow version: {release}\n{traceback(error, source)}"


@pytest.mark.parametrize(
    ("module", "name", "tf"),
    [("distribute", "TPUStrategy", "2.6"), ("config", "experimental_list_devices", "1.15")],
)
def test_the_move_for_a_missing_name_is_to_a_release_that_imports_it(explained, module, name, tf):
    found = cause(explained(lacking_in("2.2.3", module, name)))
    assert found.change == Change(tf=tf)
    assert found.command.endswith(f"--tf {tf}")


def test_a_move_is_not_enough_where_no_release_imports_the_name(explained):
    found = cause(explained(lacking_in("2.2.3", "distribute", "ParameterServerStrategy")))
    assert found.change == Change(tf=">=2.8")
    assert "use tf.distribute.ParameterServerStrategy" in found.advice


def test_a_bare_folder_is_no_obstacle_to_importing_the_module_itself(explained):
    found = cause(explained(ABSENT.format("lite.experimental")))
    assert "only an attribute" not in found.message
