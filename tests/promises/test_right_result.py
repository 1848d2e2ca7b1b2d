"""What is reported as built is what was asked for."""

import shutil

import pytest

from tests.support.files import imports, pins, put, snapshot
from tests.support.registry import PYTHON, SITE, make_source_archive

OTHER_BUILD = {"tensorflow/__init__.py": "WHO = 'other'\n"}


@pytest.mark.parametrize(
    "way", ["tf-nightly", "brings-nightly", "renamed", "conda:tensorflow-base"]
)
def test_a_second_tensorflow_is_refused(tfenv, registry, link, way):
    registry.add_wheel("tf-nightly", "2.23.0", files=OTHER_BUILD)
    registry.add_wheel("brings-nightly", "1.0", ["tf-nightly"])
    registry.add_wheel("renamed", "1.0", files=OTHER_BUILD)
    registry.add_conda("tensorflow-base", "2.19.1", files={f"{SITE}/tensorflow/__init__.py": ""})
    outcome = tfenv("create", "--no-verify", "--python", PYTHON, "--with", way)
    assert (outcome.status in (1, 2), "TensorFlow" in outcome.said) == (True, True), outcome.said
    assert not link.exists()


@pytest.mark.parametrize("old", ["2.1.0.dev2", "0.1"])
def test_a_source_archive_is_better_than_an_ancient_version(lock, registry, project, old):
    registry.add_file("helper", *make_source_archive("helper", "1.0"))
    registry.add_wheel("models", "2.20.0", ["helper"])
    registry.add_wheel("models", old)
    lock("--with", "models")
    assert pins(project)["models"]["version"] == "2.20.0"


def test_uv_s_settings_for_other_work_change_nothing(create, registry, project, link, monkeypatch):
    registry.add_wheel("numpy", "2.1.0")
    create()
    clean = snapshot(project / "envs")
    shutil.rmtree(project / "envs")
    limits = str(put(project / "limits.txt", "numpy<2.1\n"))
    put(project / "uv.toml", 'resolution = "lowest"\nlink-mode = "symlink"\n')
    settings = {"CONSTRAINT": limits, "OVERRIDE": limits, "RESOLUTION": "lowest", "NO_BINARY": "1"}
    settings |= {"LINK_MODE": "symlink", "EXCLUDE_NEWER": "2001-01-01", "PYTHON": "/no/python"}
    for name, value in settings.items():
        monkeypatch.setenv(f"UV_{name}", value)
    create("--rebuild")
    assert snapshot(project / "envs") == clean
    shutil.rmtree(project.parent / "cache")
    assert imports(link, "numpy_stub")
