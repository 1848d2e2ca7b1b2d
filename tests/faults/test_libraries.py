"""Names of the libraries that projects use beside TensorFlow."""

import pytest


def lacking(module, name):
    return f"AttributeError: module '{module}' has no attribute '{name}'"


@pytest.mark.parametrize(
    ("module", "name", "change"),
    [
        ("matplotlib.mlab", "normpdf", '--with "matplotlib<3.1"'),
        ("librosa.display", "waveplot", '--with "librosa<0.9"'),
        ("librosa", "output", '--python "<3.9" --with "librosa<0.8"'),
        ("networkx", "from_scipy_sparse_matrix", '--with "networkx<3.0"'),
    ],
)
def test_a_removed_name_gets_its_version_and_a_python_for_that(explained, module, name, change):
    assert str(explained(lacking(module, name)).findings[0].change) == change


@pytest.mark.parametrize("module", ["sklearn.metrics", "PIL.Image", "matplotlib.pyplot"])
def test_a_module_that_was_not_imported_is_no_damage(explained, module):
    explanation = explained(lacking(*module.split(".")))
    assert explanation.verdict == "program"
    assert explanation.findings[0].advice == f"Add this line: import {module}"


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
