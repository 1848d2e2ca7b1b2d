"""tfenv export."""

from tfenv.base.tables import one_of
from tfenv.commands.context import Context
from tfenv.commands.lock import require_current
from tfenv.export.files import FORMATS, Exported, export_section


def export_environment(context: Context, form: str, platform: str | None) -> Exported:
    one_of(FORMATS, "format")(form)
    locked = require_current(context)
    engines = context.engines(context.sources(locked.request.spec))
    return export_section(locked, locked.section(platform), form, engines)
