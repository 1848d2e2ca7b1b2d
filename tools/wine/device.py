"""Gives a Windows environment under Wine a stand-in GPU that TensorFlow can launch kernels on."""

import re
import subprocess
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.wine.bottle import COMPILE, STAND_IN, Bottle

_VERSIONS = ["-DRUNTIME=11080", "-DVERSION=8905"]
_SOURCES = {
    "cudart64_110.dll": "runtime.c",
    "cudnn64_8.dll": "cudnn.c",
    "cublas64_11.dll": "cublas.c",
    "cublasLt64_11.dll": "cublas.c",
}


def add_device(bottle: Bottle, prefix: Path) -> None:
    """Windows has no preloading, so the prefix's own DLLs are replaced."""
    real = {name: next(prefix.rglob(name)) for name in _SOURCES}
    driver = bottle.system32 / "nvcuda.dll"
    # The runtime names the driver's functions.
    called = re.findall(rb"\0(cu[A-Z]\w+)", real["cudart64_110.dll"].read_bytes())
    names = [f"{name.decode()}{suffix}" for name in called for suffix in ("", "_v2")]
    _build(driver, "driver.c", names, [])
    for name, source in _SOURCES.items():
        _build(real[name], source, _exports(real[name]), [str(driver)])


def _build(target: Path, source: str, names: Iterable[str], links: list[str]) -> None:
    """Each of the names that the source lacks succeeds and does nothing."""
    command = [*COMPILE, "-w", *_VERSIONS, "-o", str(target), str(STAND_IN / source)]
    target.unlink()  # It is also the cache's file.
    subprocess.run([*command, *links], check=True)
    missing = set(names) - _exports(target)
    with TemporaryDirectory() as folder:
        stubs = Path(folder, "stubs.c")
        stubs.write_text("".join(f"int {name}(void) {{ return 0; }}\n" for name in missing))
        subprocess.run([*command, str(stubs), *links], check=True)


def _exports(library: Path) -> set[str]:
    listing = subprocess.check_output(["x86_64-w64-mingw32-objdump", "-p", library], text=True)
    return set(re.findall(r"(?m)^\s*\[ *\d+\] (_*cu\w+)$", listing))
