"""The settings in force for conda and for pip, each with where it came from."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from tfenv.base.credentials import with_password


class Setting(NamedTuple):
    value: str
    origin: str


def address_setting(value: str, origin: str) -> Setting:
    return Setting(with_password(value), origin)


def proxy_setting(value: str, origin: str) -> Setting:
    """pip allows a proxy with no scheme, and GNOME writes socks:// for SOCKS 5."""
    address = value if "://" in value else f"http://{value}"
    return address_setting(re.sub("^socks://", "socks5h://", address), origin)


@dataclass(slots=True, kw_only=True)
class Connection:
    """``insecure`` names hosts whose certificates are not checked; ``*`` is all.

    ``general_proxies`` come from the usual variables, and ``proxies`` from a tool's own settings.
    """

    ca_bundle: Setting | None = None
    insecure: list[Setting] = field(default_factory=list)
    proxies: dict[str, Setting] = field(default_factory=dict)
    general_proxies: dict[str, Setting] = field(default_factory=dict)

    def proxy_for(self, url: str) -> str | None:
        from urllib.request import getproxies, proxy_bypass

        scheme, host = urlsplit(url).scheme, urlsplit(url).netloc.rpartition("@")[2]
        if scheme in self.proxies:
            return self.proxies[scheme].value
        if proxy_bypass(host):
            return None
        general = self.general_proxies.get(scheme) or self.general_proxies.get("all")
        # On Windows and macOS, the system's own settings come last.
        return general.value if general else getproxies().get(scheme)

    def variables(self) -> dict[str, str]:
        env = {"SSL_CERT_FILE": self.ca_bundle.value} if self.ca_bundle else {}
        for scheme, proxy in {**self.general_proxies, **self.proxies}.items():
            env[f"{scheme}_proxy"] = env[f"{scheme.upper()}_PROXY"] = proxy.value
        return env


@dataclass(slots=True, kw_only=True)
class CondaSettings:
    """``mirror`` is a base with cloud/ and pkgs/ under it, and wins over the rest."""

    mirror: Setting | None = None
    mirror_lacks: tuple[str, ...] = ()
    alias: Setting | None = None
    channels: dict[str, Setting] = field(default_factory=dict)
    defaults: list[Setting] = field(default_factory=list)
    connection: Connection = field(default_factory=Connection)


@dataclass(slots=True, kw_only=True)
class PipSettings:
    """``merges_indexes`` is pip's way: the best version from any index, not the first's.

    With ``falls_through``, a later index serves where no version in an earlier one fits.
    """

    index: Setting | None = None
    extra_indexes: list[Setting] = field(default_factory=list)
    find_links: list[Setting] = field(default_factory=list)
    no_index: Setting | None = None
    merges_indexes: bool = False
    falls_through: bool = False
    uses_keyring: bool = False
    connection: Connection = field(default_factory=Connection)


@dataclass(slots=True, kw_only=True)
class Sources:
    conda: CondaSettings
    pip: PipSettings
    cache: Path
    cache_is_moved: bool
    timeout: int
    offline: bool = False
    remarks: list[str] = field(default_factory=list)
