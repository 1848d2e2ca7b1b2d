"""After each fault the previous environment and files are intact, and a second run finishes."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from collections import Counter

import pytest

from tests.support.files import imports, snapshot
from tests.support.needs import require
from tests.support.registry import PYTHON

CREATE = [sys.executable, "-m", "tfenv", "create", "--no-verify", "--with", "extra"]
# One file for each engine. The wheel's failure comes after conda's part is done.
VICTIMS = {"conda": "/setuptools-60.0-h0_0.tar.bz2", "wheel": "/extra-1.0-py3-none-any.whl"}


@pytest.fixture
def before(create, registry, project, monkeypatch):
    """A working environment, and an update that needs one new conda package and one wheel."""
    create()
    registry.add_conda_library("setuptools", "60.0")
    registry.add_wheel("setuptools", "60.0")
    path = registry.add_wheel(
        "extra", "1.0", ["setuptools<70"], {"extra_stub.py": f"# {os.urandom(30000).hex()}"}
    )
    registry.add_metadata(path)
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    return snapshot(project / "envs"), (project / ".envs/default").resolve()


def assert_intact_and_then_finished(before, project, registry, victim):
    assert (snapshot(project / "envs"), (project / ".envs/default").resolve()) == before
    assert imports(project / ".envs/default", "numpy_stub")
    registry.misbehave = None
    done = {
        path
        for path in registry.downloads()
        if not path.endswith(victim) and "setuptools-60.0-py3" not in path
    }
    registry.requests.clear()
    assert subprocess.run(CREATE, capture_output=True).returncode == 0
    assert imports(project / ".envs/default", "extra_stub")
    assert not done & set(registry.downloads())
    assert len(list(project.glob(".envs/.store/default/[0-9]*"))) == 2


def serve_badly(registry, victim, how):
    def misbehave(handler):
        if not handler.path.endswith(victim):
            return False
        content = (registry.root / handler.path.lstrip("/")).read_bytes()
        if isinstance(how, int):
            handler.send_error(how)
        elif how != "dropped":
            handler.send_response(200)
            handler.send_header("Content-Length", str(len(content)))
            handler.end_headers()
            handler.wfile.write(
                registry.altered(content) if how == "wrong-hash" else content[: len(content) // 2]
            )
            handler.wfile.flush()
            if how == "stalled":
                handler.rfile.read(1)
        return True

    registry.misbehave = misbehave


@pytest.mark.parametrize("victim", VICTIMS)
@pytest.mark.parametrize(
    ("how", "code"),
    [
        (404, "not-found"),
        pytest.param(429, "server-busy", marks=pytest.mark.slow),
        pytest.param(503, "server-busy", marks=pytest.mark.slow),
        ("dropped", "network"),
        pytest.param("stalled", "network", marks=pytest.mark.slow),
        pytest.param("truncated", "network", marks=pytest.mark.slow),
        ("wrong-hash", "hash-mismatch"),
    ],
)
def test_a_server_that_misbehaves(
    before, create, project, registry, victim, how, code, monkeypatch
):
    monkeypatch.setenv("TFENV_NETWORK_TIMEOUT", "3" if how == "stalled" else "60")
    serve_badly(registry, VICTIMS[victim], how)
    error = create("--with", "extra", status=3)["error"]
    assert error["code"] == code, error
    monkeypatch.delenv("TFENV_NETWORK_TIMEOUT")
    assert_intact_and_then_finished(before, project, registry, VICTIMS[victim])


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("step", ["repodata.json", "/extra/", *VICTIMS.values(), "/verifying"])
@pytest.mark.slow
def test_a_signal_at_any_step(before, project, registry, monkeypatch, step, sent):
    monkeypatch.setenv("TFENV_NETWORK_TIMEOUT", "600")
    reached, hung_up = threading.Event(), threading.Event()

    def hold(handler):
        if handler.path.endswith(step):
            reached.set()
            try:
                handler.rfile.read(1)
            finally:
                hung_up.set()
        return handler.path.endswith(step)

    registry.misbehave = hold
    (project / "tensorflow.py").write_text(
        f"import urllib.request as u; u.urlopen('{registry.url}/verifying')"
    )
    command, env = (
        [word for word in CREATE if word != "--no-verify"],
        {**os.environ, "PYTHONPATH": str(project)},
    )
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
        assert reached.wait(120)
        process.send_signal(sent)
        said = process.stderr.read()
    assert hung_up.wait(60), "an engine outlived tfenv"
    assert (process.returncode, "Interrupted" in said, "Traceback" in said) == (
        (130, True, False) if sent == signal.SIGINT else (-9, False, False)
    )
    assert_intact_and_then_finished(before, project, registry, step)


def test_two_creates_at_once_build_once(before, project, registry):
    registry.requests.clear()
    processes = [
        subprocess.Popen(CREATE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        for _ in range(2)
    ]
    assert [process.wait() for process in processes] == [0, 0]
    assert Counter(registry.downloads())[f"/simple/extra{VICTIMS['wheel']}"] == 1
    assert len(list(project.glob(".envs/.store/default/[0-9]*"))) == 2


def test_too_little_space_is_noticed_before_downloading(
    before, create, project, registry, monkeypatch
):
    usage = shutil.disk_usage(project)
    with monkeypatch.context() as patched:
        patched.setattr(shutil, "disk_usage", lambda path: usage._replace(free=10))
        error = create("--with", "extra", status=3)["error"]
    assert (error["code"], "TFENV_CACHE_DIR" in error["hints"][0]) == ("disk-full", True)
    assert not any(path.endswith(VICTIMS["conda"]) for path in registry.requests)
    assert_intact_and_then_finished(before, project, registry, "nothing")


def test_a_disk_that_really_fills(before, project, registry, tmp_path):
    """The index gives no sizes, so the estimate cannot foresee it, as with a quota."""
    require(subprocess.run(["unshare", "-rm", "true"]).returncode == 0, "mount namespaces")
    registry.add_wheel("large", "1.0", files={"large.txt": "x" * 3_000_000})
    script = 'mkdir "$0" && mount -t tmpfs -o size=1m none "$0" && TFENV_ENVS_DIR=$0 exec "$@"'
    command = ["unshare", "-rm", "sh", "-c", script, tmp_path / "small", *CREATE, "--with", "large"]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert (finished.returncode, "The disk or the quota is full" in finished.stderr) == (3, True), (
        finished.stderr
    )
    assert_intact_and_then_finished(before, project, registry, "nothing")


def test_everything_large_goes_where_the_variables_say(
    engine, create, tfenv, project, tmp_path, monkeypatch
):
    monkeypatch.setenv("TFENV_ENVS_DIR", str(tmp_path / "scratch"))
    create()
    create("--rebuild")
    assert (project / ".envs/default").resolve().is_relative_to(tmp_path / "scratch")
    assert not [path for path in snapshot(tmp_path / "home") if "numpy" in path or "pip-25" in path]
    (tmp_path / "cache/uv").mkdir()
    kinds = [entry["what"] for entry in tfenv("cache", "--json").json["entries"] if entry["bytes"]]
    assert {"wheels", "superseded default"} < set(kinds)
    assert tfenv("cache", "clean").status == 0
    assert tfenv("cache", "--json").json["entries"] == []
    assert (tmp_path / "cache/uv").is_dir()
    assert imports(
        project / ".envs/default", f"numpy_stub, sys; assert sys.version.startswith({PYTHON!r})"
    )
