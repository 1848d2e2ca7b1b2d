"""create over a poor line, with the real engines. Here a few megabytes count as large."""

import base64
import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from tests.support.files import imports
from tests.support.poor_line import PoorLine, large_wheel
from tfenv.install import line as lines

SIZE = 6_000_000


@pytest.fixture
def small_limit(monkeypatch):
    monkeypatch.setattr(lines, "LARGE_BYTES", SIZE // 2)


def large_files(folder, ending):
    return [path for path in folder.rglob(f"*{ending}*") if path.stat().st_size > SIZE // 2]


def test_a_wheel_is_sent_once_and_kept_only_unpacked(create, registry, tmp_path, small_limit):
    wheel = large_wheel(registry, SIZE)
    registry.misbehave = line = PoorLine(wheel, drops_after=SIZE // 12)
    assert imports(create("--with", "large")["prefix"], "large_stub")
    assert imports(create("second", "--with", "large")["prefix"], "large_stub")
    assert line.drops >= 10 and line.sent == wheel.stat().st_size
    assert large_files(tmp_path / "cache", ".whl") == []


@pytest.mark.slow
def test_a_smaller_wheel_is_taken_over_when_uv_loses_the_line(create, registry):
    registry.misbehave = PoorLine(large_wheel(registry, SIZE), drops_after=SIZE // 4)
    assert imports(create("--with", "large")["prefix"], "large_stub")


def test_a_conda_package(create, registry, engine, project, tmp_path, small_limit):
    text = base64.b64encode(os.urandom(SIZE)).decode()
    registry.add_conda("large", "1.0", files={"share/large.txt": text})
    (package,) = registry.conda_root.rglob("large-*")
    registry.misbehave = line = PoorLine(package, drops_after=SIZE // 12)
    create("--with", "conda:large")
    create("--rebuild")
    prefix = project / ".envs/default"
    assert (prefix / "share/large.txt").read_text() == text
    assert line.drops >= 10 and line.sent == package.stat().st_size
    record = json.loads((prefix / "conda-meta/large-1.0-h0_0.json").read_text())
    assert record["url"].startswith(registry.conda_url)
    assert large_files(tmp_path, ".tar.bz2") == [package]


def test_a_download_goes_on_after_a_kill(lock, create, registry, tmp_path):
    wheel = large_wheel(registry, lines.LARGE_BYTES)
    lock("--cpu", "--with", "large")
    registry.misbehave = line = PoorLine(wheel, rate=4e6)
    command = [sys.executable, "-m", "tfenv", "create", "--no-verify"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as first:
        while line.sent < len(line.content) * 0.6 and first.poll() is None:
            time.sleep(0.02)
        first.kill()
    registry.misbehave = line = PoorLine(wheel)
    assert imports(create()["prefix"], "large_stub")
    assert 0 < line.sent < len(line.content) * 0.8


def test_a_full_disk_is_named_before_the_download(lock, create, registry, monkeypatch, small_limit):
    wheel = large_wheel(registry, SIZE)
    lock("--with", "large")
    registry.misbehave = line = PoorLine(wheel)
    usage = shutil.disk_usage(wheel)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage._replace(free=SIZE))
    assert (create(status=3)["error"]["code"], line.sent) == ("disk-full", 0)
