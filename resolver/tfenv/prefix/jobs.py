"""Which programs are running from an environment, on this machine or on another."""

import sys
import time
from contextlib import suppress
from pathlib import Path

from tfenv.base.errors import OperationFailed
from tfenv.base.processes import is_running
from tfenv.base.textfiles import write_together
from tfenv.probes import job, probe_path

# A job on another machine leaves its file behind when it is killed.
_LONGEST_JOB_SECONDS = 30 * 24 * 3600
# It sorts first, so that the other .pth files see the build's own path.
_PTH_FILE = "00_tfenv_job.pth"


def add_job_hook(prefix: Path, site: Path) -> None:
    if (site / _PTH_FILE).exists():
        return
    source = probe_path("job").read_text(encoding="utf-8")
    source = source.replace('BUILD = ""', f"BUILD = {str(prefix)!a}")
    files = {prefix / job.JOBS / "lock": "", site / "_tfenv_job.py": source}
    files[site / _PTH_FILE] = "import _tfenv_job; _tfenv_job.start()\n"
    write_together({path: text.encode() for path, text in files.items()})


def running_job(prefix: Path) -> str | None:
    """Words for one such program, or None if there is none."""
    for mark in sorted((prefix / job.JOBS).glob("[0-9]*@*")):
        pid, _, host = mark.name.partition("@")
        with suppress(FileNotFoundError):
            if host == job.host_name():
                if is_running(int(pid)) or not _remove(mark):
                    return f"process {pid}"
            elif time.time() - mark.stat().st_mtime < _LONGEST_JOB_SECONDS:
                return f"process {pid} on {host} (if that has ended, delete {mark})"
    return "a program" if _is_locked(prefix / job.JOBS / "lock") else None


def require_unused(prefix: Path, *hints: str) -> None:
    if user := running_job(prefix):
        message = f"{prefix} is left as it is, since {user} is running from it."
        raise OperationFailed("in-use", message, ["Try again when it has ended.", *hints])


def _remove(mark: Path) -> bool:
    """False if it is open, which only Windows tells."""
    try:
        mark.unlink()
    except PermissionError:
        return sys.platform != "win32"
    except OSError:
        pass
    return True


def _is_locked(path: Path) -> bool:
    if sys.platform != "win32":
        import fcntl

        try:
            with path.open("r+b") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
    return False
