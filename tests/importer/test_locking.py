"""A project's age, the least move and inferred packages, with real engines on loopback."""

import pytest

from tests.support.files import pins
from tests.support.registry import PYTHON, make_source_archive

FROM = ("--from", ".")
AGED = (*FROM, "--age", "2026-12-05")
TENSORFLOW = "tensorflow==2.22.0\n"


def versions(project, *names):
    return [pins(project).get(name, {}).get("version") for name in names]


def offer(registry, name, *numbers, requires=()):
    for number in numbers:
        registry.add_wheel(name, number, requires)


def test_packages_are_of_the_day_and_later_only_where_they_must_be(lock, write, registry, project):
    offer(registry, "app", "1", "2", requires=["indirect", "forced>=2"])
    for name in ("indirect", "forced", "young", "pinned"):
        offer(registry, name, "1", "2", "3")
    later = {"app-2": "2026-12-20", "indirect-2": "2026-12-06", "indirect-3": "2026-12-07"}
    later |= {"forced-2": "2027-06-01", "forced-3": "2029-01-01", "young": "2029-01-01"}
    registry.date({**later, "pinned-3": "2029-01-01"})
    write({"requirements.txt": TENSORFLOW + "app\nyoung\npinned==3"})
    lock(*AGED)
    names = "app", "indirect", "forced", "young", "pinned"
    assert versions(project, *names) == ["1", "1", "2", "1", "3"]
    lock("--check")
    lock("--age", "none")
    assert versions(project, *names) == ["2", "3", "3", "3", "3"]


def test_a_source_archive_of_the_day_is_taken_unless_it_does_not_build(
    lock, write, registry, project
):
    registry.add_file("plain", *make_source_archive("plain", "1.0"))
    registry.add_file(
        "broken", "broken-1.0.tar.gz", make_source_archive("broken", "1.0", "1 / 0")[1]
    )
    offer(registry, "plain", "2.0")
    offer(registry, "broken", "2.0")
    registry.date({"plain-2": "2030-01-01", "broken-2": "2030-01-01"})
    write({"requirements.txt": TENSORFLOW + "plain\nbroken"})
    lock(*AGED)
    assert versions(project, "plain", "broken") == ["1.0", "2.0"]


def test_an_index_with_no_dates_does_not_stop_the_lock(lock, write, registry, project):
    offer(registry, "tool", "1", "2")
    write({"requirements.txt": TENSORFLOW + "tool"})
    assert "gives no upload dates" in lock(*AGED).said
    assert versions(project, "tool") == ["2"]


def test_the_pin_with_the_shortest_way_moves_and_only_that_far(lock, write, registry, project):
    offer(registry, "base", *"123456")
    offer(registry, "app", "1")
    offer(registry, "app", *"2345", requires=["base>=2"])
    offer(registry, "other", "1", "2")
    write({"requirements.txt": TENSORFLOW + "app==5\nbase==1\nother==1"})
    assert "base==1 (requirements.txt:3) did not fit, and became 2" in lock(*FROM).said
    assert versions(project, "app", "base", "other") == ["5", "2", "1"]
    lock("--no-loosen", "--upgrade", status=1)


def test_a_pin_that_the_plan_frees_and_one_that_is_gone_move_least_too(
    lock, write, registry, project
):
    offer(registry, "numpy", "1.26.0", "2.0.2", "2.3.0")
    offer(registry, "gone", "1.0", "1.2", "1.3", "2.0")
    write({"requirements.txt": TENSORFLOW + "numpy==1.20.0\ngone==1.1"})
    lock(*FROM)
    assert versions(project, "numpy", "gone") == ["2.0.0", "1.2"]


