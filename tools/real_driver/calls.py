"""Calls to the driver that tfenv's own probe does not make. Prints one line of JSON.

Usage: calls.py edges | errors | fill | load FILE
"""

import ctypes
import json
import sys
from pathlib import Path

# From cuda.h: limits of grids and blocks, the warp's size, and what tfenv's probe asks.
_ATTRIBUTES = (1, 5, 6, 7, 8, 10, 12, 16, 75, 76, 82, 102)
_NEVER_FITS, _MIB = 1 << 44, 1 << 20
cuda = ctypes.CDLL("libcuda.so.1")


def start() -> None:
    context = ctypes.c_void_p()
    if cuda.cuInit(0) or cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0):
        sys.exit("The driver does not start.")
    cuda.cuCtxSetCurrent(context)


def allocate(size: int) -> int:
    return int(cuda.cuMemAlloc_v2(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(size)))


def edges() -> dict[str, int]:
    number = ctypes.c_int()
    answers = {"count before start": cuda.cuDeviceGetCount(ctypes.byref(number))}
    start()
    answers["absent device"] = cuda.cuDeviceGet(ctypes.byref(number), 99)
    answers["too much memory"] = allocate(_NEVER_FITS)
    for attribute in _ATTRIBUTES:
        cuda.cuDeviceGetAttribute(ctypes.byref(number), attribute, 0)
        answers[f"attribute {attribute}"] = number.value
    return answers


def errors() -> dict[int, list[str]]:
    known = {}
    for status in range(1, 1000):
        name, text = ctypes.c_char_p(), ctypes.c_char_p()
        cuda.cuGetErrorName(status, ctypes.byref(name))
        cuda.cuGetErrorString(status, ctypes.byref(text))
        if name.value and text.value:
            known[status] = [name.value.decode(), text.value.decode()]
    return known


def fill() -> int:
    """Takes all the memory that it gets, and says how many MiB."""
    start()
    taken, size = 0, 8192
    while size:
        if allocate(size * _MIB):
            size //= 2
        else:
            taken += size
    return taken


def load(path: str) -> int:
    start()
    image = Path(path).read_bytes()
    return int(cuda.cuModuleLoadData(ctypes.byref(ctypes.c_void_p()), image))


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])), flush=True)
    # The memory stays taken until the caller closes the input.
    sys.stdin.read()
