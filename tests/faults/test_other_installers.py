"""Refusals of Poetry, PDM, pixi, pip-compile, setuptools, and of old pip, mamba and conda."""

import pytest

POETRY_CONFLICT = """\
Because demo depends on tensorflow (2.12.0) which depends on protobuf \
(>=3.20.3,<4.21.0 || >4.21.0,<5.0.0dev), protobuf is required.
So, because demo depends on protobuf (3.19.6), version solving failed.
"""
POETRY_BUILD = """\
PEP517 build of a dependency failed
    | Traceback (most recent call last):
    |   File "<string>", line 31, in <module>
    | ModuleNotFoundError: No module named 'pkg_resources'
Note: This error originates from the build backend, and is likely not a problem with poetry \
but one of the following issues with grpcio (1.32.0)
"""
POETRY_NO_VERSION = """\
Because demo depends on pandas (1.9.9) which doesn't match any versions, version solving failed.
"""
POETRY_RANGE = """\
Because no versions of tensorflow match {}
 and tensorflow (2.15.0rc0) depends on numpy (>=1.23.5,<2.0.0), tensorflow (2.15.0rc0) is forbidden.
And because tensorflow (2.15.0) depends on numpy (>=1.23.5,<2.0.0), tensorflow is forbidden.
So, because demo depends on both tensorflow (==2.15.*) and numpy (^2.1.0), version solving failed.
"""
POETRY_PINS = """\
Because tensorflow[and-cuda] (2.16.1) depends on nvidia-nccl-cu12 (2.19.3)
 and torch (2.4.0) depends on nvidia-nccl-cu12 (2.20.5), tensorflow is incompatible with torch.
So, because demo depends on both tensorflow (2.16.1) and torch (2.4.0), version solving failed.
"""
POETRY_PYTHON = """\
The current project's supported Python range ({}) is not compatible with some of the required \
packages Python requirement:
  - tensorflow requires Python >=3.10, so it will not be installable for Python >=3.9,<3.10

Because demo depends on tensorflow (2.21.0) which requires Python >=3.10, version solving failed.
"""
PDM_CONFLICT = """\
ERROR: Unable to find a resolution for tensorflow
because of the following conflicts:
  tensorflow<2.15,>=2.14.0; platform_system != "Darwin" (from tensorflow-text@2.14.0)
  tensorflow==2.15.0 (from project)
[ResolutionError]: Unable to find a resolution
"""
PDM_NO_VERSION = """\
ERROR: Unable to find a resolution for tensorflow
Please make sure the package name is correct.
[ResolutionError]: Unable to find a resolution
"""
PDM_BUILD = """\
add h5py failed:
Traceback (most recent call last):
ModuleNotFoundError: No module named 'Cython'
[InstallationError]: Some package operations failed.
"""
PIXI_CONFLICT = """\
  ╰─▶ Cannot solve the request because of: tensorflow 2.15.* cannot be
      installed because there are no viable options:
      └─ tensorflow-base 2.15.0 would require
         └─ {}, for which no candidates were found.
"""
PIXI_BESIDE = PIXI_CONFLICT.format("python >=3.9,<3.10.0a0") + (
    "      └─ libgrpc 1.54.3, which conflicts with the versions reported above.\n"
)
PIXI_NO_VERSION = """\
  ╰─▶ Cannot solve the request because of: No candidates were found for
      cudatoolkit 12.1.*.
"""
PIP_COMPILE = """\
pip._vendor.resolvelib.resolvers.exceptions.ResolutionImpossible: \
[RequirementInformation(requirement=SpecifierRequirement('keras==3.3.3'), parent=None), \
RequirementInformation(requirement=SpecifierRequirement('keras<2.16,>=2.15.0'), \
parent=LinkCandidate('file:///wheels/tensorflow-2.15.0-cp311-cp311-linux_x86_64.whl (from file:///wheels/)'))]
"""
EGG = """\
Traceback (most recent call last):
  File "/tmp/easy_install-bwwcd725/h5py-2.7.0/setup.py", line 167, in <module>
  File "/v/lib/python3.8/site-packages/setuptools/sandbox.py", line 142, in resume
    type, exc = map(pickle.loads, self._saved)
ModuleNotFoundError: No module named 'Cython'
"""
NO_EGG = "error: Could not find suitable distribution for Requirement.parse('{}')"
DISCARDED = """\
WARNING: Discarding file:///index/{}-2.0.0.tar.gz#sha256=cbb8 (from file:///index/). \
Command errored out with exit status 1: python setup.py egg_info Check the logs
ERROR: No matching distribution found for pycocotools==2.0.0
"""
OLD_CONDA = """\
UnsatisfiableError: The following specifications were found to be incompatible with each other:
Output in format: Requested package -> Available versions
Package {} conflicts for:
{}
"""
OF_PYTHON = """\
tensorflow=1.14 -> python_abi=3.6[build=*_cp36m] -> python[version='3.6.*|>=3.6,<3.7.0a0']
python=3.9"""
OF_H5PY = "tensorflow=2.4 -> tensorflow-base==2.4.3=py39h23a8cbf_0 -> h5py=2.10\nh5py=3.3"
NO_GLIBC = """\
PackagesNotFoundError: The following packages are not available from current channels:

  - __glibc[version='>=2.17,<3.0.a0']
"""
OLD_MAMBA = "Encountered problems while solving:\n  - {}\n"
NEED = OLD_MAMBA.format(
    "package tensorflow{} requires {}, but none of the providers can be installed"
)
BASE = "-base-2.8.0-cpu_py38hdf8f09a_0"


