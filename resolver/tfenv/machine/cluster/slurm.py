"""Slurm, through sinfo, srun and scancel."""

import os
import re
import shutil
import uuid
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from tfenv.base.errors import BadInput, OperationFailed, did_you_mean, quote
from tfenv.base.processes import run_program
from tfenv.machine.cluster.model import NodeKind

_FORMAT = "%R|%N|%T|%a|%l|%c|%G|%f"
_SECONDS = 30
# A * after a state means that the node does not respond.
_DEAD = re.compile(r"\*|down|drain|fail|maint|inval|unknown|future|reboot")
_ASKS_FOR_GPUS = re.compile(r"--gres|--gpus|-G")


class _Row(NamedTuple):
    partition: str
    node: str
    state: str
    availability: str
    limit: str
    cpus: str
    resources: str
    features: str

    @property
    def has_gpu(self) -> bool:
        return bool(re.search(r"(^|,)gpu\b", self.resources))

    @property
    def obstacle(self) -> str | None:
        if self.availability != "up":
            return f"the partition is {self.availability}"
        return f"Slurm says that it is {self.state}" if _DEAD.search(self.state) else None


def node_kinds(partition: str, options: Sequence[str], minutes: int) -> list[NodeKind]:
    """Nodes are of one kind if Slurm gives them the same GPUs, features and processors."""
    every = _rows()
    if not (rows := [row for row in every if row.partition == partition]):
        names = list(dict.fromkeys(row.partition for row in every))
        hints = did_you_mean(partition, names) or [f"There are: {', '.join(names)}."]
        raise BadInput("unknown-partition", f"Slurm has no partition {quote(partition)}.", hints)
    groups: dict[tuple[object, ...], list[_Row]] = {}
    for row in rows:
        # Not how many GPUs, or on which sockets.
        models = re.sub(r":[0-9]+(?=,|$)", "", re.sub(r"\([^)]*\)", "", row.resources))
        groups.setdefault((row.obstacle or (models, row.features, row.cpus),), []).append(row)
    return [_kind(group, rows, options, minutes) for group in groups.values()]


def why_dead(kind: NodeKind) -> str | None:
    """Whether all of its nodes have failed since the job was queued, so that it never starts."""
    with suppress(OperationFailed):
        own = [r for r in _rows() if r.node in kind.nodes and f"slurm:{r.partition}" == kind.on]
        # A draining node still finishes the job that it has.
        if own and all(row.obstacle and "draining" not in row.state for row in own):
            return own[0].obstacle
    return None


def cancel(kinds: Sequence[NodeKind]) -> None:
    for job in filter(None, (kind.job for kind in kinds if not kind.obstacle)):
        with suppress(OSError):
            run_program(["scancel", f"--name={job}"], timeout=_SECONDS, env=_environment())


def gpu_partitions() -> list[str]:
    """None where there is no Slurm. A site may name its GPUs without managing them."""
    if not shutil.which("sinfo"):
        return []
    try:
        rows = _rows()
    except OperationFailed:
        return []
    named = [row for row in rows if "gpu" in f"{row.partition} {row.features}".lower()]
    return list(dict.fromkeys(row.partition for row in [r for r in rows if r.has_gpu] or named))


def _kind(group: list[_Row], rows: list[_Row], options: Sequence[str], minutes: int) -> NodeKind:
    first, job = group[0], f"tfenv-{uuid.uuid4().hex[:8]}"
    launcher = ["srun", f"--partition={first.partition}", f"--job-name={job}", "--nodes=1"]
    launcher += ["--ntasks=1", f"--time={min(minutes, _minutes(first.limit) or minutes)}"]
    if first.has_gpu and not any(map(_ASKS_FOR_GPUS.match, options)):
        launcher.append("--gres=gpu:1")
    # Any node of the kind will do, so the others are excluded rather than one named.
    if others := [row.node for row in rows if row not in group]:
        launcher.append(f"--exclude={','.join(others)}")
    nodes = tuple(row.node for row in group)
    return NodeKind(f"slurm:{first.partition}", nodes, (*launcher, *options), first.obstacle, job)


def _minutes(limit: str) -> int | None:
    found = re.fullmatch(r"(?:([0-9]+)-)?(?:([0-9]+):)?([0-9]+):[0-9]+", limit)
    days, hours, minutes = (int(part or 0) for part in found.groups()) if found else (0, 0, 0)
    return (days * 24 + hours) * 60 + minutes or None


def _rows() -> list[_Row]:
    command = ["sinfo", "--all", "--noheader", "--Node", f"--format={_FORMAT}"]
    try:
        finished = run_program(command, timeout=_SECONDS, env=_environment())
    except OSError:
        message = "There is no sinfo on the PATH, so this is not a login node of a Slurm cluster."
        raise BadInput("no-slurm", message, ["It may need `module load slurm`."]) from None
    if finished.status != 0:
        said = finished.errors.strip() or "it did not answer"
        raise OperationFailed("cluster-failed", f"sinfo failed: {said.splitlines()[-1]}")
    cells = (line.strip().split("|", 7) for line in finished.output.splitlines())
    return [_Row(*row) for row in cells if len(row) == len(_Row._fields)]


def _environment() -> dict[str, str]:
    """These would change which nodes are listed, or make scancel ask questions."""
    return {k: v for k, v in os.environ.items() if not k.startswith(("SINFO_", "SCANCEL_"))}


def without_allocation(env: dict[str, str]) -> dict[str, str]:
    """Inside a job, srun would start a step of that job instead of one on the chosen nodes."""
    kept = ("SLURM_CONF", "SLURM_ACCOUNT", "SLURM_QOS", "SLURM_RESERVATION", "SLURM_CLUSTERS")
    if "SLURM_JOB_ID" not in env:
        return env
    return {k: v for k, v in env.items() if k.startswith(kept) or not k.startswith("SLURM_")}
