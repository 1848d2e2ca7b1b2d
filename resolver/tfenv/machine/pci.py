"""Graphics cards on the PCI bus, which the system lists whether or not they have a driver."""

import re
import sys
from pathlib import Path
from typing import NamedTuple

from tfenv.base.textfiles import read_system_file

NVIDIA, AMD = "10de", "1002"
VENDORS = {NVIDIA: "NVIDIA", AMD: "AMD", "8086": "Intel"}
_DISPLAY_CLASS, _ACCELERATOR_CLASS = "0x03", "0x12"
DEVICES = Path("/sys/bus/pci/devices")
NAME_LISTS = tuple(Path("/usr/share", folder, "pci.ids") for folder in ("misc", "hwdata", ""))


class PciCard(NamedTuple):
    vendor: str
    device: str
    description: str | None = None

    def name(self) -> str:
        """The product's name, from the system's own list where it has one."""
        maker = VENDORS[self.vendor]
        if self.description:
            return self.description if maker in self.description else f"{maker} {self.description}"
        for path in NAME_LISTS:
            _, _, following = read_system_file(path).partition(f"\n{self.vendor}  ")
            products = re.split(r"\n[0-9a-f]", following, maxsplit=1)[0]
            if found := re.search(rf"\n\t{self.device}  (?:.*\[(.+)\]|(.+))", products):
                return f"{maker} {found[1] or found[2]}"
        return f"{maker} device {self.vendor}:{self.device}"


def pci_cards() -> list[PciCard] | None:
    """None where the bus cannot be read."""
    if sys.platform == "win32":
        from tfenv.machine.windows_devices import display_devices

        found = display_devices()
        return None if found is None else [PciCard(*each) for each in found if each[0] in VENDORS]
    if not DEVICES.is_dir():
        return None
    cards = []
    for folder in sorted(DEVICES.iterdir()):
        kind = read_system_file(folder / "class")
        if kind.startswith((_DISPLAY_CLASS, _ACCELERATOR_CLASS)):
            vendor = read_system_file(folder / "vendor").strip()[2:]
            device = read_system_file(folder / "device").strip()[2:]
            # AMD's Instinct cards are accelerators. Intel's accelerators are no GPUs.
            if vendor in VENDORS and (kind.startswith(_DISPLAY_CLASS) or vendor == AMD):
                cards.append(PciCard(vendor, device))
    return cards
