"""An environment's folder of committed files, read and written as a whole."""

from collections.abc import Iterable, Mapping
from hashlib import sha256
from pathlib import Path

from tfenv.base.errors import BadInput
from tfenv.base.processes import run_program
from tfenv.base.textfiles import decode, read_text, remove_partial_files, write_together
from tfenv.base.userfolders import require_writable
from tfenv.lock.environment_yml import environment_file_names
from tfenv.lock.lockfile import LARGEST_LOCK, Lock
from tfenv.lock.seal import is_untouched
from tfenv.request.project import LOCK_FILE, SPEC_FILE


def generated_wheels(lock: Lock) -> dict[str, str]:
    """The hash of each wheel that stands beside the lock, by file name."""
    packages = (package for section in lock.sections.values() for package in section.pip)
    return {package.file: package.sha256 for package in packages if package.generated}


def has_wheel(path: Path, digest: str) -> bool:
    return path.is_file() and sha256(path.read_bytes()).hexdigest() == digest


def own_files(folder: Path, lock: Lock | None) -> list[str]:
    """The wheels and environment files of a lock that are still as tfenv wrote them."""
    if lock is None:
        return []
    wheels = [n for n, digest in generated_wheels(lock).items() if has_wheel(folder / n, digest)]
    names = environment_file_names(list(lock.sections)).values()
    return [*wheels, *(name for name in names if not is_foreign(folder / name))]


def fingerprint(folder: Path) -> dict[str, bytes]:
    """Changes when one of the files that tfenv writes does."""
    patterns = (SPEC_FILE, LOCK_FILE, "environment*.yml")
    return {path.name: path.read_bytes() for each in patterns for path in folder.glob(each)}


def changed_files(folder: Path, files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Those that the folder lacks or has otherwise. Line ends do not count."""

    def is_same(path: Path, content: bytes) -> bool:
        if path.suffix == ".whl":
            return path.exists() and path.read_bytes() == content
        return path.exists() and read_text(path, LARGEST_LOCK) == decode(content)

    return {name: new for name, new in files.items() if not is_same(folder / name, new)}


def is_foreign(path: Path) -> bool:
    """Whether replacing the file would lose something that tfenv did not write.

    People own tfenv.toml, which is updated and never replaced. A generated wheel's name fixes
    its content, so one that has to be replaced was changed.
    """
    if path.name == SPEC_FILE or not path.exists():
        return False
    return path.suffix == ".whl" or not is_untouched(read_text(path, LARGEST_LOCK))


def refuse_foreign_files(folder: Path, names: Iterable[str]) -> None:
    for name in names:
        if is_foreign(folder / name):
            message = f"envs/{folder.name}/{name} was edited, or was not written by tfenv."
            hints = ["Move your changes to tfenv.toml, then replace the file with --overwrite."]
            raise BadInput("would-overwrite", message, hints)


def write_files(folder: Path, files: Mapping[str, bytes], obsolete: list[str]) -> None:
    remove_partial_files(folder)
    if files:
        require_writable(folder, f"envs/{folder.name}", "Work in a copy of the project.")
    # tfenv.toml goes first and the lock last, so that after a kill the lock is out of date.
    order = sorted(files, key=lambda name: (name != SPEC_FILE, name == LOCK_FILE))
    write_together({folder / name: files[name] for name in order})
    for name in obsolete:
        (folder / name).unlink(missing_ok=True)


def ignored_by_git(folder: Path, names: list[str]) -> list[str]:
    try:
        finished = run_program(["git", "check-ignore", "--", *names], cwd=folder, timeout=10)
    except OSError:
        return []
    return finished.output.splitlines() if finished.status == 0 else []


def committed_files(folder: Path) -> dict[str, bytes]:
    """With the wheels that the lock names."""
    files = fingerprint(folder)
    lock = files.get(LOCK_FILE, b"")
    wheels = (path for path in folder.glob("*.whl") if f'"{path.name}"'.encode() in lock)
    return files | {path.name: path.read_bytes() for path in wheels}
