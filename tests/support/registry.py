"""A small conda channel and package index, served on loopback to the real engines."""

import hashlib
import html
import io
import json
import os
import re
import sys
import tarfile
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from packaging.version import Version

from tfenv.matrix.load import shipped_matrix

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
PYTHON_PATCH = f"{PYTHON}.{sys.version_info.micro}"
SITE = f"lib/python{PYTHON}/site-packages"
CACHE_HEADERS = ("Cache-Control", "Last-Modified")


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        registry = self.server.registry
        registry.requests.append(self.path)
        del self.headers["If-Modified-Since"]  # A test changes a file twice within a second.
        if not (registry.misbehave and registry.misbehave(self)):
            super().do_GET()

    def end_headers(self):
        # Tests add releases between runs, so only the files themselves may be cached.
        is_file = self.path.endswith((".whl", ".tar.gz", ".tar.bz2"))
        self.send_header("Cache-Control", "max-age=9999, immutable" if is_file else "no-store")
        super().end_headers()

    def send_header(self, keyword, value):
        if self.server.registry.tells_of_caching or keyword not in CACHE_HEADERS:
            super().send_header(keyword, value)

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    def handle_error(self, request, client_address):
        """Clients hang up when they are interrupted."""


class Registry:
    def __init__(self, root, conda_path="conda", index_path="simple", tls=None):
        self.root, self.requests, self.misbehave = root, [], None
        self.tells_of_caching = True
        self.conda_root, self.index_root = root / conda_path, root / index_path
        self._server = Server(("127.0.0.1", 0), partial(Handler, directory=root))
        self._server.registry = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self._server.server_port}"
        self.conda_url, self.index_url = f"{self.url}/{conda_path}", f"{self.url}/{index_path}"

    def __enter__(self):
        serve = partial(self._server.serve_forever, poll_interval=0.01)
        threading.Thread(target=serve, daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()

    def variables(self, folder):
        return {
            "TFENV_CACHE_DIR": str(folder / "cache"),
            "TFENV_ENGINE": "rattler",
            "CONDA_CHANNEL_ALIAS": self.conda_url,
            "UV_DEFAULT_INDEX": self.index_url,
        }

    def once_at(self, ending, action):
        """Runs ``action`` before any request for such a path is answered. They come in parallel."""
        then, waiting, turn = self.misbehave, [action], threading.Lock()

        def act_first(handler):
            with turn:
                if waiting and handler.path.endswith(ending):
                    waiting.pop()()
            return then and then(handler)

        self.misbehave = act_first

    def downloads(self):
        return [path for path in self.requests if path.endswith((".whl", ".tar.bz2", ".tar.gz"))]

    def stock(self):
        """Empty packages under the names that a plan for TensorFlow 2.22 asks for."""
        self.add_python()
        self.add_conda("pip", "25.0", depends=["python", "setuptools"])
        self.add_conda_library("setuptools", "80.0")
        self.add_wheel("setuptools", "80.0")
        self.add_wheel("numpy", "2.0.0")
        module = {"tensorflow/__init__.py": "raise ImportError('only a name')\n"}
        for name in ("tensorflow", "tensorflow-cpu"):
            self.add_wheel(name, "2.22.0", ["numpy", "setuptools"], module)
        gpu_build = shipped_matrix().releases[Version("2.22.0")].builds[0]
        for library in gpu_build.cuda.sets[0].members:
            for pin in library.pip:
                self.add_wheel(*pin.split("=="))

    def add_python(self, channel="conda-forge"):
        """A conda package that makes its prefix a virtual environment of this Python."""
        real = os.path.realpath(sys.executable)
        launcher = f'#!/bin/bash\nexec -a "$0" "{real}" "$@"\n'
        files = {f"bin/python{suffix}": launcher for suffix in ("", "3", PYTHON)}
        files["pyvenv.cfg"] = f"home = {os.path.dirname(real)}\nversion = {PYTHON_PATCH}\n"
        files[f"{SITE}/README.txt"] = ""
        self.add_conda("python", PYTHON_PATCH, files=files, channel=channel)

    def add_conda_library(self, name, version, files=None, depends=(), **keywords):
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        info = f"{SITE}/{name}-{version}.dist-info"
        files = {f"{info}/METADATA": metadata, f"{info}/INSTALLER": "conda\n", **(files or {})}
        files[f"{info}/RECORD"] = ""
        self.add_conda(name, version, depends=["python", *depends], files=files, **keywords)

    def add_conda(
        self,
        name,
        version,
        build="h0_0",
        depends=(),
        files=None,
        channel="conda-forge",
        subdir="linux-64",
        number=0,
        constrains=(),
    ):
        index = {"name": name, "version": version, "build": build, "build_number": number}
        index |= {"depends": list(depends), "constrains": list(constrains), "subdir": subdir}
        files = files or {f"share/{name}.txt": version}
        paths = [
            {"_path": path, "path_type": "hardlink", **_digests(text.encode(), "size_in_bytes")}
            for path, text in files.items()
        ]
        info = {
            "info/index.json": json.dumps(index),
            "info/files": "\n".join(files),
            "info/paths.json": json.dumps({"paths": paths, "paths_version": 1}),
        }
        content, file = _tar({**info, **files}, "bz2"), f"{name}-{version}-{build}.tar.bz2"
        for each in {subdir, "linux-64", "noarch"}:
            listing = self.conda_root / channel / each / "repodata.json"
            listing.parent.mkdir(parents=True, exist_ok=True)
            empty = {"info": {"subdir": each}, "packages": {}, "packages.conda": {}}
            repodata = json.loads(listing.read_text()) if listing.exists() else empty
            if each == subdir:
                listing.with_name(file).write_bytes(content)
                md5 = hashlib.md5(content).hexdigest()
                repodata["packages"][file] = {**index, **_digests(content), "md5": md5}
            listing.write_text(json.dumps(repodata))

    def add_wheel(self, name, version, requires=(), files=None, tag="py3-none-any"):
        file, content = make_wheel(name, version, requires, files, tag)
        return self.add_file(name, file, content)

    def add_metadata(self, wheel):
        """Publishes a wheel's metadata beside it, so that resolving does not fetch the wheel."""
        with zipfile.ZipFile(wheel) as archive:
            (name,) = (name for name in archive.namelist() if name.endswith("/METADATA"))
            wheel.with_name(f"{wheel.name}.metadata").write_bytes(archive.read(name))
        page = wheel.with_name("index.html")
        page.write_text(page.read_text().replace('">', '" data-core-metadata="true">'))

    def require_python(self, wheel, bounds):
        """Says it in the index, so that pip passes over the wheel without fetching it."""
        page, link = wheel.with_name("index.html"), f'href="{wheel.name}'
        attribute = f'data-requires-python="{html.escape(bounds)}"'
        page.write_text(page.read_text().replace(link, f"{attribute} {link}"))

    def date(self, days, otherwise="2018-01-01"):
        """Gives each file an upload date: that of the first key which its name begins with."""

        def dated(link):
            day = next((day for start, day in days.items() if link[1].startswith(start)), otherwise)
            return f'<a data-upload-time="{day}T00:00:00Z" href="{link[1]}'

        for page in self.index_root.glob("*/index.html"):
            page.write_text(re.sub(r'<a href="([^"]*)', dated, page.read_text()))

    @staticmethod
    def altered(content):
        """A sound archive of the same size with another hash."""
        if content.startswith(b"BZh"):
            return b"BZh8" + content[4:]
        return content[:10] + b"\x01" + content[11:]

    def add_file(self, name, file, content):
        folder = self.index_root / name
        folder.mkdir(parents=True, exist_ok=True)
        (folder / file).write_bytes(content)
        links = [
            f'<a href="{html.escape(path.name)}#sha256={_digests(path.read_bytes())["sha256"]}">{path.name}</a>'
            for path in sorted(folder.glob("*-*"))
        ]
        (folder / "index.html").write_text("\n".join(links))
        return folder / file


def make_wheel(name, version, requires=(), files=None, tag="py3-none-any"):
    stem = f"{name.replace('-', '_')}-{version}"
    metadata = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}"]
    metadata += [f"Requires-Dist: {requirement}" for requirement in requires]
    members = {
        **(files or {f"{name.replace('-', '_')}_stub.py": f"VERSION = {version!r}\n"}),
        f"{stem}.dist-info/METADATA": "\n".join(metadata) + "\n",
        f"{stem}.dist-info/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
    }
    record = f"{stem}.dist-info/RECORD"
    members[record] = "".join(f"{path},,\n" for path in [*members, record])
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, text in members.items():
            entry = zipfile.ZipInfo(path)
            if "/bin/" in path:
                entry.external_attr = 0o100755 << 16
            archive.writestr(entry, text)
    return f"{stem}-{tag}.whl", buffer.getvalue()


def make_source_archive(name, version, first_line="", requires=()):
    """It builds itself with a backend of its own, so that it needs nothing from an index."""
    file, wheel = make_wheel(name, version, requires)
    backend = (
        f"{first_line}\nimport pathlib\n"
        "def build_wheel(folder, config_settings=None, metadata_directory=None):\n"
        f"    pathlib.Path(folder, {file!r}).write_bytes({wheel!r})\n"
        f"    return {file!r}\n"
    )
    project = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    files = {"backend.py": backend, "pyproject.toml": project}
    stem = f"{name}-{version}"
    return f"{stem}.tar.gz", _tar({f"{stem}/{path}": text for path, text in files.items()}, "gz")


def _tar(files, compression):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for path, text in files.items():
            entry = tarfile.TarInfo(path)
            entry.size, entry.mode = len(text.encode()), 0o755 if path.startswith("bin/") else 0o644
            archive.addfile(entry, io.BytesIO(text.encode()))
    return buffer.getvalue()


def _digests(content, size_key="size"):
    return {"sha256": hashlib.sha256(content).hexdigest(), size_key: len(content)}
