import contextlib
import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings
from packaging.version import Version

from tests.support import standin
from tests.support.registry import PYTHON, Registry
from tfenv.base.values import Platform
from tfenv.cli.app import run
from tfenv.commands import plan as planning
from tfenv.machine.model import Machine
from tfenv.matrix.load import shipped_matrix
from tfenv.request import machine_flags

ROOT, ORIGINAL = Path(__file__).parents[1], dict(os.environ)
ENGINES = os.environ.get("TFENV_TEST_ENGINES")

# A background job ignores SIGINT, and so would the children that tests send it to.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("TFENV_TEST_EXAMPLES", 60)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests that are marked slow")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        items[:] = [item for item in items if not is_slow(item)]


def is_slow(item):
    """conda takes seconds to start, so of the tests for each engine it gets only the contract."""
    engine = item.callspec.params.get("engine") if hasattr(item, "callspec") else None
    is_further = engine == "conda" and item.path.parent.name != "engines"
    return is_further or item.get_closest_marker("slow") is not None


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def said(self):
        """Everything printed, without the line breaks of wrapping."""
        return " ".join(f"{self.out} {self.err}".split())


def run_tfenv(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = run([str(argument) for argument in arguments])
    return Outcome(status, out.getvalue(), err.getvalue())


@pytest.fixture(scope="session")
def matrix():
    return shipped_matrix()


@pytest.fixture(autouse=True)
def own_settings(request, tmp_path, monkeypatch):
    """No test reads or writes the user's settings, except that the real ones keep pip's."""
    if request.node.get_closest_marker("real") and "registry" not in request.fixturenames:
        return
    prefixes = ("PIP_", "UV_", "CONDA", "MAMBA", "TFENV_", "XDG_")
    for name in [
        name for name in os.environ if name.startswith(prefixes) or "proxy" in name.lower()
    ]:
        monkeypatch.delenv(name)
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CONFIG_DIRS", str(tmp_path / "home/system"))


@pytest.fixture(scope="session")
def conda_programs(tmp_path_factory):
    """The folder with real conda, mamba and micromamba, installed from conda-forge if need be."""
    prefix = Path(ENGINES or tmp_path_factory.mktemp("engines"))
    if not (prefix / "bin/conda").exists():
        subprocess.run(
            [sys.executable, "-m", "tools.install_engines", prefix],
            cwd=ROOT,
            env=ORIGINAL,
            check=True,
        )
    return prefix / "bin"


@pytest.fixture(
    params=[
        "rattler",
        *(pytest.param(name, marks=pytest.mark.real) for name in ("conda", "micromamba")),
        pytest.param("mamba", marks=[pytest.mark.real, pytest.mark.slow]),
    ]
)
def engine(request, registry, tmp_path, monkeypatch):
    """Each engine in turn, as the one that tfenv is told to use."""
    if request.param != "rattler":
        program = request.getfixturevalue("conda_programs") / request.param
        monkeypatch.setenv("CONDA_EXE" if request.param == "conda" else "MAMBA_EXE", str(program))
        monkeypatch.setenv("MAMBA_ROOT_PREFIX", str(tmp_path / "home/mamba"))
    monkeypatch.setenv("TFENV_ENGINE", request.param)
    return request.param


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty project folder, which is the working directory."""
    folder = tmp_path / "my project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "CUDA_VISIBLE_DEVICES"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def tfenv(project, monkeypatch):
    """The command line, in this process, on a machine that has no GPU whatever the host has."""
    bare = Machine(platform=Platform.LINUX, glibc=Version("2.35"), avx=True)
    monkeypatch.setattr(machine_flags, "local_machine", lambda matrix, answer: bare)
    monkeypatch.setattr(planning, "ask_driver", lambda meanwhile: None)
    return run_tfenv


@pytest.fixture
def lock(tfenv, registry):
    def run_lock(*flags, status=0):
        outcome = tfenv("lock", "--python", PYTHON, *flags)
        assert outcome.status == status, outcome.said
        return outcome

    return run_lock


@pytest.fixture
def create(tfenv, registry):
    def run_create(*flags, status=0, verify=False):
        outcome = tfenv(
            "create", "--python", PYTHON, "--json", *flags, *([] if verify else ["--no-verify"])
        )
        assert outcome.status == status, outcome.said
        return outcome.json

    return run_create


@pytest.fixture
def live_tfenv(project):
    """The command line, asking whatever driver the environment leads to."""
    return run_tfenv


@pytest.fixture
def with_gpu(monkeypatch):
    """Puts the stand-in driver on the library path."""

    def install(*arguments, **keywords):
        for name, value in standin.variables(*arguments, **keywords).items():
            monkeypatch.setenv(name, value)

    return install


@pytest.fixture
def registry(own_settings, tmp_path, monkeypatch):
    """A conda channel and a package index on loopback, which the engines are pointed at."""
    with Registry(tmp_path / "registry") as served:
        served.stock()
        for name, value in served.variables(tmp_path).items():
            monkeypatch.setenv(name, value)
        yield served
