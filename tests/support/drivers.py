"""What real drivers answered, in the format of tools.real_driver."""

import json
from pathlib import Path

import pytest

_FILES = sorted(Path(__file__).parents[1].glob("data/drivers/*.json"))
assert _FILES
for_each_recording = pytest.mark.parametrize(
    "recording",
    [json.loads(path.read_text()) for path in _FILES],
    ids=[path.stem for path in _FILES],
)
