"""The packages that pip, uv or conda have installed."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tfenv.base.credentials import bare_address
from tfenv.base.requirements import package_name

PLACEHOLDER_SUMMARY = "An empty stand-in for"


class Distribution(NamedTuple):
    """``info`` is its .dist-info or .egg-info. ``commit`` is an address, for one from git."""

    name: str
    version: str
    info: Path
    requires: tuple[str, ...]
    installer: str
    is_placeholder: bool
    commit: str | None
    editable: bool
    address: str | None = None

    @property
    def place(self) -> str | Path | None:
        """Where it was installed from, if not from an index."""
        from urllib.request import url2pathname

        if self.address and self.address.startswith("file://") and self.installer != "conda":
            return Path(url2pathname(self.address.removeprefix("file://")))
        return self.commit or (self.address if self.installer != "conda" else None)


class CondaRecord(NamedTuple):
    name: str
    version: str
    build: str
    path: Path

    def depends(self) -> list[str]:
        with suppress(OSError, ValueError):
            return list(json.loads(self.path.read_bytes()).get("depends") or ())
        return []


def conda_records_in(folder: Path) -> list[CondaRecord]:
    parts = ((path.stem.rsplit("-", 2), path) for path in sorted(folder.glob("*.json")))
    return [CondaRecord(p[0], p[1], p[2], path) for p, path in parts if len(p) == 3]


def distributions_in(folders: Iterable[Path]) -> list[Distribution]:
    """Those whose metadata can be read, in the order of the folders."""
    found = []
    for folder in folders:
        for info in sorted(folder.glob("[!~]*.*-info")):
            with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
                found.append(read_distribution(info))
    return found


def read_distribution(info: Path) -> Distribution:
    from importlib.metadata import PathDistribution

    distribution = PathDistribution(info)
    metadata = distribution.metadata.json
    origin = json.loads(distribution.read_text("direct_url.json") or "{}")
    commit = origin.get("vcs_info", {}).get("commit_id")
    folder = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
    return Distribution(
        name=package_name(str(metadata["name"])),
        version=str(metadata["version"]).strip(),
        info=info,
        requires=tuple(metadata.get("requires_dist", ())),
        installer=(distribution.read_text("INSTALLER") or "").strip(),
        is_placeholder=str(metadata.get("summary")).startswith(PLACEHOLDER_SUMMARY),
        commit=f"git+{bare_address(origin['url'])}@{commit}{folder}" if commit else None,
        editable=bool(origin.get("dir_info", {}).get("editable")),
        address=bare_address(origin["url"]) if "url" in origin else None,
    )
