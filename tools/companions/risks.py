"""python -m tools.companions.risks [LINE...]: tries the pairs that the matrix only allows.

A pair fails if neither the last nor the first version of the companion's row works on that line.
"""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.requirements import Requirement
from uv import find_uv_bin

from tfenv.base.requirements import package_name
from tfenv.commands.context import Context
from tfenv.engines.listings import Listed, Listings
from tfenv.importer.timeline import days_after
from tfenv.matrix.load import shipped_matrix
from tfenv.matrix.model import Pairing, Release
from tools.companions.__main__ import answer_of, last_releases
from tools.sweep.trial import ROOT, free_disk

# The matrix says that tensorflow-io mostly fails. The others have no such pairs.
_TRIED = (
    "tensorflow-probability",
    "tensorflow-addons",
    "tensorflow-hub",
    "tensorflow-datasets",
    "tensorboard",
    "keras",
)
# The companions' own dependencies must suit these, and a known clash may move them.
_SHARED = ("numpy", "protobuf", "setuptools")
_USES = Path(__file__).with_name("uses.py")


class _Build:
    """One release alone. Each companion gets a folder, with the packages of its day."""

    def __init__(self, release: Release, folder: Path) -> None:
        self._release, self._folder = release, folder
        command = [sys.executable, "-m", "tfenv", "create", "--cpu", "--no-verify", "--json"]
        self._python = answer_of([*command, "--tf", str(release.version)], folder)["python"]
        installed = {package_name(line): line for line in self._uv("freeze").stdout.splitlines()}
        self._pins = {name: installed.pop(name) for name in _SHARED if name in installed}
        (folder / "installed.txt").write_text("\n".join(installed))

    def outcome(self, name: str, row: Pairing, versions: Sequence[Listed]) -> str:
        fault = self._fault(name, row, versions[-1])
        if fault and len(versions) > 1 and not self._fault(name, row, versions[0]):
            return f"the first works; the last: {fault}"
        return fault or "works"

    def _fault(self, name: str, row: Pairing, listed: Listed) -> str | None:
        day = days_after(max(listed.day or "", self._release.published), 30)
        shared = self._pins | {package_name(need): need for need in _cures(name, listed)}
        needs = [f"{name}=={listed.version}", *row.adds, *row.limits, *shared.values()]
        with TemporaryDirectory(dir=self._folder) as target:
            options = ["--target", target, "--excludes=installed.txt", f"--exclude-newer={day}"]
            timeless = "wheel", *_SHARED
            options += [f"--exclude-newer-package={each}=false" for each in timeless]
            if self._uv("install", *options, *needs).returncode:
                return f"not tried: {needs[0]} does not install"
            command = ["env", f"PYTHONPATH={target}", self._python, str(_USES), name]
            answer = answer_of(command, self._folder)
        fault = answer.get(name, answer.get("*"))
        return fault and f"FAILS: {listed.version}: {' '.join(fault.split())}"

    def _uv(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [find_uv_bin(), "pip", *arguments, "--python", self._python]
        return subprocess.run(
            command, cwd=self._folder, capture_output=True, text=True, check=False
        )


def _cures(name: str, listed: Listed) -> Iterator[str]:
    for clash in shipped_matrix().clashes:
        when = Requirement(clash.when)
        if when.name == name and listed.version in when.specifier:
            yield clash.needs


def risky_rows(release: Release, listings: Listings) -> Iterator[tuple[str, Pairing, list[Listed]]]:
    for name, listing in listings.of(_TRIED).items():
        finals = [each for each in listing if not each.version.is_prerelease]
        for row in shipped_matrix().companions[name]:
            if release.version in row.may_work:
                yield name, row, [each for each in finals if row.covers(each.version)]


def main() -> None:
    listings, has_failed = Context().engines().uv.listings, False
    for line, release in last_releases().items():
        rows = list(risky_rows(release, listings))
        if not rows or (sys.argv[1:] and line not in sys.argv[1:]):
            continue
        folder = ROOT / ".envs/risks" / line
        try:
            build = _Build(release, folder)
            for name, row, versions in rows:
                outcome = build.outcome(name, row, versions)
                has_failed |= outcome.startswith("FAILS")
                print(f"{line} with {name} {row.first}: {outcome}", flush=True)
        finally:
            free_disk(folder)
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
