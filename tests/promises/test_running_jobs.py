"""A job keeps the build that it started in, until it ends."""

import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.support.files import put

JOB = """
import subprocess, sys
print("started", flush=True)
input()
import numpy_stub
child = [sys.executable, "-c", "import numpy_stub; print(numpy_stub.VERSION)"]
print(numpy_stub.VERSION, subprocess.check_output(child, text=True))
"""


@contextmanager
def running(*python):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*python, "-c", JOB], **pipes) as job:
        assert job.stdout.readline() == "started\n"
        try:
            yield job
        finally:
            job.kill()


@pytest.mark.parametrize("way", ["link", "run"])
def test_it_outlasts_every_create_and_clean(create, tfenv, registry, link, way):
    create()
    first = link.resolve()
    put(link / "results/model.h5")
    through_tfenv = [sys.executable, "-m", "tfenv", "run", "--", "python"]
    with running(*([link / "bin/python"] if way == "link" else through_tfenv)) as job:
        registry.add_wheel("numpy", "2.1.0")
        create("--with", "numpy==2.1.0")
        create("--rebuild")
        assert f"process {job.pid} is running" in tfenv("cache", "clean").said
        assert tfenv("remove", "default", "--json").json["error"]["code"] == "in-use"
        assert job.communicate("\n")[0].split() == ["2.0.0", "2.0.0"]
    tfenv("cache", "clean")
    assert (first.exists(), (link / "results/model.h5").exists()) == (False, True)


def test_it_outlasts_the_daily_commands(create, tfenv, registry, link):
    create()
    registry.add_wheel("extra", "1.0")
    registry.add_wheel("numpy", "2.1.0")
    with running(link / "bin/python") as job:
        for command in ("add extra", "upgrade numpy", "drop extra", "rollback"):
            assert tfenv(*command.split()).status == 0
        assert job.communicate("\n")[0].split() == ["2.0.0", "2.0.0"]


def test_a_prefix_is_not_rebuilt_under_a_job_and_a_killed_job_holds_nothing(create, tmp_path):
    create("--prefix", tmp_path / "env")
    with running(tmp_path / "env/bin/python"):
        assert create("--rebuild", status=3)["error"]["code"] == "in-use"
    assert create("--rebuild")["built"]


def test_a_job_on_another_node_counts_for_thirty_days(create, tfenv, link):
    create()
    mark = put(link.resolve() / ".tfenv-jobs/4242@node17")
    create("--rebuild")
    assert "process 4242 on node17" in tfenv("cache", "clean").said
    os.utime(mark, (0, mark.stat().st_mtime - 31 * 24 * 3600))
    tfenv("cache", "clean")
    assert not mark.parents[1].exists()
