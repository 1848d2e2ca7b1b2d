"""The flags of tfenv add."""

from tfenv.cli.change import VERIFY, change
from tfenv.cli.flags import AS_JSON, NAME, argument, command


@command()
def main(
    packages: list[str] = argument(
        "PACKAGE...", "Requirements, conda:NAME, addresses or ./paths.", ...
    ),
    name: str | None = NAME,
    verify: bool | None = VERIFY,
    as_json: bool = AS_JSON,
) -> int:
    """Add packages to the environment and its files.

    tfenv add pandas "matplotlib<3.9"
    tfenv add conda:ffmpeg
    """
    return change(lambda changer: changer.add(packages), name, verify, as_json)
