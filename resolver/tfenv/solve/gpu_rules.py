"""Rules about one GPU, its driver, and a CUDA build with its libraries."""

from functools import cache
from typing import NamedTuple

from packaging.version import Version

from tfenv.base.values import DriverVersion, Platform, either, line_of
from tfenv.matrix.model import Architecture, CudaBuild, LibrarySet, Matrix, is_unconfirmed
from tfenv.solve.system_rules import Outcomes


class GpuCase(NamedTuple):
    matrix: Matrix
    release: Version
    build: CudaBuild
    libraries: LibrarySet
    platform: Platform
    driver: DriverVersion
    capability: Version
    gpu: str
    lacks_virtual_memory: bool = False

    @property
    def architecture(self) -> Architecture | None:
        return self.matrix.architectures.get(self.capability)

    @property
    def compiles_ptx_from(self) -> Version | None:
        """The CUDA version that wrote the PTX which the driver must compile, if it must."""
        code = self.build.code
        target = code.machine_code_for(self.capability)
        if target is None:
            return self.build.cuda if code.has_ptx_for(self.capability) else None
        return code.ptx_cuda if target == code.mostly_ptx else None

    @property
    def has_code(self) -> bool:
        code = self.build.code
        return bool(code.machine_code_for(self.capability)) or code.has_ptx_for(self.capability)

    def driver_meets(self, floor: DriverVersion) -> bool:
        return self.matrix.drivers.meets(self.driver, floor)

    def shipped_with(self, cuda: Version) -> DriverVersion | None:
        return self.matrix.drivers.shipped_with(cuda, self.platform.driver_family)


def driver_supports_gpu(case: GpuCase) -> Outcomes:
    architecture = case.architecture
    if not architecture:
        return
    first, last = case.shipped_with(architecture.first_cuda), architecture.last_driver
    # By branch: a card's launch driver is often a little older than its CUDA's.
    branch_of = case.matrix.drivers.branch_of
    if first and branch_of(case.driver) < branch_of(first):
        yield "reject", f"{case.gpu} needs driver {first.major} or later, not {case.driver}."
    elif last and branch_of(case.driver) > branch_of(last):
        yield "reject", f"Driver {case.driver} dropped {case.gpu}; its last branch is {last}."


def wsl2(case: GpuCase) -> Outcomes:
    if case.platform is not Platform.WSL2:
        return
    oldest, floor = case.matrix.wsl2_oldest_capability, case.matrix.wsl2_driver
    if case.capability < oldest:
        yield "reject", f"WSL2 needs a GPU of capability {oldest} or later, not {case.gpu}."
    elif not case.driver_meets(floor):
        yield "risk", f"TensorFlow documents WSL2 only with Windows driver {floor} or later."


def driver(case: GpuCase) -> Outcomes:
    cuda = max(case.libraries.cuda, case.libraries.ptxas or case.libraries.cuda)
    floor = case.matrix.drivers.floor(cuda, case.platform.driver_family)
    if not case.driver_meets(floor):
        needs = f"TensorFlow {case.release} needs driver {floor} or later for CUDA {cuda.major}"
        minor = "" if cuda.major in case.matrix.drivers.minor_version_floors else f".{cuda.minor}"
        yield "reject", f"{needs}{minor}, and the machine has {case.driver}."


def cuda_too_old(case: GpuCase) -> Outcomes:
    matrix, cuda = case.matrix, line_of(case.libraries.cuda)
    if case.capability >= matrix.safe_cuda_from_capability and cuda < matrix.oldest_safe_cuda:
        uses = f"TensorFlow {case.release} uses CUDA {cuda}"
        yield "reject", f"{uses}, which hangs or computes wrong results on {case.gpu}."


def gpu_code(case: GpuCase) -> Outcomes:
    code, name = case.build.code, f"TensorFlow {case.release}"
    slow = "so the first start compiles PTX, which can take many minutes"
    if code.machine_code_for(case.capability):
        return
    if code.has_ptx_for(case.capability):
        yield "risk", f"{name} has no machine code for {case.gpu}, {slow}."
    elif locked := [str(target) for target in code.specific_ptx if target < case.capability]:
        only = f"its PTX compiles only for capability {either(locked)}"
        yield "reject", f"{name} has no machine code for {case.gpu}, and {only}."
    else:
        yield "reject", f"{name} has neither machine code nor PTX for {case.gpu}."


