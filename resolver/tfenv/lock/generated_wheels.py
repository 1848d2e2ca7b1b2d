"""The small wheels that tfenv makes. The same input gives the same bytes on any machine."""

import io
import json
import zipfile
from base64 import urlsafe_b64encode
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tfenv import __version__
from tfenv.base.packages import PipPackage
from tfenv.matrix.load import shipped_matrix
from tfenv.matrix.model import Layout, Library
from tfenv.prefix.packages import PLACEHOLDER_SUMMARY
from tfenv.probes import probe_path

STARTUP_PACKAGE = "tfenv-startup"
# The hook makes its links on first use. This is that use, without importing TensorFlow.
PREPARE_STARTUP = "import _tfenv_startup as s; s.prepare()"


class GeneratedWheel(NamedTuple):
    package: PipPackage
    content: bytes


def startup_wheel(libraries: Sequence[Library], layout: Layout) -> GeneratedWheel:
    """Loads the environment's CUDA libraries just before TensorFlow is imported."""
    aliases = {alias: name for library in libraries for alias, name in library.aliases.items()}
    source = probe_path("startup").read_text(encoding="utf-8")
    data = {"ALIASES": dict(sorted(aliases.items())), "LAYOUT": layout._asdict()}
    for name, value in data.items():
        empty = next(line for line in source.splitlines() if line.startswith(f"{name}:"))
        source = source.replace(empty, f"{name} = {json.dumps(value, indent=4)}")
    files = {"_tfenv_startup.py": source, "tfenv_startup.pth": "import _tfenv_startup\n"}
    # Named for its content, so that platforms and releases of tfenv never share a file name.
    version = f"1+{sha256(source.encode()).hexdigest()[:8]}.x"
    summary = "Makes TensorFlow use the CUDA libraries of its own environment"
    return make_wheel(STARTUP_PACKAGE, version, summary, files)


def keras_2_wheel() -> GeneratedWheel:
    line = 'import os; os.environ.setdefault("TF_USE_LEGACY_KERAS", "1")\n'
    return make_wheel("tfenv-keras2", "1", "Makes tf.keras tf-keras", {"tfenv_keras2.pth": line})


def placeholder_wheel(name: str, version: str, real: str) -> GeneratedWheel:
    """Satisfies packages that require TensorFlow under another name than the chosen build's."""
    return make_wheel(name, version, f"{PLACEHOLDER_SUMMARY} {real}, made by tfenv", {})


def own_wheel(requirements: Sequence[str]) -> GeneratedWheel:
    """This tfenv, packed again for a machine with no network."""
    homes = {
        "tfenv": probe_path("startup").parents[1],
        "tfenv/compat_matrix": shipped_matrix().folder,
    }
    files = {
        f"{name}/{path.relative_to(home).as_posix()}": path.read_bytes()
        for name, home in homes.items()
        for path in sorted(home.rglob("*"))
        if path.suffix in (".py", ".toml", ".typed", ".gz")
    }
    entry_points = f"tfenv-{__version__}.dist-info/entry_points.txt"
    files[entry_points] = b"[console_scripts]\ntfenv = tfenv.cli:main\n"
    return make_wheel("tfenv", __version__, "Builds TensorFlow environments", files, requirements)


def by_file_name(wheels: Sequence[GeneratedWheel]) -> dict[str, bytes]:
    return {package.file: content for package, content in wheels}


@contextmanager
def temporary_folder_of(files: Mapping[str, bytes]) -> Iterator[Path]:
    with TemporaryDirectory(prefix="tfenv-") as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        yield Path(folder)


def make_wheel(
    name: str,
    version: str,
    summary: str,
    files: Mapping[str, str | bytes],
    requires: Sequence[str] = (),
) -> GeneratedWheel:
    stem = f"{name.replace('-', '_')}-{version}"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nSummary: {summary}\n"
    metadata += "".join(f"Requires-Dist: {requirement}\n" for requirement in requires)
    about = "Wheel-Version: 1.0\nGenerator: tfenv\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    texts = {**files, f"{stem}.dist-info/METADATA": metadata, f"{stem}.dist-info/WHEEL": about}
    members = {
        path: text.encode() if isinstance(text, str) else text for path, text in texts.items()
    }
    record = [
        f"{path},sha256={urlsafe_b64encode(sha256(data).digest()).decode().rstrip('=')},{len(data)}"
        for path, data in members.items()
    ]
    record.append(f"{stem}.dist-info/RECORD,,\n")
    members[f"{stem}.dist-info/RECORD"] = "\n".join(record).encode()
    buffer = io.BytesIO()
    # Not compressed, because zlib's output differs between its versions.
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, data in members.items():
            entry = zipfile.ZipInfo(path)
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, data)
    content, file = buffer.getvalue(), f"{stem}-py3-none-any.whl"
    package = PipPackage(name, version, file, sha256(content).hexdigest(), len(content), True)
    return GeneratedWheel(package, content)
