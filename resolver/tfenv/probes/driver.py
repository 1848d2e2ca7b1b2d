"""Asks the NVIDIA driver what it has. Prints one line of JSON for each method tried.

Usage: driver.py METHOD...   (nvml, cuda, launch; it stops at the first that tells all)

A faulty driver can hang or crash its caller, so this always runs in a child process.
"""

import ctypes
import os
import sys

TYPE_CHECKING = False  # Importing typing would take a third of this script's time.
if TYPE_CHECKING:
    from typing import Any

# For the oldest PTX and GPU that TensorFlow has used, which every later driver compiles.
KERNEL = b"""
.version 4.0
.target sm_30
.address_size 64
.visible .entry store(.param .u64 place, .param .u32 number) {
  .reg .u64 address;
  .reg .u32 value;
  ld.param.u64 address, [place];
  ld.param.u32 value, [number];
  cvta.to.global.u64 address, address;
  st.global.u32 [address], value;
  ret;
}
"""
# From cuda.h and nvml.h.
_MULTIPROCESSORS, _CAPABILITY_MAJOR, _CAPABILITY_MINOR, _VIRTUAL_MEMORY = 16, 75, 76, 102
_BARE_METAL, _PASSED_THROUGH = 0, 1


class DriverError(Exception):
    pass


def load(linux_name: str, windows_name: str) -> ctypes.CDLL:
    if sys.platform == "win32":
        system = os.path.join(os.environ.get("SYSTEMROOT", "C:\\Windows"), "System32")
        old_home = os.path.join(os.environ.get("PROGRAMFILES", ""), "NVIDIA Corporation", "NVSMI")
        paths = [os.path.join(folder, windows_name) for folder in (system, old_home)]
    else:
        # WSL2's copy first: a Linux driver that was installed there by mistake finds no GPU.
        paths = ["/usr/lib/wsl/lib/" + linux_name, linux_name]
    for path in paths[:-1]:
        try:
            return ctypes.CDLL(path)
        except OSError:
            continue
    return ctypes.CDLL(paths[-1])


def call(library: ctypes.CDLL, function: str, *arguments: "Any") -> None:
    status = getattr(library, function)(*arguments)
    if status:
        raise DriverError(function, status)


def ask(library: ctypes.CDLL, function: str, result: "Any", *leading: "Any") -> "Any":
    """Fill ``result`` through a call that old drivers or some cards do not support."""
    try:
        call(library, function, *leading, ctypes.byref(result))
    except (AttributeError, DriverError):
        return None
    return result


def cuda_text(number: int) -> str:
    return f"{number // 1000}.{number % 1000 // 10}"


def nvml() -> "dict[str, Any]":
    library = load("libnvidia-ml.so.1", "nvml.dll")
    call(library, "nvmlInit_v2")
    text, count = ctypes.create_string_buffer(256), ctypes.c_uint()
    call(library, "nvmlSystemGetDriverVersion", text, len(text))
    driver = text.value.decode()
    cuda = ask(library, "nvmlSystemGetCudaDriverVersion", ctypes.c_int())
    call(library, "nvmlDeviceGetCount_v2", ctypes.byref(count))
    gpus, may_be_virtual = [], False
    for index in range(count.value):
        handle, major = ctypes.c_void_p(), ctypes.c_int()
        call(library, "nvmlDeviceGetHandleByIndex_v2", index, ctypes.byref(handle))
        call(library, "nvmlDeviceGetName", handle, text, len(text))
        function = "nvmlDeviceGetCudaComputeCapability"
        minor = ask(library, function, ctypes.c_int(), handle, ctypes.byref(major))
        memory = ask(library, "nvmlDeviceGetMemoryInfo", (ctypes.c_ulonglong * 3)(), handle)
        gpus.append(
            {
                "name": text.value.decode(errors="replace"),
                "compute_capability": None if minor is None else f"{major.value}.{minor.value}",
                "memory_mib": memory[0] >> 20 if memory else None,
                "free_mib": memory[1] >> 20 if memory else None,
                "mig_instances": mig_instances(library, handle),
            }
        )
        mode = ask(library, "nvmlDeviceGetVirtualizationMode", ctypes.c_uint(), handle)
        may_be_virtual |= mode is None or mode.value not in (_BARE_METAL, _PASSED_THROUGH)
    return {
        "driver": driver,
        "cuda": cuda_text(cuda.value) if cuda else None,
        "gpus": gpus,
        "may_be_virtual": may_be_virtual,
    }


def mig_instances(library: ctypes.CDLL, card: ctypes.c_void_p) -> "int | None":
    """How many of the card's MIG instances this process may use. None where MIG is off."""
    is_on = ctypes.c_uint()
    pending = ask(library, "nvmlDeviceGetMigMode", ctypes.c_uint(), card, ctypes.byref(is_on))
    slots = ask(library, "nvmlDeviceGetMaxMigDeviceCount", ctypes.c_uint(), card)
    if pending is None or slots is None or not is_on.value:
        return None
    function = "nvmlDeviceGetMigDeviceHandleByIndex"
    found = [ask(library, function, ctypes.c_void_p(), card, slot) for slot in range(slots.value)]
    return sum(instance is not None for instance in found)