def launch(case: GpuCase) -> Outcomes:
    """What was seen when this build started kernels. Missing code has a rule of its own."""
    if case.has_code and (error := case.build.error_on(case.capability)):
        yield "reject", f"TensorFlow {case.release} stops with an error on {case.gpu}: {error}."
    elif case.capability in case.build.xla_errors:
        fails = f"In TensorFlow {case.release}, XLA cannot multiply matrices on {case.gpu}"
        yield "risk", f"{fails}. Models work only without jit_compile=True."


def ptxas(case: GpuCase) -> Outcomes:
    compiler, version = case.matrix.compiler_of(case.release), case.libraries.ptxas
    name, architecture = f"TensorFlow {case.release}", case.architecture
    if version is None:
        if compiler.needs_ptxas:
            needs = f"XLA in {name} needs ptxas, and there is none for driver {case.driver}"
            yield "note", f"{needs}. Everything but XLA works."
        return
    uses = f"{name} compiles with ptxas {version}"
    is_explained = not case.has_code or case.build.error_on(case.capability)
    if is_explained or not architecture or version >= architecture.first_cuda:
        return
    if not compiler.falls_back_on(case.platform):
        yield "reject", f"{uses}, which does not know {case.gpu}."
    elif architecture.first_cuda.major == case.libraries.cuda.major:
        yield "note", f"{uses}, which does not know {case.gpu}, so the driver compiles for it."


def virtual_memory(case: GpuCase) -> Outcomes:
    if case.build.needs_virtual_memory and case.lacks_virtual_memory:
        needs = f"TensorFlow {case.release} needs CUDA's virtual memory management"
        yield "reject", f"{needs}, which {case.gpu} lacks on this machine."


def ptx_driver(case: GpuCase) -> Outcomes:
    cuda = case.compiles_ptx_from
    floor = case.shipped_with(cuda) if cuda else None
    if floor and not case.driver_meets(floor):
        must = f"On {case.gpu} the driver must compile the PTX of TensorFlow {case.release}"
        yield "reject", f"{must}. That takes driver {floor} or later, not {case.driver}."


def cudnn_supports_gpu(case: GpuCase) -> Outcomes:
    cudnn, version = case.libraries.cudnn_library, case.libraries.cudnn
    name = f"cuDNN {line_of(version)}"
    floors = [floor for first, floor in case.matrix.cudnn_floors.items() if version >= first]
    if case.capability < max(cudnn.capabilities[:1] if cudnn else floors, default=case.capability):
        yield "reject", f"{name} no longer supports {case.gpu}."
    elif not cudnn:
        return
    elif cudnn.doubtful_below and case.capability < cudnn.doubtful_below:
        yield "risk", f"It is not confirmed that {name} still supports {case.gpu}."
    elif case.capability.major > cudnn.capabilities[1].major:
        yield "risk", f"{name} is older than {case.gpu}, and has no machine code for it."


def cuda_supports_gpu(case: GpuCase) -> Outcomes:
    architecture, cuda = case.architecture, line_of(case.libraries.cuda)
    if not architecture:
        yield "risk", f"The matrix does not know the architecture of {case.gpu}."
        return
    # Libraries for 8.0 run on 8.9, given a ptxas that knows the card.
    family = case.matrix.architectures.get(_first_of_major(case.capability.major), architecture)
    compiler = case.libraries.ptxas or cuda
    if architecture.last_cuda and cuda > architecture.last_cuda:
        yield "reject", f"CUDA {cuda} no longer supports {case.gpu}."
    elif cuda < family.first_cuda or compiler < architecture.first_cuda:
        yield "risk", f"CUDA {cuda} is older than {case.gpu}, and may not drive it."
    elif is_unconfirmed(architecture.evidence):
        yield "risk", f"It is not confirmed that CUDA {cuda} supports {case.gpu}."


@cache
def _first_of_major(major: int) -> Version:
    return Version(f"{major}.0")


def field_report(case: GpuCase) -> Outcomes:
    libraries = {library.name for library in case.libraries.members}
    for caution in case.matrix.cautions:
        if (
            (caution.releases is None or case.release in caution.releases)
            and (not caution.libraries or libraries.intersection(caution.libraries))
            and (caution.from_capability is None or case.capability >= caution.from_capability)
            and (caution.driver_below is None or not case.driver_meets(caution.driver_below))
        ):
            yield "risk", f"{caution.message}."
