"""From a channel's name to its address on this machine."""

import json
from collections.abc import Iterable

from tfenv.base.errors import BadInput, OperationFailed
from tfenv.base.processes import run_program
from tfenv.base.progress import Progress
from tfenv.sources.model import Sources
from tfenv.sources.settings import channel_setting

DEFAULTS = "defaults"
_NEEDED_PART_OF_DEFAULTS = "pkgs/main"


class Channels:
    """Locks name the parts of defaults as conda does: pkgs/main, pkgs/r and so on."""

    def __init__(self, sources: Sources, programs: dict[str, str], progress: Progress) -> None:
        self._sources = sources
        self._programs = programs
        self._progress = progress
        self._known: dict[str, dict[str, str]] = {}

    def addresses(self, channels: Iterable[str], subdir: str) -> dict[str, str]:
        found: dict[str, str] = {}
        for channel in channels:
            if channel not in self._known:
                self._known[channel] = self._look_up(channel, subdir)
            found |= self._known[channel]
        return found

    def _look_up(self, channel: str, subdir: str) -> dict[str, str]:
        conda = self._sources.conda
        family = DEFAULTS if channel.startswith("pkgs/") else channel
        setting = channel_setting(self._sources, family)
        mirrored = setting is not None and setting is conda.mirror
        if conda.mirror and {family, subdir, f"{family}/{subdir}"} & set(conda.mirror_lacks):
            self._progress.remark(
                f"The mirror has no {family} for {subdir}, so it is not used for that."
            )
            mirrored, setting = False, conda.channels.get(family) or conda.alias
        if family == DEFAULTS:
            return self._defaults(channel, setting.value if setting and mirrored else None)
        if setting is None:
            from rattler import Channel

            return {channel: Channel(channel).base_url.rstrip("/")}
        if not mirrored and channel in conda.channels:
            return {channel: setting.value}
        layouts = [f"{setting.value}/cloud/{channel}", f"{setting.value}/{channel}"]
        # Only an alias that names a mirror's base, as some guides have it, leaves any doubt.
        if not mirrored and not setting.value.endswith("/anaconda"):
            return {channel: layouts[1]}
        return {channel: next((url for url in layouts if not self._is_gone(url)), layouts[0])}

    def _defaults(self, channel: str, mirror: str | None) -> dict[str, str]:
        if mirror:
            part = _NEEDED_PART_OF_DEFAULTS if channel == DEFAULTS else channel
            return {part: f"{mirror}/{part}"}
        urls = [setting.value for setting in self._sources.conda.defaults] or self._ask_engine()
        parts = {f"pkgs/{url.rpartition('/')[2]}": url for url in urls}
        if channel != DEFAULTS:
            return {channel: parts.get(channel) or f"{urls[0].rsplit('/', 2)[0]}/{channel}"}
        alive = {name: url for name, url in parts.items() if not self._is_gone(url)}
        if not alive or (_NEEDED_PART_OF_DEFAULTS in parts.keys() - alive.keys()):
            url = parts.get(_NEEDED_PART_OF_DEFAULTS, urls[0])
            raise OperationFailed("network", f"{url} answers 404, not found.")
        if dead := [name for name in parts if name not in alive]:
            self._progress.remark(f"Skipping {', '.join(dead)}: not found, and not needed.")
        return alive

    def raise_if_blocked(self, addresses: Iterable[str]) -> None:
        """To an engine, a network's login page is only an index that it cannot read."""
        from tfenv.sources.network import Web

        with Web(self._sources.conda.connection, self._sources.timeout) as web:
            for address in addresses:
                if error := web.blocked(f"{address}/noarch/repodata.json", '"packages'):
                    raise error

    def _is_gone(self, url: str) -> bool:
        from tfenv.sources.network import Web

        with Web(self._sources.conda.connection, self._sources.timeout) as web:
            return web.status(f"{url}/noarch/repodata.json") in (404, 410)

    def _ask_engine(self) -> list[str]:
        for name, program in self._programs.items():
            ask = "--show default_channels" if name == "conda" else "list default_channels -a"
            try:
                answer = run_program([program, "config", *ask.split(), "--json"], timeout=60)
                listed = json.loads(answer.output)["default_channels"]
                form = "{scheme}://{location}/{name}"
                return [url if isinstance(url, str) else form.format(**url) for url in listed]
            except (OSError, ValueError, KeyError):
                continue
        message = "tfenv takes the address of defaults from a conda program, and found none."
        hints = ["Install micromamba, set default_channels in .condarc, or use --mirror."]
        raise BadInput("unknown-channel", message, hints)
