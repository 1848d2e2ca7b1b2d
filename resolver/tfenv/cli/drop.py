"""The flags of tfenv drop."""

from tfenv.cli.change import VERIFY, change
from tfenv.cli.flags import AS_JSON, NAME, argument, command


@command()
def main(
    packages: list[str] = argument("PACKAGE...", "Packages that were added.", ...),
    name: str | None = NAME,
    verify: bool | None = VERIFY,
    as_json: bool = AS_JSON,
) -> int:
    """Take packages out of the environment and its files.

    tfenv drop pandas
    """
    return change(lambda changer: changer.drop(packages), name, verify, as_json)
