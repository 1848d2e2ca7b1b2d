"""Compiles the operation with the compilers on the PATH, loads it, and runs its CPU kernel."""

import os
import shutil
import subprocess
import sys

import tensorflow as tf
from tensorflow.python.framework import kernels

for program in ("nvcc", "g++"):
    home = os.path.realpath(str(shutil.which(program)))
    assert home.startswith(os.path.realpath(sys.prefix)), home

runtime = os.path.join(sys.prefix, "targets/x86_64-linux/lib")
# It must be the standard that TensorFlow was compiled with, which 2.10's own flags do not name.
standard = (
    "-std=c++17" if tuple(map(int, tf.__version__.split(".")[:2])) >= (2, 10) else "-std=c++14"
)
flags = [
    standard,
    "-DNDEBUG",
    *tf.sysconfig.get_compile_flags(),
    *tf.sysconfig.get_link_flags(),
]
subprocess.check_call(["nvcc", "-c", "add_one.cu", "-o", "kernel.o", "-Xcompiler", "-fPIC"])
link = ["g++", "-w", "-shared", "-fPIC", "add_one.cc", "kernel.o", "-o", "add_one.so"]
subprocess.check_call([*link, *flags, "-L" + runtime, "-lcudart_static", "-lrt"])

library = tf.load_op_library("./add_one.so")
with tf.Graph().as_default(), tf.compat.v1.Session() as session, tf.device("CPU"):
    assert session.run(library.add_one([1.0, 2.0])).tolist() == [2.0, 3.0]
devices = [each.device_type for each in kernels.get_registered_kernels_for_op("AddOne").kernel]
assert sorted(devices) == ["CPU", "GPU"], devices
print("TensorFlow", tf.__version__, "compiled and loaded it, and ran its CPU kernel.")
