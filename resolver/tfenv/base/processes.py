"""Running other programs."""

import logging
import os
import re
import shlex
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")
_LOG = logging.getLogger(__name__)
_SET_PARENT_DEATH_SIGNAL = 1
_SECONDS_TO_END = 2
_KEPT_LINES = 5000
_LONGEST_LINE = 1 << 24


class Finished(NamedTuple):
    """``status`` is None for a program that was stopped at its time limit."""

    status: int | None
    output: str
    errors: str


class Children:
    """The programs that other threads start through ``run``, so that one thread can stop them."""

    current: "ContextVar[Children | None]" = ContextVar("children", default=None)

    def __init__(self) -> None:
        self._started: list[subprocess.Popen[bytes]] = []
        self._stopped = False

    def run(self, function: Callable[..., T], *arguments: object) -> T:
        self.current.set(self)
        return function(*arguments)

    def add(self, process: "subprocess.Popen[bytes]") -> None:
        self._started.append(process)
        if self._stopped:
            process.kill()

    def stop(self) -> None:
        """Asks first, and then insists: srun can hang on a signal that comes as it queues."""
        self._stopped = True
        for process in self._started:
            process.terminate()
        for process in self._started:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_TO_END)
            process.kill()


def run_program(
    command: Sequence[str | Path],
    *,
    timeout: float | None = None,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    meanwhile: Callable[[], object] | None = None,
) -> Finished:
    """Run to the end, quietly. Raises OSError if the program cannot be started."""
    pipe = subprocess.PIPE
    log_command(command)
    process = subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, env=env, cwd=cwd
    )
    try:
        if meanwhile:
            meanwhile()
        output, errors = process.communicate(timeout=timeout)
        return Finished(process.returncode, _text(output), _text(errors))
    except subprocess.TimeoutExpired as late:
        return Finished(None, _text(late.output or b""), _text(late.stderr or b""))
    finally:
        stop(process)


def follow_program(
    command: Sequence[str | Path],
    consume: Callable[[str], bool],
    *,
    env: Mapping[str, str],
    cwd: Path | None = None,
    message: bytes = b"",
    terminal: bool = False,
) -> Finished:
    """Hand each line of output to ``consume``, and keep the last of those that it declines.

    ``message`` is the program's standard input. With ``terminal`` it writes to a
    pseudo-terminal where the system has them, for programs that show progress only there.
    """
    reader, writer = _open_terminal() if terminal else os.pipe()
    kept: deque[str] = deque(maxlen=_KEPT_LINES)
    try:
        try:
            process = start_tied(command, writer, writer, env, cwd)
        finally:
            os.close(writer)
        try:
            if process.stdin:
                with suppress(BrokenPipeError), process.stdin:
                    process.stdin.write(message)
            kept.extend(line for line in read_lines(reader) if not consume(line))
            return Finished(process.wait(), "", "\n".join(kept))
        finally:
            stop(process)
    finally:
        os.close(reader)


def start_tied(
    command: Sequence[str | Path],
    output: int,
    errors: int,
    env: Mapping[str, str],
    cwd: Path | None = None,
) -> "subprocess.Popen[bytes]":
    """On Linux the child dies with tfenv, so that none goes on writing after a SIGKILL."""
    log_command(command)
    tie = None
    if sys.platform == "linux":
        import ctypes

        # Given SIGTERM, srun gives its job back.
        last = signal.SIGTERM if command[0] == "srun" else signal.SIGKILL
        tie = partial(ctypes.CDLL(None).prctl, _SET_PARENT_DEATH_SIGNAL, last)
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": output, "stderr": errors}
    process = subprocess.Popen(command, env=env, cwd=cwd, preexec_fn=tie, **pipes)
    if children := Children.current.get():
        children.add(process)
    return process


def read_lines(descriptor: int, longest: int = _LONGEST_LINE) -> Iterator[str]:
    """Lines without their colours and cursor movements. A longer line comes in pieces."""
    pending = b""
    while True:
        try:
            chunk = os.read(descriptor, 1 << 16)
        except OSError:  # How Linux ends a pseudo-terminal.
            chunk = b""
        *lines, pending = re.split(rb"[\r\n]|\x1b\[2K", pending + chunk)
        if not chunk or len(pending) > longest:
            lines.append(pending)
            pending = b""
        for line in lines:
            if text := _text(re.sub(rb"\x1b\[[0-9;?]*[A-Za-z]|\0", b"", line)).rstrip():
                yield text
        if not chunk:
            return


def _open_terminal() -> tuple[int, int]:
    if sys.platform != "win32":
        import fcntl
        import struct
        import termios

        with suppress(OSError):
            reader, writer = os.openpty()
            fcntl.ioctl(writer, termios.TIOCSWINSZ, struct.pack("4H", 200, 200, 0, 0))
            return reader, writer
    return os.pipe()


def stop(process: "subprocess.Popen[bytes]") -> None:
    """Kill a child if it still runs. One that is stuck inside a driver is left behind."""
    if process.poll() is None:
        process.kill()
    try:
        process.wait(_SECONDS_TO_END)
    except subprocess.TimeoutExpired:
        return
    for stream in (process.stdin, process.stdout, process.stderr):
        if stream:
            with suppress(BrokenPipeError):
                stream.close()


def is_running(pid: int) -> bool:
    """Always False on Windows, where a process's open files cannot be deleted anyway."""
    if sys.platform == "win32":
        return False
    try:
        os.kill(pid, 0)
    except (ProcessLookupError, OverflowError):
        return False
    except PermissionError:
        pass
    return True


def describe_status(status: int) -> str:
    """How a program ended, to follow its name in a sentence."""
    if -status in signal.valid_signals():
        return f"was killed by {signal.Signals(-status).name}"
    return f"ended with status {status:#x}" if status > 255 else f"ended with status {status}"


def log_command(command: Sequence[str | Path]) -> None:
    _LOG.info("run: %s", shlex.join(map(str, command)))


def _text(output: bytes) -> str:
    return output.decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def leaving_signals_to(process: "subprocess.Popen[bytes]") -> Iterator[None]:
    """The command may want to save its work. The terminal sends it Ctrl-C by itself."""
    before = {signal.SIGINT: signal.signal(signal.SIGINT, lambda *_: None)}
    for name in ("SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2"):
        if number := getattr(signal, name, None):
            before[number] = signal.signal(number, lambda got, _: process.send_signal(got))
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