def test_a_compiled_pin_with_no_wheel_here_moves_to_the_nearest_that_has(
    lock, write, registry, project
):
    here = f"cp{PYTHON.replace('.', '')}-none-manylinux1_x86_64"
    registry.add_wheel("fast", "1", tag="cp27-none-manylinux1_x86_64")
    registry.add_file("fast", "fast-1.tar.gz", make_source_archive("fast", "1", "1 / 0")[1])
    for number in "23":
        registry.add_wheel("fast", number, tag=here)
    write({"requirements.txt": TENSORFLOW + "fast==1"})
    lock(*FROM)
    assert versions(project, "fast") == ["2"]


def test_what_was_inferred_never_stops_the_lock(lock, write, registry, project):
    offer(registry, "pyyaml", "6.0")
    offer(registry, "pydot", "1.0")
    offer(registry, "scipy", "1.16.0")
    code = "import yaml, tqdm, pydot, scipy.stats\nscipy.stats.mvn.mvnun"
    write({"requirements.txt": TENSORFLOW, "a.py": code + "\nimport scipy.misc\nscipy.misc.face()"})
    said = lock(*FROM, "--no-loosen").said
    assert versions(project, "pyyaml", "tqdm", "scipy") == ["6.0", None, "1.16.0"]
    assert "tqdm (import tqdm in a.py:1) is left out" in said
    assert "conda:graphviz (import pydot in a.py:1) is left out" in said
    assert '"import yaml in a.py" = [' in (project / "envs/default/tfenv.toml").read_text()
    lock("--check")


def test_an_inferred_package_goes_where_another_holds_its_module(lock, write, registry, project):
    offer(registry, "opencv-python", "4.12", "5.0")
    offer(registry, "opencv-python-headless", "4.12", "5.0")
    offer(registry, "augment", "1", requires=["opencv-python-headless"])
    write({"requirements.txt": TENSORFLOW + "augment", "a.py": "import cv2\ncv2.CascadeClassifier"})
    lock(*FROM)
    assert versions(project, "opencv-python", "opencv-python-headless") == [None, "4.12"]


@pytest.mark.parametrize(("keras", "added"), [("3.12.0", "2.22.0"), ("2.15.0", None)])
def test_a_dependency_that_cannot_use_keras_3_gets_tf_keras(
    lock, write, registry, project, keras, added
):
    offer(registry, "keras", keras)
    offer(registry, "tf-keras", "2.22.0")
    offer(registry, "transformers", "4.40.0")
    offer(registry, "app", "1", requires=["transformers", "keras"])
    write({"requirements.txt": TENSORFLOW + "app"})
    lock(*FROM)
    assert versions(project, "tf-keras") == [added]


def test_a_need_is_not_taken_back_to_do_without_a_source_archive(lock, write, registry, project):
    offer(registry, "app", "1")
    offer(registry, "app", "2", requires=["plain==1.0"])
    registry.add_file("plain", *make_source_archive("plain", "1.0"))
    offer(registry, "plain", "2.0")
    registry.date({})
    write({"requirements.txt": TENSORFLOW + "app"})
    lock(*AGED)
    assert versions(project, "app", "plain") == ["2", "1.0"]


def test_an_inferred_package_is_not_compiled(lock, write, registry, project):
    registry.add_wheel("dlib", "1", tag="cp27-none-win_amd64")
    registry.add_file("dlib", *make_source_archive("dlib", "1"))
    write({"requirements.txt": TENSORFLOW, "a.py": "import dlib"})
    assert "has no wheel of it" in lock(*FROM).said
    assert versions(project, "dlib") == [None]


EXPORT = "dependencies:\n  - tensorflow=2.22.0=py_0\n  - picker_ui=0.3=py37_2\n  - tool=1=py_0\n"


def test_a_package_of_an_export_that_only_conda_has_is_left_out(lock, write, registry, project):
    offer(registry, "tool", "1", "2")
    write({"environment.yml": EXPORT})
    assert "picker-ui (environment.yml:3) is left out" in " ".join(lock(*FROM).said.split())
    assert versions(project, "tool") == ["1"]
    assert "picker" not in str(lock("--check", "--json").json["plan"]["pip"])


