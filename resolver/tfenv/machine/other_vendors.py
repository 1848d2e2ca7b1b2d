"""GPUs that are not NVIDIA's: whose they are, and which route to TensorFlow they have."""

import re
from collections.abc import Iterable

from tfenv.base.values import either
from tfenv.machine.model import Machine
from tfenv.matrix.load import shipped_matrix
from tfenv.matrix.model import Matrix, OtherVendor


def vendor_of(name: str, matrix: Matrix) -> OtherVendor | None:
    for vendor in matrix.other_vendors:
        if re.search(rf"\b({vendor.pattern})\b", name, re.IGNORECASE):
            return vendor
    return None


def is_other_vendor(name: str) -> bool:
    return bool(vendor_of(name, shipped_matrix()) or re.search(r"(?i)\bapple\b", name))


def other_gpus_text(machines: Iterable[Machine], matrix: Matrix) -> str | None:
    """Sentences about these machines' other GPUs. None where they have none."""
    cards = [(name, machine.platform) for machine in machines for name in machine.other_gpus]
    if not cards:
        return None
    names = either(list(dict.fromkeys(name for name, _ in cards)))
    text = f"TensorFlow's builds do not use {names}, so tfenv offers the CPU build."
    routes = []
    for name, platform in cards:
        vendor = vendor_of(name, matrix)
        if vendor and platform in vendor.routes:
            routes.append(vendor.routes[platform])
    return f"{text} Outside tfenv: {'. '.join(dict.fromkeys(routes))}." if routes else text
