"""Reading the versions that a .h5, a .keras or a SavedModel records."""

import base64
import binascii
import json
import mmap
import re
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple, NoReturn

from tfenv.base.errors import BadInput
from tfenv.models import hdf5
from tfenv.models.protobuf import nested_field

_GRAPHS = ("saved_model.pb", "saved_model.pbtxt")
_SUFFIXES = (".h5", ".hdf5", ".keras")
# SavedModel.meta_graphs, then MetaGraphDef.meta_info_def, then tensorflow_version.
_VERSION_FIELD = (2, 1, 5)
_LARGEST_CONFIG = 64 << 20
_VERSION = rb"(\d{1,3}\.\d{1,3}\.\d{1,3}(?:-tf)?)"
# Keras writes a Lambda layer's function as marshalled code, in base64.
_CODE = re.compile(rb'"(?:function|code)": ?\[?"((?:4w|Yw)[A-Za-z0-9+/\\n]{40,200})')
# Its early versions write each byte as a letter of the JSON text.
_RAW_CODE = re.compile(
    rb'"function": ?\["((?:\\u00e3|c(?=\\u00))(?:\\u\w{4}|\\[^u]|[^"\\]){1,100})'
)
_MODULE = re.compile(rb'"module": ?"([A-Za-z]\w{0,80})[."]')
_MOST_MODULES = 20


class Stamps(NamedTuple):
    """``code`` is the start of a Lambda layer's bytecode. ``modules`` hold the model's classes."""

    format: str
    keras: str | None = None
    tensorflow: str | None = None
    code: bytes | None = None
    modules: tuple[str, ...] = ()


def is_model(path: Path) -> bool:
    if path.is_dir():
        return any((path / name).is_file() for name in _GRAPHS)
    if not path.is_file():  # Reading from a pipe would use it up.
        return False
    return path.name in _GRAPHS or path.suffix.lower() in _SUFFIXES or _is_hdf5(path)


def read_stamps(path: Path) -> Stamps:
    if path.is_dir():
        path = next(path / name for name in _GRAPHS if (path / name).is_file())
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            if path.name in _GRAPHS:
                stamps = _saved_model(data, path)
            elif data[:8] == hdf5.MAGIC:
                version = _version(hdf5.text_attribute(data, "keras_version"))
                stamps = _of_keras("HDF5", version, hdf5.text_attribute(data, "model_config"))
            elif data[:2] == b"PK":
                stamps = _keras_archive(path)
            elif data[:20] == b"version https://git-":
                _refuse(path, "is only Git LFS's pointer to the model", "Run `git lfs pull`.")
            else:
                _refuse(path, "is not a saved model", "A download may have saved a web page.")
    except OSError as error:
        raise BadInput("unreadable-file", f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        _refuse(path, "is empty or damaged", "Fetch or save it again.")
    if not (stamps.keras or stamps.tensorflow):
        hint = "Files of weights alone often do not. Give the code that built the model."
        _refuse(path, "does not record which Keras or TensorFlow wrote it", hint)
    return stamps


def _is_hdf5(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(8) == hdf5.MAGIC
    except OSError:
        return False


def _saved_model(data: mmap.mmap, path: Path) -> Stamps:
    if path.suffix == ".pb":
        return Stamps("SavedModel", tensorflow=_version(nested_field(data, _VERSION_FIELD)))
    at = data.find(b"tensorflow_version:")
    return Stamps("SavedModel", tensorflow=_version(data[at : at + 60]) if at >= 0 else None)


def _keras_archive(path: Path) -> Stamps:
    parts = {}
    with zipfile.ZipFile(path) as archive:
        for name in {"metadata.json", "config.json"}.intersection(archive.namelist()):
            with archive.open(name) as member:
                parts[name] = member.read(_LARGEST_CONFIG)
    version = parts.get("metadata.json", b"").partition(b'"keras_version"')[2][:40]
    return _of_keras(".keras", _version(version), parts.get("config.json"))


def _of_keras(format: str, version: str | None, config: bytes | None) -> Stamps:
    modules = [name.decode() for name in dict.fromkeys(_MODULE.findall(config or b""))]
    return Stamps(format, version, None, _code(config), tuple(modules[:_MOST_MODULES]))


def _version(text: bytes | None) -> str | None:
    found = re.search(_VERSION, text or b"")
    return found[1].decode() if found else None


def _code(config: bytes | None) -> bytes | None:
    if raw := _RAW_CODE.search(config or b""):
        return str(json.loads(b'"%s"' % raw[1])).encode("latin-1", "replace")
    if not (found := _CODE.search(config or b"")):
        return None
    letters = found[1].replace(b"\\n", b"").replace(b"\\", b"")
    try:
        return base64.b64decode(letters[: len(letters) // 4 * 4])
    except binascii.Error:
        return None


def _refuse(path: Path, problem: str, hint: str) -> NoReturn:
    raise BadInput("malformed-file", f"{path} {problem}.", [hint]) from None
