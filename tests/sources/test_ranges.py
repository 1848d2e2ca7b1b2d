"""Large files over a poor line, from a real server on loopback."""

import hashlib
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.poor_line import PoorLine
from tfenv.base.errors import OperationFailed
from tfenv.base.progress import SILENT, Progress
from tfenv.cli.pace import Pace
from tfenv.sources import ranges
from tfenv.sources.model import Connection
from tfenv.sources.network import Web

SIZE = 6_000_001
CONTENT = random.Random(0).randbytes(SIZE)
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class StoppedAt(Progress):
    def __init__(self, size):
        self.size = size

    def transfer(self, label, done, total):
        if done >= self.size:
            raise KeyboardInterrupt


@pytest.fixture
def serve(registry, monkeypatch):
    monkeypatch.setattr(ranges, "_PAUSES", (0.01, 0.01, 0.01))
    monkeypatch.setattr(ranges, "_FURTHER_PAUSES", (0.5, 0.5))
    (registry.root / "large.bin").write_bytes(CONTENT)

    def over(**faults):
        registry.misbehave = PoorLine(registry.root / "large.bin", **faults)
        return registry.misbehave

    return over


@pytest.fixture
def download(registry, tmp_path):
    def fetch(progress=SILENT):
        path = tmp_path / "got/large.bin"
        path.unlink(missing_ok=True)
        with Web(Connection(), 10) as web:
            web.download(f"{registry.url}/large.bin", path, SHA256, progress, SIZE)
        assert list(path.parent.iterdir()) == [path]
        return path.read_bytes()

    return fetch


@settings(max_examples=10)
@given(drops_after=st.integers(100_000, SIZE))
def test_wherever_the_line_drops_each_byte_is_sent_once(serve, download, drops_after):
    line = serve(drops_after=drops_after)
    assert download() == CONTENT
    assert line.sent == SIZE


def test_a_slow_line_gets_several_connections_and_at_most_four(serve, download):
    line = serve(rate=1e6)
    assert download() == CONTENT
    assert 1 < line.most_at_once <= 4


def test_a_server_that_objects_gets_one_connection(serve, download):
    line = serve(rate=2e6, most_connections=1)
    assert download() == CONTENT
    assert 0 < line.refusals <= 4


def test_a_server_without_ranges_sends_the_file_once(serve, download):
    line = serve(rate=6e6, has_ranges=False)
    assert download() == CONTENT
    assert (line.most_at_once, line.sent) == (1, SIZE)


def test_it_gives_up_when_no_try_comes_further(serve, download):
    line = serve(has_ranges=False, drops_after=1_000_000)
    with pytest.raises(OperationFailed, match="Cannot fetch"):
        download()
    assert line.drops == 5


@pytest.mark.parametrize("then_has_ranges", [True, False])
def test_it_goes_on_after_ctrl_c(serve, download, then_has_ranges):
    serve(rate=3e6)
    with pytest.raises(KeyboardInterrupt):
        download(StoppedAt(SIZE // 3))
    line = serve(has_ranges=then_has_ranges)
    assert download() == CONTENT
    assert line.sent <= SIZE * 2 // 3 + 1 if then_has_ranges else line.sent == SIZE


@pytest.mark.parametrize("note", ["", "[1, 2]", "null", '["a", 1, 2, 3]', "[-1, 0, 0, 0]"])
def test_a_damaged_note_starts_the_file_again(serve, download, tmp_path, note):
    serve()
    (tmp_path / "got").mkdir()
    (tmp_path / "got/large.bin.partial").write_bytes(b"other bytes")
    (tmp_path / "got/large.bin.partial.json").write_text(note)
    assert download() == CONTENT


def test_altered_bytes_are_refused_and_not_kept(serve, download):
    serve().content = CONTENT[:-1] + bytes([CONTENT[-1] ^ 1])
    with pytest.raises(OperationFailed, match="does not have the hash"):
        download()
    serve()
    assert download() == CONTENT


def test_the_time_left_counts_waiting_files_and_not_what_was_resumed():
    pace = Pace(iter([0, 10]).__next__)
    pace.waiting = 570_000_000
    pace.note("cudnn", 50_000_000, 100_000_000)
    assert pace.speed() == ""
    pace.note("cudnn", 70_000_000, 100_000_000)
    assert pace.speed() == "2.0 MB/s, about 5 min left"
