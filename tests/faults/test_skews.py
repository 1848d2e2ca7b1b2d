"""Errors that working programs give under another version, and refusals of real installers."""

import pytest

from tests.faults.test_reasoning import SITE, traceback

OLD_KERAS = ("keras/legacy/interfaces.py", "return func(*args, **kwargs)")
KERAS_2 = ("keras/utils/generic_utils.py", "raise TypeError(error_message, kwarg)")
KERAS_3 = ("keras/src/layers/layer.py", "raise error")
NOT_UNDERSTOOD = "TypeError: ('Keyword argument not understood:', '{}')"


@pytest.mark.parametrize(
    ("log", "code", "told"),
    [
        (
            traceback("AttributeError: 'Precision' object has no attribute 'reset_states'"),
            "keras-3",
            "keras.Precision.reset_states, which is in Keras 2.3 to 2.15",
        ),
        (
            traceback("AttributeError: 'Mean' object has no attribute 'reset_state'"),
            "tensorflow-too-old",
            "Keras 2.6 and later",
        ),
        (
            traceback("TypeError: L2.__init__() got an unexpected keyword argument 'l'"),
            "keras-3",
            "keras.L2(l=)",
        ),
        (
            traceback(NOT_UNDERSTOOD.format("pool_length"), "MaxPooling1D(pool_length=2)", KERAS_2),
            "keras-3",
            "keras.MaxPooling1D(pool_length=)",
        ),
        (
            traceback(NOT_UNDERSTOOD.format("groups"), "Conv2D(4, 1, groups=2)", OLD_KERAS),
            "tensorflow-too-old",
            "Conv2D(groups=)",
        ),
        (
            traceback("", "f()", OLD_KERAS).removesuffix("\n")
            + '  File "mine.py", line 3, in call\n    self.add_metric(x)\n'
            + "AttributeError: 'Mine' object has no attribute 'add_metric'",
            "tensorflow-too-old",
            "keras.Layer.add_metric",
        ),
        (
            traceback(
                "TypeError: Layer.add_update() takes 2 positional arguments but 3 were given"
            ),
            "keras-3",
            "keras.Layer.add_update",
        ),
        (
            traceback(
                "ValueError: Could not interpret loss identifier: huber_loss", "f()", KERAS_3
            ),
            "keras-3",
            "huber_loss",
        ),
        (
            traceback("ValueError: Unknown activation function: gelu", "Dense(2)", KERAS_2),
            "tensorflow-too-old",
            "gelu came with TensorFlow 2.4",
        ),
        (
            traceback("ValueError: Unknown activation function: gelu", "load_model(p)", KERAS_2),
            "model-from-newer-keras",
            "gelu came with TensorFlow 2.4",
        ),
        (
            traceback("RuntimeError: Method `to_yaml()` has been removed", "f()", KERAS_2),
            "keras-3",
            "no longer has",
        ),
        (
            traceback(
                "AttributeError: 'Tensor' object has no attribute 'numpy'", "print(t.numpy())"
            ),
            "tensorflow-too-old",
            "eager execution",
        ),
        (
            traceback("AttributeError: 'tuple' object has no attribute 'as_list'", "s.as_list()"),
            "keras-3",
            "Keras 3",
        ),
    ],
)
def test_what_changed_in_keras_is_a_guess_in_the_right_direction(explained, log, code, told):
    first = explained(log).findings[0]
    assert (first.code, first.is_certain) == (code, False)
    assert told in first.message


@pytest.mark.parametrize(
    "log",
    [
        traceback("KeyError: 'learning_rate'", "plot(history.history['learning_rate'])"),
        traceback("TypeError: 'list' object is not callable", "model.metrics()"),
        traceback("AttributeError: 'Mine' object has no attribute 'add_metric'"),
    ],
)
def test_what_may_be_a_version_or_a_mistake_is_not_decided(explained, log):
    assert explained(log).verdict == "unrecognised"


def test_an_import_that_failed_earlier_does_not_take_the_blame(explained):
    earlier = traceback("AttributeError: _ARRAY_API not found", "import cv2")
    later = traceback("ModuleNotFoundError: No module named 'onnx'", "import onnx")
    assert [f.code for f in explained(earlier + later).findings] == [
        "package-missing",
        "numpy-2-abi",
    ]
    follows = traceback("ImportError: initialization failed", "import tensorflow")
    assert explained(earlier + follows).findings[0].code == "numpy-2-abi"


def test_an_error_that_a_notebook_only_quotes_did_not_occur(explained):
    log = f"""OSError                                   Traceback (most recent call last)
{SITE}/keras/utils/image_utils.py in load_img(path)
    110         raise ImportError('Could not import PIL.Image. '
    111                           'The use of `load_img` requires PIL.')
--> 112     img = pil_image.open(path)

OSError: cannot identify image file 'a.jpg'
"""
    assert explained(log).verdict == "program"


