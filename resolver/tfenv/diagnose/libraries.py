"""Faults in the CUDA libraries and compiler that TensorFlow would find."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from packaging.version import Version

from tfenv.diagnose.loader import Loader, Place, is_32_bit_dll
from tfenv.diagnose.patient import Diagnosed, Patient, Repair
from tfenv.processes import run_program
from tfenv.values import either, line_of
from tfenv.verify import compiler
from tfenv.verify.needs import Needs, cudnn_version

_HOOK = Repair(startup=True)
_ASK_CUDNN = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).cudnnGetVersion())"


def is_meant_for_cpu(patient: Patient) -> bool:
    """There is no GPU, and it holds none of NVIDIA's libraries."""
    files = patient.needs.files if patient.needs else []
    return not (patient.wants_gpu or any(map(Loader(patient).own_copy, files)))


def check_libraries(patient: Patient) -> Iterator[Diagnosed]:
    loader, needs = Loader(patient), patient.needs
    if not needs or is_meant_for_cpu(patient):
        return
    yield from _missing(patient, loader, needs)
    yield from _shadowed(patient, loader, needs)
    yield from _cudnn(patient, loader, needs)
    yield from _cupti(patient, loader, needs)
    yield from _compiler(patient, loader, needs)


def _missing(patient: Patient, loader: Loader, needs: Needs) -> Iterator[Diagnosed]:
    missing = [name for name in needs.files if not loader.find(name)]
    hidden = [name for name in missing if loader.own_copy(name)]
    absent = [name for name in missing if name not in hidden]
    name = f"TensorFlow {patient.tensorflow}"
    if hidden:
        where = "in the environment, but in a folder that it does not search"
        message = f"{name} cannot find {either(hidden, 'and')}: {where}."
        yield patient.found("cuda-library-missing", message, _HOOK)
    if absent:
        message = f"{name}, built for CUDA {needs.cuda}, needs {either(absent, 'and')}."
        repair = Repair(libraries=tuple(absent), startup=True)
        yield patient.found("cuda-library-missing", f"{message} None is installed.", repair)
        others = _other_versions(absent, loader)
        for place, files in list(others.items())[:2]:
            toolkit = re.search(r"(?i)cuda[-/\\]v?([0-9]+\.[0-9])", str(place.folder.resolve()))
            which = f"CUDA {toolkit[1]}" if toolkit else "another version"
            has = f"{place.folder} ({place.why}) has {either(files[:3], 'and')}"
            message = f"{has}. That is {which}, which {name} does not load."
            yield patient.found("wrong-cuda", message, repair)


def _other_versions(absent: list[str], loader: Loader) -> dict[Place, list[str]]:
    stems = tuple(re.sub(r"(?<=\.so\.|.64_).*", "", name) for name in absent)
    others: dict[Place, list[str]] = {}
    for place in {place.folder.resolve(): place for place in reversed(loader.places)}.values():
        try:
            names = sorted(os.listdir(place.folder), key=len)
        except OSError:
            continue
        firsts = (next((name for name in names if name.startswith(stem)), None) for stem in stems)
        if files := list(filter(None, firsts)):
            others[place] = files
    return dict(reversed(others.items()))


def _shadowed(patient: Patient, loader: Loader, needs: Needs) -> Iterator[Diagnosed]:
    by_place: dict[Place, list[str]] = {}
    for name in needs.files:
        place, own = loader.find(name), loader.own_copy(name)
        if place and (place.why == "System32" or (own and not patient.holds(place.folder))):
            by_place.setdefault(place, []).append(name)
    for place, names in by_place.items():
        code = "system32-dll" if place.why == "System32" else "stale-library-path"
        repair = _HOOK if all(map(loader.own_copy, names)) else None
        message = f"{either(names, 'and')} would come from {place.folder} ({place.why})"
        ending = ", not from the environment." if repair else "."
        yield patient.found(code, message + ending, repair)
    driver = loader.find("libcuda.so.1")
    if driver and driver.folder.name == "stubs":
        message = f"{driver.folder} ({driver.why}) has a libcuda that is only for linking."
        yield patient.found("stale-library-path", message)


def _cudnn(patient: Patient, loader: Loader, needs: Needs) -> Iterator[Diagnosed]:
    name = next(name for name in needs.files if "cudnn" in name)
    place, own = loader.find(name), loader.own_copy(name)
    path = place.folder / name if place else own
    if not path or not (version := _cudnn_version(path, patient)):
        return
    replace = Repair(libraries=(name,), startup=True)
    if version not in needs.cudnn:
        message = (
            f"{path} is cuDNN {version}, and TensorFlow {patient.tensorflow} needs {needs.cudnn}."
        )
        own_suits = own and own != path and (_cudnn_version(own, patient) or version) in needs.cudnn
        yield patient.found("cudnn-runtime-mismatch", message, _HOOK if own_suits else replace)
    floors = [floor for first, floor in patient.matrix.cudnn_floors.items() if version >= first]
    for gpu in patient.machine.used_gpus if floors else ():
        if gpu.capability and gpu.capability < max(floors):
            message = f"{path} is cuDNN {version}, which no longer supports {gpu}."
            yield patient.found("cudnn-dropped-gpu", message, replace)
            break
    if loader.is_windows and version in patient.matrix.cudnns_with_zlib:
        zlib = loader.find("zlibwapi.dll")
        repair = Repair(libraries=("zlibwapi.dll",), startup=True)
        if not zlib:
            yield patient.found("zlibwapi-missing", None, repair)
        elif is_32_bit_dll(zlib.folder / "zlibwapi.dll"):
            message = f"The zlibwapi.dll in {zlib.folder} ({zlib.why}) is 32-bit."
            yield patient.found("zlibwapi-32-bit", message, repair)


