"""Which files tfenv fetches itself, from a real server on loopback."""

import hashlib
import os

import pytest

from tests.support.poor_line import PoorLine
from tfenv.base.progress import SILENT
from tfenv.install import line as lines
from tfenv.sources.model import Connection
from tfenv.sources.network import Web


@pytest.fixture
def files(registry, monkeypatch):
    monkeypatch.setattr(lines, "_SAMPLE_BYTES", 10_000_000)
    monkeypatch.setattr(lines, "_GOOD_BYTES_A_SECOND", 1)
    served = {}
    for name, megabytes in {"largest": 7, "small": 5, "middle": 6}.items():
        content = os.urandom(megabytes * 10**6)
        (registry.root / name).write_bytes(content)
        sha256 = hashlib.sha256(content).hexdigest()
        served[name] = lines.Remote(f"{registry.url}/{name}", sha256, len(content))
    return served


@pytest.fixture
def web():
    with Web(Connection(), 60) as web:
        yield web


def test_a_good_line_is_known_before_another_step_takes_a_larger_file(files, web, tmp_path):
    line, largest = lines.Line(tmp_path), {"largest": files.pop("largest")}
    first_step = line.fetched(files, web, SILENT)
    assert next(first_step)[0] == "small"
    assert list(line.fetched(largest, web, SILENT)) == []
    assert [name for name, _ in first_step] == ["middle"]


def test_after_a_drop_no_file_is_left_to_the_engine(files, web, registry, tmp_path):
    registry.misbehave = PoorLine(registry.root / "small", drops_after=1_000_000)
    fetched = dict(lines.Line(tmp_path).fetched(files, web, SILENT))
    assert list(fetched) == ["small", "middle", "largest"]


def test_a_slow_line_leaves_no_file_to_the_engine(files, web, tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "_GOOD_BYTES_A_SECOND", float("inf"))
    assert len(list(lines.Line(tmp_path).fetched(files, web, SILENT))) == 3


def test_files_from_an_earlier_run_do_not_make_the_line_good(files, web, tmp_path):
    earlier = {name: files[name] for name in ("small", "middle")}
    list(lines.Line(tmp_path).fetched(earlier, web, SILENT))
    assert "largest" in dict(lines.Line(tmp_path).fetched(files, web, SILENT))
