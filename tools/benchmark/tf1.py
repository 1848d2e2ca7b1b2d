"""What the TensorFlow 1 layer adds to `import tensorflow`."""

import os
from collections.abc import Iterator
from pathlib import Path

from tools.benchmark.timing import TFENV, Command, Figure, medians, seconds


def tf1_figures(folder: Path) -> Iterator[Figure]:
    """Both imports are in one environment, so that they have the same packages and bytecode."""
    seconds([[TFENV, "create", "--tf1-layer", "--gpu", "RTX 4090", "--no-verify"]], folder)
    layered: Command = [folder / ".envs/default/bin/python", "-c", "import tensorflow"]
    commands = {"layer": layered, "base": ["env", "TFENV_NO_TF1=1", *layered]}
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    seconds(list(commands.values()), folder, env)
    times = medians(commands, 11, folder, env)
    measure = "`import tensorflow` with the TensorFlow 1 layer"
    yield Figure(measure, times["layer"], "2.10.1 alone", times["base"], 1.15)
