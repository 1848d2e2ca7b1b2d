"""Real conda, with a plugin that treats terms of service as Anaconda's does.

Before a command, that one asks each active channel for its terms. It accepts them itself where
it takes the machine for CI, and otherwise stops.
"""

import pytest

pytestmark = pytest.mark.real
PLUGIN = """
import os, pathlib
from conda.base.context import context
from conda.exceptions import CondaError
from conda.plugins import hookimpl
from conda.plugins.types import CondaPreCommand

def check(command):
    home = pathlib.Path.home()
    (home / "checked").touch()
    if not any(os.environ["TERMS_OF"] in channel for channel in context.channels):
        return
    if os.environ.get("CI") != "true":
        raise CondaError("Terms of Service have not been accepted for the following channels.")
    (home / "accepted").touch()

@hookimpl
def conda_pre_commands():
    yield CondaPreCommand(name="terms", action=check, run_for={"create", "install", "search"})
"""


@pytest.fixture
def home(registry, conda_programs, tmp_path, monkeypatch):
    info = tmp_path / "plugin/terms-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: terms\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[conda]\nterms = terms\n")
    (info.parent / "terms.py").write_text(PLUGIN)
    (tmp_path / "home/.condarc").write_text(f"channels: [{registry.conda_url}/licensed]\n")
    monkeypatch.setenv("PYTHONPATH", str(info.parent))
    monkeypatch.setenv("CONDA_EXE", str(conda_programs / "conda"))
    monkeypatch.setenv("TFENV_ENGINE", "conda")
    monkeypatch.setenv("CI", "true")
    return tmp_path / "home"


def test_a_configured_channel_s_terms_play_no_part(home, create, monkeypatch):
    monkeypatch.setenv("TERMS_OF", "licensed")
    assert create("--cpu")["engine"] == "conda"
    assert ((home / "checked").exists(), (home / "accepted").exists()) == (True, False)


def test_the_terms_of_a_channel_in_use_are_left_to_the_user(home, create, monkeypatch):
    monkeypatch.setenv("TERMS_OF", "conda-forge")
    assert create("--cpu", status=3)["error"]["code"] == "channel-terms"
    assert not (home / "accepted").exists()
