"""Asking nodes what they are."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from packaging.version import Version

from tfenv.base.errors import NoSolution
from tfenv.base.processes import follow_program
from tfenv.base.progress import Progress
from tfenv.machine import problems
from tfenv.machine.cluster.jobs import find_kinds, reachable_text, show_queueing, visit
from tfenv.machine.cluster.model import NodeKind, Unreachable
from tfenv.machine.cluster.slurm import without_allocation
from tfenv.machine.driver import DriverAnswer, answer_from_smi, read_answer, telling_answer
from tfenv.machine.host import available_mib, cpu_level, platform_of
from tfenv.machine.live import machine_from
from tfenv.machine.model import Machine
from tfenv.machine.pci import VENDORS, PciCard
from tfenv.matrix.model import Matrix
from tfenv.probes import probe_path

_MARK = "tfenv-node:"
_MINUTES, _SSH_SECONDS = 5, 120.0
# The first Python there that is new enough reads the script from standard input.
_ANY_PYTHON = (
    "for p in python3 python /usr/libexec/platform-python; do "
    '$p -c "import sys; sys.exit(sys.hexversion < 50724864)" </dev/null 2>/dev/null && exec $p -; '
    "done; echo it has no Python 3.6 or later; exit 1"
)


class Node(NamedTuple):
    """``cuda`` is what CUDA itself answers there, which may differ from NVML's view.

    ``variables`` are those that choose its GPUs, and ``free_mib`` is its memory and theirs.
    """

    machine: Machine
    cuda: DriverAnswer
    variables: dict[str, str]
    free_mib: tuple[int | None, ...]


class NodeAnswer(NamedTuple):
    kind: NodeKind
    machine: Machine | None
    error: str | None

    def to_json(self) -> dict[str, Any]:
        machine = self.machine.to_json() if self.machine else None
        place = {"on": self.kind.on, "nodes": list(self.kind.nodes)}
        return {**place, "machine": machine, "error": self.error}


def ask_nodes(
    targets: Sequence[str], srun_options: Sequence[str], matrix: Matrix, progress: Progress
) -> list[NodeAnswer]:
    kinds = find_kinds(targets, srun_options, _MINUTES)
    progress.remark(f"Asking {reachable_text(kinds)}")

    def ask(kind: NodeKind) -> Node:
        answers, show = list[str](), show_queueing(kind, progress)

        def consume(line: str) -> bool:
            show(line)
            if line.startswith(_MARK):
                answers.append(line)
            return False

        command, env = kind.command(["sh", "-c", _ANY_PYTHON]), without_allocation(dict(os.environ))
        finished = follow_program(command, consume, env=env, message=node_script().encode())
        if not answers:
            raise Unreachable(last_words(finished.errors.splitlines()))
        return read_node(answers[0], kind, matrix)

    return [
        NodeAnswer(kind, None, str(node))
        if isinstance(node, Unreachable)
        else NodeAnswer(kind, node.machine, None)
        for kind, node in zip(kinds, visit(kinds, ask, progress, _SSH_SECONDS), strict=True)
    ]


def node_script() -> str:
    driver = probe_path("driver").read_text(encoding="utf-8")
    script = probe_path("node").read_text(encoding="utf-8")
    return script.replace('DRIVER = ""', f"DRIVER = {driver!r}")


def read_node(output: str, kind: NodeKind, matrix: Matrix) -> Node:
    try:
        facts = json.loads(output.rpartition(_MARK)[2])
        platform = platform_of(*facts["system"])
    except ValueError:
        raise Unreachable("its answer was cut short") from None
    except NoSolution as error:
        raise Unreachable(error.message.rstrip(".")) from None
    answers = [
        _library_answer(method, output, facts["kernel_module"])
        for method, output in facts["libraries"].items()
    ]
    glibc = re.match(r"glibc ([0-9]+\.[0-9]+)", facts["glibc"] or "")
    cards = facts["cards"] and [PciCard(*ids) for ids in facts["cards"] if ids[0] in VENDORS]
    flags = facts["cpu_flags"]
    system = Machine(
        platform=platform,
        glibc=glibc and Version(glibc[1]),
        avx="avx" in flags if flags else None,
        cpu_level=cpu_level(flags),
    )
    answer = telling_answer([*answers, answer_from_smi(facts["smi"])])
    machine = system if platform.is_mac else machine_from(system, answer, cards, matrix)
    free = (available_mib(facts["meminfo"]), *answer.free_mib)
    return Node(replace(machine, on=kind.on), answers[-1], facts["variables"], free)


def last_words(lines: Sequence[str]) -> str:
    """Without srun's own remark that the task has ended."""
    remark = re.compile(r"task 0: Exited|queued and|been allocated")
    told = [line for line in lines if not remark.search(line)]
    return "; ".join(line.strip().rstrip(".") for line in told[-2:]) or "it ended without a word"


def _library_answer(method: str, output: str | None, kernel_module: str) -> DriverAnswer:
    if found := re.search(r'(?m)^\{".*\}$', output or ""):
        return read_answer(method, json.loads(found[0]), kernel_module)
    return DriverAnswer(method, problem=problems.UNRESPONSIVE)
