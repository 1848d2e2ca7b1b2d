"""Makes TensorFlow use this environment's own CUDA libraries, with no activation.

Installed by tfenv. Just before TensorFlow is first imported, it loads each library by its
full path. When TensorFlow then asks for one by name, the system hands it the copy that is
already loaded, whatever LD_LIBRARY_PATH or PATH say. Set TFENV_NO_STARTUP=1 to turn it off.
"""

import os
import sys

# tfenv fills these in from compat_matrix/libraries.toml, which explains them.
ALIASES: "dict[str, str]" = {}
LAYOUT: "dict[str, list[str]]" = {}

WINDOWS = sys.platform == "win32"
SITE = os.path.dirname(os.path.abspath(__file__))
CONDA = os.path.join(sys.prefix, "Library") if WINDOWS else sys.prefix
CONDA_LIBRARIES = os.path.join(CONDA, "bin" if WINDOWS else "lib")
WSL_DRIVER = "/usr/lib/wsl/lib/libcuda.so.1"

# What could not be loaded, and why. TensorFlow may do without it, so it is not fatal.
failures: "dict[str, str]" = {}


class BeforeTensorFlow:
    """An import finder that finds nothing, and only notices TensorFlow coming."""

    prepared = False

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> None:
        if name == "tensorflow" and not cls.prepared:
            cls.prepared = True
            prepare()


def prepare() -> None:
    folders = wheel_folders("windows_folders" if WINDOWS else "linux_folders")
    if os.path.isdir(CONDA_LIBRARIES):
        folders.append(CONDA_LIBRARIES)
    files = {}
    for folder in reversed(folders):
        files.update({name: os.path.join(folder, name) for name in os.listdir(folder)})
    if WINDOWS:
        put_first_on_path(folders)
        load_dlls(files)
    else:
        load_shared_objects(files)
    point_at_compiler(files)
    # The driver's usual cache is too small for TensorFlow's PTX, so every start would be slow.
    os.environ.setdefault("CUDA_CACHE_MAXSIZE", str(2 << 30))


def wheel_folders(kind: str) -> "list[str]":
    import glob

    patterns = [os.path.join(glob.escape(SITE), *each.split("/")) for each in LAYOUT[kind]]
    return [folder for pattern in patterns for folder in sorted(glob.glob(pattern))]


def load_shared_objects(files: "dict[str, str]") -> None:
    # By name, so that a copy which is already loaded is not loaded a second time.
    for name in LAYOUT["system_libraries"]:
        if name in files:
            load(name)
    # WSL2 keeps the driver where cuDNN does not look, and a Linux driver there would hide it.
    if os.path.exists(WSL_DRIVER):
        load(WSL_DRIVER)
        load_as("libcuda.so", WSL_DRIVER)
    for stem in LAYOUT["load_order"]:
        versions = [name for name in files if name.startswith(f"lib{stem}.so.")]
        # conda's may be of another CUDA, which came with a compiler or some other package.
        in_wheels = [name for name in versions if os.path.dirname(files[name]) != CONDA_LIBRARIES]
        if versions:
            load(files[min(in_wheels or versions, key=len)])
    for alias, path in aliased(files).items():
        load_as(alias, path)


def load_as(alias: str, path: str) -> None:
    if link(path, os.path.join(CONDA_LIBRARIES, alias)):
        load(alias)
    if alias in failures:  # Only conda's Python searches its own lib.
        for folder in wheel_folders("alias_folders"):
            link(path, os.path.join(folder, alias))


def load_dlls(files: "dict[str, str]") -> None:
    for start in LAYOUT["system_libraries"] + [stem + "64_" for stem in LAYOUT["load_order"]]:
        for name in sorted(files):
            if name.startswith(start) and name.endswith(".dll"):
                load(files[name])
    for alias, path in aliased(files).items():
        beside = os.path.join(os.path.dirname(path), alias)
        if link(path, beside):
            load(beside)


def aliased(files: "dict[str, str]") -> "dict[str, str]":
    """The path of the library that serves each alias."""
    import fnmatch

    paths = {}
    for alias, pattern in ALIASES.items():
        names = sorted(set(fnmatch.filter(files, pattern)) - set(ALIASES))
        if names:
            paths[alias] = files[names[0]]
    return paths


