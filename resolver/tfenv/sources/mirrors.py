"""Known mirrors, and the one that this user has chosen to remember."""

import re
from pathlib import Path
from typing import NamedTuple

from tfenv.base.credentials import has_credentials, with_password
from tfenv.base.errors import BadInput
from tfenv.base.tables import one_of, read_shipped_toml, read_toml
from tfenv.base.textfiles import write_atomically
from tfenv.base.userfolders import config_folder

FORMAT = 1
NO_MIRROR = "none"


class Mirror(NamedTuple):
    name: str
    title: str
    conda: str | None
    pypi: str
    lacks: tuple[str, ...] = ()


def known_mirrors(matrix_folder: Path) -> dict[str, Mirror]:
    table = read_shipped_toml(matrix_folder / "mirrors.toml")
    return {
        name: Mirror(
            name=name,
            title=row.get("title", str),
            conda=row.optional("conda", str),
            pypi=row.get("index", str),
            lacks=row.each("lacks", str),
        )
        for name, row in table.named_tables("mirrors").items()
    }


def parse_mirror(text: str, matrix_folder: Path) -> Mirror | None:
    """A name, or the address of a site that is laid out like TUNA's."""
    if "://" in text:
        site = parse_address(text).removesuffix("/anaconda")
        return Mirror(site, site, f"{site}/anaconda", f"{site}/pypi/web/simple")
    mirrors = known_mirrors(matrix_folder)
    return mirrors.get(one_of([*mirrors, NO_MIRROR], "mirror")(text.strip().lower()))


def parse_address(text: str) -> str:
    if not re.fullmatch(r"(https?://[^\s/]+(/\S*)?|file://\S+)", text.strip()):
        # Not quoted: what is malformed cannot be searched for a password.
        message = "An address must begin with https://, http:// or file://."
        raise BadInput("malformed-address", message)
    return with_password(text.strip().rstrip("/"))


def settings_file() -> Path:
    return config_folder() / "settings.toml"


def remembered_mirror() -> str | None:
    path = settings_file()
    if not path.exists():
        return None
    table = read_toml(path)
    table.require_format(FORMAT)
    return table.optional("mirror", str)


def remember_mirror(mirror: Mirror | None) -> None:
    import tomlkit

    if mirror and has_credentials(mirror.name):
        message = "That address holds a password or token, which tfenv writes to no file."
        raise BadInput("credentials", message, ["Put the password in .netrc."])
    chosen = {"mirror": mirror.name} if mirror else {}
    write_atomically(settings_file(), tomlkit.dumps({"format": FORMAT, **chosen}).encode())