@pytest.mark.parametrize(("code", "flags"), [("import picker_ui", ()), ("", ("--no-loosen",))])
def test_it_stops_the_lock_if_it_is_imported_or_nothing_may_move(
    lock, write, registry, code, flags
):
    offer(registry, "tool", "1")
    write({"environment.yml": EXPORT, "a.py": code})
    assert "comes from environment.yml:3" in lock(*FROM, *flags, status=1).said


NAMES = "astor attrs blinker cffi chardet click cycler dill gast idna jinja2 lxml mock pytz six"
UNUSED = NAMES.split()


@pytest.mark.parametrize(
    ("unused", "code", "flags", "is_left_out"),
    [
        (UNUSED, "import tensorflow", (), True),
        (UNUSED, "import own_build", (), False),
        (UNUSED, "import tensorflow", ("--no-loosen",), False),
        (UNUSED, "", (), False),
        (UNUSED[:3], "import tensorflow", (), False),
    ],
)
def test_a_freeze_may_lose_an_unused_package_that_no_index_has(
    lock, write, registry, project, unused, code, flags, is_left_out
):
    for name in [*unused, "rare"]:
        offer(registry, name, "1", "2")
    listed = "".join(f"{name}==1\n" for name in ["own-build", "rare", *unused])
    write({"requirements.txt": TENSORFLOW + listed, "a.py": code})
    said = " ".join(lock(*FROM, *flags, status=0 if is_left_out else 1).said.split())
    assert ("not imported) is left out, since the main index" in said) == is_left_out
    if is_left_out:
        assert versions(project, "rare", "six") == ["1", "1"]
        lock("--check")


@pytest.mark.parametrize(
    ("code", "requires", "taken"),
    [("import tensorflow", [], None), ("import odd_name", [], "2"), ("import six", ["rare"], "2")],
)
def test_a_freeze_s_pin_moves_only_if_something_may_need_it(
    lock, write, registry, project, code, requires, taken
):
    for name in ["toolz", *UNUSED]:
        offer(registry, name, "1", requires=requires)
    offer(registry, "rare", "2")
    listed = "".join(f"{name}==1\n" for name in ["rare", "toolz", *UNUSED])
    write({"requirements.txt": TENSORFLOW + listed, "a.py": code})
    said = " ".join(lock(*FROM).said.split())
    assert versions(project, "rare") == [taken]
    assert ("is left out" in said, "became 2" in said) == (not taken, bool(taken))


def test_an_archive_is_fetched_once_from_an_index_with_no_cache_headers(
    lock, write, registry, monkeypatch
):
    monkeypatch.setattr(registry, "tells_of_caching", False)
    registry.add_file("plain", *make_source_archive("plain", "1.0"))
    write({"requirements.txt": TENSORFLOW + "plain==1.0"})
    lock(*FROM)
    assert sum(path.endswith(".tar.gz") for path in registry.requests) == 1


def test_an_archive_that_does_not_build_is_traced_to_its_line(lock, write, registry):
    registry.add_file("broken", *make_source_archive("broken", "1.0", "1 / 0"))
    offer(registry, "app", "1", requires=["broken"])
    write({"requirements.txt": TENSORFLOW + "app"})
    said = " ".join(lock(*FROM, status=3).said.split())
    assert "app comes from requirements.txt:2" in said
    assert "--without app " in said and "--with conda:broken " in said


def test_a_need_for_archives_does_not_lead_back_to_one_that_is_broken(lock, registry, project):
    registry.add_file("gui", *make_source_archive("gui", "1.0", "1 / 0"))
    registry.add_file("gui", *make_source_archive("gui", "2.0", requires=["helper"]))
    registry.add_file("helper", *make_source_archive("helper", "1.0"))
    lock("--with", "gui")
    assert versions(project, "gui", "helper") == ["2.0", "1.0"]


