"""The wheels of the TensorFlow 1 layer: its own code, and files taken from published wheels."""

import ast
import json
import zipfile
from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

from packaging.version import Version

from tfenv import tf1
from tfenv.base.errors import OperationFailed
from tfenv.base.progress import Progress
from tfenv.base.userfolders import cache_folder
from tfenv.engines.uv import Uv
from tfenv.lock.folder import has_wheel
from tfenv.lock.generated_wheels import GeneratedWheel, make_wheel
from tfenv.lock.lockfile import Section
from tfenv.matrix.tf1 import (
    KERAS_PACKAGE,
    LAYER_PACKAGE,
    SOURCE_PACKAGE,
    SourceWheel,
    Tf1Layer,
    load_layer_names,
)
from tfenv.solve.model import LayerChoice
from tfenv.sources.index import list_files

_START = "import tfenv_tf1.hook; tfenv_tf1.hook.install()\n"
_SOURCE_FOLDER = "tfenv_tf1_source"


def layer_wheel(layer: Tf1Layer, matrix_folder: Path) -> GeneratedWheel:
    home, names = Path(tf1.__file__).parent, load_layer_names(matrix_folder)
    files = {
        f"tfenv_tf1/{path.relative_to(home).as_posix()}": path.read_text(encoding="utf-8")
        for path in home.rglob("*.py")
    }
    settings = {
        "version": str(layer.version),
        "keras_version": layer.keras_version,
        "lacking": names.lacking,
        "arguments": {name: _parsed(text) for name, text in names.arguments.items()},
    }
    files |= {"tfenv_tf1/settings.json": json.dumps(settings), "tfenv_tf1.pth": _START}
    files = dict(sorted(files.items()))
    summary = f"Gives the API of TensorFlow {layer.version} on TensorFlow {layer.base}"
    return make_wheel(LAYER_PACKAGE, _named_for(Version("1"), files), summary, files)


class SourceTaker:
    """Wheels that the ``previous`` lock has in ``folder`` are used again, with no download."""

    def __init__(self, previous: Section | None, folder: Path, uv: Uv, progress: Progress) -> None:
        self._previous, self._folder, self._uv, self._progress = previous, folder, uv, progress

    def wheels(self, choice: LayerChoice) -> Iterator[GeneratedWheel]:
        yield self._wheel(SOURCE_PACKAGE, choice.layer.sources)
        if choice.keras:
            yield self._wheel(KERAS_PACKAGE, choice.keras.wheels)

    def _wheel(self, name: str, sources: Sequence[SourceWheel]) -> GeneratedWheel:
        version = _named_for(sources[0].version, sources)
        for package in self._previous.pip if self._previous else ():
            path = self._folder / package.file
            if package[:2] == (name, version) and has_wheel(path, package.sha256):
                return GeneratedWheel(package, path.read_bytes())
        files: dict[str, bytes] = {}
        for source in sources:
            files.update(_taken_files(self._fetched(source), source))
        summary = f"Unchanged files from {', '.join(source.file for source in sources)}"
        return make_wheel(name, version, summary, files)

    def _fetched(self, source: SourceWheel) -> Path:
        path = cache_folder() / "downloads" / source.sha256[:16] / source.file
        if has_wheel(path, source.sha256):
            return path
        self._progress.step(
            f"Fetching {source.package} {source.version}, for the TensorFlow 1 layer"
        )
        with self._uv.web() as web:
            listed = list_files(web, self._uv.index_url(), source.package)
            url = next((f.url for f in listed if f.name.lower() == source.file.lower()), None)
            if not url:
                message = (
                    f"The index does not have {source.file}, which the TensorFlow 1 layer needs."
                )
                raise OperationFailed("network", message, ["Try another mirror."])
            web.download(url, path, source.sha256, self._progress)
        return path


def _taken_files(path: Path, source: SourceWheel) -> Iterator[tuple[str, bytes]]:
    """Without tests, and without the generated wrappers of compiled operations."""
    starts = tuple(f"{source.folder}/{start}" for start in source.take)
    with zipfile.ZipFile(path) as wheel:
        for member in sorted(wheel.namelist()):
            file = member.rpartition("/")[2]
            is_code = file.endswith(".py") and not (file.startswith("gen_") or "_test" in file)
            if is_code and member.startswith(starts):
                inner = member.removeprefix(source.folder)
                yield f"{_SOURCE_FOLDER}/{source.into}{inner}", wheel.read(member)
            elif file == "LICENSE" and member.count("/") == 1:
                yield f"{_SOURCE_FOLDER}/{source.package}.LICENSE", wheel.read(member)


def _named_for(version: Version, content: object) -> str:
    """So that releases of tfenv never give different wheels one file name."""
    return f"{version}+{sha256(json.dumps(content).encode()).hexdigest()[:8]}.x"


def _parsed(signature: str) -> tuple[list[str], dict[str, Any]]:
    parts = [part.partition("=") for part in signature.split()]
    defaults = {name: ast.literal_eval(value) for name, _, value in parts if value}
    return [name for name, _, _ in parts], defaults
