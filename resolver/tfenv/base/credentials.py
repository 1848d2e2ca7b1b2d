"""Finding the passwords and tokens in addresses, to keep them out of files and messages."""

import re
from urllib.parse import quote, unquote

_ADDRESS = re.compile(r"(?i)\b(?!file:)[a-z][a-z0-9+]{1,15}://\S+")
_SURE_HOST = r"(?:[\w.-]+\.[A-Za-z]{2,}|[0-9]+(?:\.[0-9]+){3}|localhost|[\w.-]+:[0-9]+)(?![\w.@-])"
# People paste passwords with /, # and @ as they are, so the first form that fits counts.
_USER_FORMS = (
    rf"([^/?#]{{1,2000}})@(?={_SURE_HOST})",
    rf"([^/:@]{{0,200}}:.{{0,2000}}?)@(?={_SURE_HOST})",
    r"([^/]{1,2000})@",
    r"([^/:@\[]{0,200}:(?![0-9]*/).{0,2000})@",
)
_CONDA_TOKEN = re.compile(r"(?<=[^/])/t/([\w%.-]+)(?=/|$|\W)")
_NOT_CONDA = re.compile(r"^git\+|/simple\b|\.(whl|zip|tar\.gz|tgz|git)\b")
_QUERY_SECRET = re.compile(
    r"(?i)(?<=[?&])([\w-]{0,40}(?:token|secret|passw|signature|credential|apikey|accesskey)[\w-]*"
    r"|(?:[\w-]{1,40}[-_])?(?:key|sig|pass|pwd|auth|jwt))=[^&#\s]+"
)


def without_credentials(text: str) -> str:
    """Masks them in every address that the text holds."""
    return _ADDRESS.sub(lambda address: _masked(address[0]), text)


def has_credentials(text: str) -> bool:
    return without_credentials(text) != text


def bare_address(url: str) -> str:
    """The address as it may be written down."""
    url = _with_token_as("", without_password(url))
    if not _QUERY_SECRET.search(url):
        return url
    url, hash_sign, fragment = url.partition("#")
    path, _, query = _QUERY_SECRET.sub("", url).partition("?")
    query = "&".join(filter(None, query.split("&")))
    return (f"{path}?{query}" if query else path) + hash_sign + fragment


def without_password(url: str) -> str:
    start, _, rest = _split(url)
    return start + rest


def user_and_password(url: str) -> tuple[str, str] | None:
    user, _, password = _split(url)[1].partition(":")
    return (unquote(user), unquote(password)) if user or password else None


def with_password(url: str, pair: tuple[str, str] | None = None) -> str:
    """The address with this user and password, or its own, escaped as programs expect."""
    if not (pair := pair or user_and_password(url)):
        return url
    start, _, rest = _split(url)
    return f"{start}{':'.join(quote(part, safe='') for part in pair).removesuffix(':')}@{rest}"


def _split(url: str) -> tuple[str, str, str]:
    """What comes before the user and password, those, and the rest."""
    scheme, separator, rest = url.partition("://")
    if "@" in rest and not scheme.endswith("file"):
        for form in _USER_FORMS:
            found = re.match(form, rest)
            # ssh takes a key, and its user's name is no secret.
            if found and (":" in found[1] or not scheme.endswith("ssh")):
                return scheme + separator, found[1], rest[found.end() :]
    return scheme + separator, "", rest


def _masked(url: str) -> str:
    start, user, rest = _split(url)
    url = _with_token_as("/t/***", f"{start}***@{rest}" if user else url)
    return _QUERY_SECRET.sub(r"\1=***", url)


def _with_token_as(replacement: str, url: str) -> str:
    """In conda's addresses /t/ begins a token. In others it is mostly a folder."""

    def replace(found: re.Match[str]) -> str:
        word, file = found[1], url.rpartition("/")[2]
        is_random = len(word) >= 16 and re.search("[0-9]", word) and word[:6] not in file
        return replacement if is_random or not _NOT_CONDA.search(url) else found[0]

    return url if url.startswith("file:") else _CONDA_TOKEN.sub(replace, url)