def test_an_indirect_need_is_no_pre_release_for_want_of_an_archive(lock, registry, project):
    offer(registry, "app", "1", requires=["config>=1.3"])
    offer(registry, "config", "1.3", requires=["parser==4.9"])
    offer(registry, "parser", "4.13")
    offer(registry, "config", "1.4rc1")
    registry.add_file("parser", *make_source_archive("parser", "4.9"))
    lock("--with", "app")
    assert versions(project, "config", "parser") == ["1.3", "4.9"]


def test_a_pre_release_does_not_hide_the_newest_release(lock, registry, project):
    offer(registry, "config", "0.1", "1.4rc1")
    offer(registry, "config", "1.3", requires=["parser"])
    registry.add_file("parser", *make_source_archive("parser", "4.9"))
    lock("--with", "config")
    assert versions(project, "config") == ["1.3"]


def export_of(*pins):
    lines = [f"  - {pin}=py_0\n" for pin in ("tensorflow=2.22.0", *pins)]
    return {"environment.yml": "dependencies:\n" + "".join(lines)}


def test_one_conflict_in_an_export_moves_only_the_required_package(lock, write, registry, project):
    offer(registry, "scipy", "1", requires=["joblib<2"])
    offer(registry, "scipy", "2")
    offer(registry, "joblib", "1", "2", "3")
    registry.add_file("librosa", *make_source_archive("librosa", "1.0"))
    offer(registry, "librosa", "2.0")
    write(export_of("scipy=1", "joblib=2", "librosa=1.0"))
    assert lock(*FROM).said.count("did not fit") == 1
    assert versions(project, "scipy", "joblib", "librosa") == ["1", "1", "1.0"]


@pytest.mark.parametrize("flags", [(), ("--loosen",)])
def test_pins_without_wheels_do_not_hide_which_pin_has_the_shortest_way(
    lock, write, registry, project, flags
):
    offer(registry, "base", "1", "2")
    offer(registry, "early", "1")
    offer(registry, "early", *"2345", requires=["base==2"])
    offer(registry, "late", "1", requires=["base==1"])
    offer(registry, "late", "2")
    plain = ["plain-a", "plain-b", "plain-c"]
    for name in plain:
        registry.add_file(name, *make_source_archive(name.replace("-", "_"), "1.0"))
    needs = [f"{plain[0]}==1.0", "early==5", "late==1", *(f"{name}==1.0" for name in plain[1:])]
    write({"requirements.txt": TENSORFLOW + "\n".join(needs)})
    lock(*FROM, *flags)
    assert versions(project, "early", "late") == ["5", "2"]


def test_an_export_s_pin_is_not_built_if_the_package_is_compiled(lock, write, registry, project):
    registry.add_file("scipy", *make_source_archive("scipy", "1"))
    registry.add_wheel("scipy", "2", tag=f"cp{PYTHON.replace('.', '')}-none-manylinux1_x86_64")
    write(export_of("scipy=1"))
    lock(*FROM)
    assert versions(project, "scipy") == ["2"]


def test_an_export_s_pin_moves_before_another_package_is_compiled(lock, write, registry, project):
    here = f"cp{PYTHON.replace('.', '')}-none-manylinux1_x86_64"
    registry.add_wheel("scipy", "1", tag="cp27-none-manylinux1_x86_64")
    registry.add_file("scipy", *make_source_archive("scipy", "1"))
    registry.add_wheel("scipy", "2", ["joblib>=2"], tag=here)
    offer(registry, "joblib", "1", "2")
    write(export_of("scipy=1", "joblib=1"))
    lock(*FROM)
    assert versions(project, "scipy", "joblib") == ["2", "2"]


def test_tf_keras_is_that_of_the_release_whatever_the_age(lock, write, registry, project):
    offer(registry, "tf-keras", "2.15.0", "2.22.0")
    registry.date({"tf_keras-2.22": "2030-01-01"})
    write({"requirements.txt": TENSORFLOW})
    lock(*AGED, "--keras", "2")
    assert versions(project, "tf-keras") == ["2.22.0"]
