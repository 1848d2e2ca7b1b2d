"""tfenv mirrors: describing and timing them."""

import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from tfenv.base.credentials import bare_address
from tfenv.sources.mirrors import Mirror
from tfenv.sources.model import Connection, Sources
from tfenv.sources.network import Web

_SECONDS_TO_ANSWER = 10


def describe_mirror(mirror: Mirror) -> dict[str, Any]:
    conda, index = mirror.conda and bare_address(mirror.conda), bare_address(mirror.pypi)
    condarc = f"custom_channels:\n  conda-forge: {conda}/cloud\n" if conda else None
    if condarc and "defaults" not in mirror.lacks:
        condarc += f"default_channels:\n  - {conda}/pkgs/main\n"
    return {
        "name": bare_address(mirror.name),
        "title": bare_address(mirror.title),
        "conda": conda,
        "index": index,
        "lacks": list(mirror.lacks),
        "condarc": condarc,
        "pip_conf": f"[global]\nindex-url = {index}\n",
    }


def time_mirrors(mirrors: list[Mirror], sources: Sources) -> list[dict[str, Any]]:
    """How long each takes to begin its answer, which tells of distance and not of bandwidth."""

    def timed(connection: Connection, url: str) -> dict[str, Any]:
        with Web(connection, min(sources.timeout, _SECONDS_TO_ANSWER)) as web:
            started = time.perf_counter()
            status = web.status(url)
            return {"status": status, "seconds": round(time.perf_counter() - started, 3)}

    def check(mirror: Mirror) -> dict[str, Any]:
        listing = f"{mirror.conda}/cloud/conda-forge/noarch/repodata.json"
        return {
            "conda_check": timed(sources.conda.connection, listing) if mirror.conda else None,
            "index_check": timed(sources.pip.connection, f"{mirror.pypi}/tensorflow/"),
        }

    with ThreadPoolExecutor() as pool:
        return list(pool.map(check, mirrors))
