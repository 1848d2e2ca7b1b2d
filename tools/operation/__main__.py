"""python -m tools.operation [LINE...]: by default 1.15, 2.10 and 2.22, as built for a V100."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.sweep.trial import ROOT

_CARD = ["--gpu", "V100", "--driver", "560.35.03"]
_STAND_IN = [str(ROOT / "tests/standin/with-gpu"), "Tesla V100|7.0|16384", "560.35.03", "12.6"]
# The compilers bring CUDA files of their own, which must not hide TensorFlow's.
_LISTS_THE_GPU = (
    "import tensorflow as tf; assert tf.config.experimental.list_physical_devices('GPU')"
)


def main() -> None:
    for line in sys.argv[1:] or ["1.15", "2.10", "2.22"]:
        with TemporaryDirectory() as folder:
            project = shutil.copytree(Path(__file__).with_name("project"), Path(folder, "project"))
            create = ["create", "--from", ".", "--tf", line, "--no-verify", *_CARD]
            for arguments in (create, ["run", "--", "python", "run.py"]):
                subprocess.run([sys.executable, "-m", "tfenv", *arguments], cwd=project, check=True)
            python = project / ".envs/default/bin/python"
            subprocess.run([*_STAND_IN, python, "-c", _LISTS_THE_GPU], check=True)


if __name__ == "__main__":
    main()
