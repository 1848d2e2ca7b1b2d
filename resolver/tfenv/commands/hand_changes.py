"""What to offer for an environment that was changed by hand."""

from tfenv.base.errors import Hint, TfenvError
from tfenv.base.requirements import TENSORFLOW_PACKAGES, package_name
from tfenv.base.values import shortened
from tfenv.install.local_changes import LocalChanges
from tfenv.request.options import Options
from tfenv.request.spec import Request

MOST_FILES_NAMED = 8


def changed_by_hand(changes: LocalChanges, request: Request) -> TfenvError:
    listed = ", ".join([*map(str, changes.packages), *shortened(changes.files, MOST_FILES_NAMED)])
    message = f"{request.name} was changed by hand, and is not as its lock says: {listed}."
    hints = [Hint("Restore the lock", restore_command(request))]
    if command := adopt_command(changes, request):
        hints.insert(0, Hint("Add these packages to the lock", command))
    return TfenvError("changed-by-hand", message, hints)


def restore_command(request: Request) -> str:
    return f"tfenv create {request.name} --rebuild"


def adopt_command(changes: LocalChanges, request: Request) -> str | None:
    """The command that asks for the packages as they are installed, if there are any."""
    asked = {need.name for need in request.spec.needs}
    added = [change.requirement for change in changes.packages if change.requirement]
    removed = [package_name(change.name) for change in changes.packages if not change.installed]
    builds = [change.installed for change in changes.packages if change.name in TENSORFLOW_PACKAGES]
    options = Options(
        name=request.name,
        tf=next(filter(None, builds), None),
        with_packages=added,
        without=[name for name in removed if name in asked],
    )
    return options.command("create") if options.tf or added or options.without else None
