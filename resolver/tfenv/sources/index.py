"""Reading a package index, and reading inside its wheels without downloading them whole."""

import io
import json
import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from html import unescape
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

import httpx

from tfenv.base.errors import OperationFailed
from tfenv.base.progress import Progress
from tfenv.sources.network import Web, local_path

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_ACCEPT = {"Accept": "application/vnd.pypi.simple.v1+json, text/html;q=0.5"}
_READ_AHEAD = 1 << 16


class IndexFile(NamedTuple):
    name: str
    url: str
    size: int | None
    uploaded: str | None


def list_files(web: Web, index: str, project: str) -> list[IndexFile]:
    """The project's files that are not yanked, from the JSON or the HTML form of the index."""
    page = f"{index.rstrip('/')}/{project}/"
    if web.status(f"{page}index.html" if local_path(page) else page) == 404:
        return []
    if folder := local_path(page):
        text = (folder / "index.html").read_text(encoding="utf-8")
    else:
        text, page = web.fetch(page, lambda r: (r.read().decode(), str(r.url)), _ACCEPT)
    if text.lstrip().startswith("{"):
        return [
            IndexFile(f["filename"], urljoin(page, f["url"]), f.get("size"), f.get("upload-time"))
            for f in json.loads(text)["files"]
            if not f.get("yanked")
        ]
    files = []
    for tag in re.findall(r"<a\s[^>]*href=[^>]*>", text):
        if "data-yanked" not in tag and (link := re.search(r"""href=["']([^"'#]*)""", tag)):
            url = urljoin(page, unescape(link[1]))
            uploaded = re.search(r"""data-upload-time=["']([^"']*)""", tag)
            files.append(IndexFile(file_name(url), url, None, uploaded[1] if uploaded else None))
    return files


def file_name(url: str) -> str:
    return unquote(urlsplit(url).path).rpartition("/")[2]


@contextmanager
def open_wheel(
    web: Web, url: str, cache: Path, progress: Progress
) -> Iterator[tuple[zipfile.ZipFile, int]]:
    """The archive and its size. Without byte ranges it is downloaded for the while."""

    def size_if_ranged(response: httpx.Response) -> int | None:
        total = response.headers.get("content-range", "").rpartition("/")[2]
        return int(total) if response.status_code == 206 and total.isdigit() else None

    file: Path | IO[bytes] | None = local_path(url)
    spare = cache / "tmp" / f"{os.getpid()}.whl"
    try:
        if isinstance(file, Path):
            size = file.stat().st_size
        elif size := web.fetch(url, size_if_ranged, {"Range": "bytes=0-0"}) or 0:
            file = io.BufferedReader(_RemoteFile(web, url, size), _READ_AHEAD)
        else:
            web.download(url, spare, None, progress)
            size = spare.stat().st_size
        with zipfile.ZipFile(file or spare) as wheel:
            yield wheel, size
    except zipfile.BadZipFile:
        raise OperationFailed("network", f"{file_name(url)} arrived, but is not a wheel.") from None
    finally:
        spare.unlink(missing_ok=True)


class _RemoteFile(io.RawIOBase):
    def __init__(self, web: Web, url: str, size: int) -> None:
        self._web, self._url, self._size, self._position = web, url, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        self._position = max(offset + (0, self._position, self._size)[whence], 0)
        return self._position

    def readinto(self, buffer: "WriteableBuffer", /) -> int:
        view = memoryview(buffer)
        end = min(self._position + len(view), self._size)
        if end <= self._position:
            return 0
        wanted = {"Range": f"bytes={self._position}-{end - 1}", "Accept-Encoding": "identity"}
        block = self._web.fetch(self._url, httpx.Response.read, wanted)[: len(view)]
        view[: len(block)] = block
        self._position += len(block)
        return len(block)
