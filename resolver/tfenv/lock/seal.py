"""A last line by which tfenv tells its own text from one that somebody has edited."""

import re
from hashlib import sha256

_SEAL = re.compile(r"# tfenv-digest: ([0-9a-f]{16})")


def sealed(text: str) -> str:
    return f"{text}# tfenv-digest: {_digest(text)}\n"


def is_untouched(text: str) -> bool:
    seal = _SEAL.search(text)
    return seal is not None and seal[1] == _digest(_SEAL.sub("", text))


def _digest(text: str) -> str:
    """Line ends and indentation do not count, since git and editors change them."""
    return sha256(" ".join(text.split()).encode()).hexdigest()[:16]
