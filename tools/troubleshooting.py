"""docs/troubleshooting.md, from the catalogue of faults. tools.examples writes it."""

import re
import textwrap

from tfenv.faults.catalogue import Fault, load_catalogue
from tfenv.matrix.load import shipped_matrix

_HEAD = """\
# Troubleshooting

Search this page for a few words of your error, or let tfenv do it:

```sh
python train.py 2>&1 | tfenv explain    # or: tfenv explain error.log
tfenv doctor                            # examines the active environment
```

[Finding and repairing faults](doctor.md) describes both. This page is generated from
`compat_matrix/faults.toml`. In the texts, `…` stands for whatever lies between.
"""
_SLOTS = {"{library}": "libcudart.so.11.0", "{version}": "…", "{count}": "1", "{name}": "Session"}


def troubleshooting_page() -> str:
    faults = load_catalogue(shipped_matrix().folder).faults.values()
    problems = [_section(fault) for fault in faults if fault.severity != "harmless"]
    harmless = [_section(f) for f in faults if f.severity == "harmless" and f.signs]
    return "\n".join([_HEAD, "## Faults\n", *problems, "## Harmless messages\n", *harmless])


def _section(fault: Fault) -> str:
    texts = [re.sub(r"\{\w+\}", lambda slot: _SLOTS[slot[0]], sign.text) for sign in fault.signs]
    command = f" Run `{fault.command.replace(' {tf}', '')}`." if fault.command else ""
    prose = f"{fault.message} {fault.remedy or ''}{command}"
    lines = [f"### {fault.code}", "", *textwrap.wrap(prose, 100, break_on_hyphens=False), ""]
    return "\n".join([*lines, *(["```text", *dict.fromkeys(texts), "```", ""] if texts else [])])
