"""An existing environment, as a project to take the packages from."""

from tfenv.importer.model import Entry, Reading
from tfenv.importer.pip_lines import add_requirement
from tfenv.prefix.prefix import Prefix


def read_environment(reading: Reading, prefix: Prefix) -> None:
    origin, reading.snapshot = f"the environment {prefix.path.name}", True
    reading.files.append(origin)
    if python := prefix.python_line():
        reading.add(Entry("python", f"=={python}.*", origin))
    for each in prefix.distributions():
        if each.name.startswith("tfenv-") or each.is_placeholder:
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
