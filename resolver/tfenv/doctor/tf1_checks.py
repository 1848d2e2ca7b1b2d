"""The TensorFlow 1 layer where it is installed, and code that would need it where it is not."""

import os
from collections.abc import Iterator
from pathlib import Path

from tfenv.base.errors import TfenvError
from tfenv.doctor.subject import CheckResult, Repair, Subject
from tfenv.importer.importer import Importer


def check_tf1_layer(subject: Subject) -> Iterator[CheckResult]:
    layer, broken = subject.tf1_layer, "tf1-layer-broken"
    if not layer:
        return
    if subject.tensorflow != layer.base:
        message = f"The TensorFlow 1 layer needs TensorFlow {layer.base}, not {subject.tensorflow}."
        package = subject.builds[-1].name if subject.builds else "tensorflow"
        yield subject.found(broken, message, Repair(build=f"{package}=={layer.base}"))
    elif subject.env.get("TFENV_NO_TF1"):
        found = subject.found(
            broken, "TFENV_NO_TF1 is set, which turns the TensorFlow 1 layer off."
        )
        yield found.changed(advice="Unset that variable.", command=None)
    else:
        gives = f"`import tensorflow` gives the API of {layer.version} on TensorFlow {layer.base}"
        yield subject.found("tf1-layer", f"This environment has the TensorFlow 1 layer: {gives}.")


def check_code(subject: Subject, folder: Path) -> Iterator[CheckResult]:
    """``folder`` is read only if it is the environment's project, or holds scripts itself."""
    if subject.prefix.has_tf1_layer or not (subject.tensorflow and subject.tensorflow.major > 1):
        return
    record = subject.prefix.record
    is_project = (record and Path(record.project) == folder) or any(folder.glob("*.py"))
    if not is_project or str(folder) == os.path.expanduser("~"):
        return
    try:
        importer = Importer([folder], (), folder, subject.matrix, [subject.platform.subdir])
        found = importer.interpret(None, None, (), may_move=True)
    except TfenvError:  # That is for `plan --from` to report.
        return
    signs = [each for each in found.import_report.signs if each.last and each.last.major == 1]
    if signs and found.may_need_tf1:
        uses = f"The code here is for TensorFlow 1: {signs[0].origin} has {signs[0].path}"
        yield subject.found("tf1-code-on-tf2", f"{uses}. This is TensorFlow {subject.tensorflow}.")
