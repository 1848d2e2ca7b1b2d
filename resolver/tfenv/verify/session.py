"""A child Python that runs the workload, so that a crash, a hang or endless output is a result."""

import json
import math
import os
import queue
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

from tfenv.base.credentials import without_credentials
from tfenv.base.processes import describe_status, read_lines, start_tied, stop
from tfenv.probes import probe_path

_MARK = "tfenv:"
_KEPT_LINES, _LONGEST_LINE = 200, 1 << 16
_MOST_OUTPUT = 256 << 20
_READ_WORKLOAD = "import json, sys; exec(json.loads(sys.stdin.readline()))"
# ssh hides which signal killed a program. A shell that outlives it tells, as 128 plus its number.
_UNDER_A_SHELL = ("sh", "-c", '"$@"; exit', "sh")
_SECONDS_BEFORE_SLOW = 20.0
# On Windows LLVM aborts by chance, depending on where the system placed its memory.
_ABORT_BY_CHANCE, _MOST_TRIES = "relocation requires an ordered section layout", 4


class WorkloadError(Exception):
    """The call raised, crashed or ran out of time. ``log`` is the end of what it printed."""

    def __init__(
        self, message: str, log: list[str], timed_out: bool = False, ended_job: bool = False
    ) -> None:
        super().__init__(without_credentials(message))
        self.log = log
        self.timed_out = timed_out
        self.ended_job = ended_job


class Session(AbstractContextManager["Session"]):
    """Calls functions of probes/workload.py. After a crash the next call gets a new child.

    ``launch`` turns a command into one that runs on a node, to which the workload is then sent.
    """

    def __init__(
        self,
        python: Path,
        env: Mapping[str, str],
        timeout: float,
        on_slow: Callable[[str], None] = lambda _: None,
        launch: Callable[[list[str]], list[str]] | None = None,
        on_line: Callable[[str], None] = lambda _: None,
    ) -> None:
        self._is_remote = launch is not None
        self._command = [str(python), "-u", str(probe_path("workload"))]
        if launch:
            self._command = launch([*_UNDER_A_SHELL, str(python), "-u", "-c", _READ_WORKLOAD])
        self.env = {name: value for name, value in env.items() if name != "TF_CPP_MIN_LOG_LEVEL"}
        self.on_slow, self._on_line = on_slow, on_line
        self._has_imported = False
        self.sought_modules: set[str] = set()
        self._timeout = timeout
        self._deadline = time.monotonic() + timeout
        self._process: subprocess.Popen[bytes] | None = None
        self._answers: queue.Queue[str | None] = queue.Queue()
        self._log: deque[str] = deque(maxlen=_KEPT_LINES)
        self._readers: list[threading.Thread] = []
        self._flooded = False

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def log(self) -> list[str]:
        return list(self._log.copy())

    def run_script(self, source: str, variables: Mapping[str, str]) -> str:
        """Waits for as long as the job is queued. The time limit runs from its answer.

        The ``variables`` stay set for later calls.
        """
        self._deadline = math.inf
        output = str(self._ask("run_script", {"source": source, "variables": variables})["output"])
        self._deadline = time.monotonic() + self._timeout
        return output

    def call(self, function: str, **arguments: object) -> dict[str, Any]:
        for _ in range(_MOST_TRIES - 1):
            try:
                return self._call_once(function, arguments)
            except WorkloadError as error:
                if not any(_ABORT_BY_CHANCE in line for line in error.log):
                    raise
        return self._call_once(function, arguments)

    def _call_once(self, function: str, arguments: Mapping[str, object]) -> dict[str, Any]:
        if function != "load_tensorflow" and not (self._process and self._has_imported):
            self.call("load_tensorflow")
        result = self._ask(function, arguments)
        self._has_imported = True
        return result

    def _ask(self, function: str, arguments: Mapping[str, object]) -> dict[str, Any]:
        self._log.clear()
        if self._process is None:
            self._start()
        process = self._process
        assert process is not None and process.stdin is not None
        with suppress(OSError):  # A child that has died is noticed below.
            process.stdin.write(json.dumps({"call": function, "arguments": arguments}).encode())
            process.stdin.write(b"\n")
            process.stdin.flush()
        line = self._wait(function)
        if line is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout=5)
            self.close()
            status = process.returncode or 0
            if self._is_remote and 128 < status < 160:
                status = 128 - status
            flooded = "printed without end, and was stopped"
            ended = flooded if self._flooded else describe_status(status)
            raise WorkloadError(f"Python {ended}", self.log, ended_job=self._is_remote)
        answer = json.loads(line)
        self.sought_modules.update(answer.get("sought", ()))
        if "raised" in answer:
            raise WorkloadError(answer["raised"], self.log)
        result: dict[str, Any] = answer["result"]
        return result

    def close(self) -> None:
        if self._process:
            if self._is_remote and self._process.stdin:
                # At the end of its input the workload ends, and with it the job.
                with suppress(OSError, subprocess.TimeoutExpired):
                    self._process.stdin.close()
                    self._process.wait(timeout=5)
            stop(self._process)
            self._process = None
        for reader in self._readers:
            reader.join(timeout=1)

    def _wait(self, function: str) -> str | None:
        if self._deadline == math.inf:
            return self._answers.get()
        for longest in (_SECONDS_BEFORE_SLOW, self._timeout):
            with suppress(queue.Empty):
                left = max(self._deadline - time.monotonic(), 0)
                return self._answers.get(timeout=min(longest, left))
            if time.monotonic() >= self._deadline:
                break
            self.on_slow(function)
        self.close()
        raise WorkloadError(f"no answer within {self._timeout:g} seconds", self.log, True)

    def _start(self) -> None:
        (answers, answers_end), (noise, noise_end) = os.pipe(), os.pipe()
        try:
            self._process = process = start_tied(self._command, answers_end, noise_end, self.env)
        except OSError as error:
            os.close(answers)
            os.close(noise)
            raise WorkloadError(f"Python cannot be started: {error.strerror}", []) from error
        finally:
            os.close(answers_end)
            os.close(noise_end)
        self._answers, self._flooded, self._has_imported = queue.Queue(), False, False
        self._readers = [
            threading.Thread(target=self._read, args=(process, *stream), daemon=True)
            for stream in ((answers, self._answers), (noise, None))
        ]
        for reader in self._readers:
            reader.start()
        if self._is_remote and process.stdin:
            source = probe_path("workload").read_text(encoding="utf-8")
            with suppress(OSError):
                process.stdin.write(f"{json.dumps(source)}\n".encode())

    def _read(
        self,
        process: "subprocess.Popen[bytes]",
        descriptor: int,
        answers: "queue.Queue[str | None] | None",
    ) -> None:
        printed = 0
        for line in read_lines(descriptor, _LONGEST_LINE * (16 if answers else 1)):
            if answers and line.startswith(_MARK):
                answers.put(line.removeprefix(_MARK))
                continue
            self._log.append(without_credentials(line[:4000])[:2000])
            self._on_line(line)
            # A short line counts as a long one, since it costs as much to read.
            printed += max(len(line), 256)
            if printed > _MOST_OUTPUT:
                self._flooded = True
                process.kill()
                break
        os.close(descriptor)
        if answers:
            answers.put(None)
