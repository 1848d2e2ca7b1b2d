"""Finding ptxas and libdevice where TensorFlow looks for them, and trying ptxas."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.version import Version

from tfenv.base.processes import run_program
from tfenv.prefix.cuda import CudaRequirements
from tfenv.prefix.prefix import Prefix

_DATA_FOLDER_FLAG = re.compile(r"""--xla_gpu_cuda_data_dir=("[^"]*"|'[^']*'|\S+)""")
_KERNEL = ".version 6.0\n.target sm_50\n.address_size 64\n.visible .entry nothing() { ret; }\n"


def cuda_roots(
    required: CudaRequirements, env: Mapping[str, str], prefix: Path, site: Path
) -> list[Path]:
    """In the order in which XLA tries them. conda's builds also know their own prefix."""
    flag = _DATA_FOLDER_FLAG.findall(env.get("XLA_FLAGS", ""))
    places: dict[str, object] = {"cuda": required.cuda, "prefix": prefix, "site": site}
    places["cuda_home"] = env.get("CUDA_HOME", "")
    roots = [root.format(**places) for root in required.compiler.roots]
    own = [str(prefix)] if Prefix(prefix).has_conda_tensorflow else []
    chosen = [text.strip("\"'") for text in flag[-1:]]
    return [Path(root) for root in (*chosen, *own, *roots) if root]


def find_libdevice(roots: list[Path]) -> Path | None:
    for root in roots:
        # conda's builds for CUDA 11 are patched to take it from where conda's toolkit has it.
        folders = ["nvvm/libdevice", *(["lib"] if Prefix(root).has_conda_tensorflow else [])]
        found = (file for folder in folders for file in root.glob(f"{folder}/libdevice*.bc"))
        if file := next((file for file in found if file.is_file()), None):
            return file
    return None


def find_ptxas(roots: list[Path], path: str) -> Path | None:
    places = [*(str(root / "bin") for root in roots[:1]), path, *(str(r / "bin") for r in roots)]
    found = next(filter(None, (shutil.which("ptxas", path=place) for place in places)), None)
    return Path(found) if found else None


def ptxas_version(ptxas: Path) -> Version | None:
    try:
        output = run_program([ptxas, "--version"], timeout=30).output
    except OSError:
        return None
    said = re.search(r"release (\d+\.\d+)", output)
    return Version(said[1]) if said else None


def compiles_for(ptxas: Path, capability: Version) -> bool:
    target = f"sm_{capability.major}{capability.minor}"
    source = _KERNEL.replace("sm_50", target) if capability.major < 5 else _KERNEL
    with TemporaryDirectory(prefix="tfenv-") as folder:
        Path(folder, "kernel.ptx").write_text(source, encoding="ascii")
        command = [str(ptxas), f"-arch={target}", "kernel.ptx", "-o", "kernel.cubin"]
        return run_program(command, timeout=60, cwd=Path(folder)).status == 0
