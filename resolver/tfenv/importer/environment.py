"""An existing environment, as a project to take the packages from."""

from tfenv.base.requirements import TENSORFLOW_PACKAGES
from tfenv.importer.model import Entry, Reading
from tfenv.importer.pip_lines import add_requirement
from tfenv.matrix.tf1 import KERAS_PACKAGE, SOURCE_PACKAGE
from tfenv.prefix.prefix import Prefix

# Under the TensorFlow 1 layer, programs see these versions, and not those of its base build.
_STANDS_FOR = {SOURCE_PACKAGE: "tensorflow", KERAS_PACKAGE: "keras"}
_OF_THE_BASE = ("keras", "tensorboard", "tensorflow-estimator", *TENSORFLOW_PACKAGES)


def read_environment(reading: Reading, prefix: Prefix) -> None:
    origin, reading.snapshot = f"the environment {prefix.path.name}", True
    reading.files.append(origin)
    hidden = _OF_THE_BASE if prefix.has_tf1_layer else ()
    if python := prefix.python_line():
        reading.add(Entry("python", f"=={python}.*", origin))
    for each in prefix.distributions():
        if each.name in _STANDS_FOR:
            each = each._replace(name=_STANDS_FOR[each.name])
        elif each.name.startswith("tfenv-") or each.is_placeholder or each.name in hidden:
            continue
        requirement = f"{each.name}=={each.version.partition('+')[0]}"
        if each.commit:
            requirement = f"{each.name} @ {each.commit}"
        if each.editable:
            reading.report(origin, each.name, "left out, since it is installed from a folder")
        else:
            add_requirement(reading, requirement, origin, prefix.path)
    for record in prefix.conda_records():
        # Those that hold a Python package were met above, under their names on PyPI.
        if record.name != "python" and not record.build.startswith("py"):
            spec = f"{record.name}={record.version}"
            reading.add(Entry("conda", spec, origin, build=record.build))
