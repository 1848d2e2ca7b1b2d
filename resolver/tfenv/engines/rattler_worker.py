"""Runs py-rattler for tfenv.engines.rattler: a JSON request in, JSON lines out."""

import asyncio
import json
import os
import sys
import threading
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import rattler
from rattler import networking
from rattler.exceptions import InvalidMatchSpecError, SolverError

MARK = "tfenv:"
Request = dict[str, Any]


def emit(**event: object) -> None:
    sys.stdout.write(f"\n{MARK}{json.dumps(event)}\n")
    sys.stdout.flush()


class Reporter:
    """Each start returns a number that rattler passes back to name the same package."""

    def __init__(self, names: list[str]) -> None:
        self._names = names
        self._percent: dict[int, int] = {}
        self.downloading: set[int] = set()
        self.last_progress = time.monotonic()

    def on_populate_cache_start(self, operation: int, package_name: str) -> int:
        return self._names.index(package_name)

    def on_download_start(self, cache_entry: int) -> int:
        self.last_progress = time.monotonic()
        self.downloading.add(cache_entry)
        return cache_entry

    def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
        self.last_progress = time.monotonic()
        percent = 100 * progress // total if total else progress >> 20
        if percent == 100:
            self.downloading.discard(download_idx)
        if self._percent.get(download_idx) != percent:
            self._percent[download_idx] = percent
            emit(downloading=self._names[download_idx], done=progress)

    def on_download_completed(self, download_idx: int) -> None:
        self.downloading.discard(download_idx)

    def on_link_start(self, operation: int, package_name: str) -> int:
        return self._names.index(package_name)

    def on_link_complete(self, index: int) -> None:
        emit(linked=self._names[index])


def to_record(package: dict[str, Any], request: Request) -> rattler.RepoDataRecord:
    record = rattler.PackageRecord(
        **{key: package[key] for key in ("name", "version", "build_number", "subdir")},
        build=rattler.BuildString(package["build"]),
        noarch=package["noarch"],
        depends=package["depends"],
        sha256=bytes.fromhex(package["sha256"]),
        size=package["size"],
    )
    base = request["channels"][package["channel"]]
    url = f"{base}/{package['subdir']}/{package['file']}"
    url = request.get("files", {}).get(package["file"], url)
    return rattler.RepoDataRecord(record, package["file"], url, f"{base}/")


def to_virtual(name: str, value: str) -> rattler.GenericVirtualPackage:
    version, _, build = value.partition("=")
    return rattler.GenericVirtualPackage(
        rattler.PackageName(name), rattler.Version(version), rattler.BuildString(build or "0")
    )


def emit_records(records: list[rattler.RepoDataRecord]) -> None:
    for record in records:
        emit(record={**json.loads(record.to_json()), "url": record.url, "fn": record.file_name})


def where(request: Request) -> tuple[list[rattler.Channel], list[rattler.Subdir]]:
    channels = [rattler.Channel(address) for address in request["channels"].values()]
    return channels, [rattler.Subdir(request["subdir"]), rattler.Subdir("noarch")]


async def search(request: Request, client: rattler.Client) -> None:
    gateway = rattler.Gateway(request["indexes"], client=client)
    for records in await gateway.query(*where(request), [request["package"]], recursive=False):
        emit_records(records)


async def solve(request: Request, client: rattler.Client) -> None:
    channels, subdirs = where(request)
    records = await rattler.solve(
        channels,
        # As objects, because strings are parsed strictly, which refuses name=1.0=build*.
        [rattler.MatchSpec(spec) for spec in request["specs"]],
        constraints=request["ceilings"],
        gateway=rattler.Gateway(request["indexes"], client=client),
        platforms=subdirs,
        locked_packages=[to_record(package, request) for package in request["packages"]],
        virtual_packages=[to_virtual(*each) for each in request["virtual"].items()],
        exclude_newer=request["as_of"]
        and datetime.fromisoformat(f"{request['as_of']}T23:59:59+00:00"),
        channel_priority=rattler.ChannelPriority[request["priority"]],
    )
    emit_records(records)


async def install(request: Request, client: rattler.Client) -> None:
    reporter = Reporter([package["name"] for package in request["packages"]])
    installing = asyncio.ensure_future(
        rattler.install(
            [to_record(package, request) for package in request["packages"]],
            request["prefix"],
            platform=rattler.Subdir(request["subdir"]),
            execute_link_scripts=request["link_scripts"],
            show_progress=False,
            client=client,
            # rattler calls only the methods that a reporter has.
            reporter=reporter,  # type: ignore[arg-type]
        )
    )
    # rattler's own time limit covers a whole request, which for a large file may take hours.
    while not (await asyncio.wait([installing], timeout=0.25))[0]:
        if reporter.downloading and time.monotonic() - reporter.last_progress > request["timeout"]:
            give_up(request)
    await installing


def watch_indexes(request: Request) -> None:
    """Ends the process when no index grows and nothing is computed for the time limit."""
    size, busy, since = -1, time.process_time(), time.monotonic()
    while time.monotonic() - since <= request["timeout"]:
        time.sleep(0.25)
        earlier_size, earlier_busy = size, busy
        with suppress(OSError):  # A file is renamed when it is complete.
            size = sum(path.stat().st_size for path in Path(request["indexes"]).rglob("*"))
        busy = time.process_time() - time.thread_time()
        if size != earlier_size or busy - earlier_busy > 0.01:
            since = time.monotonic()
    give_up(request)


def give_up(request: Request) -> None:
    print(f"error: timed out: no data for {request['timeout']} seconds", flush=True)
    os._exit(1)


def make_client(request: Request) -> rattler.Client:
    """Records keep bare addresses. Tokens and passwords are added to each request."""
    mirrors, passwords = request["with_tokens"], request["authorizations"]
    hosts = {urlsplit(address).hostname for address in request["channels"].values()}
    if passwords and len(hosts) > 1:
        middlewares = [
            networking.RetryMiddleware(),
            networking.MirrorMiddleware(mirrors),
            networking.AddHeadersMiddleware(lambda host, _: passwords.get(host)),
            networking.AuthenticationMiddleware(),
        ]
        return rattler.Client(middlewares)  # type: ignore[arg-type]
    # Only this way can certificate checks be turned off, and its headers go to every channel.
    table = "".join(f"{json.dumps(bare)} = {json.dumps(full)}\n" for bare, full in mirrors.items())
    settings = f"tls-no-verify = {json.dumps(request['insecure'])}\n[mirrors]\n{table}"
    headers = next(iter(passwords.values()), None)
    config = rattler.Config.from_toml(settings)
    return rattler.Client.from_config(config, headers=headers)


def main() -> int:
    request = json.load(sys.stdin)
    if request["action"] != "install":
        threading.Thread(target=watch_indexes, args=[request], daemon=True).start()
    try:
        action = {"search": search, "solve": solve, "install": install}[request["action"]]
        asyncio.run(action(request, make_client(request)))
    except (SolverError, InvalidMatchSpecError) as error:
        emit(unsolvable=str(error))
    except Exception as error:
        print(f"error: {error}", flush=True)
        return 1
    return 0


if __name__ == "__main__":
    # py-rattler often crashes while the interpreter shuts down, so that step is skipped.
    os._exit(main())
