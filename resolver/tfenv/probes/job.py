"""Keeps a running Python with the build that it started in. Installed by tfenv.

.envs/NAME is a link, which `tfenv create` moves to a new build. So this replaces it with the
build's own path, and marks the build as in use until Python ends.
"""

import os
import sys

BUILD = ""  # tfenv fills this in.
JOBS = ".tfenv-jobs"
_PATHS_IN_SYS = "prefix exec_prefix base_prefix base_exec_prefix executable _base_executable"
_held: "list[int]" = []


def start() -> None:
    given = os.path.abspath(sys.prefix)
    is_in_place = os.path.exists(BUILD) and os.path.samefile(given, BUILD)
    build = BUILD if is_in_place else os.path.realpath(given)
    if build != given:
        replace_paths(given, build)
    if not (_held or os.environ.get("TFENV_NOT_A_JOB")):
        hold(build)


def replace_paths(link: str, build: str) -> None:
    import site

    def moved(path: str) -> str:
        whole = os.path.abspath(path) if os.path.isabs(path) else path
        return build + whole[len(link) :] if (whole + os.sep).startswith(link + os.sep) else path

    packages = [getattr(module, "__path__", None) for module in list(sys.modules.values())]
    for paths in (sys.path, site.PREFIXES, *packages):
        if isinstance(paths, list):
            paths[:] = map(moved, paths)
    for name in _PATHS_IN_SYS.split():
        if getattr(sys, name, None):
            setattr(sys, name, moved(getattr(sys, name)))
    if "PATH" in os.environ:
        os.environ["PATH"] = os.pathsep.join(map(moved, os.environ["PATH"].split(os.pathsep)))


def hold(build: str, across_exec: bool = False) -> None:
    """Takes a shared lock, and leaves a file too, since some disks' locks stay on one node."""
    import atexit

    pid = os.getpid()
    mark = os.path.join(build, JOBS, f"{pid}@{host_name()}")

    def release() -> None:
        if os.getpid() == pid:
            try:
                os.close(descriptor)
                os.remove(mark)
            except OSError:
                pass

    try:
        if sys.platform != "win32":
            import fcntl

            _held.append(os.open(os.path.join(build, JOBS, "lock"), os.O_RDONLY))
            os.set_inheritable(_held[-1], across_exec)
            fcntl.flock(_held[-1], fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError:
        pass
    try:
        descriptor = os.open(mark, os.O_CREAT | os.O_WRONLY, 0o644)
    except OSError:  # It may be a colleague's environment.
        return
    _held.append(descriptor)
    atexit.register(release)


def host_name() -> str:
    if sys.platform == "win32":
        return os.environ.get("COMPUTERNAME", "")
    return os.uname().nodename
