"""python -m tools.install_engines PREFIX: the conda programs and actionlint, for the checks."""

import sys
from pathlib import Path

from tfenv.base.progress import SILENT
from tfenv.commands.context import Context
from tfenv.engines.choice import Engines
from tfenv.engines.conda import CondaQuery
from tfenv.request.options import Options

SPECS = ["conda", "conda-libmamba-solver", "mamba", "micromamba", "actionlint"]
LINUX = {"__unix": "0", "__linux": "5", "__glibc": "2.28"}


def rattler() -> Engines:
    return Context(Options(engine="rattler")).engines()


def install_from_conda_forge(specs: list[str], prefix: Path) -> None:
    engine = rattler().solver
    packages = engine.solve(CondaQuery(specs, ["conda-forge"], "linux-64", LINUX))
    engine.install(packages, prefix.resolve(), "linux-64", SILENT)


if __name__ == "__main__":
    install_from_conda_forge(SPECS, Path(sys.argv[1]))
