"""What the wheels of one line log as they start. The logs are kept in .envs/log-places."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.version import Version
from uv import find_uv_bin

from tfenv.base.values import Platform
from tfenv.matrix.model import Release
from tools.remedies.trial import create
from tools.sweep.trial import (
    LAST_TO_LINK_THE_DRIVER,
    ROOT,
    STAND_IN,
    STAND_IN_WITH_NO_CARD,
    run_in,
    uv_environment,
)

_KEPT = ROOT / ".envs/log-places"
_START = Path(__file__).with_name("start.py")


def log_of(line: Version, releases: list[Release]) -> str:
    """That of its first and its last patch: with no driver, with no card, and with a card."""
    kept = _KEPT / f"{line}.log"
    if not kept.exists():
        _KEPT.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=_KEPT) as name:
            create(["create", "--tf", str(line), "--source", "pip"], Path(name))
            ends = {each.version: each for each in (releases[0], releases[-1])}
            logs = [log for each in ends.values() for log in _logs(each, Path(name))]
        kept.write_text("".join(logs))
    return kept.read_text()


def _package(release: Release) -> str:
    """The early GPU wheels do not import without their CUDA, so there it is the CPU's."""
    if release.version <= LAST_TO_LINK_THE_DRIVER:
        return "tensorflow"
    builds = (each for each in release.builds if each.cuda and each.source == "pip")
    return next(each.package for each in builds if each.platform is Platform.LINUX)


def _logs(release: Release, folder: Path) -> Iterator[str]:
    package, python = _package(release), folder / ".envs/default/bin/python"
    remove = [find_uv_bin(), "pip", "uninstall", "--python", str(python)]
    run_in([*remove, "tensorflow", "tensorflow-cpu", "tensorflow-gpu"], folder).check_returncode()
    install = [find_uv_bin(), "pip", "install", "--python", str(python), "--no-deps", "--no-cache"]
    variables = {**uv_environment(), "TF_ENABLE_ONEDNN_OPTS": "1"}
    if run_in([*install, f"{package}=={release.version}"], folder, variables).returncode:
        print(f"{release.version} has no wheel for the Python of its line.")
        return
    for driver in ([], STAND_IN_WITH_NO_CARD, STAND_IN):
        yield run_in([*driver, str(python), str(_START)], folder, variables).stderr
