"""Faults in the CUDA libraries and compiler that TensorFlow would find."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from packaging.version import Version

from tfenv.base.processes import run_program
from tfenv.base.values import either
from tfenv.doctor.loader import Loader, Place, is_32_bit_dll
from tfenv.doctor.subject import CheckResult, Repair, Subject
from tfenv.prefix import compiler
from tfenv.prefix.cuda import CudaRequirements, cudnn_version

_HOOK = Repair(startup=True)
_ADD_COMPILER = Repair(libraries=("ptxas",), startup=True)
_ASK_CUDNN = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).cudnnGetVersion())"


def is_meant_for_cpu(subject: Subject) -> bool:
    """There is no GPU, and it holds none of NVIDIA's libraries."""
    files = subject.required.files if subject.required else []
    return not (subject.wants_gpu or any(map(Loader(subject).own_copy, files)))


def check_libraries(subject: Subject) -> Iterator[CheckResult]:
    loader, required = Loader(subject), subject.required
    if not required or is_meant_for_cpu(subject):
        return
    yield from _missing(subject, loader, required)
    yield from _shadowed(subject, loader, required)
    yield from _cudnn(subject, loader, required)
    yield from _cupti(subject, loader, required)
    yield from _compiler(subject, loader, required)


def _missing(subject: Subject, loader: Loader, required: CudaRequirements) -> Iterator[CheckResult]:
    missing = [name for name in required.files if not loader.find(name)]
    hidden = [name for name in missing if loader.own_copy(name)]
    absent = [name for name in missing if name not in hidden]
    name = f"TensorFlow {subject.tensorflow}"
    if hidden:
        where = "in the environment, but in a folder that it does not search"
        message = f"{name} cannot find {either(hidden, 'and')}: {where}."
        yield subject.found("cuda-library-missing", message, _HOOK)
    if absent:
        message = f"{name}, built for CUDA {required.cuda}, needs {either(absent, 'and')}."
        repair = Repair(libraries=tuple(absent), startup=True)
        yield subject.found("cuda-library-missing", f"{message} None is installed.", repair)
        others = _other_versions(absent, loader)
        for place, files in list(others.items())[:2]:
            toolkit = re.search(r"(?i)cuda[-/\\]v?([0-9]+\.[0-9])", str(place.folder.resolve()))
            which = f"CUDA {toolkit[1]}" if toolkit else "another version"
            has = f"{place.folder} ({place.why}) has {either(files[:3], 'and')}"
            message = f"{has}. That is {which}, which {name} does not load."
            yield subject.found("wrong-cuda", message, repair)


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


def _shadowed(
    subject: Subject, loader: Loader, required: CudaRequirements
) -> Iterator[CheckResult]:
    by_place: dict[Place, list[str]] = {}
    for name in required.files:
        place, own = loader.find(name), loader.own_copy(name)
        if place and (place.why == "System32" or (own and not subject.prefix.holds(place.folder))):
            by_place.setdefault(place, []).append(name)
    for place, names in by_place.items():
        code = "system32-dll" if place.why == "System32" else "stale-library-path"
        repair = _HOOK if all(map(loader.own_copy, names)) else None
        message = f"{either(names, 'and')} would come from {place.folder} ({place.why})"
        ending = ", not from the environment." if repair else "."
        yield subject.found(code, message + ending, repair)


def _cudnn(subject: Subject, loader: Loader, required: CudaRequirements) -> Iterator[CheckResult]:
    name = next(name for name in required.files if "cudnn" in name)
    place, own = loader.find(name), loader.own_copy(name)
    path = place.folder / name if place else own
    if not path or not (version := _cudnn_version(path, subject)):
        return
    replace = Repair(libraries=(name,), startup=True)
    if version not in required.cudnn:
        needs = f"TensorFlow {subject.tensorflow} needs {required.cudnn}"
        own_version = _cudnn_version(own, subject) if own and own != path else None
        repair = _HOOK if own_version and own_version in required.cudnn else replace
        message = f"{path} is cuDNN {version}, and {needs}."
        yield subject.found("cudnn-runtime-mismatch", message, repair)
    if dropped := subject.gpu_faults(cudnn=version).get("cudnn-dropped-gpu"):
        yield subject.found("cudnn-dropped-gpu", f"{path} is cuDNN {version}. {dropped}", replace)
    if loader.is_windows and version in subject.matrix.cudnns_with_zlib:
        zlib = loader.find("zlibwapi.dll")
        repair = Repair(libraries=("zlibwapi.dll",), startup=True)
        if not zlib:
            yield subject.found("zlibwapi-missing", None, repair)
        elif is_32_bit_dll(zlib.folder / "zlibwapi.dll"):
            message = f"The zlibwapi.dll in {zlib.folder} ({zlib.why}) is 32-bit."
            yield subject.found("zlibwapi-32-bit", message, repair)


