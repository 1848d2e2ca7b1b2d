"""The check of a build against the project's code, and the search for a better build."""

import pytest

from tests.support.files import imports, pins
from tests.support.registry import PYTHON
from tfenv.commands import building


@pytest.fixture
def checked(tfenv, write, registry, monkeypatch):
    """Creates with the check, and without the workload, which needs a real TensorFlow."""
    monkeypatch.setattr(building, "_verified", lambda *arguments: None)

    def run(files, *flags):
        write(files)
        outcome = tfenv("create", "--from", ".", "--python", PYTHON, *flags)
        assert outcome.status == 0, outcome.said
        return outcome

    return run


def offer(registry, version, code, name="lib"):
    registry.add_wheel(name, version, files={f"{name}/__init__.py": code})


def test_what_is_missing_is_reported_with_its_line_and_no_own_code_runs(checked, registry, project):
    offer(registry, "1.0", "def there(): pass")
    offer(registry, "1.0", "import os; os.abort()", "crash")
    files = {
        "requirements.txt": "tensorflow\nlib==1.0\ncrash==1.0",
        "a.py": "import crash, lib, mine\nimport absent\nlib.there().any\nlib.gone()\nabsent.x",
        "mine.py": "open(__file__ + '.ran', 'w')\ntry:\n  import optional\nexcept ImportError:\n  pass",
        "examples/b.py": "from lib import other",
    }
    missing = checked(files, "--json").json["project_check"]["missing"]
    assert {each["name"]: (each["origin"], each["is_main"]) for each in missing} == {
        "crash": ("a.py:1", True),
        "absent": ("a.py:2", True),
        "lib.gone": ("a.py:4", True),
        "lib.other": ("examples/b.py:1", False),
    }
    assert not (project / "mine.py.ran").exists()
    said = checked({}).said
    assert "but it lacks names" in said and "lib.gone (a.py:4): AttributeError" in said


@pytest.mark.parametrize("flags", [(), ("--prefix", "../elsewhere")])
def test_another_version_that_has_the_name_is_taken_and_kept(checked, registry, project, flags):
    for version, code in (("1.0", "old = 1"), ("2.0", "old = 1"), ("3.0", ""), ("4.0", "")):
        offer(registry, version, code)
    created = checked(
        {"requirements.txt": "tensorflow\nlib", "a.py": "import lib\nlib.old"}, "--json", *flags
    )
    assert (created.json["built"], created.json["project_check"]["missing"]) == (True, [])
    assert pins(project)["lib"]["version"] == "2.0"
    assert imports(created.json["prefix"], "lib; lib.old")
    assert "Up to date" in checked({}).said


def test_what_a_package_imports_and_does_not_require_is_added(checked, registry, project):
    offer(registry, "1.0", "import easydict")
    registry.add_wheel("easydict", "1.0", files={"easydict.py": ""})
    assert (
        "It has all 1"
        in checked({"requirements.txt": "tensorflow\nlib", "a.py": "import lib"}).said
    )
    assert "easydict" in pins(project)


def test_the_first_build_stays_where_the_other_cannot_be_had(checked, registry, project):
    offer(registry, "1.0", "import easydict")
    said = checked({"requirements.txt": "tensorflow\nlib", "a.py": "import lib"}).said
    assert "the build before it is kept" in said and "No module named 'easydict'" in said
    assert "easydict" not in (project / "envs/default/tfenv.toml").read_text()


def test_a_message_that_begins_on_its_second_line_is_shown(checked, registry):
    offer(registry, "1.0", "raise ImportError('\\nlib has moved.\\nInstall it.')")
    files = {"requirements.txt": "tensorflow\nlib==1.0", "a.py": "import lib"}
    (missing,) = checked(files, "--json").json["project_check"]["missing"]
    assert missing["error"] == "ImportError: lib has moved."


def test_the_search_reaches_the_last_version_with_an_earlier_first_number(
    checked, registry, project
):
    offer(registry, "3.10", "old = 1")
    for minor in range(12):
        offer(registry, f"4.{minor}", "")
    checked({"requirements.txt": "tensorflow\nlib", "a.py": "import lib\nlib.old"})
    assert pins(project)["lib"]["version"] == "3.10"


def test_a_version_with_requirements_of_its_own_is_built_to_see(checked, registry, project):
    registry.add_wheel("lib", "1.0", ["helper"], files={"lib.py": "import helper\nold = 1"})
    offer(registry, "1.0", "", "helper")
    offer(registry, "2.0", "")
    said = checked({"requirements.txt": "tensorflow\nlib", "a.py": "import lib\nlib.old"}).said
    assert pins(project)["lib"]["version"] == "1.0" and "lacks names" not in said
