"""Doing one thing on each kind of node, all at once."""

import re
import shlex
import shutil
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from tfenv.base.errors import BadInput, quote
from tfenv.base.processes import Children
from tfenv.base.progress import Progress
from tfenv.machine.cluster import slurm
from tfenv.machine.cluster.model import NodeKind, Unreachable

T = TypeVar("T")
MOST_KINDS = 64
SECONDS_BETWEEN_LOOKS = 10.0
_TARGET = re.compile(r"(slurm|ssh):(\w[\w.@:%+-]{0,200})", re.ASCII)


def find_kinds(targets: Sequence[str], srun_options: Sequence[str], minutes: int) -> list[NodeKind]:
    try:
        options = [word for text in srun_options for word in shlex.split(text)]
    except ValueError as error:
        raise BadInput("bad-flag", f"--srun: {error}.") from None
    if options and not options[0].startswith("-"):
        raise BadInput("bad-flag", "--srun takes srun's options, as in --srun=--account=lab.")
    kinds = []
    for text in dict.fromkeys(targets):
        if not (target := _TARGET.fullmatch(text)):
            hint = "Write --on slurm:PARTITION or --on ssh:HOST."
            raise BadInput("bad-flag", f"--on {quote(text)} names no machines.", [hint])
        if target[1] == "slurm":
            kinds += slurm.node_kinds(target[2], options, minutes)
        elif shutil.which("ssh"):
            kinds.append(NodeKind(text, (target[2],), ("ssh", "-T", "--", target[2])))
        else:
            raise BadInput("bad-flag", f"--on {text} needs ssh, and there is none on the PATH.")
    if len(kinds) > MOST_KINDS:
        message = f"That is {len(kinds)} kinds of node, and the limit is {MOST_KINDS}."
        raise BadInput("bad-flag", message)
    return kinds


def visit(
    kinds: Sequence[NodeKind], work: Callable[[NodeKind], T], progress: Progress, ssh_seconds: float
) -> list[T | Unreachable]:
    """A job may wait as long as its nodes live. Whatever ends this also ends the jobs."""
    started, children = time.monotonic(), {kind: Children() for kind in kinds if not kind.obstacle}
    results: dict[NodeKind, T | Unreachable] = {}
    results |= {kind: Unreachable(kind.obstacle) for kind in kinds if kind.obstacle}
    with ThreadPoolExecutor(len(kinds)) as pool:
        try:
            waiting = {pool.submit(own.run, work, kind): kind for kind, own in children.items()}
            while waiting:
                for future in wait(waiting, SECONDS_BETWEEN_LOOKS).done:
                    kind, error = waiting.pop(future), future.exception()
                    result = error if isinstance(error, Unreachable) else future.result()
                    results.setdefault(kind, result)
                for kind in (kind for kind in waiting.values() if kind not in results):
                    is_late = time.monotonic() - started > ssh_seconds
                    late = f"no answer within {ssh_seconds:g} seconds" if is_late else None
                    if reason := slurm.why_dead(kind) if kind.job else late:
                        results[kind] = Unreachable(reason)
                        children[kind].stop()
        finally:
            for own in children.values():
                own.stop()
            slurm.cancel(kinds)
    for kind in (kind for kind in kinds if isinstance(results[kind], Unreachable)):
        progress.remark(f"{kind} is out of reach: {results[kind]}.")
    return [results[kind] for kind in kinds]


def reachable_text(kinds: Sequence[NodeKind]) -> str:
    return ", ".join(str(kind) for kind in kinds if not kind.obstacle) or "no node"


def show_queueing(kind: NodeKind, progress: Progress) -> Callable[[str], None]:
    """Passes on what srun says about its job."""

    def show(line: str) -> None:
        if said := re.search(r"job ([0-9]+) (queued and waiting|has been allocated)", line):
            waiting = "is waiting in the queue; Ctrl-C cancels it"
            state = waiting if "queued" in line else "has started"
            progress.remark(f"{kind}: job {said[1]} {state}.")

    return show