@pytest.mark.parametrize(
    ("log", "code", "said"),
    [
        (POETRY_CONFLICT, "protobuf-mismatch", "!=4.21.0,<5.0.0dev, and you ask for protobuf==3"),
        (POETRY_BUILD, "source-build-failed", "no wheel of grpcio"),
        (POETRY_NO_VERSION, "package-unavailable", "no pandas==1.9.9"),
        (POETRY_RANGE.format(">2.15.0,<2.16"), "dependency-mismatch", "2.15.0 needs numpy"),
        (POETRY_RANGE.format("<2.15.0rc0"), "dependency-mismatch", "you ask for numpy^2.1.0"),
        (POETRY_PINS, "torch-tf-nvidia-wheel-conflict", "2.4.0 needs nvidia-nccl-cu12==2.20.5"),
        (POETRY_PYTHON.format(">=3.9,<3.10"), "no-wheel-for-python", "allows only >=3.9,<3.10"),
        (POETRY_PYTHON.format(">=3.9,<4.0"), "dependency-mismatch", "every Python"),
        (PDM_NO_VERSION.replace("tensorflow", "tensorrt-libs"), "tensorrt-libs-extra", "extra"),
        (PDM_CONFLICT, "companion-version-skew", "you ask for tensorflow==2.15.0"),
        (PDM_NO_VERSION, "no-wheel-for-python", "of the project's versions"),
        (PDM_BUILD, "source-build-failed", "no wheel of h5py"),
        (PIXI_CONFLICT.format("numpy >=1.22,<2.0a0"), "dependency-mismatch", "numpy>=1.22,<2.0a0"),
        (PIXI_CONFLICT.format("python >=3.9,<3.10.0a0"), "no-wheel-for-python", "2.15 for the"),
        (PIXI_BESIDE, "dependency-mismatch", "needs libgrpc=1.54.3"),
        (PIXI_NO_VERSION, "package-unavailable", "channels have no cudatoolkit==12.1"),
        (PIP_COMPILE, "keras-tf-version-skew", "keras<2.16,>=2.15.0, and you ask for keras==3.3.3"),
        (OLD_CONDA.format("python", OF_PYTHON), "no-wheel-for-python", "for Python 3.9"),
        (OLD_CONDA.format("h5py", OF_H5PY), "dependency-mismatch", "2.4.3 needs h5py==2.10"),
        (NO_GLIBC, "glibc-too-old", "glibc is older"),
        (DISCARDED.format("pycocotools"), "source-build-failed", "no wheel of pycocotools"),
        (DISCARDED.format("other"), "package-unavailable", "no pycocotools==2.0.0"),
        ("Double requirement given: six==1.16.0 (already in six)", "dependency-mismatch", "twice"),
        (
            "error: distribution tensorflow==2.8.1 @ registry+file:///index can't be installed",
            "no-wheel-for-python",
            "tensorflow==2.8.1",
        ),
        (EGG, "source-build-failed", "no wheel of h5py"),
        (NO_EGG.format("tensorflow-gpu==1.4.0"), "no-wheel-for-python", "Python 2.7 to 3.6"),
        (NO_EGG.format("tensorflow-text==1.15.0"), "companion-no-wheel-for-platform", "==1.15.0"),
        (
            "error: six 1.16.0 is installed but six~=1.15.0 is required by {'tensorflow'}",
            "dependency-mismatch",
            "tensorflow needs six~=1.15.0, and 1.16.0 is installed",
        ),
        (
            "pkg_resources.ContextualVersionConflict: (protobuf 4.21.1 (/v/site-packages),"
            " Requirement.parse('protobuf<3.20,>=3.9.2'), {'tensorflow'})",
            "protobuf-mismatch",
            "needs protobuf<3.20,>=3.9.2, and 4.21.1 is installed",
        ),
        (NEED.format(BASE, "numpy >=1.19.2,<1.20"), "dependency-mismatch", "numpy>=1.19.2,<1.20"),
        (NEED.format(BASE, "libprotobuf >=3.19.4,<3.20.0a0"), "protobuf-mismatch", "2.8.0 needs"),
        (NEED.format(BASE, "python_abi 3.6.* *_cp36m"), "no-wheel-for-python", "this Python"),
        (
            NEED.format(
                "-2.8.0-cpu_py38h66f0ec1_0", "tensorflow-estimator 2.8.0 cpu_py38h4e23bc6_0"
            ),
            "keras-tf-version-skew",
            "needs tensorflow-estimator==2.8.0",
        ),
        (
            NEED.format(
                "-2.10.0-cpu_py310hd1aba9c_0", "tensorflow-base 2.10.0 cpu_py310hc537a0e_0"
            ),
            "dependency-mismatch",
            "does not say which",
        ),
        (
            OLD_MAMBA.format("nothing provides requested tensorflow 1.15**"),
            "no-wheel-for-python",
            "no tensorflow==1.15.* for",
        ),
        (
            OLD_MAMBA.format("nothing provides requested tensorflow 2.10 cuda*"),
            "no-wheel-for-python",
            "no tensorflow==2.10 of the build cuda* for",
        ),
        (
            "PackagesNotFoundInChannelsError: The following packages are not available from "
            "current channels:\n\n  - tensorflow==2.11=cuda112py310h_0\n",
            "no-wheel-for-python",
            "no tensorflow==2.11 of the build cuda112py310h_0 for",
        ),
        (
            "Found conflicts! Looking for incompatible packages.\nUnsatisfiableError: Conda could "
            "not find a compatible set of packages to satisfy the requested specifications.\n",
            "dependency-mismatch",
            "classic solver does not say which",
        ),
    ],
)
def test_the_cause_is_named(explained, log, code, said):
    cause = explained(log).findings[0]
    assert cause.code == code and said in cause.message


