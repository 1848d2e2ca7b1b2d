"""One large wheel over a slow line and a dropping one, served on loopback."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from tests.support.poor_line import PoorLine, large_wheel
from tests.support.registry import PYTHON, Registry
from tools.benchmark.timing import TFENV, Figure, seconds

_MEGABYTES = 160


def poor_line_figures(work: Path) -> Iterator[Figure]:
    with Registry(work / "registry") as registry:
        registry.stock()
        wheel = large_wheel(registry, _MEGABYTES * 10**6)

        def create(name: str) -> float:
            env = {**os.environ, **registry.variables(work / name)}
            flags = ["--python", PYTHON, "--cpu", "--no-verify", "--with", "large"]
            return seconds([[TFENV, "create", *flags]], work / name, env)

        registry.misbehave = PoorLine(wheel, rate=4e6)
        ours = create("slow")
        pip = [sys.executable, "-m", "pip", "install", "--isolated", "--no-cache-dir", "large"]
        theirs = seconds([[*pip, "-i", registry.index_url, "--target", "pip"]], work)
        yield Figure(f"{_MEGABYTES} MB at 4 MB/s for each connection", ours, "pip", theirs, 0.4)
        registry.misbehave = line = PoorLine(wheel, drops_after=_MEGABYTES * 10**6 // 12)
        create("dropping")
        measure = f"Bytes sent when the line drops {line.drops} times"
        yield Figure(measure, line.sent / 1e6, "the file", wheel.stat().st_size / 1e6, 1.2, "MB")
