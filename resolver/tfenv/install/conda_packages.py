"""Installing locked conda packages, of which tfenv may fetch the large ones itself."""

import json
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tfenv.base.credentials import bare_address
from tfenv.base.packages import CondaPackage
from tfenv.base.progress import Progress
from tfenv.base.textfiles import write_atomically
from tfenv.engines.choice import Engines
from tfenv.install.line import Line, Remote
from tfenv.sources.network import Web


class CondaInstaller:
    def __init__(self, engines: Engines, line: Line, subdir: str, progress: Progress) -> None:
        self._engines, self._line, self._subdir, self._progress = engines, line, subdir, progress
        self._engine, self._sources = engines.installer, engines.sources

    def install(self, packages: Sequence[CondaPackage], prefix: Path) -> None:
        channels = self._engines.channels.addresses({p.channel for p in packages}, self._subdir)
        urls = {p.file: f"{channels[p.channel]}/{p.subdir}/{p.file}" for p in packages}
        files: dict[str, Path] = {}

        def install_from(size: int) -> None:
            large = [p for p in packages if p.size >= size and urls[p.file].startswith("http")]
            wanted = {
                p.file: Remote(urls[p.file], p.sha256, p.size)
                for p in large
                if p.file not in files and not self._engine.has_unpacked(p)
            }
            with Web(self._sources.conda.connection, self._sources.timeout) as web:
                for name, path in self._line.fetched(wanted, web, self._progress):
                    files[name] = path
            self._engine.install(packages, prefix, self._subdir, self._progress, files)

        self._line.with_second_try(install_from)
        for package in (package for package in packages if package.file in files):
            _as_if_downloaded(
                package, files[package.file], bare_address(urls[package.file]), prefix
            )
            shutil.rmtree(files[package.file].parent, ignore_errors=True)


def _as_if_downloaded(package: CondaPackage, archive: Path, url: str, prefix: Path) -> None:
    """The engine recorded the local file. `conda list` and the cache need the real address."""
    installed = prefix / "conda-meta" / f"{package.stem}.json"
    record = json.loads(installed.read_bytes())
    place = {"url": url, "channel": url.rsplit("/", 2)[0], "subdir": package.subdir}
    if unpacked := record.get("extracted_package_dir"):
        # conda and mamba copy the archive into their cache, where it is no longer needed.
        with suppress(OSError):
            Path(unpacked).with_name(package.file).unlink()
        with suppress(OSError, ValueError):
            cached = Path(unpacked, "info", "repodata_record.json")
            write_atomically(cached, json.dumps(json.loads(cached.read_bytes()) | place).encode())
            # Newer mambas file it under the archive's address, and also look at the cache's top.
            top = unpacked.replace(f"/file/{archive.parent}/", "/")
            record["extracted_package_dir"] = str(Path(unpacked).rename(top))
    write_atomically(installed, json.dumps(record | place, indent=2).encode())
