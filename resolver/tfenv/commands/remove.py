"""tfenv remove."""

from collections.abc import Callable

from tfenv.commands.context import Context
from tfenv.install.kernel import remove_kernel
from tfenv.install.store import Store


def remove_environment(context: Context, name: str, confirm: Callable[[str], None]) -> list[str]:
    """Deletes what tfenv built, unless ``confirm`` raises, and returns those folders."""
    project = context.project
    store = Store(project, project.choose(name))
    store.pointer.require_free_link()
    if not (store.has_leftovers() or store.builds()):
        if name not in project.names():
            raise project.unknown(name)
        return []
    confirm(str(store.elsewhere() or store.link))
    with store.exclusively(context.progress):
        removed = store.remove(context.progress)
    remove_kernel(project, store.name)
    return [str(prefix) for prefix in removed]