def test_a_name_is_not_said_to_be_in_a_release_that_the_table_does_not_list(explained):
    error = "ImportError: cannot import name 'path_helpers' from 'tensorflow.python.saved_model'"
    first = explained(traceback(error, "f()", ("tensorflow_estimator/a.py", "f()"))).findings[0]
    assert (first.code, "should have" in first.message) == ("keras-tf-version-skew", False)


MAMBA = """error    libmamba Could not solve for environment specs
    The following packages are incompatible
    ├─ keras =3 * is installable with the potential options
    └─ tensorflow =2.15 * is not installable because it requires
       └─ tensorflow-base [==2.15.0 cpu_py310h3c6a6a6_0|==2.15.0 cpu_py39he1df281_2], which requires
          └─ keras >=2.15,<2.16 *, which conflicts with any installable versions previously reported.
critical libmamba Could not solve for environment specs
"""
UV = "error: No solution found when resolving dependencies\n  cause: Because "


@pytest.mark.parametrize(
    ("log", "code", "told"),
    [
        (MAMBA, "keras-tf-version-skew", "tensorflow 2.15.0 needs keras>=2.15,<2.16"),
        (
            UV + "tensorflow==2.16.1 depends on numpy{python_full_version < '3.12'}>=1.23.5,<2.0.0"
            " and you require numpy>=2, we can conclude that your requirements are unsatisfiable.",
            "dependency-mismatch",
            "needs numpy>=1.23.5,<2.0.0",
        ),
        (UV + "tensorflwo was not found in the package registry", "package-unavailable", "flwo"),
        (UV + "of something new", "dependency-mismatch", "no versions of these packages"),
        ("ERROR: No matching distribution found for cv2", "package-unavailable", "opencv-python"),
        ("ERROR: No matching distribution found for pickle", "package-unavailable", "of Python"),
        (
            "Collecting numpy==1.19.5\n"
            + traceback("pip._vendor.pyproject_hooks._impl.BackendUnavailable: Cannot import 'x'"),
            "source-build-failed",
            "no wheel of numpy",
        ),
        (
            "tensorflow-gpu =2.15 * does not exist (perhaps a typo or a missing channel).\n"
            "critical libmamba Could not solve for environment specs",
            "no-wheel-for-python",
            "The channels have no tensorflow-gpu",
        ),
    ],
)
def test_a_refusal_names_what_is_wrong(explained, log, code, told):
    first = explained(log).findings[0]
    assert first.code == code
    assert told in f"{first.message} {first.advice}"


def test_a_guess_that_a_sign_confirms_outranks_a_symptom(explained):
    log = (
        "TypeError: Error when deserializing class 'SeparableConv2D' using config={}. Exception "
        "encountered: Unrecognized keyword arguments passed to SeparableConv2D: {'groups': 1}"
    )
    first = explained(log).findings[0]
    assert (first.code, first.is_certain) == ("keras-3", True)


def test_a_keyword_that_keras_passes_to_the_program_is_of_a_newer_keras(explained):
    caller = ("keras/engine/base_layer.py", "value = initializer(shape, dtype=dtype)")
    error = "TypeError: diagonal() got an unexpected keyword argument 'dtype'"
    assert explained(traceback(error, "f()", caller)).findings[0].code == "keras-3"


@pytest.mark.parametrize(
    ("error", "meant"),
    [
        (
            "ValueError: Unrecognized keyword arguments passed to Dense: {'activaton': 1}",
            "activation",
        ),
        ("ValueError: Argument(s) not recognized: {'learning_rte': 0.1}", "learning_rate"),
        (NOT_UNDERSTOOD.format("kernel_initialiser"), "kernel_initializer"),
        (
            "TypeError: EarlyStopping.__init__() got an unexpected keyword argument 'patiense'",
            "patience",
        ),
    ],
)
def test_a_mistyped_keyword_is_not_put_down_to_the_release(explained, error, meant):
    found = explained(traceback(error, "build()", KERAS_3))
    assert found.verdict == "program"
    assert found.findings[0].remedy == f"The nearest word in Keras is {meant}."


@pytest.mark.parametrize(
    ("keyword", "source"), [("init", "build()"), ("activaton", "load_model('a.h5')")]
)
def test_a_keyword_of_old_keras_or_of_a_saved_model_is_no_typing_mistake(
    explained, keyword, source
):
    error = f"ValueError: Unrecognized keyword arguments passed to Dense: {{'{keyword}': 1}}"
    assert explained(traceback(error, source, KERAS_3)).verdict == "environment"


@pytest.mark.parametrize(
    ("compiled", "installed", "code"),
    [("0x1000009", "0x2000000", "numpy-2-abi"), ("0x2000000", "0x1000009", "dependency-mismatch")],
)
def test_numpys_binary_interface_tells_which_side_is_newer(explained, compiled, installed, code):
    error = f"compiled against ABI version {compiled} but this version of numpy is {installed}"
    found = explained(f"RuntimeError: module {error}").findings[0]
    assert (found.code, found.is_certain) == (code, True)


