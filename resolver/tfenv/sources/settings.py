"""Joining flags, variables and the files of conda, pip and uv into the sources in force."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tfenv.base.credentials import without_credentials
from tfenv.base.errors import BadInput
from tfenv.base.userfolders import cache_folder, require_writable
from tfenv.sources import mirrors
from tfenv.sources.condarc import read_conda_settings
from tfenv.sources.model import Connection, Setting, Sources, proxy_setting
from tfenv.sources.pip_config import read_pip_settings

_CA_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
_DEFAULT_TIMEOUT = 60


class SourceFlags(NamedTuple):
    mirror: str | None = None
    conda_mirror: str | None = None
    index_url: str | None = None


def find_sources(flags: SourceFlags, project: Path, matrix_folder: Path) -> Sources:
    """Flags win, then TFENV_MIRROR, then a remembered mirror, then what the user already had."""
    environ, remarks = os.environ, list[str]()
    sources = Sources(
        conda=read_conda_settings(environ, remarks),
        pip=read_pip_settings(environ, project),
        cache=cache_folder(),
        cache_is_moved=bool(environ.get("TFENV_CACHE_DIR")),
        timeout=_timeout(environ.get("TFENV_NETWORK_TIMEOUT")),
        remarks=remarks,
    )
    if chosen := _chosen_mirror(flags):
        _use_mirror(sources, mirrors.parse_mirror(chosen.value, matrix_folder), chosen.origin)
    if flags.conda_mirror:
        sources.conda.mirror = Setting(mirrors.parse_address(flags.conda_mirror), "--conda-mirror")
        sources.conda.mirror_lacks = ()
    if flags.index_url:
        sources.pip.index = Setting(mirrors.parse_address(flags.index_url), "--index-url")
        sources.pip.no_index = None
    general = next((Setting(environ[n], n) for n in _CA_VARIABLES if environ.get(n)), None)
    for connection in (sources.conda.connection, sources.pip.connection):
        connection.ca_bundle = connection.ca_bundle or general
        connection.general_proxies = _general_proxies()
    if not (sources.pip.index or sources.pip.no_index):
        _offer_pip_mirror(sources, matrix_folder)
    return sources


def add_project_places(
    sources: Sources, indexes: Sequence[str], find_links: Sequence[str], root: Path
) -> None:
    """A project's own indexes come first, and PyPI serves what they cannot."""

    def settings(places: Sequence[str]) -> list[Setting]:
        return [Setting(p if "://" in p else str(root / p), "the project") for p in places]

    sources.pip.extra_indexes[:0] = settings(indexes)
    sources.pip.find_links += settings(find_links)
    sources.pip.falls_through = bool(indexes)


def channel_setting(sources: Sources, channel: str) -> Setting | None:
    """The setting that gives a channel its address. None leaves that to the engine."""
    conda = sources.conda
    if conda.mirror and channel not in conda.mirror_lacks:
        return conda.mirror
    if channel == "defaults":
        return conda.defaults[0] if conda.defaults else None
    return conda.channels.get(channel) or conda.alias


def describe_sources(sources: Sources, channels: tuple[str, ...]) -> list[dict[str, Any]]:
    """Every setting that differs from the engines' defaults, and where it came from."""
    pip = sources.pip
    settings: list[tuple[str, Setting | None]] = [
        *((channel, channel_setting(sources, channel)) for channel in channels),
        ("no index", pip.no_index) if pip.no_index else ("PyPI", pip.index),
        *(("extra index", index) for index in pip.extra_indexes),
        *(("find-links", place) for place in pip.find_links),
        *_describe_connection("conda", sources.conda.connection),
        *_describe_connection("pip", pip.connection),
    ]
    general = pip.connection.general_proxies
    if proxy := general.get("https") or general.get("all"):
        settings.append(("proxy", proxy))
    return [
        {
            "what": what,
            "value": setting and without_credentials(setting.value),
            "origin": setting.origin if setting else "default",
        }
        for what, setting in settings
    ]


def engine_environment(sources: Sources, connection: Connection) -> dict[str, str]:
    if connection.ca_bundle and not os.path.exists(connection.ca_bundle.value):
        message = f"The CA bundle {connection.ca_bundle.value} does not exist."
        raise BadInput("unreadable-file", message, [f"It is set in {connection.ca_bundle.origin}."])
    require_writable(sources.cache, "its cache", "Set TFENV_CACHE_DIR to a folder of your own.")
    env = {**os.environ, **connection.variables()}
    if sources.cache_is_moved:
        scratch = sources.cache / "tmp"
        scratch.mkdir(parents=True, exist_ok=True)
        env |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch))
    return env


def _describe_connection(tool: str, connection: Connection) -> list[tuple[str, Setting]]:
    found = [(f"{tool} proxy", proxy) for proxy in dict.fromkeys(connection.proxies.values())]
    found += [(f"{tool} TLS unchecked for", host) for host in connection.insecure]
    return found + ([(f"{tool} CA bundle", connection.ca_bundle)] if connection.ca_bundle else [])


def _general_proxies() -> dict[str, Setting]:
    proxies = {}
    for scheme in ("http", "https", "all"):
        for name in (f"{scheme.upper()}_PROXY", f"{scheme}_proxy"):
            if value := os.environ.get(name):
                proxies[scheme] = proxy_setting(value, name)
    return proxies


def _chosen_mirror(flags: SourceFlags) -> Setting | None:
    if flags.mirror is not None:
        return Setting(flags.mirror, "--mirror")
    if name := os.environ.get("TFENV_MIRROR"):
        return Setting(name, "TFENV_MIRROR")
    name = mirrors.remembered_mirror()
    return Setting(name, "tfenv mirrors use") if name else None


def _use_mirror(sources: Sources, mirror: mirrors.Mirror | None, origin: str) -> None:
    if mirror is None:
        return
    sources.pip.index, sources.pip.no_index = Setting(mirror.pypi, origin), None
    if mirror.conda:
        sources.conda.mirror = Setting(mirror.conda, origin)
        sources.conda.mirror_lacks = mirror.lacks
    else:
        sources.remarks.append(f"{mirror.name} mirrors only PyPI, not conda's channels.")


def _offer_pip_mirror(sources: Sources, matrix_folder: Path) -> None:
    settings = [channel_setting(sources, channel) for channel in ("conda-forge", "defaults")]
    addresses = [setting.value for setting in settings if setting]
    if not addresses:
        return
    known = mirrors.known_mirrors(matrix_folder).values()
    hosts = {m.conda.split("/")[2]: m.name for m in known if m.conda}
    name = next((name for host, name in hosts.items() if host in addresses[0]), None)
    how = f"`tfenv mirrors use {name}`" if name else "--mirror NAME or --index-url ADDRESS"
    remark = "Only conda is mirrored, and most of the download is from PyPI."
    sources.remarks.append(f"{remark} To mirror pip too: {how}.")


def _timeout(text: str | None) -> int:
    if text and not (text.isascii() and text.isdigit() and 0 < int(text[:9]) < 1e6):
        raise BadInput("bad-flag", "TFENV_NETWORK_TIMEOUT must be a whole number of seconds.")
    return int(text or _DEFAULT_TIMEOUT)
