"""After a kill at any change on disk, the next run finishes and nothing partial is left.

A few changes are drawn for each command. TFENV_TEST_STOPS=1000 takes them all.
"""

import os
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.doctor.conftest import Environment
from tests.support.files import imports, pins, put, snapshot
from tests.support.registry import PYTHON

STOPS = int(os.environ.get("TFENV_TEST_STOPS", 3))
PARTIAL = re.compile(r"\.(partial|new|tfenv-(previous|deleting|kept-[0-9]+))$|^pending$")


@pytest.fixture
def stops(tmp_path, request):
    """Yields each time that the command has been killed. The caller restores its start."""

    def stopped(number, arguments):
        script = Path(__file__).with_name("stopping.py")
        command = [sys.executable, script, tmp_path, str(number), *arguments()]
        return subprocess.run(command, capture_output=True, text=True)

    def each(arguments):
        whole = stopped(0, arguments)
        assert whole.returncode == 0, whole.stderr
        numbers = range(1, int(whole.stderr.split()[-1]) + 1)
        yield "the end"
        for number in random.Random(request.node.name).sample(numbers, min(STOPS, len(numbers))):
            # The count varies a little from run to run.
            assert stopped(number, arguments).returncode in (-9, 0)
            yield number
            assert [path for path in tmp_path.rglob("*") if PARTIAL.search(path.name)] == [], number

    return each


def test_create_of_a_changed_request(stops, create, tfenv, registry, place, link, tmp_path):
    versions = ["1.0", "2.0"]
    for version in versions:
        registry.add_wheel("extra", version)
    create(*place, "--with", "extra==2.0")
    create("--rebuild")
    put(link / "results/model.h5", "mine")

    def arguments():
        return ["create", "--no-verify", "--rebuild", "--with", f"extra=={versions[0]}"]

    for stop in stops(arguments):
        assert place or imports(link, "extra_stub"), stop
        assert create("--with", f"extra=={versions[0]}")["changed_by_hand"] is None, stop
        assert imports(link, f"extra_stub; assert extra_stub.VERSION == {versions[0]!r}"), stop
        assert (link / "results/model.h5").read_text() == "mine", stop
        assert len(list(tmp_path.rglob("model.h5"))) <= 3, stop
        assert tfenv("lock", "--check").status == 0, stop
        versions.reverse()


@pytest.mark.slow
def test_a_first_create(stops, create, tfenv, place, project, link):
    names = ["e0"]
    for stop in stops(
        lambda: ["create", names[-1], "--no-verify", "--python", PYTHON, "--cpu", *place]
    ):
        created = create(names[-1], "--cpu", *place)
        folder = Path(created["prefix"]).resolve()
        assert imports(folder, "numpy_stub") and not created["changed_by_hand"], stop
        assert (tfenv("remove", names[-1]).status, folder.exists()) == (0, False), stop
        names.append(f"e{len(names)}")


def test_add(stops, create, tfenv, registry, link):
    files = {"extra/__init__.py": "import extra.inner", "extra/inner.py": ""}
    registry.add_wheel("extra", "1.0", files=files)
    create("--cpu")
    for stop in stops(lambda: ["add", "extra"]):
        assert imports(link, "numpy_stub"), stop
        added = tfenv("add", "extra", "--json").json
        assert added["ok"] and not added["changed_by_hand"] and imports(link, "extra"), stop
        assert tfenv("lock", "--check").status == 0, stop
        assert not tfenv("drop", "extra", "--json").json["left_behind"], stop
        assert not imports(link, "extra") and tfenv("cache", "clean").status == 0, stop


def test_rollback(stops, create, tfenv, registry, link):
    registry.add_wheel("extra", "1.0")
    create("--cpu")
    create("--with", "extra")
    for stop in stops(lambda: ["rollback"]):
        assert imports(link, "numpy_stub"), stop
        assert tfenv("rollback").status == 0 == tfenv("lock", "--check").status, stop
        assert imports(link, "extra_stub") == ("extra" in pins(link.parents[1])), stop


@pytest.mark.slow
def test_remove(stops, create, tfenv, place, link, tmp_path):
    create(*place)
    for stop in stops(lambda: ["remove", "default", "--json"]):
        assert tfenv("remove", "default").status == 0, stop
        assert not os.path.lexists(link), stop
        built = [path for path in tmp_path.rglob("*") if path.name in ("bin", ".tfenv.json")]
        assert [path for path in built if "cache" not in path.parts] == [], stop
        create(*place)


@pytest.mark.parametrize("stopped", ["--fix", "--undo"])
def test_a_repair_and_its_undoing(stops, tfenv, registry, project, stopped):
    env = Environment(project / "venv")
    env.add_tensorflow("2.10.1", requires=["numpy>=1.20"])
    env.add("numpy", "2.0.0", files={"numpy/__init__.py": "2", "numpy/_core/new.py": ""})
    registry.add_wheel("numpy", "1.26.4", files={"numpy/__init__.py": "1", "numpy/core/old.py": ""})
    put(env.prefix / ".lock")
    before = snapshot(env.prefix)
    fix = ["doctor", "./venv", "--fix", "--yes", "--no-verify"]
    undo = ["doctor", "./venv", "--undo", "--json"]

    def arguments():
        assert stopped == "--fix" or tfenv(*fix).status == 0
        return fix if stopped == "--fix" else undo

    for stop in stops(arguments):
        if stopped == "--fix":
            assert "internal" not in tfenv(*fix).said, stop
            assert (env.site / "numpy/__init__.py").read_text() == "1", stop
        undone = tfenv(*undo).json
        assert undone["ok"] or undone["error"]["code"] == "nothing-to-undo", stop
        assert snapshot(env.prefix) == before, stop
