"""Reading launches.toml: how each build fared when it launched kernels for each architecture."""

from collections.abc import Mapping

from packaging.version import Version

from tfenv.matrix.files import MatrixFiles, version
from tfenv.matrix.model import Build
from tfenv.matrix.spans import Spans
from tfenv.tables import Table


def add_launches(files: MatrixFiles, builds: Mapping[Version, list[Build]], span: Spans) -> None:
    for row in files.open("launches.toml").tables("launches"):
        files.evidence(row)
        channel, cuda = row.optional("channel", str), row.get("cuda", version)
        outcomes = _read_outcomes(row)
        for release in row.get("releases", span):
            for index, build in enumerate(builds.get(release, ())):
                own_channel = build.conda.channel if build.conda else None
                if build.cuda and (own_channel, build.cuda.cuda) == (channel, cuda):
                    tried = build.cuda._replace(launches=outcomes)
                    builds[release][index] = build._replace(cuda=tried)


def _read_outcomes(row: Table) -> dict[Version, str | None]:
    outcomes: dict[Version, str | None] = dict.fromkeys(row.each("launched", version))
    errors = row.texts("failed")
    return outcomes | {row.key_as(key, version): error for key, error in errors.items()}