def cuda() -> "dict[str, Any]":
    def attribute(device: ctypes.c_int, number: int) -> int:
        value = ctypes.c_int()
        call(library, "cuDeviceGetAttribute", ctypes.byref(value), number, device)
        return value.value

    library = load("libcuda.so.1", "nvcuda.dll")
    call(library, "cuInit", 0)
    version, count = ctypes.c_int(), ctypes.c_int()
    call(library, "cuDriverGetVersion", ctypes.byref(version))
    call(library, "cuDeviceGetCount", ctypes.byref(count))
    gpus = []
    for index in range(count.value):
        device, name, memory = ctypes.c_int(), ctypes.create_string_buffer(256), ctypes.c_size_t()
        call(library, "cuDeviceGet", ctypes.byref(device), index)
        call(library, "cuDeviceGetName", name, len(name), device)
        call(library, "cuDeviceTotalMem_v2", ctypes.byref(memory), device)
        major, minor = (attribute(device, each) for each in (_CAPABILITY_MAJOR, _CAPABILITY_MINOR))
        # Drivers before CUDA 10.2 do not know the question.
        virtual_memory = attribute(device, _VIRTUAL_MEMORY) if version.value >= 10020 else None
        gpus.append(
            {
                "name": name.value.decode(errors="replace"),
                "compute_capability": f"{major}.{minor}",
                "memory_mib": memory.value >> 20,
                "free_mib": None,
                "multiprocessors": attribute(device, _MULTIPROCESSORS),
                "lacks_virtual_memory": virtual_memory == 0,
            }
        )
    return {"driver": None, "cuda": cuda_text(version.value), "gpus": gpus}


def launch() -> "dict[str, Any]":
    """Has each GPU store a number, and reads it back."""
    library, count, results = load("libcuda.so.1", "nvcuda.dll"), ctypes.c_int(), []
    call(library, "cuInit", 0)
    call(library, "cuDeviceGetCount", ctypes.byref(count))
    for index in range(count.value):
        device, memory, stored = ctypes.c_int(), ctypes.c_uint64(), ctypes.c_uint32()
        context, module, kernel = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
        call(library, "cuDeviceGet", ctypes.byref(device), index)
        call(library, "cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
        call(library, "cuCtxSetCurrent", context)
        call(library, "cuModuleLoadDataEx", ctypes.byref(module), KERNEL, 0, None, None)
        call(library, "cuModuleGetFunction", ctypes.byref(kernel), module, b"store")
        call(library, "cuMemAlloc_v2", ctypes.byref(memory), ctypes.c_size_t(4))
        number = ctypes.c_uint32(0x7F3E00 + index)
        arguments = (ctypes.c_void_p * 2)(ctypes.addressof(memory), ctypes.addressof(number))
        call(library, "cuLaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, None, arguments, None)
        call(library, "cuCtxSynchronize")
        call(library, "cuMemcpyDtoH_v2", ctypes.byref(stored), memory, ctypes.c_size_t(4))
        call(library, "cuDevicePrimaryCtxRelease", device)
        results.append(stored.value == number.value)
    return {"launched": results, **address_limit()}


def address_limit() -> "dict[str, int]":
    """What `ulimit -v` sets, if anything."""
    if sys.platform == "win32":
        return {}
    import resource

    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    return {} if limit == resource.RLIM_INFINITY else {"address_limit_mib": limit >> 20}


def loaded_file(name: str) -> "str | None":
    """The file that the loader really took, where the system tells."""
    try:
        with open("/proc/self/maps", errors="replace") as maps:
            paths = [line.split(maxsplit=5)[-1].rstrip("\n") for line in maps]
    except OSError:
        return None
    return next((path for path in paths if os.path.basename(path).startswith(name)), None)


def failure(method: str, error: DriverError) -> "dict[str, Any]":
    return {
        "function": error.args[0],
        "status": error.args[1],
        "library": loaded_file("libnvidia-ml.so" if method == "nvml" else "libcuda.so"),
        "has_device": os.path.exists("/dev/nvidiactl") or os.path.exists("/dev/dxg"),
        **address_limit(),
    }


def main() -> None:
    for method in sys.argv[1:]:
        try:
            answer = {"nvml": nvml, "cuda": cuda, "launch": launch}[method]()
        except (OSError, AttributeError):
            # The usual answer on a machine with no GPU, given without importing json.
            print('{"absent": true}', flush=True)
            continue
        except DriverError as error:
            answer = failure(method, error)
        import json

        print(json.dumps(answer), flush=True)
        # Only CUDA can tell what a virtual GPU lacks, and starting it is slow.
        if "gpus" in answer and not answer.get("may_be_virtual"):
            return


if __name__ == "__main__":
    main()
