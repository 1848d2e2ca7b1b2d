"""create with a cache that has lost files, as on a cluster's scratch disk."""

import shutil
import zipfile

import pytest

from tests.support.files import imports
from tests.support.poor_line import PoorLine, large_wheel
from tfenv.install import line as lines

SIZE = 3_000_000


@pytest.fixture(autouse=True)
def small_limit(monkeypatch):
    monkeypatch.setattr(lines, "LARGE_BYTES", SIZE // 2)


def purge(tmp_path, pattern):
    (unpacked,) = (path.parent for path in tmp_path.glob("cache/**/archive*/*/a.bin"))
    for path in list(unpacked.glob(pattern)):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


@pytest.mark.parametrize("lost", ["*", "*/RECORD", "large_stub.py"])
def test_a_large_wheel_is_fetched_again(create, registry, tmp_path, lost):
    large_wheel(registry, SIZE)
    create("--with", "large")
    purge(tmp_path, lost)
    assert imports(create("--rebuild")["prefix"], "large_stub")


def test_a_lost_wheel_does_not_take_other_versions_with_it(create, registry, tmp_path):
    kept = large_wheel(registry, SIZE, "2.0")
    large_wheel(registry, SIZE)
    create("--with", "large==1.0")
    purge(tmp_path, "*")
    create("second", "--with", "large==2.0")
    registry.misbehave = line = PoorLine(kept)
    create("--rebuild")
    assert imports(create("second", "--rebuild")["prefix"], "large_stub")
    assert line.sent == 0


def test_a_small_wheel_that_has_lost_a_file(create, registry, tmp_path):
    registry.add_wheel("small", "1.0", files={"small_stub.py": ""})
    create("--with", "small")
    next(tmp_path.glob("cache/**/small_stub.py")).unlink()
    assert imports(create("--rebuild")["prefix"], "small_stub")


def test_a_wheel_that_lists_a_file_that_it_never_had(create, registry):
    wheel = registry.add_wheel("small", "1.0", files={"small_stub.py": "", "gone.py": ""})
    with zipfile.ZipFile(wheel) as archive:
        kept = {name: archive.read(name) for name in archive.namelist() if name != "gone.py"}
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, content in kept.items():
            archive.writestr(name, content)
    registry.add_file("small", wheel.name, wheel.read_bytes())
    create("--with", "small")
    registry.requests.clear()
    assert imports(create("--rebuild")["prefix"], "small_stub")
    assert registry.downloads() == []


def test_a_conda_package_is_whole_after_the_offered_command(
    tfenv, create, registry, engine, project, tmp_path
):
    registry.add_conda("small", "1.0", files={"share/small.txt": "text"})
    create("--with", "conda:small")
    next(p for p in tmp_path.rglob("share/small.txt") if ".envs" not in p.parts).unlink()
    # The mambas notice it, and unpack the package again.
    if error := tfenv("create", "--rebuild", "--no-verify", "--json").json.get("error"):
        assert error["hints"][0].endswith("tfenv cache clean")
        tfenv("cache", "clean", "--yes")
        create("--rebuild")
    assert (project / ".envs/default/share/small.txt").read_text() == "text"