def _cudnn_version(path: Path, patient: Patient) -> Version | None:
    """From its name, its wheel or its header, and only then by loading it."""
    if named := re.search(r"\.so\.([0-9]+\.[0-9]+\.[0-9]+)", path.resolve().name):
        return Version(named[1])
    wheels = [name for name in patient.packages if name.startswith("nvidia-cudnn")]
    if path.parent.parent.name == "cudnn" and patient.holds(path) and len(wheels) == 1:
        return patient.version_of(wheels[0])
    for header in sorted(path.parent.parent.glob("include/cudnn_version.h")):
        text = header.read_text(errors="replace")
        parts = re.findall(r"#define CUDNN_(?:MAJOR|MINOR|PATCHLEVEL) +([0-9]+)", text)
        if len(parts) == 3:
            return Version(".".join(parts))
    said = run_program([sys.executable, "-I", "-S", "-c", _ASK_CUDNN, path], timeout=30).output
    return cudnn_version(int(said)) if said.strip().isdigit() else None


def _cupti(patient: Patient, loader: Loader, needs: Needs) -> Iterator[Diagnosed]:
    pattern = "cupti64_*.dll" if loader.is_windows else f"libcupti.so.{needs.cuda.major}*"
    runtime = loader.find(needs.files[0])
    if not runtime or any(any(place.folder.glob(pattern)) for place in loader.places):
        return
    for aside in list(runtime.folder.parent.glob(f"extras/CUPTI/lib64/{pattern}"))[:1]:
        variable = "PATH" if loader.is_windows else "LD_LIBRARY_PATH"
        message = f"CUPTI is in {aside.parent}, which is not on {variable}. The profiler needs it."
        yield patient.found("cupti-missing", message)


def _compiler(patient: Patient, loader: Loader, needs: Needs) -> Iterator[Diagnosed]:
    site, conda = patient.site or patient.prefix, loader.own_folders[-1:]
    own = [site / "nvidia/cuda_nvcc", *(folder.parent for folder in conda)]
    has_own = compiler.find_libdevice(own) or any(any(f.glob("libdevice*.bc")) for f in conda)
    flags, path = patient.env.get("XLA_FLAGS", ""), patient.env.get("PATH", "")
    is_hooked = patient.has_startup and bool(has_own)
    roots = compiler.cuda_roots(needs, patient.env, patient.prefix, site)
    if (
        "--xla_gpu_cuda_data_dir" in flags
        and not is_hooked
        and not compiler.find_libdevice(roots[:1])
    ):
        message = f"XLA_FLAGS points at {roots[0]}, which has no nvvm/libdevice."
        yield patient.found("stale-xla-flags", message, _HOOK if has_own else None)
    roots = [*own, *roots] if is_hooked else roots
    is_needed = needs.cuda.major >= compiler.FIRST_CUDA_WITH_PTXAS
    repair = Repair(libraries=("ptxas",), startup=True)
    if not (is_hooked or compiler.find_libdevice(roots)):
        found = patient.found("libdevice-missing", None, _HOOK if has_own else repair)
        yield _as(found, "degraded" if is_needed else "harmless")
    ptxas = compiler.find_ptxas(roots, os.pathsep.join([path, str(patient.python.parent)]))
    if not ptxas or not (version := compiler.ptxas_version(ptxas)):
        if is_needed:
            yield _as(patient.found("ptxas-missing", None, repair), "degraded")
        elif needs.compiler.needs_ptxas:
            yield _as(patient.found("ptxas-missing"), "harmless")
        return
    architectures = patient.matrix.architectures
    cards = [gpu.capability for gpu in patient.machine.used_gpus if gpu.capability in architectures]
    floors = [architectures[capability].first_cuda for capability in cards if capability]
    if needs.compiler.falls_back_to_driver:
        # A ptxas of the next CUDA would be no remedy, and the driver compiles in its place.
        floors = [floor for floor in floors if floor.major == needs.cuda.major]
    if version < (floor := max([Version(str(needs.cuda.major)), *map(line_of, floors)])):
        message = f"{ptxas} is from CUDA {version}, and this build and GPU need {floor} or later."
        yield patient.found("ptxas-too-old", message, repair)


def _as(found: Diagnosed, severity: str) -> Diagnosed:
    """Only work that uses XLA stops."""
    return found._replace(finding=found.finding._replace(severity=severity))