@pytest.mark.parametrize(
    ("ending", "verdict"),
    [
        ("critical libmamba Shell not initialized", "environment"),
        (
            "EnvironmentLocationNotFound: Not a conda environment: /opt/conda/envs/demo",
            "environment",
        ),
        ("job.sh: line 4: python: command not found", "environment"),
        ("job.sh: line 4: ./train.sh: Permission denied", "unrecognised"),
    ],
)
def test_a_command_that_did_not_start_is_not_harmless(explained, ending, verdict):
    noise = "I tensorflow/core/util/port.cc:113] oneDNN custom operations are on.\n"
    assert explained(noise).verdict == "harmless"
    assert explained(noise + ending).verdict == verdict


def test_one_version_without_wheels_does_not_hide_a_conflict_of_the_others(explained):
    log = (
        "error: No solution found when resolving dependencies\n"
        "  cause: Because pydantic>=2.5.0,<=2.12.0 depends on typing-extensions>=4.6.1, we can "
        "conclude that pydantic<2.12.1 depends on typing-extensions>=4.6.1.\n"
        "And because pydantic==2.12.1 has no usable wheels and tensorflow==2.13.0 depends on "
        "typing-extensions>=3.6.6,<4.6.0, we can conclude that pydantic>=2.5.0 and "
        "tensorflow==2.13.0 are incompatible.\n"
        "And because you require tensorflow==2.13.0 and pydantic>=2.5, we can conclude that your "
        "requirements are unsatisfiable.\n"
    )
    assert "tensorflow 2.13.0 needs typing-extensions" in explained(log).findings[0].message


