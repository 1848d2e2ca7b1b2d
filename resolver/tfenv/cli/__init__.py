"""The command line. Each command reads flags, calls tfenv.commands, and prints the result."""

import gc
import sys


def main() -> None:
    if sys.argv[1:2] == ["run"]:
        from tfenv.base.shortcut import run_quickly

        run_quickly(sys.argv[2:])
    # Starting up makes many objects and no garbage, and collecting would slow `plan` by a tenth.
    gc.set_threshold(500_000)
    from tfenv.cli.app import run_process

    try:
        run_process()
    finally:
        gc.freeze()
