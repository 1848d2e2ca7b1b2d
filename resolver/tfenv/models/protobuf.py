"""One text field of a protocol buffer, read without its schema."""

from collections.abc import Sequence
from mmap import mmap

_NUMBER, _BYTES = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}
_MOST_FIELDS = 10_000


def nested_field(file: mmap, path: Sequence[int]) -> bytes | None:
    """``path`` gives the number of the field at each depth."""
    at, end = 0, len(file)
    try:
        for number in path:
            at, end = _field(file, at, end, number)
    except (LookupError, ValueError):
        return None
    return file[at : min(end, at + 100)]


def _field(file: mmap, at: int, end: int, wanted: int) -> tuple[int, int]:
    for _ in range(_MOST_FIELDS):
        if at >= end:
            break
        key, at = _varint(file, at)
        number, kind = divmod(key, 8)
        if kind not in (_NUMBER, _BYTES):
            at += _FIXED_SIZES[kind]
            continue
        value, at = _varint(file, at)
        if (number, kind) == (wanted, _BYTES):
            return at, at + value
        at += value if kind == _BYTES else 0
    raise LookupError(wanted)


def _varint(file: mmap, at: int) -> tuple[int, int]:
    value = 0
    for count in range(10):
        value |= (file[at + count] & 127) << 7 * count
        if file[at + count] < 128:
            return value, at + count + 1
    raise ValueError("the number is too long")
