"""Graphs with an operation, or an attribute of one, that the running TensorFlow lacks."""

import pytest
import tomli
from packaging.specifiers import SpecifierSet

from tests.faults.test_reasoning import SITE, traceback
from tfenv.matrix.spans import Spans

UNREGISTERED = "NotFoundError: Op type not registered '{}' in binary running on host."
LOOKUP = ("tensorflow/python/framework/importer.py", "op_def = op_dict[node.op]")
ON_1 = "TensorFlow version: 1.15.5\n"
ON_2 = "TensorFlow version: 2.15.1\n"


@pytest.mark.parametrize(
    ("log", "code", "flags"),
    [
        (UNREGISTERED.format("RaggedBincount"), "model-from-newer-keras", '--tf ">=2.3"'),
        (UNREGISTERED.format("FusedBatchNormV3"), "model-from-newer-keras", '--tf ">=1.14"'),
        ("Loading failed: Op type not registered 'IteratorV2'", "model-from-newer-keras", "1.10"),
        ("ValueError: No op named AddV2 in defined operations.", "model-from-newer-keras", "1.5"),
        (
            "ValueError: NodeDef mentions attr 'explicit_paddings' not in Op<name=Conv2D; signature",
            "model-from-newer-keras",
            '--tf ">=1.14"',
        ),
        (
            traceback("KeyError: 'NonMaxSuppressionV5'", "load()", LOOKUP).replace(
                SITE, "/usr/lib/python3.6/site-packages"
            ),
            "model-from-newer-keras",
            '--tf ">=1.15"',
        ),
        (ON_2 + UNREGISTERED.format("GatherTree"), "tf1-code-on-tf2", "--tf 1.15"),
        (UNREGISTERED.format("Addons>Resampler"), "package-missing", "--with tensorflow-addons"),
        (UNREGISTERED.format("CaseFoldUTF8"), "package-missing", "--with tensorflow-text"),
        ("KeyError: 'SimpleMLLoadModelFromPath'", "package-missing", "decision-forests"),
    ],
)
def test_the_operation_gives_the_release_or_the_package(explained, log, code, flags):
    first = explained(log).findings[0]
    assert first.code == code
    assert flags in str(first.change)


def test_on_tensorflow_1_an_operation_of_contrib_needs_only_an_import(explained):
    first = explained(ON_1 + UNREGISTERED.format("GatherTree")).findings[0]
    assert not first.change and "Import the part of tf.contrib" in first.advice


def test_an_operation_of_no_release_is_not_put_down_to_a_newer_one(explained):
    first = explained(UNREGISTERED.format("NativeLstm2")).findings[0]
    assert (first.code, first.is_certain) == ("custom-op-abi", False)


def test_it_never_advises_the_release_that_is_running(explained):
    findings = explained(ON_2 + UNREGISTERED.format("RaggedBincount")).findings
    assert not any(each.change or each.is_certain for each in findings)


@pytest.mark.parametrize(
    "log",
    [
        "KeyError: 'UserName'",
        "KeyError: 'MatMul'",
        traceback("KeyError: 'FusedBatchNormV3'", "kind = kinds[name]"),
    ],
)
def test_a_key_of_another_dictionary_is_no_operation(explained, log):
    assert explained(log).verdict != "environment"


def test_each_advised_release_has_the_operation(explained, matrix):
    table = tomli.loads((matrix.folder / "operations.toml").read_text())["core"]
    spans = Spans(tuple(matrix.releases), "release")
    for span, names in table.items():
        change = explained(UNREGISTERED.format(max(names.split(), key=len))).findings[0].change
        if change.tf:
            wanted = SpecifierSet(change.tf if ">" in change.tf else f"=={change.tf}.*")
            assert {*wanted.filter(matrix.releases)} <= {*spans(span)}, span
        else:
            assert spans(span) == tuple(matrix.releases), span


@pytest.mark.parametrize(("name", "is_custom"), [("Correlation", True), ("NcclAllReduce", False)])
def test_an_operation_without_kernels_is_blamed_on_its_build_only_if_custom(
    explained, name, is_custom
):
    log = traceback(
        f"InvalidArgumentError: No OpKernel was registered to support Op '{name}' with these attrs."
        " Registered devices: [CPU,GPU], Registered kernels:\n  <no registered kernels>"
    )
    assert (explained(log).findings[0].code == "custom-op-abi") == is_custom
