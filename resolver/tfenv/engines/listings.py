"""Which versions of a package the index has, since when, and for which Pythons."""

from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

from packaging.tags import Tag
from packaging.utils import parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from tfenv.base.errors import OperationFailed
from tfenv.sources.index import IndexFile, list_files
from tfenv.sources.network import Web

# A page can hold several megabytes.
_AT_ONCE = 4


@dataclass(slots=True)
class Listed:
    """One version. ``day`` is that of its first file, where the index tells it."""

    version: Version
    day: str | None = None
    tags: set[Tag] = field(default_factory=set)
    has_source: bool = False

    def has_wheel(self, usable: Collection[Tag]) -> bool:
        return any(tag in usable for tag in self.tags)

    @property
    def is_compiled(self) -> bool:
        return any(tag.platform != "any" for tag in self.tags)


class Listings:
    """``index_url`` gives None where no index may be asked."""

    def __init__(self, web: Callable[[], Web], index_url: Callable[[], str | None]) -> None:
        self._web, self._index_url = web, index_url
        self._known: dict[str, list[Listed]] = {}
        self._tags: dict[Tag, Tag] = {}

    def of(self, names: Iterable[str]) -> dict[str, list[Listed]]:
        """Oldest first. Nothing for a package that the index does not hold."""
        names = list(dict.fromkeys(names))
        new = [name for name in names if name not in self._known]
        if new and (index := self._index_url()):
            with self._web() as web, ThreadPoolExecutor(_AT_ONCE) as pool:
                found = pool.map(lambda name: self._read(web, index, name), new)
                self._known.update(zip(new, found, strict=True))
        return {name: self._known.get(name, []) for name in names}

    def _read(self, web: Web, index: str, name: str) -> list[Listed]:
        versions: dict[Version, Listed] = {}
        with suppress(OperationFailed, OSError):
            for file in list_files(web, index, name):
                with suppress(ValueError):  # Old files have names that today's rules refuse.
                    self._add(versions, file)
        return [versions[version] for version in sorted(versions)]

    def _add(self, versions: dict[Version, Listed], file: IndexFile) -> None:
        if file.name.endswith(".whl"):
            _, version, _, tags = parse_wheel_filename(file.name)
        else:
            version, tags = parse_sdist_filename(file.name)[1], frozenset()
        listed = versions.setdefault(version, Listed(version))
        listed.tags.update(self._tags.setdefault(tag, tag) for tag in tags)
        listed.has_source |= not tags
        if file.uploaded:
            listed.day = min(listed.day or file.uploaded[:10], file.uploaded[:10])
