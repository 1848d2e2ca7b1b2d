"""The flags of tfenv upgrade."""

from tfenv.cli.change import VERIFY, change
from tfenv.cli.flags import AS_JSON, NAME, argument, command


@command()
def main(
    packages: list[str] | None = argument("[PACKAGE]...", "By default, all of them."),
    name: str | None = NAME,
    verify: bool | None = VERIFY,
    as_json: bool = AS_JSON,
) -> int:
    """Move packages to the newest versions that fit.

    tfenv upgrade pandas
    """
    return change(lambda changer: changer.upgrade(packages or []), name, verify, as_json)
