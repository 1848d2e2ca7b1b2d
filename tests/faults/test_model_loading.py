"""Errors of loading a model that another release saved. All were made with real releases."""

import pytest

from tests.faults.test_reasoning import traceback
from tfenv.cli.explain import explanation_lines

LOAD = "model = keras.models.load_model(path)"
WEIGHTS = "model.load_weights(path)"
UNPICKLE = "model = pickle.load(file)"
IN_2 = ("keras/engine/saving.py", "file = h5dict(filepath)")
IN_3 = ("keras/src/ops/operation.py", "return cls.from_config(config)")
NOT_LOCATED = "TypeError: Could not locate class 'Functional'. Full object config: {}"
NOT_HDF5 = "OSError: Unable to open file (file signature not found)"
NO_FOLDER = "OSError: SavedModel file does not exist at: {}/{{saved_model.pbtxt|saved_model.pb}}"


@pytest.mark.parametrize(
    "log",
    [
        traceback(NO_FOLDER.format("model.keras"), LOAD),
        traceback("OSError: Unable to open file (error message = 'Is a directory')", LOAD, IN_2),
        traceback(
            "ValueError: You are trying to load a weight file containing 0 layers into a model",
            WEIGHTS,
        ),
        traceback(
            "ValueError: Layer count mismatch when loading weights from file."
            " Model expected 2 layers, found 0 saved layers.",
            WEIGHTS,
        ),
        traceback("ModuleNotFoundError: No module named 'keras.src'", UNPICKLE),
        traceback(NOT_LOCATED.format("{'config': {'batch_shape': [None, 4]}}"), LOAD),
    ],
)
def test_a_model_that_is_newer(explained, log):
    assert explained(log).findings[0].code == "model-from-newer-keras"


@pytest.mark.parametrize(
    "log",
    [
        traceback(NOT_LOCATED.format("{'keras_version': '2.10.0'}"), LOAD),
        traceback(NOT_LOCATED.format("{'class_name': 'LSTM'}"), LOAD, IN_3),
        traceback("ValueError: A total of 1 objects could not be loaded.", WEIGHTS),
        traceback(
            "KeyError: \"Unable to synchronously open object (object 'vars' doesn't exist)\"",
            WEIGHTS,
        ),
        traceback(
            "ValueError: GRU(reset_after=False) is not compatible with GRU(reset_after=True)"
        ),
        traceback("ModuleNotFoundError: No module named 'keras.src.engine'", LOAD, IN_3),
    ],
)
def test_a_model_that_is_older(explained, log):
    finding = explained(log).findings[0]
    assert finding.code == "keras-3"
    assert "The package keras" not in finding.message


def test_a_keyword_in_a_saved_layer_is_no_typing_mistake(explained):
    refusal = "ValueError: Unrecognized keyword arguments passed to MultiHeadAttention: {'query_shape': 3}"
    first = traceback(refusal, "run()", ("keras/src/layers/layer.py", "raise ValueError("))
    second = traceback("TypeError: Error when deserializing class 'MultiHeadAttention'", LOAD, IN_3)
    link = "\nDuring handling of the above exception, another exception occurred:\n\n"
    assert explained(first).verdict == "program"
    assert explained(first + link + second).findings[0].code == "keras-3"


def test_a_file_that_is_damaged_or_too_new_is_not_put_down_to_the_program(explained):
    explanation = explained(traceback(NOT_HDF5, LOAD, IN_2))
    assert explanation.verdict == "unrecognised"
    assert any(line.startswith("Possibly") for line in explanation_lines(explanation))
    assert explained(traceback(NOT_HDF5, LOAD, IN_3)).verdict == "program"


def test_a_missing_folder_is_still_the_programs(explained):
    assert explained(traceback(NO_FOLDER.format("export"), LOAD)).verdict == "program"


def test_an_operation_that_lite_lacks_gets_the_converters_setting(explained):
    log = (
        "tensorflow.lite.python.convert_phase.ConverterError: a.py:6:1: error: "
        "'tf.TensorListReserve' op requires element_shape to be static during TF Lite "
        "transformation pass"
    )
    assert "SELECT_TF_OPS" in explained(log).findings[0].advice


@pytest.mark.parametrize(
    "words",
    [
        "Cannot create group in read only mode.",
        "Cannot create group in read-only mode.",
        "No model found in config file.",
        "No model config found in the file at w.weights.h5.",
    ],
)
def test_weights_that_are_opened_as_a_model_in_the_words_of_each_keras(explained, words):
    frame = 'File "/lib/site-packages/keras/engine/saving.py", line 1, in _deserialize_model'
    found = explained(f"{frame}\nValueError: {words}")
    assert found.verdict == "program" and "load_weights" in found.findings[0].advice


@pytest.mark.parametrize("call", [LOAD, UNPICKLE])
def test_weights_that_keras_2_does_not_find_may_be_older_too(explained, call):
    error = (
        "ValueError: Layer 'dense' expected 2 variables, but received 0 variables during loading. "
        "Expected: ['dense/kernel:0', 'dense/bias:0']"
    )
    (cause,) = explained(
        traceback(error, call, ("keras/src/saving/saving_lib.py", "raise"))
    ).findings
    assert "older or newer" in cause.message and "Move up" not in cause.advice


def test_shapes_that_a_saved_graph_records_are_not_the_programs_mistake(explained):
    error = (
        "ValueError: Node 'norm' has an _output_shapes attribute inconsistent with the GraphDef "
        "for output #3: Dimension 0 in both shapes must be equal, but are 0 and 1."
    )
    first = explained(error).findings[0]
    assert (first.code, first.is_certain) == ("tensorflow-too-new", False)
