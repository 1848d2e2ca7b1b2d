"""What pip's and uv's files and variables say about indexes, certificates and proxies."""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from tfenv.base.credentials import with_password
from tfenv.base.errors import BadInput
from tfenv.base.textfiles import parse_toml, read_text
from tfenv.base.userfolders import home_folder
from tfenv.sources.model import PipSettings, Setting, address_setting, proxy_setting

_KEYS = ("index-url", "extra-index-url", "find-links", "no-index", "trusted-host", "cert", "proxy")


def read_pip_settings(environ: Mapping[str, str], project: Path) -> PipSettings:
    """uv's own index settings win over pip's, since it is uv that installs."""
    found: dict[str, Setting] = {}
    for path in _pip_files(environ):
        found |= _read_pip_file(path)
    for key in _KEYS:
        if value := environ.get(name := f"PIP_{key.upper().replace('-', '_')}"):
            found[key] = Setting(value, name)

    def each(key: str) -> list[Setting]:
        text, origin = found.get(key, Setting("", ""))
        return [Setting(value, origin) for value in text.split()]

    settings = PipSettings(index=found.get("index-url"), extra_indexes=each("extra-index-url"))
    # pip passes over a folder that is not there; uv would stop.
    places = each("find-links")
    settings.find_links = [s for s in places if "://" in s.value or os.path.isdir(s.value)]
    settings.merges_indexes = bool(settings.extra_indexes)
    if "no-index" in found and found["no-index"].value.lower() in ("1", "true", "yes", "on"):
        settings.no_index = found["no-index"]
    settings.connection.insecure = each("trusted-host")
    settings.connection.ca_bundle = found.get("cert")
    if proxy := found.get("proxy"):
        settings.connection.proxies = dict.fromkeys(("http", "https"), proxy_setting(*proxy))
    _apply_uv(settings, environ, project)
    settings.index = settings.index and address_setting(*settings.index)
    settings.extra_indexes = [address_setting(*index) for index in settings.extra_indexes]
    settings.find_links = [address_setting(*place) for place in settings.find_links]
    return settings


def _pip_files(environ: Mapping[str, str]) -> Iterator[Path]:
    chosen, home = environ.get("PIP_CONFIG_FILE"), home_folder()
    if chosen == os.devnull:
        return
    if sys.platform == "win32":
        system = [Path(environ.get("PROGRAMDATA", "C:/ProgramData"), "pip")]
        user, name = [home / "pip", Path(environ.get("APPDATA", home), "pip")], "pip.ini"
    else:
        system = [*(folder / "pip" for folder in _system_folders(environ)), Path("/etc")]
        mac = home / "Library/Application Support/pip"
        user, name = [home / ".pip", _user_folder(environ) / "pip", mac], "pip.conf"
    if chosen and os.path.exists(chosen):
        user = []  # As in pip, that file stands in place of the user's own.
    active = [Path(p) for p in map(environ.get, ("CONDA_PREFIX", "VIRTUAL_ENV")) if p]
    paths = [folder / name for folder in (*system, *user, Path(sys.prefix), *active)]
    yield from filter(os.path.isfile, [*paths, *([Path(chosen)] if chosen else [])])


def _system_folders(environ: Mapping[str, str]) -> list[Path]:
    return [Path(p) for p in (environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep)]


def _user_folder(environ: Mapping[str, str]) -> Path:
    variable = "APPDATA" if sys.platform == "win32" else "XDG_CONFIG_HOME"
    return Path(environ.get(variable) or home_folder() / ".config")


def _read_pip_file(path: Path) -> dict[str, Setting]:
    import configparser

    parser = configparser.RawConfigParser(strict=False, inline_comment_prefixes=("#", ";"))
    try:
        parser.read_string(read_text(path))
    except configparser.Error as error:
        line = getattr(error, "lineno", None) or getattr(error, "errors", [[1]])[0][0]
        message = f"{path}, line {line}: expected [global], or a `name = value` under it."
        raise BadInput("malformed-file", message) from None
    found = {}
    for section in filter(parser.has_section, ("global", "install")):
        for key, value in parser.items(section):
            if value:
                found[key.replace("_", "-").lstrip("-")] = Setting(value.strip("\"'"), str(path))
    return found


