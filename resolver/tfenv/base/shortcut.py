"""The quick way of `tfenv run`. Importing anything more would take most of its time.

The full way leaves a note of what it found, with the state of each file that it read. While all of
those are unchanged, the note gives the same answer.
"""

import marshal
import os
import sys

SHORTCUT_FILE = "shortcut"
_FORMAT = 1
_OWN_MODULE = os.path.abspath(__file__)


def project_root(start: str) -> str:
    """The nearest folder that has environments, from ``start`` upwards. Else ``start`` itself."""
    folder = start
    while not (names_in(folder) or os.path.isdir(os.path.join(folder, ".envs", ".store"))):
        parent = os.path.dirname(folder)
        # Anybody can leave an environment in a folder such as /tmp.
        is_public = os.name != "nt" and os.stat(parent).st_mode & 0o1002 == 0o1002
        if parent == folder or is_public:
            return start
        folder = parent
    return folder


def names_in(root: str) -> list[str]:
    envs = os.path.join(root, "envs")
    try:
        return [n for n in os.listdir(envs) if os.path.isfile(os.path.join(envs, n, "tfenv.toml"))]
    except OSError:
        return []


def states_of(paths: list[str]) -> dict[str, tuple[int, ...]]:
    states: dict[str, tuple[int, ...]] = {}
    for path in (*paths, _OWN_MODULE):
        try:
            found = os.stat(path)
            states[path] = found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
        except OSError:
            states[path] = ()
    return states


def shortcut_bytes(
    root: str, states: dict[str, tuple[int, ...]], prefix: str, variable: str, before: list[str]
) -> bytes:
    """``variable`` is set to the prefix, and ``before`` are words to put before the command."""
    return marshal.dumps((_FORMAT, root, states, prefix, variable, before))


def run_quickly(arguments: list[str]) -> None:
    """Returns only if the full way is needed. ``arguments`` follow the word run."""
    name = None
    if arguments[:1] in (["-n"], ["--name"]) and len(arguments) > 1:
        name, arguments = arguments[1], arguments[2:]
    is_marked = arguments[:1] == ["--"]
    command = arguments[is_marked:]
    if sys.platform == "win32" or not command or (command[0][:1] == "-" and not is_marked):
        return
    try:
        _run(name, command)
    except (OSError, ValueError, EOFError, TypeError):
        return


def _run(name: str | None, command: list[str]) -> None:
    root = project_root(os.getcwd())
    names = names_in(root)
    name = name or (names[0] if len(names) == 1 else "default")
    if name not in names:
        return
    with open(os.path.join(root, ".envs", ".store", name, SHORTCUT_FILE), "rb") as file:
        *made_for, states, prefix, variable, before = marshal.loads(file.read())
    if made_for != [_FORMAT, root] or states != states_of(list(states)):
        return
    env = {k: v for k, v in os.environ.items() if k not in ("PYTHONHOME", "VIRTUAL_ENV")}
    env["PATH"] = os.pathsep.join([os.path.join(prefix, "bin"), env.get("PATH", os.defpath)])
    env[variable] = prefix
    folders = [""] if os.sep in command[0] else env["PATH"].split(os.pathsep)
    for program in (os.path.join(folder, command[0]) for folder in folders):
        if os.path.isfile(program) and os.access(program, os.X_OK):
            _replace_this_process([*before, program, *command[1:]], env, prefix)


def _replace_this_process(launch: list[str], env: dict[str, str], prefix: str) -> None:
    import _signal  # type: ignore[import-not-found]

    from tfenv.probes.job import hold

    hold(prefix, across_exec=True)
    _signal.signal(_signal.SIGPIPE, _signal.SIG_DFL)  # Python ignores it, and that is inherited.
    os.execve(launch[0], launch, env)
