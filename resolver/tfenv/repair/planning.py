"""The smallest change that repairs what was found, for each installer."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from tfenv.diagnose.packages import bounds_of
from tfenv.diagnose.patient import Diagnosed, Patient
from tfenv.engines.choice import Engines
from tfenv.engines.conda import CondaQuery, package_from_record, virtual_system
from tfenv.envfiles.wheels import GeneratedWheel, placeholder_wheel, startup_wheel
from tfenv.installed import conda_records
from tfenv.lock.wheels import TENSORFLOW_NAMES
from tfenv.machine.model import USUAL_CPU_LEVEL
from tfenv.matrix.model import Library
from tfenv.packages import CondaPackage, spec_name
from tfenv.repair.possible import can_repair, suitable_libraries
from tfenv.requirements import package_name
from tfenv.values import line_of


@dataclass(slots=True)
class Treatment:
    """``conda`` is all that conda will then have, and ``steps`` says it to people."""

    steps: list[str] = field(default_factory=list)
    conda: list[CondaPackage] = field(default_factory=list)
    new_conda: list[CondaPackage] = field(default_factory=list)
    remove: list[str] = field(default_factory=list)
    install: list[str] = field(default_factory=list)
    wheels: list[GeneratedWheel] = field(default_factory=list)


def plan_treatment(patient: Patient, found: Sequence[Diagnosed], engines: Engines) -> Treatment:
    offered = (each.repair for each in found if each.finding.is_problem)
    repairs = [repair for repair in offered if repair and can_repair(patient, repair)]
    treatment, owned = Treatment(), _owned_by_conda(patient)
    wanted = list(dict.fromkeys(text for repair in repairs for text in repair.install))
    files = {name for repair in repairs for name in repair.libraries}
    conda = [text for text in wanted if package_name(text) in owned]
    pip = [text for text in wanted if text not in conda]
    build = next((repair.build for repair in repairs if repair.build), None)
    # A CPU build's needs were not examined, so all that the GPU build loads must come with it.
    needs_all = bool(build and not patient.needs and patient.wants_gpu)
    libraries = suitable_libraries(patient) if files or needs_all else ()
    for library in libraries:
        has_file = any(_brings(library, name) for name in files)
        conda += library.conda if has_file or needs_all else ()
        pip += [pin for pin in library.pip if _is_needed(pin, files, patient)]
    if build:
        _replace_build(treatment, patient, build)
    if conda:
        _plan_conda(treatment, patient, conda, engines)
    if pip:
        _plan_pip(treatment, patient, pip, engines)
    if (libraries or any(repair.startup for repair in repairs)) and not patient.has_startup:
        treatment.wheels.append(startup_wheel(libraries))
        treatment.steps.append(
            "pip: add tfenv-startup, which loads the environment's own CUDA first"
        )
    return treatment


def _brings(library: Library, file: str) -> bool:
    if "cudnn" in file or "zlibwapi" in file:
        return bool(library.cudnn) if "cudnn" in file else "zlibwapi" in library.name
    return bool(library.ptxas or library.cuda) if file == "ptxas" else bool(library.cuda)


def _is_needed(pin: str, files: set[str], patient: Patient) -> bool:
    """A wheel that is there stays, unless it is the one at fault."""
    name = package_name(pin)
    is_cudnn, is_compiler = "cudnn" in name, "nvcc" in name
    if (is_cudnn and any("cudnn" in f for f in files)) or (is_compiler and "ptxas" in files):
        return True
    wants_all = not files or any(file != "ptxas" and "cudnn" not in file for file in files)
    return wants_all and name not in patient.packages


def _owned_by_conda(patient: Patient) -> set[str]:
    listed = {package_name(record.name) for record in conda_records(patient.prefix)}
    found = listed & patient.packages.keys()
    return {name for name in found if patient.packages[name].installer not in ("pip", "uv")}


def _replace_build(treatment: Treatment, patient: Patient, build: str) -> None:
    name, _, version = build.partition("==")
    old = {each.name: each.version for each in patient.builds}
    old |= {n: patient.packages[n].version for n in TENSORFLOW_NAMES if n in patient.packages}
    treatment.remove += old
    treatment.install.append(build)
    treatment.steps += [f"pip: remove {each} {at}" for each, at in old.items()]
    treatment.steps.append(f"pip: add {name} {version}")
    if name != "tensorflow":
        treatment.wheels.append(placeholder_wheel("tensorflow", version, name))
        treatment.steps.append("pip: add an empty tensorflow, so that nothing overwrites it again")


def _plan_conda(treatment: Treatment, patient: Patient, specs: list[str], engines: Engines) -> None:
    """From the channels that the environment's packages came from, keeping all that can stay."""
    installed = []
    for record in conda_records(patient.prefix):
        content = json.loads(record.path.read_bytes())
        base = content["url"].rsplit("/", 2)[0]
        part = re.search(r"pkgs/(main|r|msys2|free)$", base)
        channel = part[0] if part else base.rpartition("/")[2]
        installed.append(package_from_record(content, {channel: base}))
    machine, needs = patient.machine, patient.needs
    virtual = virtual_system(machine.platform, machine.glibc, machine.cpu_level or USUAL_CPU_LEVEL)
    virtual |= {"__cuda": machine.driver_cuda or str(needs.cuda)} if needs else {}
    channels = list(dict.fromkeys(package.channel for package in installed))
    names = [p.name for p in installed if p.name not in map(spec_name, specs)]
    query = CondaQuery(
        specs=[*map(_for_conda, specs), f"python={line_of(patient.version)}", *names],
        channels=channels,
        subdir=str(machine.platform.subdir),
        virtual=virtual,
        preferred=installed,
    )
    treatment.conda = engines.rattler.solve(query)
    before = {package.name: package for package in installed}
    treatment.new_conda = [
        p for p in treatment.conda if p.name not in before or before[p.name].file != p.file
    ]
    treatment.steps += [
        _step("conda", p.name, before[p.name].version if p.name in before else None, p.version)
        for p in treatment.new_conda
    ]


def _for_conda(requirement: str) -> str:
    return re.sub(r"\.?(dev|rc)[0-9]*", "", requirement)


def _plan_pip(treatment: Treatment, patient: Patient, wanted: list[str], engines: Engines) -> None:
    """What depends on a package that moves is resolved with it, and moves only if it must."""
    fixed = {*TENSORFLOW_NAMES, *(build.name for build in patient.builds)}
    moving = {package_name(text) for text in wanted}
    owned = _owned_by_conda(patient)
    dependents = [
        each.name
        for each in patient.packages.values()
        if each.name not in fixed | owned and patient.holds(each.info)
        if not (each.editable or each.commit)
        if any(package_name(text) in moving and "extra" not in text for text in each.requires)
    ]
    limits = [
        f"{name}{versions}"
        for name, versions in bounds_of(patient).items()
        if name in (*moving, *dependents)
    ]
    untouched = [*fixed, *owned]
    for name, version in engines.uv.preview(
        patient.python, [*wanted, *dependents], limits, untouched
    ):
        treatment.install.append(f"{name}=={version}")
        old = patient.packages[name].version if name in patient.packages else None
        treatment.steps.append(_step("pip", name, old, version))


def _step(installer: str, name: str, old: str | None, new: str) -> str:
    return f"{installer}: {name} {old} -> {new}" if old else f"{installer}: add {name} {new}"