@pytest.mark.parametrize(("second", "is_told"), [("==2.15.0", True), (">=2.15", False)])
def test_two_requests_for_one_package_are_the_cause_only_if_they_clash(explained, second, is_told):
    log = (
        "The conflict is caused by:\n"
        "    The user requested tensorflow==2.16.1\n"
        f"    The user requested tensorflow{second}\n"
    )
    messages = [each.message for each in explained(log).findings]
    assert (f"You ask for both tensorflow==2.16.1 and tensorflow{second}." in messages) == is_told


@pytest.mark.parametrize(
    ("log", "severity"),
    [
        (
            "The conflict is caused by:\n    The user requested grpcio==1.44.0\n"
            "    tensorflow 2.5.3 depends on grpcio~=1.34.0\nERROR: ResolutionImpossible\n",
            "fatal",
        ),
        ("error: No solution found when resolving dependencies\n", "fatal"),
        (
            "tensorflow 2.5.3 requires grpcio~=1.34.0, but you have grpcio 1.44.0 which is "
            "incompatible.\nSuccessfully installed grpcio-1.44.0\n",
            "degraded",
        ),
    ],
)
def test_a_conflict_is_fatal_where_it_stops_the_install(explained, log, severity):
    cause = explained(log).findings[0]
    assert (cause.code, cause.severity) == ("dependency-mismatch", severity)


def test_a_range_of_pythons_that_is_too_wide_does_not_blame_the_running_one(explained):
    log = POETRY_PYTHON.format(">=3.9,<4.0").replace("installable", "satisfied")
    for pasted in (log, log.partition("\n\n")[0]):
        (cause,) = explained(pasted).findings
        assert "Narrow the project's Python" in cause.advice


@pytest.mark.parametrize(
    ("log", "code"),
    [
        ("CondaError: Failed to write to /tmp/pkgs/a.conda\n  errno: 28", "disk-full"),
        ("CondaError: Failed to write to /opt/pkgs/a.conda\n  errno: 13", "python-not-writable"),
        ("error: Failed to download `a`\n  Caused by: 磁盘空间不足。 (os error 112)", "disk-full"),
    ],
)
def test_an_error_of_the_system_is_known_by_its_number(explained, log, code):
    assert explained(log).findings[0].code == code


def test_zsh_refuses_the_extras_of_any_package(explained):
    assert "in quotes" in explained("zsh: no matches found: pitch-tool[tf]").findings[0].advice


def test_a_package_for_another_system(explained):
    log = "Encountered problems while solving:\n  - nothing provides __linux needed by view-0.6-h_1"
    assert "another operating system" in explained(log).findings[0].message


def test_a_python_that_an_early_poetry_refuses_is_no_conflict_of_packages(explained):
    log = (
        "Because tensorflow (1.8.0) depends on tensorboard (>=1.8.0,<1.9.0)\n"
        "and tensorboard (1.8.0) requires Python >= 2.7, != 3.0.*\n"
        " and no versions of tensorboard match >1.8.0,<1.9.0, tensorboard is forbidden.\n"
        "So, because app depends on tensorflow (^1.8), version solving failed.\n"
    )
    first = explained(log).findings[0]
    assert first.code == "no-wheel-for-python"
    assert first.message.startswith("tensorboard 1.8.0 needs Python >=2.7,!=3.0.*, and")
