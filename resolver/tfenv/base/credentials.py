"""Keeping passwords and tokens out of files, logs and messages."""

import re
from urllib.parse import unquote

_USER = re.compile(r"(?<=://)([^/\s]+)@")
_TOKEN = re.compile(r"(?<=[^/]/t/)[\w%.-]+(?=/|$|\s)")
_QUERY = re.compile(r"(?<=[?&])([\w-]*(?:token|key|sig|secret|pass)[\w-]*)=[^&\s]+", re.IGNORECASE)


def without_credentials(text: str) -> str:
    """Masks them in every address that the text holds."""

    def mask(address: re.Match[str]) -> str:
        return _QUERY.sub(r"\1=***", _TOKEN.sub("***", _USER.sub("***@", address[0])))

    return re.sub(r"\b(https?|socks5h?|ftp)://\S+", mask, text)


def has_credentials(url: str) -> bool:
    return without_credentials(url) != url


def bare_address(url: str) -> str:
    """The address as it may be written down."""
    return re.sub(r"(?<=[^/])/t/[\w%.-]+(?=/|$)", "", without_password(url))


def without_password(url: str) -> str:
    return _USER.sub("", url, count=1)


def user_and_password(url: str) -> tuple[str, str] | None:
    found = _USER.search(url)
    if not found:
        return None
    user, _, password = found[1].partition(":")
    return unquote(user), unquote(password)
