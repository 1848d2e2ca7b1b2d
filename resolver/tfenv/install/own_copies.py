"""Keeping a patch in one environment away from the cache, and so from every other.

Installers link files from their caches. Large binaries stay linked, which saves nearly all of the
disk. Every other file gets a copy of its own.
"""

import os
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tfenv.base.requirements import package_name
from tfenv.prefix.contents import files_in
from tfenv.prefix.owners import Claim, claims_in
from tfenv.prefix.prefix import Prefix

_LARGE = 256 << 10
_NEWEST_CHECKED = 5
# Without a hash, a file counts as patched if it is this much later than its wheel's metadata.
_UNPACKING_NS = 200_000_000


def copy_linked_files(prefix: Prefix) -> None:
    files = list(files_in(prefix.path))

    def copy_some(start: int) -> None:
        for name, status in files[start::4]:
            # Windows gives no count of links in a listing.
            if status.st_nlink != 1 and stat.S_ISREG(status.st_mode):
                _copy(os.path.join(prefix.path, name), status)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(copy_some, range(4)))


def patched_wheels(prefix: Prefix) -> list[str]:
    """Wheels whose files were changed in the cache, through a link in some other environment.

    A patch comes after the unpacking, so only each wheel's newest files need to be read.
    """
    claims, late = claims_in(prefix.path, prefix.site_folders), dict[Path, list[tuple[int, str]]]()
    for name, status in files_in(prefix.path):
        owners = claims.get(name, [])
        is_from_cache = "site-packages/" in name and ".dist-info/" not in name
        if len(owners) == 1 and is_from_cache and owners[0].listing.name == "RECORD":
            late.setdefault(owners[0].listing, []).append((status.st_mtime_ns, name))
    patched = []
    for listing, files in late.items():
        unpacked_at = listing.with_name("METADATA").stat().st_mtime_ns
        for written_at, name in sorted(files)[-_NEWEST_CHECKED:]:
            if _is_patched(prefix.path / name, claims[name][0], written_at - unpacked_at):
                patched.append(package_name(listing.parent.name.partition("-")[0]))
    return sorted(set(patched))


def _is_patched(path: Path, claim: Claim, later_by: int) -> bool:
    if later_by <= 0 or path.stat().st_nlink == 1:
        return False
    return not claim.has_hash_of(path) if claim.sha256 else later_by > _UNPACKING_NS


def _copy(path: str, status: os.stat_result) -> None:
    with open(path, "rb", buffering=0) as file:
        content = file.read(1024) if status.st_size >= _LARGE else b""
        if b"\0" in content or content.startswith(b"!<arch>"):
            return
        content += file.readall()
    os.unlink(path)
    with open(path, "wb") as copy:
        copy.write(content)
    os.chmod(path, stat.S_IMODE(status.st_mode))
    # Bytecode from the cache is valid only for a source with the same time.
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
