"""Whether a lock still answers a request."""

from pathlib import Path

from tfenv.base.requirements import is_folder, place_of
from tfenv.base.textfiles import file_sha256
from tfenv.lock.folder import generated_wheels, has_wheel
from tfenv.lock.lockfile import Lock
from tfenv.request.project import LOCK_FILE, SPEC_FILE
from tfenv.request.spec import Request, Spec
from tfenv.request.specfile import request_digest


def why_outdated(lock: Lock, request: Request, folder: Path) -> str | None:
    """The first reason to resolve again, if there is one. ``folder`` holds the lock."""
    if lock.request_digest != request_digest(request):
        return f"the packages or machines asked for have changed since {LOCK_FILE} was written"
    for name, digest in generated_wheels(lock).items():
        if not has_wheel(folder / name, digest):
            return f"{name} is missing or has changed"
    for section in lock.sections.values():
        if {*section.editable} - {need.text for need in request.spec.needs}:
            return f"{LOCK_FILE} installs a folder that {SPEC_FILE} does not name"
        for name, location, digest in ((p.name, p.location, p.sha256) for p in section.pip):
            if location and not _is_named(location, request.spec):
                return f"{LOCK_FILE} takes {name} from a place that {SPEC_FILE} does not name"
            path = request.project.root / (location or "")
            if path.is_file() and file_sha256(path) != digest:
                return f"{location} has changed"
    return None


def _is_named(location: str, spec: Spec) -> bool:
    places = [place for need in spec.needs if (place := place_of(need.text))]
    # A package from an address may itself require others by address.
    if "://" in location and not all(map(is_folder, places)):
        return True
    return location in (spec.wheel, *(place.removeprefix("./") for place in places))
