"""python -m tools.companions.clashes: makes each fault between two packages, and then cures it."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.version import Version
from uv import find_uv_bin

from tfenv.base.requirements import package_name
from tfenv.commands.context import Context

# For a clash's `when` and `needs`: a Python, packages that have the fault, and code that shows it.
EXAMPLES = {
    ("keras-cv==0.9.0", "keras<3.16"): (
        "3.12",
        "keras-cv==0.9.0 keras==3.16.0 tensorflow-cpu==2.22.0 numpy<2.6",
        "import keras_cv",
    ),
    ("keras-hub>=0.26,<=0.32.0", "keras<3.16"): (
        "3.12",
        "keras-hub==0.26.0 keras==3.16.0 tensorflow==2.20.0 numpy<2.6",
        "import keras_hub",
    ),
    ("tensorflow-probability==0.10.*", "cloudpickle<1.5"): (
        "3.8",
        "tensorflow-probability==0.10.0 cloudpickle==1.5.0 tensorflow-cpu==2.2.3 protobuf<3.21",
        "import tensorflow_probability",
    ),
    ("tensorflow-probability>=0.12,<0.14", "numpy<1.24"): (
        "3.8",
        "tensorflow-probability==0.13.0 numpy==1.24.4 tensorflow-cpu==2.9.3",
        "import tensorflow_probability as tfp; tfp.distributions.Normal",
    ),
    ("tensorflow-hub<0.13", "protobuf<3.21"): (
        "3.10",
        "tensorflow-hub==0.12.0 protobuf==4.23.4 tensorflow-cpu==2.13.1 setuptools<82",
        "import tensorflow_hub",
    ),
    ("tensorflow-datasets<4.9", "protobuf<3.21"): (
        "3.11",
        "tensorflow-datasets==4.8.3 protobuf==4.23.4 tensorflow-cpu==2.13.1",
        "import tensorflow_datasets as tfds; tfds.features",
    ),
    ("keras>=2.8", "tensorflow-model-optimization>=0.6"): (
        "3.8",
        "tensorflow-model-optimization==0.5.0 tensorflow-cpu==2.8.4",
        "import tensorflow_model_optimization",
    ),
    ("keras>=2.9", "tensorflow-model-optimization>=0.7.2"): (
        "3.8",
        "tensorflow-model-optimization==0.7.1 tensorflow-cpu==2.9.3",
        "import tensorflow_model_optimization",
    ),
    ("numba<0.48", "llvmlite<0.32"): (
        "3.6",
        "numba==0.47.0 llvmlite==0.36.0",
        "import numba; numba.njit(lambda: 1)()",
    ),
    ("librosa<0.6.2", "joblib<1.2"): (
        "3.7",
        "librosa==0.5.1 joblib==1.2.0 numba==0.48.0 resampy==0.2.2",
        "import librosa",
    ),
    ("librosa<0.8", "numba<0.50"): ("3.7", "librosa==0.7.2 numba==0.53.1", "import librosa"),
    ("librosa<0.9", "numpy<1.24"): (
        "3.8",
        "librosa==0.8.1 numpy==1.24.4 setuptools<82",
        "import librosa",
    ),
    ("librosa<0.10.2", "setuptools<82"): (
        "3.12",
        "librosa==0.10.1 soundfile==0.12.1 setuptools>=82",
        "import librosa; librosa.util.example",
    ),
    ("networkx>=2.2,<2.5", "numpy<1.24"): ("3.8", "networkx==2.4 numpy==1.24.4", "import networkx"),
    ("pandas<1.1", "numpy<1.24"): ("3.8", "pandas==1.0.5 numpy==1.24.4", "import pandas"),
    ("h5py<3", "numpy<1.24"): ("3.8", "h5py==2.10.0 numpy==1.24.4", "import h5py"),
    ("matplotlib<3.7.3", "numpy<2"): (
        "3.10",
        "matplotlib==3.7.2 numpy==2.0.2",
        "import matplotlib.pyplot",
    ),
    ("seaborn<0.12", "matplotlib<3.9"): (
        "3.10",
        "seaborn==0.11.2 matplotlib==3.9.0",
        "import seaborn",
    ),
    ("seaborn<0.12", "pandas<3"): (
        "3.11",
        "seaborn==0.11.2 matplotlib==3.8.4 pandas==3.0.0",
        "import seaborn; seaborn.barplot(x=[1], y=[2])",
    ),
    ("flask<2", "itsdangerous<2.1"): (
        "3.8",
        "flask==1.1.2 itsdangerous==2.1.2 jinja2==3.0.3 werkzeug==2.0.3",
        "import flask",
    ),
    ("flask<2", "jinja2<3.1"): (
        "3.8",
        "flask==1.1.2 itsdangerous==2.0.1 jinja2==3.1.2 werkzeug==2.0.3",
        "import flask",
    ),
    ("flask<2.2.4", "werkzeug<3"): ("3.8", "flask==2.2.2 werkzeug==3.0.1", "import flask"),
    ("imgaug<=0.4.0", "numpy<2"): (
        "3.10",
        "imgaug==0.4.0 numpy==2.0.2 opencv-python<4.12",
        "import imgaug",
    ),
    ("opencv-python<4.10", "numpy<2"): (
        "3.10",
        "opencv-python==4.9.0.80 numpy==2.0.2",
        "import cv2",
    ),
    ("opencv-python-headless<4.10", "numpy<2"): (
        "3.10",
        "opencv-python-headless==4.9.0.80 numpy==2.0.2",
        "import cv2",
    ),
    ("pandas<2.1.2", "numpy<2"): ("3.10", "pandas==2.1.1 numpy==2.0.2", "import pandas"),
    ("scikit-image<0.23", "numpy<2"): (
        "3.10",
        "scikit-image==0.22.0 numpy==2.0.2",
        "import skimage.io",
    ),
    ("scikit-learn<1.3.1", "numpy<2"): (
        "3.10",
        "scikit-learn==1.3.0 numpy==2.0.2",
        "import sklearn.svm",
    ),
    ("scikit-image<0.14.2", "numpy<1.16"): (
        "3.6",
        "scikit-image==0.14.1 numpy==1.16.6 scipy matplotlib",
        "import skimage.transform",
    ),
    ("tensorboard>=2.18,<2.21", "setuptools<82"): (
        "3.12",
        "tensorboard==2.20.0 setuptools>=82",
        "import tensorboard.main",
    ),
}


def works(python: Path, packages: list[str], code: str) -> bool:
    with TemporaryDirectory() as folder:
        install = [find_uv_bin(), "pip", "install", "--quiet", "--no-cache", "--no-config"]
        subprocess.run([*install, "--python", python, "--target", folder, *packages], check=True)
        tried = subprocess.run([python, "-c", code], cwd=folder, capture_output=True, check=False)
        return tried.returncode == 0


def main() -> None:
    engines, wrong = Context().engines(), 0
    for (when, needs), (line, example, code) in EXAMPLES.items():
        python, packages = engines.python_for(Version(line)), example.split()
        cured = [needs, *(each for each in packages if package_name(each) != package_name(needs))]
        outcome = works(python, packages, code), works(python, cured, code)
        wrong += outcome != (False, True)
        print(f"{when}: works without {needs}: {outcome[0]}; with it: {outcome[1]}", flush=True)
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
