import pytest


@pytest.fixture(params=["store", "prefix", "scratch"])
def place(request, tmp_path, monkeypatch, registry):
    """The flags for each place in which an environment can be built."""
    if request.param == "scratch":
        monkeypatch.setenv("TFENV_ENVS_DIR", str(tmp_path / "scratch"))
    return ["--prefix", tmp_path / "chosen/env"] if request.param == "prefix" else []


@pytest.fixture
def link(project):
    return project / ".envs/default"
