"""No advice leads to the versions that are already there."""

import random

import pytest
from packaging.requirements import Requirement

from tests.faults.test_reasoning import traceback
from tfenv.matrix.names import name_table

KERAS_TENSOR = "ValueError: A KerasTensor cannot be used as input to a TensorFlow function"
NOT_EAGER = "RuntimeError: numpy() is only supported when eager execution is enabled"


@pytest.mark.parametrize(
    ("release", "change"), [("2.19.1", "--tf 2.15"), ("2.15.1", ""), ("2.8.4", "")]
)
def test_older_code_is_sent_only_to_an_older_release(explained_in, release, change):
    finding = explained_in(KERAS_TENSOR, tensorflow=release).findings[0]
    assert (finding.code, str(finding.change)) == ("keras-3", change)
    assert finding.is_certain == bool(change)
    assert change or finding.command == "tfenv create --from ."


def test_tensorflow_2_is_not_blamed_for_being_1(explained_in):
    assert explained_in(NOT_EAGER, tensorflow="1.15.5").findings[0].code == "tensorflow-too-old"
    explanation = explained_in(NOT_EAGER, tensorflow="2.15.1")
    assert explanation.verdict == "unrecognised"
    assert "disable_eager_execution" in explanation.findings[0].advice


def test_a_package_at_the_version_that_cures_it_casts_doubt_on_the_log(explained_in):
    log = "AttributeError: _ARRAY_API not found"
    assert explained_in(log, numpy="2.1.3").findings[0].is_certain
    finding = explained_in(log, numpy="1.26.4").findings[0]
    assert (finding.is_certain, finding.command) == (False, None)
    assert "there already" in finding.advice


@pytest.mark.parametrize("module", ["keras", "numpy", "scipy", "sklearn", "cv2"])
def test_the_range_for_a_missing_name_holds_no_version_that_lacks_it(matrix, explained, module):
    table, checked = name_table(matrix.folder, module), 0
    changing = [
        (path, name, table.versions_in(namespace.listed & ~having))
        for path in table.paths
        if path.islower() and "._" not in path and (namespace := table.namespace(path))
        for name, having in namespace.names.items()
        if having != namespace.listed and namespace.listed == table.everywhere
    ]
    for path, name, lacking in random.Random(0).sample(changing, 25):
        log = f"AttributeError: module '{path}' has no attribute '{name}'"
        for finding in explained(log).findings[:1]:
            for wanted in map(Requirement, finding.change.packages[:1]):
                assert not list(wanted.specifier.filter(lacking)), log
                checked += 1
    assert checked > 15


def test_a_newer_python_rules_out_the_early_releases(explained):
    error = "AttributeError: module 'tensorflow' has no attribute 'data'"
    assert explained(error).findings[0].code == "tensorflow-too-old"
    assert explained(f"{error}. Did you mean: 'test'?").findings[0].code == "mixed-tensorflow"


def test_tf_version_came_with_1_13(explained_in):
    error = "AttributeError: module 'tensorflow' has no attribute 'version'"
    log = traceback(error, "print(tf.version.VERSION)")
    assert str(explained_in(log, tensorflow="1.12.3").findings[0].change) == '--tf ">=1.13"'
    assert explained_in(log, tensorflow="2.8.4").findings[0].code == "mixed-tensorflow"


@pytest.mark.parametrize("module", ["tensorflow_core", "keras._tf_keras", "keras.api._v2"])
def test_a_missing_module_is_no_sign_of_the_releases_that_have_it(explained, matrix, module):
    log = traceback(f"ModuleNotFoundError: No module named '{module}'", f"import {module}.x")
    explanation = explained(log)
    assert explanation.facts.releases == tuple(matrix.releases)


def test_a_name_in_a_log_need_not_be_a_valid_one(explained):
    explanation = explained("mine 1.0 requires odd-, which is not installed.")
    assert explanation.findings[0].code == "package-missing"