def _apply_uv(settings: PipSettings, environ: Mapping[str, str], project: Path) -> None:
    for path, table in _uv_tables(environ, project):
        for part in (table, table.get("pip")):
            if isinstance(part, dict):
                _apply_uv_table(settings, part, path, environ)
    for name in ("UV_INDEX_URL", "UV_DEFAULT_INDEX"):
        if environ.get(name):
            settings.index = Setting(_named_index(environ[name], environ), name)
    for name in ("UV_EXTRA_INDEX_URL", "UV_INDEX"):
        extra = [Setting(_named_index(url, environ), name) for url in environ.get(name, "").split()]
        settings.extra_indexes[:0] = extra
        settings.merges_indexes &= not extra


def _uv_tables(environ: Mapping[str, str], project: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    if environ.get("UV_NO_CONFIG"):
        return
    folders = [Path("/etc"), *_system_folders(environ), _user_folder(environ)]
    paths = [*(folder / "uv/uv.toml" for folder in folders), project / "uv.toml"]
    if chosen := environ.get("UV_CONFIG_FILE"):
        paths = [Path(chosen)]
    elif not paths[-1].exists() and os.path.isfile(pyproject := project / "pyproject.toml"):
        paths.append(pyproject)
    for path in filter(os.path.isfile, paths):
        text = read_text(path)
        if path.name != "pyproject.toml":
            yield path, parse_toml(text, path)
        elif "tool.uv" in text:
            yield path, parse_toml(text, path).get("tool", {}).get("uv", {})


def _apply_uv_table(
    settings: PipSettings, table: dict[str, Any], path: Path, environ: Mapping[str, str]
) -> None:
    """uv is run without its files, so all that they say about the network is taken over here."""
    origin = str(path)

    def listed(key: str, kind: type) -> list[Any]:
        value = table.get(key)
        return [item for item in value if isinstance(item, kind)] if isinstance(value, list) else []

    if isinstance(table.get("index-url"), str):
        settings.index = Setting(table["index-url"], origin)
    extra = [Setting(url, origin) for url in listed("extra-index-url", str)]
    for index in listed("index", dict):
        if isinstance(index.get("url"), str) and not index.get("explicit"):
            address = _named_index(f"{index.get('name', '')}={index['url']}", environ)
            if index.get("default"):
                settings.index = Setting(address, origin)
            else:
                extra.append(Setting(address, origin))
    settings.extra_indexes[:0] = extra
    settings.merges_indexes &= not extra
    settings.connection.insecure += [Setting(h, origin) for h in listed("allow-insecure-host", str)]
    for place in listed("find-links", str):
        settings.find_links.append(
            Setting(place if "://" in place else str(path.parent / place), origin)
        )
    for scheme in ("http", "https"):
        if isinstance(proxy := table.get(f"{scheme}-proxy"), str):
            settings.connection.proxies[scheme] = proxy_setting(proxy, origin)
    if table.get("no-index") is True:
        settings.no_index = Setting("true", origin)
    settings.uses_keyring |= table.get("keyring-provider") == "subprocess"


def _named_index(index: str, environ: Mapping[str, str]) -> str:
    """uv allows NAME=ADDRESS, and takes that index's password from variables."""
    name, equals, address = index.partition("=")
    if not equals or "/" in name:
        return index
    start = f"UV_INDEX_{re.sub('[^A-Z0-9]', '_', name.upper())}"
    user, password = environ.get(f"{start}_USERNAME", ""), environ.get(f"{start}_PASSWORD", "")
    return with_password(address, (user, password)) if user or password else address