@pytest.mark.parametrize(
    "words",
    [
        "Can not do batch_dot on inputs with shapes (None, 10, 10, 1152, 16) and (None, 10, 16)",
        "Dimensions must be equal, but are 1152 and 16 for 'digitcaps/add_2' (op: 'AddV2')",
    ],
)
def test_capsules_need_the_last_keras_with_the_old_batch_dot(explained, words):
    assert explained(f"ValueError: {words}").findings[0].change.packages == ("keras<2.2.5",)


def test_a_kernel_left_in_tensorflows_folder_is_not_the_projects_operation(explained):
    frame = 'File "/lib/site-packages/tensorflow/__init__.py", line 436, in <module>'
    error = "NotFoundError: undefined symbol: _ZN10tensorflow8OpKernel11TraceString"
    log = f"{frame}\n    _ll.load_library(_main_dir)\n{error}"
    assert explained(log).findings[0].code == "mixed-tensorflow"


@pytest.mark.parametrize(
    ("source", "change"),
    [
        ("if not _DISABLE_TRACKING.value:", '--tf 1.15 --with "keras<2.3"'),
        ("if _SYMBOLIC_SCOPE.value:", '--tf 2.2 --with "keras>=2.4,<2.5"'),
    ],
)
def test_keras_2_3_in_a_thread_gets_another_keras(explained, source, change):
    error = "AttributeError: '_thread._local' object has no attribute 'value'"
    log = traceback(error, "model.predict(x)", ("keras/engine/base_layer.py", source))
    assert str(explained(log).findings[0].change) == change


def test_the_switch_for_keras_2_without_tf_keras(explained):
    warning = "WARNING:tensorflow:Your environment has TF_USE_LEGACY_KERAS set to True, but you do"
    warning += " not have the tf_keras package installed.\n"
    error = traceback("ImportError: Keras cannot be imported. Check that it is installed.")
    assert explained(warning + error).findings[0].change.packages == ("tf-keras",)
    assert not explained(error).findings[0].change.packages


@pytest.mark.parametrize(
    "error",
    [
        "AttributeError: 'Sequential' object has no attribute '_is_graph_network'",
        "ValueError: Please initialize it with a layer. Received: <LSTM name=lstm, built=False>",
    ],
)
def test_an_object_of_keras_3_in_tf_keras(explained, error):
    log = traceback(error, "run(model)", ("tf_keras/src/saving/legacy/save.py", "check(model)"))
    assert explained(log).findings[0].change.keras == "2"


def raised_in(package, line, error):
    frame = f'  File "/e/site-packages/{package}/__init__.py", line 1, in <module>'
    return f"Traceback (most recent call last):\n{frame}\n    {line}\n{error}\n"


def test_keras_that_lacks_its_own_name_has_mixed_files(explained):
    error = "ImportError: cannot import name '_initialize_variables' from 'keras.src.backend'"
    cause = explained(raised_in("keras", "import models", error)).findings[0]
    assert "lacks its own" in cause.message and not cause.change


def test_releases_whose_names_are_not_listed_are_not_said_to_lack_one(explained_in, explained):
    holder = "tensorflow.python.pywrap_tensorflow_internal"
    error = f"AttributeError: module '{holder}' has no attribute 'TFE_ContextClearCaches'"
    log = raised_in("tensorflow_probability", "wrapped.TFE_ContextClearCaches", error)
    cause = explained(log).findings[0]
    assert not cause.is_certain and "does not know if TensorFlow 1.9 to" in cause.message
    assert explained_in(log, tensorflow="1.4.1").findings[0].is_certain


@pytest.mark.parametrize(
    ("module", "name", "span"),
    [
        ("ops.linalg.linear_operator_util", "matmul_with_broadcast", "1.5 to 1.13"),
        ("saved_model", "nested_structure_coder", "1.14 and later"),
        ("profiler", "trace", "2.3 and later"),
    ],
)
def test_inner_modules_that_packages_import_are_in_the_table(explained, module, name, span):
    error = f"ImportError: cannot import name '{name}' from 'tensorflow.python.{module}'"
    cause = explained(error).findings[0]
    assert cause.is_certain and f"is in TensorFlow {span}." in cause.message


@pytest.mark.parametrize(
    ("release", "flag"), [("2.15.1", "--with tf-keras"), ("2.19.1", "--keras 2")]
)
def test_a_missing_tf_keras_is_about_keras_3_only_where_that_is_installed(
    explained_in, release, flag
):
    log = raised_in("hub", "import tf_keras", "ModuleNotFoundError: No module named 'tf_keras'")
    assert explained_in(log, tensorflow=release).findings[0].command.endswith(flag)


def test_protobuf_that_is_not_found_is_not_said_to_lack_itself(explained):
    error = "ModuleNotFoundError: No module named 'google.protobuf'"
    cause = explained(raised_in("tensorflow", "import google.protobuf", error)).findings[0]
    assert cause.message.endswith("Python does not find it.")


def test_a_missing_module_of_tensorflow_s_family_gets_a_guess_and_no_command(explained):
    cause = explained("ModuleNotFoundError: No module named 'tensorflow_quantum'").findings[0]
    assert "probably named tensorflow-quantum" in cause.advice and not cause.change
