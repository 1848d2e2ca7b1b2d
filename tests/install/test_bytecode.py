import os
import sys

import pytest

from tfenv.install.bytecode import provide_bytecode


@pytest.fixture
def environment(tmp_path):
    """Its Python logs each start. Sources are links to one file, as they are to the cache."""
    (tmp_path / "source.py").write_text("VALUE = 1\n")

    def build(name, source="source.py"):
        prefix = tmp_path / name
        site, python = prefix / "site", prefix / "bin/python"
        (site / "tensorflow").mkdir(parents=True)
        os.link(tmp_path / source, site / "tensorflow/__init__.py")
        python.parent.mkdir()
        start = f'touch "{prefix}/started"; PYTHONPATH="{site}" exec "{sys.executable}" -c "$3"'
        python.write_text(f"#!/bin/sh\n{start}\n")
        python.chmod(0o755)
        provide_bytecode(python, site, tmp_path / "cache/kept")
        (compiled,) = site.glob("tensorflow/__pycache__/*.pyc")
        return (prefix / "started").exists(), compiled.stat().st_ino

    return build


def test_a_second_environment_links_the_first_one_s_bytecode(environment):
    started, file = environment("first")
    assert (started, environment("second")) == (True, (False, file))


def test_bytecode_of_other_sources_is_made_again(environment, tmp_path):
    _, old = environment("first")
    (tmp_path / "other.py").write_text("VALUE = 22\n")
    started, new = environment("second", "other.py")
    assert (started, new != old, environment("third", "other.py")) == (True, True, (False, new))
