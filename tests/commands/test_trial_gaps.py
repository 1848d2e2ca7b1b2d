"""--try in a project whose files need different releases."""

import json
import subprocess
import sys

import pytest
from packaging.version import Version

from tests.support.files import put
from tests.support.registry import PYTHON
from tfenv.commands.plan import plan_environment
from tfenv.commands.trial_gaps import release_for_failing_files
from tfenv.faults.parsing.frames import Frame
from tfenv.request.options import Options

OLD = (
    "import tensorflow as tf\nimport model\ntf.Session(tf.placeholder(tf.get_variable(tf.contrib)))"
)
NEW = "import tensorflow as tf\nwith tf.GradientTape() as tape:\n    tf.function(step)"


@pytest.mark.parametrize(
    ("path", "flags"),
    [
        ("src/new.py", "--tf 2.15"),
        ("new.py", "--tf 2.15"),
        ("/home/li/work/src/new.py", "--tf 2.15"),
        ("C:\\work\\src\\new.py", "--tf 2.15"),
        ("other/new.py", None),
        ("/env/lib/python3.7/site-packages/src/new.py", None),
        ("old.py", None),
    ],
)
def test_only_a_file_that_is_known_not_to_run_moves_the_release(project, matrix, path, flags):
    for name, code in {"old.py": OLD, "model.py": OLD, "src/new.py": NEW}.items():
        put(project / name, code)
    plan = plan_environment(Options(from_paths=".", cpu=True), project)
    assert plan.candidate.release.line == Version("1.15")
    frames, report = [Frame(path, 3, "")], plan.request.import_report
    found = release_for_failing_files(frames, report, Version("1.15.5"), matrix)
    assert (found and str(found.change)) == flags


def test_an_unknown_error_in_such_a_file_is_cured(project, registry):
    for version in ("2.17.1", "2.22.0"):
        module = {"tensorflow/__init__.py": f"__version__ = {version!r}"}
        registry.add_wheel("tensorflow-cpu", version, files=module)
    registry.add_wheel("numpy", "1.26.0")
    put(project / "requirements.txt", "tensorflow==2.17.1")
    demo = "import tensorflow as tf\nunused = lambda: tf.dtypes.experimental.int2\n"
    put(project / "demo.py", demo + "if tf.__version__ < '2.2':\n    raise RuntimeError('odd')")
    flags = ["--from", ".", "--python", PYTHON, "--cpu", "--no-verify", "--json"]
    command = [sys.executable, "-m", "tfenv", "create", *flags, "--try", "python demo.py"]
    trial = json.loads(subprocess.run(command, capture_output=True, text=True).stdout)["try"]
    assert trial["ok"]
    assert [change["flags"] for change in trial["changes"]] == ["--tf 2.22"]