def _cudnn_version(path: Path, subject: Subject) -> Version | None:
    """From its name, its wheel or its header, and only then by loading it."""
    if named := re.search(r"\.so\.([0-9]+\.[0-9]+\.[0-9]+)", path.resolve().name):
        return Version(named[1])
    wheels = [name for name in subject.packages if name.startswith("nvidia-cudnn")]
    if path.parent.parent.name == "cudnn" and subject.prefix.holds(path) and len(wheels) == 1:
        return subject.version_of(wheels[0])
    for header in sorted(path.parent.parent.glob("include/cudnn_version.h")):
        text = header.read_text(errors="replace")
        parts = re.findall(r"#define CUDNN_(?:MAJOR|MINOR|PATCHLEVEL) +([0-9]+)", text)
        if len(parts) == 3:
            return Version(".".join(parts))
    said = run_program([sys.executable, "-I", "-S", "-c", _ASK_CUDNN, path], timeout=30).output
    return cudnn_version(int(said)) if said.strip().isdigit() else None


def _cupti(subject: Subject, loader: Loader, required: CudaRequirements) -> Iterator[CheckResult]:
    pattern = "cupti64_*.dll" if loader.is_windows else f"libcupti.so.{required.cuda.major}*"
    runtime = loader.find(required.files[0])
    if not runtime or any(any(place.folder.glob(pattern)) for place in loader.places):
        return
    for aside in list(runtime.folder.parent.glob(f"extras/CUPTI/lib64/{pattern}"))[:1]:
        variable = "PATH" if loader.is_windows else "LD_LIBRARY_PATH"
        message = f"CUPTI is in {aside.parent}, which is not on {variable}. The profiler needs it."
        yield subject.found("cupti-missing", message)


def _compiler(
    subject: Subject, loader: Loader, required: CudaRequirements
) -> Iterator[CheckResult]:
    conda = loader.own_folders[-1:]
    own = [*loader.in_wheels(subject.matrix.layout.compiler_folders), *(f.parent for f in conda)]
    has_own = compiler.find_libdevice(own) or any(any(f.glob("libdevice*.bc")) for f in conda)
    is_hooked = subject.has_startup and bool(has_own)
    prefix = subject.prefix.path
    roots = compiler.cuda_roots(required, subject.env, prefix, subject.site or prefix)
    is_flagged = "--xla_gpu_cuda_data_dir" in subject.env.get("XLA_FLAGS", "")
    if is_flagged and not is_hooked and not compiler.find_libdevice(roots[:1]):
        message = f"XLA_FLAGS points at {roots[0]}, which has no nvvm/libdevice."
        yield subject.found("stale-xla-flags", message, _HOOK if has_own else None)
    if not (is_hooked or compiler.find_libdevice(roots)):
        found = subject.found("libdevice-missing", None, _HOOK if has_own else _ADD_COMPILER)
        # Only work that uses XLA stops.
        yield found.changed(severity="degraded" if required.has_packaged_ptxas else "harmless")
    yield from _ptxas(subject, required, [*own, *roots] if is_hooked else roots)


def _ptxas(
    subject: Subject, required: CudaRequirements, roots: list[Path]
) -> Iterator[CheckResult]:
    path = os.pathsep.join([subject.env.get("PATH", ""), str(subject.python.parent)])
    ptxas = compiler.find_ptxas(roots, path)
    if ptxas and (version := compiler.ptxas_version(ptxas)):
        too_old = subject.gpu_faults(ptxas=version).get("ptxas-too-old")
        if version.major < required.cuda.major:
            too_old = f"This build needs {required.cuda.major} or later."
        if too_old:
            message = f"{ptxas} is from CUDA {version}. {too_old}"
            yield subject.found("ptxas-too-old", message, _ADD_COMPILER)
    elif required.has_packaged_ptxas:
        yield subject.found("ptxas-missing", None, _ADD_COMPILER).changed(severity="degraded")
    elif required.compiler.needs_ptxas:
        yield subject.found("ptxas-missing").changed(severity="harmless")
