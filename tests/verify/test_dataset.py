import gzip
import hashlib

import pytest

from tfenv import TfenvError
from tfenv.base.progress import SILENT
from tfenv.commands.context import Context
from tfenv.verify import dataset

CONTENT = {name: b"\0\0" + name.encode() for name in dataset.SHA256}


@pytest.fixture
def served(registry, monkeypatch):
    """Four small files in place of the real ones, which the real tests use."""
    monkeypatch.setattr(
        dataset, "SHA256", {n: hashlib.sha256(c).hexdigest() for n, c in CONTENT.items()}
    )
    monkeypatch.setattr(dataset, "SYSTEM_COPIES", ())
    monkeypatch.setenv("TFENV_DATA_URL", registry.url)
    for name, content in CONTENT.items():
        (registry.root / f"{name}.gz").write_bytes(gzip.compress(content))
    return registry


def find(folder=None):
    return dataset.find_dataset(folder, Context().sources(), SILENT)


def test_it_is_downloaded_once(served):
    assert find() == find()
    assert len(served.requests) == 4


@pytest.mark.parametrize(
    ("damage", "code"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-9]), "hash-mismatch"),
        (lambda path: path.unlink(), "network"),
    ],
)
def test_a_bad_download_is_refused(served, damage, code):
    damage(served.root / "t10k-labels-idx1-ubyte.gz")
    with pytest.raises(TfenvError) as caught:
        find()
    assert (caught.value.code, caught.value.exit_code) == (code, 3)


def test_a_given_folder_may_be_unpacked_and_must_be_intact(served, tmp_path):
    for name, content in CONTENT.items():
        (tmp_path / name).write_bytes(content)
    assert set(find(tmp_path)) == set(CONTENT)
    (tmp_path / "train-images-idx3-ubyte").write_bytes(b"\0other digits")
    with pytest.raises(TfenvError, match="train-images"):
        find(tmp_path)
    assert served.requests == []
