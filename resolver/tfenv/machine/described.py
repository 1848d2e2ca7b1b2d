"""Machines that are elsewhere: a file from `inspect --json`, or pasted nvidia-smi text."""

import json
import re
from dataclasses import replace

from tfenv.base.errors import BadInput
from tfenv.base.tables import Table
from tfenv.base.textfiles import read_text
from tfenv.base.values import Platform, parse_capability, parse_driver, parse_glibc, parse_platform
from tfenv.machine.gpu_names import find_models, resolve_name
from tfenv.machine.host import host_glibc, host_platform
from tfenv.machine.model import Gpu, Installed, Machine, Problem
from tfenv.matrix.model import Matrix


def read_machine_file(path: str, matrix: Matrix) -> Machine:
    """The GPUs may still lack a capability; ``identify_gpus`` gives them one."""
    text = read_text(path)
    # The command that printed it may have been copied too.
    start = re.search(r'^[ \t]*\{\s*"', text, re.MULTILINE)
    if not start:
        return _from_smi(text, path, matrix)
    try:
        data = json.JSONDecoder(parse_float=str).raw_decode(text, text.index("{", start.start()))[0]
    except (ValueError, RecursionError) as error:
        raise BadInput("malformed-file", f"{path} is not valid JSON: {error}.") from error
    return _from_json(Table(data, path))


def identify_gpus(machine: Machine, matrix: Matrix) -> Machine:
    gpus = []
    for gpu in machine.gpus:
        # A card without a driver may have no name but its PCI number.
        if not gpu.capability and not machine.problems:
            gpu = gpu._replace(capability=resolve_name(gpu.name, matrix.gpus)[0].capability)
        # A forum's ellipsis has done its work, and not every console can print it.
        gpus.append(gpu._replace(name=gpu.name.removesuffix("…")))
    return replace(machine, gpus=tuple(gpus))


def with_host_glibc(machine: Machine) -> Machine:
    """An unstated glibc is this host's, where the platforms match."""
    if machine.glibc or machine.platform is not host_platform() or not (glibc := host_glibc()):
        return machine
    return replace(machine, glibc=glibc, assumed=(*machine.assumed, f"glibc {glibc}, as here"))


def on_host_platform() -> Machine:
    platform = host_platform()
    return Machine(platform=platform, assumed=(f"platform {platform}, as here",))


def read_gpu(table: Table) -> Gpu:
    return Gpu(
        name=" ".join(table.get("name", str).split()),
        capability=table.optional("compute_capability", parse_capability),
        memory_mib=table.optional_count("memory_mib"),
        ignored=table.flag("ignored"),
        lacks_virtual_memory=table.flag("lacks_virtual_memory"),
        mig_instances=table.optional_count("mig_instances"),
    )


def _from_json(table: Table) -> Machine:
    def installed(key: str) -> tuple[Installed, ...]:
        return tuple(
            Installed(row.get("name", str), row.optional("version", str), row.get("path", str))
            for row in table.tables(key)
        )

    def problem(row: Table) -> Problem:
        remedy = row.optional("remedy", str) or ""
        return Problem(row.get("code", str), row.get("message", str), remedy)

    if "error" in table:
        table.fail("", "this is the report of a failed command, not a machine")
    platform = table.get("platform", parse_platform)
    if "gpus" not in table:
        table.fail("gpus", "missing; a machine with no GPU has an empty list")
    # Keys that this tfenv does not know are let through: a later one may have written them.
    return Machine(
        platform=Platform.WSL2 if table.flag("wsl") and platform is Platform.LINUX else platform,
        glibc=table.optional("glibc", parse_glibc),
        avx=table.flag("avx") if "avx" in table else None,
        cpu_level=table.optional_count("cpu_level"),
        translated=table.flag("rosetta"),
        driver=table.optional("driver", parse_driver),
        driver_cuda=table.optional("cuda", str),
        gpus=tuple(read_gpu(row) for row in table.tables("gpus")),
        other_gpus=table.each("other_gpus", str),
        problems=tuple(map(problem, table.tables("problems"))),
        toolkits=installed("toolkits"),
        engines=installed("engines"),
        detected_by=table.optional("detected_by", str),
        assumed=table.each("assumed", str),
    )


def _from_smi(text: str, path: str, matrix: Matrix) -> Machine:
    from tfenv.machine.smi_text import parse_smi

    report = parse_smi(text)
    if not report:
        message = f"{path} is neither the output of nvidia-smi nor that of `tfenv inspect --json`."
        raise BadInput("malformed-file", message, ["Or describe it with --gpu and --driver."])
    platform = report.platform
    for name in {gpu.name for gpu in report.gpus}:
        models = find_models(name, matrix.gpus)
        if models and all(model.name in matrix.arm_only_gpus for model in models):
            platform = Platform.LINUX_ARM
    return replace(
        Machine(platform=platform) if platform else on_host_platform(),
        driver=report.driver,
        driver_cuda=report.cuda,
        gpus=report.gpus,
        problems=(report.problem,) if report.problem else (),
        detected_by="nvidia-smi",
    )
