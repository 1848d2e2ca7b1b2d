"""Fashion-MNIST, by Han Xiao, Kashif Rasul and Roland Vollgraf (Zalando Research, MIT licence)."""

import gzip
import io
import os
import zlib
from hashlib import sha256
from pathlib import Path

from tfenv.base.errors import BadInput, OperationFailed
from tfenv.base.progress import Progress
from tfenv.sources.model import Sources
from tfenv.sources.network import Web

# Of the uncompressed content, since distributions compress the files anew.
SHA256 = {
    "train-images-idx3-ubyte": "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
    "train-labels-idx1-ubyte": "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
    "t10k-images-idx3-ubyte": "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
    "t10k-labels-idx1-ubyte": "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
}
SYSTEM_COPIES = ("/usr/share/datasets/fashion-mnist", "~/.keras/datasets/fashion-mnist")
_HOME = "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com"
_LARGEST_FILE = 48 << 20


def find_dataset(folder: Path | None, sources: Sources, progress: Progress) -> dict[str, Path]:
    """The four files, from ``folder``, a system copy, or a download that is kept."""
    if folder is not None:
        files = _intact_files(folder)
        if missing := [f"{name}.gz" for name in SHA256 if name not in files]:
            message = f"{folder} has no intact Fashion-MNIST file {', '.join(missing)}."
            raise BadInput("bad-data", message, ["The files may be compressed or not."])
        return files
    cache = sources.cache / "fashion-mnist"
    for place in (*(Path(os.path.expanduser(copy)) for copy in SYSTEM_COPIES), cache):
        if len(files := _intact_files(place)) == len(SHA256):
            return files
    progress.step("Downloading Fashion-MNIST (31 MB)")
    for name in SHA256.keys() - files.keys():
        files[name] = cache / f"{name}.gz"
        _download(name, files[name], sources, progress)
    return files


def _download(name: str, path: Path, sources: Sources, progress: Progress) -> None:
    url = f"{os.environ.get('TFENV_DATA_URL', _HOME).rstrip('/')}/{name}.gz"
    hints = ["Fetch the four files by other means and give their folder with --data."]
    path.unlink(missing_ok=True)
    try:
        with Web(sources.pip.connection, sources.timeout) as web:
            web.download(url, path, None, progress)
    except OperationFailed as error:
        raise OperationFailed(error.code, error.message, hints) from None
    if path.stat().st_size > _LARGEST_FILE or not _is_intact(name, path.read_bytes()):
        path.unlink()
        raise OperationFailed("hash-mismatch", f"The download of {name} has a wrong hash.", hints)


def _intact_files(folder: Path) -> dict[str, Path]:
    files = {}
    for name in SHA256:
        for path in (folder / name, folder / f"{name}.gz"):
            small = path.is_file() and path.stat().st_size <= _LARGEST_FILE
            if small and _is_intact(name, path.read_bytes()):
                files[name] = path
    return files


def _is_intact(name: str, content: bytes) -> bool:
    digest, size = sha256(), 0
    stream = io.BytesIO(content)
    with gzip.open(stream) if content.startswith(b"\x1f\x8b") else stream as file:
        try:
            while size <= _LARGEST_FILE and (block := file.read(1 << 20)):
                digest.update(block)
                size += len(block)
        except (OSError, EOFError, zlib.error):
            return False
    return digest.hexdigest() == SHA256[name]
