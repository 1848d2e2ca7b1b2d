"""Text attributes of an HDF5 file. h5py would bring NumPy, and has no wheels for old clusters."""

import struct
from mmap import mmap

MAGIC = b"\x89HDF\r\n\x1a\n"
_FIXED_TEXT, _VARIABLE_TEXT = 3, 9
_MOST_TRIES = 1000
_LONGEST_TEXT = 64 << 20


def text_attribute(file: mmap, name: str) -> bytes | None:
    """The first of this name, in whichever group. It is found by its name, and not by the tree."""
    key, at = name.encode() + b"\0", len(MAGIC)
    for _ in range(_MOST_TRIES):
        if (at := file.find(key, at + 1)) < 0:
            break
        try:
            if (value := _value(file, at, len(key))) is not None:
                return value
        except (struct.error, OverflowError):  # The name was part of something else.
            continue
    return None


def _value(file: mmap, name_at: int, name_size: int) -> bytes | None:
    """An attribute message has a header, then its name, type, shape and data."""
    for version, header_size, unit in ((1, 8, 8), (2, 8, 1), (3, 9, 1)):
        found, _, *sizes = struct.unpack_from("<BBHHH", file, name_at - header_size)
        if (found, sizes[0]) != (version, name_size):
            continue
        padded = [size + -size % unit for size in sizes]
        kind, length = struct.unpack_from("<B3xI", file, name_at + padded[0])
        data = name_at + sum(padded)
        if kind & 15 == _FIXED_TEXT:
            return file[data : data + min(length, _LONGEST_TEXT)].rstrip(b"\0")
        if kind & 15 == _VARIABLE_TEXT:
            return _from_heap(file, *struct.unpack_from("<4xQI", file, data))
    return None


def _from_heap(file: mmap, heap: int, wanted: int) -> bytes | None:
    magic, size = struct.unpack_from("<4s4xQ", file, heap)
    at = heap + 16
    while magic == b"GCOL" and at < heap + size:
        index, length = struct.unpack_from("<H6xQ", file, at)
        if index in (wanted, 0):
            return file[at + 16 : at + 16 + min(length, _LONGEST_TEXT)] if index else None
        at += 16 + length + -length % 8
    return None
