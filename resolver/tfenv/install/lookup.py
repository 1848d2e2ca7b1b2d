"""Finding the environment that a name, a path or the absence of both means."""

import os
import shutil
from pathlib import Path

from tfenv.base.errors import BadInput, Hint
from tfenv.install.store import Store
from tfenv.prefix.prefix import Prefix
from tfenv.request.project import Project, is_valid_name


def built_prefix(project: Project, name: str | None) -> Prefix:
    """One of the project's finished environments, by its real path."""
    name = project.choose(name)
    prefix = Store(project, name).current()
    if prefix and prefix.usable_record:
        return prefix
    if not prefix and name not in project.names() and project.names():
        raise project.unknown(name)
    state = "was moved or damaged" if prefix else "has not been built here"
    hint = Hint("Build it", f"tfenv create {name}")
    raise BadInput("unknown-environment", f"The environment {name} {state}.", [hint])


def find_prefix(given: str | Path | None, project: Project) -> Prefix:
    """Any environment. A name wins over a folder of the same name; ./NAME is the folder."""
    if given is None:
        return _active_prefix(project) or built_prefix(project, None)
    text, path = str(given), Path(os.path.expanduser(given)).absolute()
    if is_valid_name(text) and text in (*project.names(), *Store.names(project)):
        return built_prefix(project, text)
    if os.path.isdir(path) and Prefix(path).python.exists():
        return Prefix(path.resolve())
    if os.path.isdir(path):
        raise BadInput("unknown-environment", f"{text} is not an environment: it has no Python.")
    program = path if os.path.isfile(path) else Path(shutil.which(text) or "")
    if program.name.lower().startswith(("python", "pypy")):
        return Prefix.of_python(program.absolute())
    if os.path.isfile(path):
        raise BadInput("unknown-environment", f"{text} is not a Python executable.")
    if is_valid_name(text):
        raise project.unknown(text)
    raise BadInput("unknown-environment", f"There is no environment or Python at {text}.")


def _active_prefix(project: Project) -> Prefix | None:
    """Passes over one without TensorFlow, such as tfenv's own, where the project has one."""
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        python = Prefix(Path(os.environ.get(variable) or os.devnull)).python
        if python.exists():
            prefix = Prefix.of_python(python)
            has_tensorflow = any(any(site.glob("tensorflow*")) for site in prefix.site_folders)
            return prefix if has_tensorflow or not Store.names(project) else None
    return None
