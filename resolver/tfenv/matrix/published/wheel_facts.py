"""What a TensorFlow wheel says of its CUDA, from its metadata and two small files."""

import re
import zipfile
from email.parser import HeaderParser
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.version import Version

from tfenv.base.textfiles import MEBIBYTE

# The header still names cuRAND, which new releases do not load.
_LIBRARIES = ("cudart", "cublas", "cufft", "cusolver", "cusparse", "cudnn")
_CORE_BINARY = re.compile(
    r"(libtensorflow_framework\.so[.\d]*|_pywrap_tensorflow_internal\.(so|pyd))$"
)
_LINKED_CUDA = re.compile(rb"libcublas\.so\.(\d+\.\d)\b|cublas64_(\d+)(\d)\.dll")
_LINKED_CUDNN = re.compile(rb"libcudnn\.so\.(\d+)|cudnn64_(\d+)\.dll")


class WheelFacts(NamedTuple):
    is_cuda_build: bool
    cuda: Version | None
    cudnn_major: int | None
    loads: dict[str, str]
    targets: tuple[Version, ...]
    requires: tuple[Requirement, ...]

    def extra(self, name: str) -> list[Requirement]:
        return [r for r in self.requires if r.marker and f'extra == "{name}"' in str(r.marker)]


def read_wheel_facts(wheel: zipfile.ZipFile) -> WheelFacts:
    header = _small_file(wheel, r"/cuda_config\.h$")
    info = _small_file(wheel, r"/python/platform/build_info\.py$")
    defined = dict(re.findall(r'#define TF_(\w+)_VERSION "([^"]+)"', header))
    stated = {name: stated_version(info, name) for name in ("cuda", "cudnn")}
    cuda = parse_cuda(defined.get("CUDA")) or parse_cuda(stated["cuda"])
    cudnn = re.search(r"\d+", (defined.get("CUDNN") or stated["cudnn"] or "").removeprefix("64_"))
    cudnn_major = int(cudnn[0]) if cudnn else None
    is_cuda_build = says_cuda_build(info)
    if is_cuda_build is not False and not (cuda and cudnn_major):
        cuda, cudnn_major = _linked_versions(wheel)
    listed = re.search(r"#define TF_CUDA_(?:COMPUTE_)?CAPABILITIES (.*)", header)
    named = re.search(r"cuda_compute_capabilities['\"]?\s*[,=:]\s*\[(.*?)\]", info)
    targets = listed or named
    numbers = re.findall(r"(\d{1,2})\.?(\d)(?!\d)", targets[1] if targets else "")
    metadata = HeaderParser().parsestr(_small_file(wheel, r"^[^/]+\.dist-info/METADATA$"))
    return WheelFacts(
        is_cuda_build=bool(cuda) if is_cuda_build is None else is_cuda_build,
        cuda=cuda,
        cudnn_major=cudnn_major,
        loads={name: defined[name.upper()] for name in _LIBRARIES if name.upper() in defined},
        targets=tuple(sorted({Version(f"{major}.{minor}") for major, minor in numbers})),
        requires=tuple(map(Requirement, metadata.get_all("Requires-Dist", ()))),
    )


def says_cuda_build(info: str) -> bool | None:
    """From the text of build_info.py."""
    says = re.search(r"""is_cuda_build['"]?\s*[,=:]\s*(True|False)""", info)
    return says[1] == "True" if says else None


def parse_cuda(text: str | None) -> Version | None:
    """11.2 from "11.2.2" or from Windows' "64_112". A bare major says too little."""
    found = re.match(r"64_(\d+)(\d)$|(\d+)\.(\d+)", text or "")
    return Version(".".join(filter(None, found.groups()))) if found else None


def _small_file(wheel: zipfile.ZipFile, pattern: str) -> str:
    for entry in wheel.infolist():
        if entry.file_size <= MEBIBYTE and re.search(pattern, entry.filename):
            return wheel.read(entry).decode(errors="replace")
    return ""


def stated_version(info: str, name: str) -> str | None:
    found = re.search(rf"""{name}_version(?:_number)?['"]?\s*[,=:]\s*['"]([^'"]+)""", info)
    return found[1] if found else None


def _linked_versions(wheel: zipfile.ZipFile) -> tuple[Version | None, int | None]:
    """The last resort, which reads a whole library: the file names that it links to."""
    cuda = cudnn = None
    binaries = [entry for entry in wheel.infolist() if _CORE_BINARY.search(entry.filename)]
    for entry in sorted(binaries, key=lambda entry: entry.file_size):
        with wheel.open(entry) as file:
            block = b""
            while not (cuda and cudnn) and (more := file.read(4 * MEBIBYTE)):
                block = block[-64:] + more
                cuda = cuda or _LINKED_CUDA.search(block)
                cudnn = cudnn or _LINKED_CUDNN.search(block)
    version = Version(b".".join(filter(None, cuda.groups())).decode()) if cuda else None
    return version, int(cudnn[1] or cudnn[2]) if cudnn else None
