"""Conda packages through py-rattler, so that the user needs no conda."""

import json
import sys
from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from tfenv.base.credentials import bare_address, user_and_password, without_password
from tfenv.base.errors import NoSolution
from tfenv.base.packages import CondaPackage
from tfenv.base.processes import follow_program
from tfenv.base.progress import Progress
from tfenv.engines.conda import CondaQuery, package_from_record
from tfenv.engines.failures import require_success
from tfenv.machine.host import host_platform
from tfenv.sources.channels import Channels
from tfenv.sources.model import Sources
from tfenv.sources.settings import engine_environment

_MARK = "tfenv:"
# As a script, the worker would find this file when it imports rattler.
_RUN_WORKER = (
    "import sys; sys.path.pop(0); import runpy; runpy.run_path(sys.argv[1], run_name='__main__')"
)
Event = dict[str, Any]


class Rattler:
    name = "rattler"

    def __init__(self, sources: Sources, channels: Channels) -> None:
        self._sources = sources
        self._channels = channels

    def search(self, package: str, channels: Sequence[str], subdir: str) -> list[CondaPackage]:
        addresses = self._channels.addresses(channels, subdir)
        events: list[Event] = []
        request = {"action": "search", "package": package, "subdir": subdir}
        self._run("Reading the channels", request, addresses, events.append)
        return sorted(package_from_record(event["record"], addresses) for event in events)

    def solve(self, query: CondaQuery) -> list[CondaPackage]:
        addresses = self._channels.addresses(query.channels, query.subdir)
        # Like conda's flexible priority: a later channel's version serves where the first has none.
        if len(addresses) > 1:
            with suppress(NoSolution):
                return self._solve(query, addresses, "Strict")
        return self._solve(query, addresses, "Disabled")

    def install(
        self,
        packages: Sequence[CondaPackage],
        prefix: Path,
        subdir: str,
        progress: Progress,
        files: Mapping[str, Path] = {},
    ) -> None:
        sizes = {package.name: package.size for package in packages}
        linked: set[str] = set()

        def report(event: Event) -> None:
            if name := event.get("downloading"):
                progress.transfer(name, event["done"], sizes[name])
            else:
                linked.add(event["linked"])
                progress.count("conda packages", len(linked), len(packages))

        request = {
            "action": "install",
            "prefix": str(prefix),
            "subdir": subdir,
            "link_scripts": subdir == str(host_platform().subdir),
            "packages": [package._asdict() for package in packages],
            "files": {name: path.as_uri() for name, path in files.items()},
        }
        addresses = self._channels.addresses({package.channel for package in packages}, subdir)
        self._run("Installing the conda packages", request, addresses, report)

    def has_unpacked(self, package: CondaPackage) -> bool:
        return (self._sources.cache / "rattler" / "pkgs" / package.stem).is_dir()

    def _solve(
        self, query: CondaQuery, addresses: Mapping[str, str], priority: str
    ) -> list[CondaPackage]:
        request = {
            "action": "solve",
            "specs": list(query.specs),
            "ceilings": list(query.ceilings),
            "subdir": query.subdir,
            "virtual": dict(query.virtual),
            "priority": priority,
            "as_of": query.as_of,
            "packages": [p._asdict() for p in query.preferred if p.channel in addresses],
        }
        events: list[Event] = []
        self._run("Resolving the conda packages", request, addresses, events.append)
        if events and "unsolvable" in events[0]:
            raise query.conflict(events[0]["unsolvable"])
        return sorted(package_from_record(event["record"], addresses) for event in events)

    def _run(
        self,
        doing: str,
        request: Mapping[str, Any],
        addresses: Mapping[str, str],
        on_event: Callable[[Event], None],
    ) -> None:
        def consume(line: str) -> bool:
            if line.startswith(_MARK):
                on_event(json.loads(line.removeprefix(_MARK)))
            return line.startswith(_MARK)

        sources, connection = self._sources, self._sources.conda.connection
        settings = {
            "channels": {name: bare_address(url) for name, url in addresses.items()},
            **_credentials(addresses.values()),
            "insecure": bool(connection.insecure),
            "timeout": sources.timeout,
            "indexes": str(sources.cache / "rattler" / "repodata"),
        }
        env = engine_environment(sources, connection)
        env["RATTLER_CACHE_DIR"] = str(sources.cache / "rattler")
        command = [
            sys.executable,
            "-c",
            _RUN_WORKER,
            str(Path(__file__).with_name("rattler_worker.py")),
        ]
        with ExitStack() as bridges:
            for name, value in list(env.items()):
                if name.lower().endswith("_proxy") and value.startswith("socks"):
                    from tfenv.sources.socks_bridge import http_proxy_for

                    env[name] = bridges.enter_context(http_proxy_for(value, sources.timeout))
            message = json.dumps({**request, **settings}).encode()
            finished = follow_program(command, consume, env=env, message=message)
        if finished.status and "timed out" not in finished.errors:
            self._channels.raise_if_blocked(addresses.values())
        require_success(doing, finished)


def _credentials(addresses: Iterable[str]) -> dict[str, Any]:
    with_tokens, authorizations = {}, {}
    for url in addresses:
        if without_password(url) != bare_address(url):
            with_tokens[f"{bare_address(url)}/"] = [f"{without_password(url)}/"]
        if pair := user_and_password(url):
            basic = b64encode(":".join(pair).encode()).decode()
            authorizations[urlsplit(url).hostname] = {"Authorization": f"Basic {basic}"}
    return {"with_tokens": with_tokens, "authorizations": authorizations}
