import subprocess
import sys

import pytest

from tests.support.files import put
from tests.support.registry import SITE


class Environment:
    """A real virtual environment, with made-up packages written into it."""

    def __init__(self, prefix):
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", prefix], check=True)
        self.prefix, self.site = prefix, prefix / SITE

    def add(self, name, version, requires=(), files=None, site=None, installer="pip"):
        info = f"{name.replace('-', '_')}-{version}.dist-info"
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        files = {
            **(files or {f"{name.replace('-', '_')}_stub.py": ""}),
            f"{info}/METADATA": metadata + "".join(f"Requires-Dist: {r}\n" for r in requires),
            f"{info}/INSTALLER": installer,
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        }
        files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
        for path, text in files.items():
            put((site or self.site) / path, text)

    def add_tensorflow(self, version, name="tensorflow", cuda=False, requires=(), init=""):
        self.add(name, version, requires, tensorflow_files(cuda, init))


def tensorflow_files(cuda, init=""):
    return {
        "tensorflow/__init__.py": init,
        "tensorflow/python/platform/build_info.py": f"is_cuda_build = {cuda}\n",
    }


@pytest.fixture
def env(project, monkeypatch):
    for name in ("PYTHONPATH", "LD_LIBRARY_PATH", "XLA_FLAGS", "NVIDIA_VISIBLE_DEVICES"):
        monkeypatch.delenv(name, raising=False)
    return Environment(project / "venv")
