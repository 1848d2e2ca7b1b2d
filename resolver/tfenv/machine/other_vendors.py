"""GPUs that are not NVIDIA's: whose they are, and which route to TensorFlow they have."""

import re
from collections.abc import Iterable

from tfenv.machine.model import Machine
from tfenv.matrix.load import shipped_matrix
from tfenv.matrix.model import Matrix, OtherVendor
from tfenv.values import either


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
    names = list(dict.fromkeys(name for name, _ in cards))
    vendors = ((vendor_of(name, matrix), platform) for name, platform in cards)
    routes = dict.fromkeys(
        v.routes[platform] for v, platform in vendors if v and platform in v.routes
    )
    unused = f"TensorFlow's official builds use only NVIDIA's GPUs, not {either(names)}."
    elsewhere = [f"{route}." for route in routes] + ["tfenv does not install that."] * bool(routes)
    return " ".join([unused, *elsewhere])