def load(path: str) -> None:
    import ctypes

    try:
        ctypes.CDLL(path)
    except OSError as error:
        failures[path] = str(error)


def point_at_compiler(files: "dict[str, str]") -> None:
    """XLA wants one folder with nvvm/libdevice and bin/ptxas, and also tries PATH for ptxas."""
    import re

    root = next(iter(wheel_folders("compiler_folders")), CONDA)
    if root == CONDA:
        # Before CUDA 12, conda's toolkit keeps libdevice among its libraries.
        for name, path in files.items():
            if name.startswith("libdevice."):
                link(path, os.path.join(root, "nvvm", "libdevice", name))
    if not os.path.isdir(os.path.join(root, "nvvm", "libdevice")):
        return
    if os.path.exists(os.path.join(root, "bin", "ptxas.exe" if WINDOWS else "ptxas")):
        put_first_on_path([os.path.join(root, "bin")])
    if WINDOWS:
        root = with_ascii_paths(root)
    stale = r"""--xla_gpu_cuda_data_dir=("[^"]*"|'[^']*'|\S*)"""
    others = re.sub(stale, "", os.environ.get("XLA_FLAGS", "")).strip()
    # Inside quotes XLA reads a backslash as an escape.
    folder = '"{}"'.format(root.replace("\\", "/")) if " " in root else root
    os.environ["XLA_FLAGS"] = f"--xla_gpu_cuda_data_dir={folder} {others}".strip()


def with_ascii_paths(root: str) -> str:
    """Returns a folder with libdevice that TensorFlow can open, and gives it a temporary one.

    On Windows it gets paths in the system's code page and opens them as UTF-8, so only ASCII
    works. Any user may write to Windows' own temporary folder, and none may read another's files.
    """
    import filecmp
    import hashlib
    import shutil

    shared = os.path.join(os.environ.get("SYSTEMROOT", "C:\\Windows"), "Temp")
    owner = (root + os.environ.get("USERNAME", "")).encode("utf-8", "replace")
    spare = os.path.join(shared, "tfenv-" + hashlib.sha256(owner).hexdigest()[:16])
    temporary = os.environ.get("TMP") or os.environ.get("TEMP") or ""
    try:
        if not is_ascii(temporary):
            os.environ["TMP"] = ascii_name(temporary) or made(spare)
        if ascii_name(root):
            return ascii_name(root)
        libdevice = os.path.join("nvvm", "libdevice")
        for name in os.listdir(os.path.join(root, libdevice)):
            source = os.path.join(root, libdevice, name)
            copy = os.path.join(made(os.path.join(spare, libdevice)), name)
            if not (os.path.exists(copy) and filecmp.cmp(source, copy, shallow=False)):
                os.replace(shutil.copyfile(source, f"{copy}.{os.getpid()}"), copy)
    except OSError as error:
        failures[spare] = str(error)
        return root
    return spare


def is_ascii(text: str) -> bool:
    return all(ord(letter) < 128 for letter in text)


def ascii_name(folder: str) -> str:
    """The folder's own path or its short one, if either is ASCII. Some disks have no short ones."""
    import ctypes

    if is_ascii(folder):
        return folder
    short = ctypes.create_unicode_buffer(32768)
    ctypes.CDLL("kernel32").GetShortPathNameW(folder, short, len(short))
    return short.value if is_ascii(short.value) else ""


def made(folder: str) -> str:
    os.makedirs(folder, exist_ok=True)
    return folder


def put_first_on_path(folders: "list[str]") -> None:
    rest = [entry for entry in os.environ.get("PATH", "").split(os.pathsep) if entry not in folders]
    os.environ["PATH"] = os.pathsep.join(folders + rest)


def link(target: str, path: str) -> bool:
    """Made on first use, because a wheel cannot hold a link."""
    if not os.path.exists(path):
        try:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            if WINDOWS:
                os.link(target, path)
            else:
                is_own = target.startswith(sys.prefix + os.sep)
                os.symlink(
                    os.path.relpath(target, os.path.dirname(path)) if is_own else target, path
                )
        except OSError as error:
            failures[path] = str(error)
    return os.path.exists(path)


if not os.environ.get("TFENV_NO_STARTUP"):
    sys.meta_path.insert(0, BeforeTensorFlow)
