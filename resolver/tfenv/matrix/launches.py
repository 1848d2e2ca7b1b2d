"""Reading launches.toml: how each build fared when it launched kernels for each architecture."""

from collections.abc import Mapping

from packaging.version import Version

from tfenv.base.tables import Table
from tfenv.matrix.files import MatrixFiles, version
from tfenv.matrix.model import Build
from tfenv.matrix.spans import Spans


def add_launches(files: MatrixFiles, builds: Mapping[Version, list[Build]], span: Spans) -> None:
    for row in files.open("launches.toml").tables("launches"):
        files.evidence(row)
        channel, cuda = row.optional("channel", str), row.optional("cuda", version)
        passed = dict.fromkeys((*row.each("ran", version), *row.each("launched", version)))
        launches, xla_errors = {**passed, **_errors(row, "failed")}, _errors(row, "xla_failed")
        for release in row.get("releases", span):
            for index, build in enumerate(builds.get(release, ())):
                own_channel = build.conda.channel if build.conda else None
                if build.cuda and own_channel == channel and cuda in (None, build.cuda.cuda):
                    tried = build.cuda._replace(launches=launches, xla_errors=xla_errors)
                    builds[release][index] = build._replace(cuda=tried)


def _errors(row: Table, key: str) -> dict[Version, str]:
    return {row.key_as(card, version): error for card, error in row.texts(key).items()}
