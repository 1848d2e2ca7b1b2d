"""The flags of tfenv rollback."""

from tfenv.cli.change import VERIFY, change
from tfenv.cli.flags import AS_JSON, NAME, command


@command()
def main(
    name: str | None = NAME,
    verify: bool | None = VERIFY,
    as_json: bool = AS_JSON,
) -> int:
    """Go back to the previous files and build. A second rollback undoes the first.

    tfenv rollback -n my-env
    """
    return change(lambda changer: changer.rollback(), name, verify, as_json)
