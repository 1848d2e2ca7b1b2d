"""Runs the workload's kernels on a second logical CPU, so that only a GPU's name is untried."""

import json
import sys

sys.path.insert(0, sys.argv[1])
import workload

workload.load_tensorflow()
tf = workload.tf
if workload.is_eager():
    (cpu,) = tf.config.experimental.list_physical_devices("CPU")
    halves = [tf.config.experimental.VirtualDeviceConfiguration()] * 2
    tf.config.experimental.set_virtual_device_configuration(cpu, halves)
else:
    workload.session_config = lambda soft: tf.ConfigProto(
        allow_soft_placement=soft, device_count={"CPU": 2}
    )
answers = {
    name: getattr(workload, name)("/device:CPU:1")
    for name in ("matmul", "convolution", "network", "first_use", "xla", "train")
}
try:
    workload.matmul("/device:GPU:0")
except Exception as error:
    answers["absent"] = str(error)
print(json.dumps(answers))
