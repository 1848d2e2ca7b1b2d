"""What .condarc and conda's variables say about addresses, certificates and proxies."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from tfenv.base.errors import BadInput
from tfenv.base.textfiles import read_text
from tfenv.base.userfolders import home_folder
from tfenv.sources.model import CondaSettings, Setting, address_setting, proxy_setting

_LARGEST = 64 << 10
_NAMES = (".condarc", "condarc", ".mambarc")
_VARIABLES = ("channel_alias", "ssl_verify", "default_channels", "channels")
_SWITCHED_OFF = ("false", "no", "off", "0")
_SWITCHED_ON = ("true", "yes", "on", "1", "truststore", "<system>")


def read_conda_settings(environ: Mapping[str, str], remarks: list[str]) -> CondaSettings:
    settings = CondaSettings()
    for path in _files(environ):
        _apply(settings, _mend_indentation(_load(path), path, remarks), str(path))
    for key in _VARIABLES:
        for name in (f"CONDA_{key.upper()}", f"MAMBA_{key.upper()}"):
            if value := environ.get(name):
                _apply(settings, {key: value.split(",") if "channels" in key else value}, name)
    return settings


def _files(environ: Mapping[str, str]) -> Iterator[Path]:
    """In conda's order, in which a later file wins."""
    home = home_folder()
    system = ["C:/ProgramData/conda"] if os.name == "nt" else ["/etc/conda", "/var/lib/conda"]
    conda_root = os.path.dirname(os.path.dirname(environ.get("CONDA_EXE", "")))
    user = Path(environ.get("XDG_CONFIG_HOME") or home / ".config", "conda")
    folders = [*system, conda_root, environ.get("MAMBA_ROOT_PREFIX"), user, home / ".conda", home]
    paths: list[Path] = []
    for folder in filter(None, [*folders, environ.get("CONDA_PREFIX")]):
        paths += [Path(folder, name) for name in _NAMES]
        if os.path.isdir(more := Path(folder, "condarc.d")):
            paths += sorted(more.glob("*.y*ml"))
    paths += [Path(environ[name]) for name in ("CONDARC", "MAMBARC") if environ.get(name)]
    last_places = reversed(dict.fromkeys(reversed(paths)))
    return (path for path in last_places if os.path.isfile(path))


def _load(path: Path) -> dict[Any, Any]:
    import yaml

    # Pasting from a web page brings tabs, and spaces that are not spaces.
    text = read_text(path, _LARGEST).expandtabs(2).replace("\xa0", " ").replace("\u3000", "  ")
    try:
        content = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        # The parser's own message quotes the line, which may hold a password.
        mark = getattr(error, "problem_mark", None)
        where = f", line {mark.line + 1}" if mark else ""
        raise BadInput("malformed-file", f"{path}{where}: this is not valid YAML.") from None
    if content and not isinstance(content, dict):
        raise BadInput("malformed-file", f"{path}: expected settings such as `channels:`.")
    return content or {}


def _mend_indentation(content: dict[Any, Any], path: Path, remarks: list[str]) -> dict[Any, Any]:
    """Takes the addresses that follow an empty table as its entries, as their writer meant."""
    mended, keys = dict(content), list(content)
    for table in ("custom_channels", "proxy_servers"):
        if content.get(table) != "":
            continue
        mended[table] = {}
        for key in keys[keys.index(table) + 1 :]:
            is_address = isinstance(content[key], str) and "://" in content[key]
            if key == "channel_alias" or not is_address:
                break
            mended[table][key] = mended.pop(key)
        if mended[table]:
            remarks.append(
                f"In {path}, the lines under {table} have lost their indentation. tfenv reads "
                "them as they were meant; conda will not until each begins with two spaces."
            )
    return mended


def _apply(settings: CondaSettings, content: dict[Any, Any], origin: str) -> None:
    def address(value: object, key: str) -> Setting:
        if not isinstance(value, str):
            raise BadInput("malformed-file", f"{origin}: {key}: expected an address.")
        return address_setting(os.path.expandvars(value).strip().rstrip("/"), origin)

    def listed(key: str) -> list[Setting]:
        value = content.get(key) or []
        return [address(item, key) for item in (value if isinstance(value, list) else [value])]

    def table(key: str) -> dict[str, Any]:
        value = content.get(key) or {}
        if not isinstance(value, dict):
            raise BadInput("malformed-file", f"{origin}: {key}: expected indented `name: address`.")
        return value

    if content.get("channel_alias"):
        settings.alias = address(content["channel_alias"], "channel_alias")
    # Guides for mirrors often list addresses in place of names.
    by_address = [channel for channel in listed("channels") if "://" in channel.value]
    in_defaults = [channel for channel in by_address if channel.value.split("/")[-2] == "pkgs"]
    for channel in reversed(by_address):
        if channel not in in_defaults:
            settings.channels[channel.value.rpartition("/")[2]] = channel
    settings.defaults = listed("default_channels") or in_defaults or settings.defaults
    for name, base in table("custom_channels").items():
        settings.channels[name] = Setting(f"{address(base, name).value}/{name}", origin)
    for name, mirrors in table("mirrored_channels").items():
        if isinstance(mirrors, list) and mirrors:
            settings.channels[name] = address(mirrors[0], name)
    for scheme, proxy in table("proxy_servers").items():
        if scheme in ("http", "https") and proxy:
            settings.connection.proxies[scheme] = proxy_setting(*address(proxy, "proxy_servers"))
    if content.get("ssl_verify"):
        verify = address(content["ssl_verify"], "ssl_verify")
        is_off = verify.value.lower() in (*_SWITCHED_OFF, "<false>")
        settings.connection.insecure = [Setting("*", origin)] if is_off else []
        if not is_off and verify.value.lower() not in _SWITCHED_ON:
            settings.connection.ca_bundle = Setting(os.path.expanduser(verify.value), origin)
