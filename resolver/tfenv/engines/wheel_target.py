"""The Python and platform that wheels are chosen for, which need not be this machine's."""

from collections.abc import Iterator
from typing import NamedTuple

from packaging import tags
from packaging.version import Version

from tfenv.base.values import Platform

OLDEST_MACOS = 13  # uv's own default.
_UV_MANYLINUX = (17, 28, *range(31, 41))
_LEGACY_MANYLINUX = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}


class WheelTarget(NamedTuple):
    platform: Platform
    python: str
    glibc: Version | None

    @property
    def uv_platform(self) -> str:
        """uv knows only some glibc versions, so this may admit wheels that ``tag_ranks`` lacks."""
        if self.glibc:
            newer = (minor for minor in _UV_MANYLINUX if minor >= self.glibc.minor)
            return f"{self._processor}-manylinux_2_{next(newer, _UV_MANYLINUX[-1])}"
        system = "apple-darwin" if self.platform.is_mac else "pc-windows-msvc"
        return f"{self._processor}-{system}"

    def tag_ranks(self) -> dict[tags.Tag, int]:
        """Every wheel tag that installs there; the best has the lowest rank."""
        python = Version(self.python).release[:2]
        interpreter = f"cp{python[0]}{python[1]}"
        abi = f"{interpreter}m" if python < (3, 8) else interpreter
        platforms = list(self._platform_tags())
        supported = list(tags.cpython_tags(python, [abi], platforms))
        supported += tags.compatible_tags(python, interpreter, platforms)
        return {tag: rank for rank, tag in enumerate(dict.fromkeys(supported))}

    @property
    def _processor(self) -> str:
        return "aarch64" if self.platform in (Platform.LINUX_ARM, Platform.MAC_ARM) else "x86_64"

    def _platform_tags(self) -> Iterator[str]:
        if self.glibc:
            for minor in range(self.glibc.minor, 4, -1):
                yield f"manylinux_2_{minor}_{self._processor}"
                if minor in _LEGACY_MANYLINUX:
                    yield f"{_LEGACY_MANYLINUX[minor]}_{self._processor}"
            yield f"linux_{self._processor}"
        elif self.platform.is_mac:
            processor = self.platform.markers["platform_machine"]
            yield from tags.mac_platforms((OLDEST_MACOS, 0), processor)
        else:
            yield "win_amd64"
