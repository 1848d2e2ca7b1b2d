"""python -m tools.wine WORK_FOLDER. Needs Debian's wine, wine64 and gcc-mingw-w64-x86-64."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from tfenv import Options, lock_environment
from tfenv.base.values import Platform
from tfenv.engines.conda import CondaQuery
from tfenv.engines.uv_resolver import WheelQuery
from tfenv.engines.wheel_target import WheelTarget
from tfenv.lock.generated_wheels import own_wheel
from tfenv.verify.report import WRONG_NUMBERS
from tools.install_engines import rattler
from tools.sweep.__main__ import RESULTS
from tools.sweep.launches import STEPS
from tools.sweep.trial import WORKS
from tools.wine.bottle import CARD, DRIVER, Bottle, unpack
from tools.wine.device import add_device

RELEASE = "2.10.1"
Outcome = tuple[str, bool, str]
LOADED_FROM = (
    "import ctypes, tensorflow; k = ctypes.windll.kernel32; t = ctypes.create_unicode_buffer(999);"
    "k.GetModuleHandleW.restype = ctypes.c_void_p;"
    "k.GetModuleFileNameW(ctypes.c_void_p(k.GetModuleHandleW('zlibwapi.dll')), t, 999);"
    "print(ascii(t.value))"
)
CUPTI_BY_NAME = (
    "import ctypes, tensorflow; ctypes.CDLL('cupti64_112.dll', winmode=0).cuptiSubscribe"
)
# Wine takes TMP from its registry, and not from its caller.
AS_USER = (
    "import os, runpy, sys; os.environ['TMP'] = os.environ['TEMP'] = sys.argv.pop(1);"
    "runpy.run_path(sys.argv.pop(1))"
)


def locked_environment(bottle: Bottle, project: Path) -> Iterator[Outcome]:
    """Locked on Linux, and run with no activation beside leftovers of other installs."""
    prefix = _unpack_locked("gpu", CARD, DRIVER, project)
    stale = bottle.drive / "CUDA/v12.1/bin"
    stale.mkdir(parents=True, exist_ok=True)
    for name in ("cudart64_110.dll", "cudnn64_8.dll", "ptxas.exe"):
        (stale / name).write_text("not a program")
    (bottle.system32 / "zlibwapi.dll").write_text("not a 64-bit library")
    leftovers = {
        "WINEPATH": "C:\\CUDA\\v12.1\\bin",
        "XLA_FLAGS": "--xla_gpu_cuda_data_dir=C:/CUDA/v12.1",
    }
    for name, arguments in (
        ("lists the GPU", [str(WORKS), "gpu"]),
        ("trains", [str(WORKS), "train"]),
    ):
        gpus = {"STANDIN_GPUS": ""} if name == "trains" else {}
        finished = bottle.run([prefix / "python.exe", *arguments], None, {**leftovers, **gpus})
        yield f"the environment {name}", finished.returncode == 0, _tail(finished.stderr)
    finished = bottle.run([prefix / "python.exe", "-c", LOADED_FROM], None, leftovers)
    yield "zlibwapi.dll is the prefix's", b"Library" in finished.stdout, _tail(finished.stdout)


def tfenv_itself(bottle: Bottle, project: Path) -> Iterator[Outcome]:
    python = _install_tfenv(bottle.drive / "tool")
    variables = {"TFENV_CACHE_DIR": "C:\\cache"}

    def tfenv(*arguments: str, **more: str) -> tuple[int, str]:
        finished = bottle.run([python, "-m", "tfenv", *arguments], project, {**variables, **more})
        return finished.returncode, (finished.stdout or finished.stderr).decode(errors="replace")

    _, said = tfenv("inspect", "--json")
    yield "inspect", CARD in said and '"win-64"' in said, said
    for page in ("cp936", "cp1252"):
        status, said = tfenv("plan", "实验", PYTHONIOENCODING=page)
        yield f"plan in {page}", status == 0 and RELEASE in said, said
    _, said = tfenv("verify", bottle.windows_path(project / "gpu"), "--json")
    passed = [c["name"] for c in json.loads(said).get("checks", ()) if c["status"] == "passed"]
    yield (
        "verify passes up to gpu-listed, and no further",
        passed[-1:] == ["gpu-listed"] and len(passed) == 6,
        said,
    )
    # From a bundle, so that the result does not depend on Wine's TLS.
    linux = [sys.executable, "-m", "tfenv"]
    spec = ["cpu", "--platform", "win-64", "--cpu", "--tf", RELEASE]
    subprocess.run([*linux, "lock", *spec, "--upgrade"], cwd=project, check=True)
    subprocess.run([*linux, "bundle", "cpu", "--output", "bundle"], cwd=project, check=True)
    create = ["create", "cpu", "--bundle", "bundle"]
    _, said = tfenv(*create, "--prefix", "C:\\" + "long" * 20)
    yield "create refuses a path that is too long", "--prefix C:" in said, said
    for command in (create, ["run", "-n", "cpu", "--", "python", "-V"], ["remove", "cpu"]):
        status, said = tfenv(*command)
        yield command[0], status == 0, said
    subprocess.run([*linux, "bundle", "gpu", "--output", "gpu-bundle"], cwd=project, check=True)
    status, said = tfenv("create", "gpu", "--bundle", "gpu-bundle", "--no-verify")
    yield "create of the GPU build", status == 0, said
    _, said = tfenv("doctor", "gpu", "--json")
    codes = [finding["code"] for finding in json.loads(said).get("findings", ())]
    # The stand-in driver runs no kernels.
    yield "doctor", codes == ["driver-cannot-launch", "gpu-works"], said


def launching(bottle: Bottle, project: Path) -> Iterator[Outcome]:
    """Last, since it replaces the environment's CUDA runtime. The user's folder is not ASCII."""
    prefix = project / "gpu"
    python, tool = prefix / "python.exe", bottle.drive / "tool/python.exe"
    finished = bottle.run([python, "-c", CUPTI_BY_NAME])
    yield "CUPTI loads by TensorFlow's name for it", not finished.returncode, _tail(finished.stderr)
    add_device(bottle, prefix)
    (project / "temp").mkdir(exist_ok=True)
    temporary = bottle.windows_path(project / "temp")
    for name, script in (("with", STEPS), ("without", _without_short_names(project))):
        # From drive C:, where XLA cannot come upon this machine's /usr/local/cuda.
        finished = bottle.run([python, "-c", AS_USER, temporary, script], project)
        launched = b"all steps launched" in finished.stdout and b"with cubin" in finished.stderr
        yield f"it compiles and launches, {name} short names", launched, _tail(finished.stderr)
    prefix = _unpack_locked("rtx50", "RTX 5090", "581.57", project)
    add_device(bottle, prefix)
    rtx_50 = {"STANDIN_GPUS": "NVIDIA GeForce RTX 5090|12.0|4096", "STANDIN_DRIVER": "581.57"}
    rtx_50["STANDIN_CUDA"] = "13.0"
    verify = ["-m", "tfenv", "verify", bottle.windows_path(prefix), "--json"]
    finished = bottle.run([tool, *verify], project, rtx_50)
    checks = json.loads(finished.stdout).get("checks", ())
    codes = {check["code"] for check in checks if check["status"] == "failed"}
    yield "on an RTX 50, verify fails only on numbers", codes == {WRONG_NUMBERS}, str(checks)


def _unpack_locked(name: str, card: str, driver: str, project: Path) -> Path:
    options = Options(name=name, platform="win-64", gpus=[card], driver=driver, tf=RELEASE)
    locked = lock_environment(options, project, upgrade=True)
    section, prefix = locked.section("win-64"), project / name
    addresses = {file: (locked.folder / file).as_uri() for file in locked.wheels}
    unpack(prefix, section.conda, section.pip, addresses)
    return prefix


def _without_short_names(project: Path) -> Path:
    """The steps, as on a disk that has no 8.3 names."""
    script = project.parent / "steps.py"
    patch = "import _tfenv_startup as s\ns.ascii_name = lambda path: path * s.is_ascii(path)\n"
    script.write_text(patch + STEPS.read_text())
    return script


def _install_tfenv(prefix: Path) -> Path:
    engines = rattler()
    conda = engines.solver.solve(
        CondaQuery(["python=3.10"], ["conda-forge"], "win-64", {"__win": "10"})
    )
    requirements = [r for r in metadata.requires("tfenv") or () if "extra ==" not in r]
    pip = engines.uv.resolve(WheelQuery(requirements, WheelTarget(Platform.WINDOWS, "3.10", None)))
    package, content = own_wheel(requirements)
    wheel = prefix.with_name(package.file)
    wheel.write_bytes(content)
    unpack(prefix, conda, [*pip, package], {package.file: wheel.as_uri()})
    shutil.copytree(prefix / "Lib/site-packages/bin", prefix / "Scripts", dirs_exist_ok=True)
    return prefix / "python.exe"


def _tail(output: bytes) -> str:
    return output.decode(errors="replace")[-1500:]


def main() -> None:
    bottle = Bottle(Path(sys.argv[1]).resolve())
    bottle.prepare()
    project = bottle.drive / "我的 project"
    project.mkdir(exist_ok=True)
    faults = []
    for part in (locked_environment, tfenv_itself, launching):
        for name, passed, said in part(bottle, project):
            print(f"passed  {name}" if passed else f"FAILED  {name}\n{said}", flush=True)
            faults += [] if passed else [name]
    results = json.loads(RESULTS.read_text())
    results[f"wine:{RELEASE}"] = {"fault": next((f for f in faults if "environment" in f), None)}
    RESULTS.write_text(json.dumps(results, indent=1) + "\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
