"""Names of the libraries that projects use beside TensorFlow."""

import pytest

from tests.faults.test_reasoning import traceback


def lacking(module, name):
    return f"AttributeError: module '{module}' has no attribute '{name}'"


@pytest.mark.parametrize(
    ("module", "name", "change"),
    [
        ("matplotlib.mlab", "normpdf", '--with "matplotlib<3.1"'),
        ("matplotlib.backends", "backend_qt4agg", '--with "matplotlib<3.5"'),
        ("matplotlib.backends.backend_tkagg", "NavigationToolbar2TkAgg", '--with "matplotlib<3.0"'),
        ("librosa.display", "waveplot", '--with "librosa<0.9"'),
        ("librosa", "output", '--python "<3.9" --with "librosa<0.8"'),
        ("networkx", "from_scipy_sparse_matrix", '--with "networkx<3.0"'),
    ],
)
def test_a_removed_name_gets_its_version_and_a_python_for_that(explained, module, name, change):
    assert str(explained(lacking(module, name)).findings[0].change) == change


@pytest.mark.parametrize(
    "module",
    [
        "sklearn.metrics",
        "PIL.Image",
        "matplotlib.pyplot",
        "matplotlib.animation",
        "skimage.metrics.simple_metrics",
        "scipy.io.wavfile",
        "matplotlib.backends.backend_pdf",
    ],
)
def test_a_module_that_was_not_imported_is_no_damage(explained, module):
    explanation = explained(lacking(*module.rsplit(".", 1)))
    assert explanation.verdict == "program"
    assert explanation.findings[0].advice == f"Add this line: import {module}"


def test_a_module_of_only_some_releases_may_just_lack_its_import(explained):
    finding = explained(lacking("sklearn", "impute")).findings[0]
    assert not finding.is_certain
    assert str(finding.change) == '--with "scikit-learn>=0.20"'
    assert finding.advice.endswith("add this line: import sklearn.impute")


def used_without_import(name):
    return traceback(lacking(*name.split(".")[:2]), f"{name}(data)")


def test_a_recent_name_in_a_module_that_was_not_imported_needs_only_the_import(explained):
    finding = explained(used_without_import("sklearn.metrics.balanced_accuracy_score")).findings[0]
    assert (finding.code, finding.advice) == ("user-code", "Add this line: import sklearn.metrics")


def test_a_removed_name_in_a_module_that_was_not_imported_needs_its_version_too(explained):
    finding = explained(used_without_import("scipy.misc.imread")).findings[0]
    assert str(finding.change).endswith('--with "scipy<1.3" --with pillow')
    assert finding.advice.endswith("add this line: import scipy.misc")


def test_no_import_is_offered_where_the_log_shows_a_release_without_it(explained):
    log = "x 1.0 requires y, but you have scikit-learn 0.19.2\n" + lacking("sklearn", "impute")
    finding = explained(log).findings[0]
    assert finding.is_certain
    assert "import" not in finding.advice


@pytest.mark.parametrize(("module", "name"), [("numpy", "random"), ("sklearn", "clone")])
def test_a_name_that_comes_with_its_package_is(explained, module, name):
    assert "should have" in explained(lacking(module, name)).findings[0].message


@pytest.mark.parametrize("module", ["cv2", "cv2.cv2"])
@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("cv", "OpenCV 2"),
        ("CV_AA", "OpenCV 2"),
        ("xfeatures2d", "contrib"),
        ("TrackerKCF_create", "contrib"),
    ],
)
def test_a_name_of_another_opencv_is_no_typing_mistake(explained, module, name, said):
    explanation = explained(lacking(module, name))
    assert explanation.verdict == "environment" and said in explanation.findings[0].message


def test_a_wrapper_of_gym_hides_an_attribute(explained):
    error = "AttributeError: 'TimeLimit' object has no attribute 'x_threshold'"
    cause = explained(traceback(error, "limit = env.x_threshold")).findings[0]
    assert "env.unwrapped" in cause.remedy and not cause.is_certain
