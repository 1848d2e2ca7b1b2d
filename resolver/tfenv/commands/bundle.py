"""tfenv bundle."""

from pathlib import Path
from typing import Any

from tfenv.commands.context import Context
from tfenv.commands.lock import require_current
from tfenv.export.bundle import write_bundle


def make_bundle(context: Context, platform: str | None, output: Path) -> dict[str, Any]:
    locked = require_current(context)
    section, output = locked.section(platform), output.absolute()
    engines = context.engines(context.sources(locked.request.spec))
    size = write_bundle(locked, section, output, engines, context.progress)
    return {"ok": True, "output": str(output), "platform": str(section.platform), "bytes": size}
