"""What is inferred from the code and the history, and how the evidence is weighed."""

import os
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.importer.test_files import added, changes
from tests.importer.test_meaning import ADA
from tfenv import Options, plan_environment

TF = "import tensorflow as tf\n"
TF1 = TF + "x = tf.placeholder(tf.float32)\ntf.Session()\n"
EAGER = TF + "with tf.GradientTape() as t:\n  y = tf.square(tf.Variable(1.0))\n"
NEUTRAL = TF + "tf.keras.Sequential([tf.keras.layers.Dense(1)])\ntf.constant(tf.ones(1))\n"


def line(planned):
    return planned["tensorflow"].rpartition(".")[0]


def failing(planned):
    return {gap["origin"]: gap["uses"] for gap in planned["project"]["will_not_run"]}


@pytest.fixture
def commit(project, write):
    def run(day, files, author="A"):
        write(files)
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{day}T12:00")
        script = f"git init -q && git add . && git -c user.name='{author}' -c user.email=a@a commit -qm a"
        subprocess.run(script, shell=True, cwd=project, env={**os.environ, **dates}, check=True)

    return run


@pytest.mark.parametrize(
    ("code", "bound"),
    [
        ("from scipy import misc as m\nm.imread('a')", "scipy<1.3"),
        ("import numpy\nnumpy.float(1)", "numpy<1.24"),
        ("import numpy as np\nnp.load(path).item()", "numpy<1.16.3"),
        ("from sklearn.cross_validation import KFold", "scikit-learn<0.20"),
        ("from skimage.measure import compare_ssim", "scikit-image<0.18"),
        (
            "import skimage.transform as t\nt.rescale(f(a=1), 2,\n  multichannel=True)",
            "scikit-image<0.20",
        ),
        ("from PIL import Image\nImage.ANTIALIAS", "pillow<10.0"),
        ("import pandas as pd\nframe.as_matrix()", "pandas<1.0"),
        ("import h5py\nh5py.highlevel.File", "h5py<3.0"),
        ("import gym\na, b, c, d = env.step(0)", "gym<0.26"),
        ("import cv2\n_, a, b = cv2.findContours(x)", "opencv-python<4.0"),
        ("from keras.applications.imagenet_utils import _obtain_input_shape", "keras<2.2.1"),
        ("from keras.layers import *\nmerge([a, b], mode='sum')", "keras<2.2"),
    ],
)
def test_a_name_that_has_gone_bounds_its_package(plan, code, bound):
    planned = plan({"requirements.txt": "tensorflow", "a.py": code})
    assert bound in planned["pip"]
    reasons = {c["reason"]: c["origin"] for c in planned["project"]["changes"]}
    assert reasons[f"means {bound}"].startswith("a.py:")


@pytest.mark.parametrize(
    "code",
    [
        "import numpy as np\ntry:\n  np.float\nexcept AttributeError:\n  pass",
        "import numpy as np\nif hasattr(np, 'float'):\n  f(\n)\nelse:\n  np.float",
        "import numpy as np\nprint('np.float')  # np.float\nself.np.float",
        "from scipy import misc\ndef f(misc):\n  misc.imread()",
        "import numpy as np\nnp.load(path, allow_pickle=True).item()",
        "import skimage.transform as t\nt.rescale(f(multichannel=True), 2)",
        "import numpy as np\nnp.never_existed",
    ],
)
def test_what_only_looks_old_bounds_nothing(plan, code):
    planned = plan({"requirements.txt": "tensorflow", "a.py": code})
    assert (line(planned), planned["age"], failing(planned)) == ("2.22", None, {})


def test_aliases_come_through_the_project_s_own_modules(plan):
    files = {"base.py": TF, "net.py": "from base import *\ntf.placeholder(tf.int8)"}
    assert line(plan(files)) == "1.15"


@pytest.mark.parametrize(
    "stray", ["examples/old.py", "tests/a.py", "test_a.py", "a.ipynb.py/x_test.py"]
)
def test_a_stray_file_is_named_and_does_not_choose(plan, stray):
    planned = plan({"net.py": NEUTRAL, stray: TF1}, *ADA)
    assert (line(planned), failing(planned)) == ("2.22", {f"{stray}:2": "tensorflow.placeholder"})


def test_most_of_the_main_code_is_served(plan):
    assert line(plan({"a.py": TF1, "b.py": TF1, "c.py": EAGER})) == "1.15"
    planned = plan({f"{name}.py": EAGER for name in "bde"})
    assert (line(planned), list(failing(planned))) == ("2.22", ["a.py:2"])


def test_a_test_of_the_version_counts_only_where_it_stands(plan):
    adapting = TF + "if tf.__version__ > '2':\n  tf.config.list_physical_devices()\n"
    assert line(plan({"a.py": adapting + "tf.contrib.slim"})) == "1.15"


def test_examples_are_the_project_where_nothing_else_uses_tensorflow(plan):
    assert line(plan({"examples/a.py": TF1, "util.py": "import os"})) == "1.15"


def test_a_folder_that_the_main_code_imports_is_main_code(plan):
    assert line(plan({"a.py": NEUTRAL + "import tools.b", "tools/b.py": TF1})) == "1.15"


def test_new_names_set_a_floor(plan):
    error = plan(
        {"a.py": "import keras\nkeras.ops.add(1, 2)"}, "--platform", "win-64", *ADA, status=1
    )
    assert error["code"] == "gpu-build"


def test_the_age_is_that_of_the_work_and_not_of_the_last_commit(plan, commit):
    commit("2021-02-01", {"requirements.txt": "tensorflow\ntqdm", "a.py": NEUTRAL})
    for day in ("2021-03-01", "2021-03-02", "2021-03-03", "2024-01-01"):
        commit(day, {"a.py": f"{NEUTRAL}# {day}"})
    commit("2025-01-01", {"requirements.txt": "tensorflow\ntqdm>=4"}, author="dependabot[bot]")
    commit("2026-12-01", {"README.md": "A badge."})
    planned = plan({})
    assert (line(planned), planned["age"]) == ("2.4", "2021-03-02")
    for flags, expected in (
        (("--age", "none"), ("2.22", None)),
        (("--age", "2022-03"), ("2.8", "2022-03-31")),
        (("--as-of", "2022-03"), ("2.8", None)),
    ):
        assert (line(other := plan({}, *flags)), other["age"]) == expected
    newer = plan({}, "--tf", "2.20")
    assert (line(newer), newer["age"]) == ("2.20", "2025-08-13")
    assert "tf-keras" in newer["pip"]


def test_a_current_project_gets_current_packages_whatever_its_old_bounds_say(plan, commit):
    commit(
        "2019-01-01", {"requirements.txt": "tensorflow>=1.9", "README.md": "Tested with TF 1.12"}
    )
    for day in ("2026-09-01", "2026-10-01", "2026-11-01"):
        commit(day, {"a.py": f"{NEUTRAL}# {day}"})
    planned = plan({})
    assert (line(planned), planned["age"]) == ("2.22", None)


def test_a_fresh_copy_s_one_commit_does_not_make_old_code_current(plan, commit):
    commit("2026-12-01", {"requirements.txt": "tensorflow>=2.3", "a.py": NEUTRAL})
    assert line(plan({})) == "2.15"


@pytest.mark.parametrize(
    ("pins", "age"),
    [
        ("tensorflow==1.12.0", "2018-12-21"),
        ("tensorflow==1.14.0\nnumpy==1.16.4\npillow==9.3.0", "2019-08-03"),
        ("tensorflow==2.22.0", None),
    ],
)
def test_pins_tell_the_age(plan, pins, age):
    assert plan({"requirements.txt": pins})["age"] == age


def test_an_unlisted_import_is_added_only_from_the_table(plan):
    code = "import yaml, obscure, torch, cv2, mine\nfrom PIL import Image\ntry:\n  import wandb\nexcept ImportError:\n  pass"
    files = {"a.py": code, "mine.py": "", "examples/b.py": "import seaborn"}
    planned = plan({"requirements.txt": "tensorflow\nopencv-contrib-python", **files})
    assert added(planned) == ["opencv-contrib-python", "pillow", "pyyaml"]
    assert {"import obscure", "import torch", "seaborn"} <= changes(planned).keys()
    assert "pyyaml" not in plan({}, "--without", "pyyaml")["pip"]


def test_a_module_inside_a_package_does_not_hide_the_package_of_its_name(plan):
    files = {"app/__init__.py": "", "app/ffmpeg.py": TF + "import ffmpeg"}
    planned = plan(files)
    assert (added(planned), planned["conda"][-1]) == (["ffmpeg-python"], "ffmpeg")
    assert plan({}, "--venv", "--python", "3.11")["conda"] == []


def test_a_development_group_gives_only_what_the_code_uses(plan):
    table = '[tool.poetry.dependencies]\nrich = "*"\n[tool.poetry.dev-dependencies]\ntensorflow = "2.9.1"\nblack = "*"\nrare-thing = "1.0"'
    planned = plan({"pyproject.toml": table, "a.py": TF + "import rare_thing"})
    assert (planned["tensorflow"], added(planned)) == ("2.9.1", ["rich", "rare-thing==1.0"])


@pytest.mark.parametrize(("pin", "adds"), [("<2.16", True), ("", True), ("==2.10.1", False)])
def test_the_switch_to_keras_2_needs_tf_keras(plan, pin, adds):
    files = {"requirements.txt": f"tensorflow{pin}", "a.py": "environ['TF_USE_LEGACY_KERAS'] = '1'"}
    assert ("tf-keras" in plan(files)["pip"]) == adds


@pytest.mark.parametrize(
    ("files", "tensorflow", "python", "packages"),
    [
        (
            {"requirements.txt": "tensorflow==2.10.1\nnumpy==2.0.0\nh5py==3.7.0"},
            "2.10.1",
            "3.10",
            ["numpy", "h5py==3.7.0"],
        ),
        ({"requirements.txt": "tensorflow==2.4.1", ".python-version": "3.11"}, "2.4.1", "3.8", []),
        (
            {
                "requirements.txt": "tensorflow==2.3.0",
                "setup.py": "setup(install_requires=['tensorflow>=2.5,<2.6'])",
            },
            "2.5.3",
            "3.9",
            [],
        ),
    ],
)
def test_pins_that_cannot_all_hold_make_the_least_move(plan, files, tensorflow, python, packages):
    planned = plan(files)
    assert (planned["tensorflow"], planned["python"], added(planned)) == (
        tensorflow,
        python,
        packages,
    )
    assert any("--no-loosen" in warning["message"] for warning in planned["warnings"])
    plan({}, "--no-loosen", status=1)


def test_a_flag_s_pin_never_moves(plan):
    plan({"requirements.txt": "tensorflow==2.10.1"}, "--with", "numpy==2.0.0", status=1)


def test_an_inferred_need_gives_way_even_where_pins_may_not(plan):
    files = {"requirements.txt": "tensorflow==2.17.0", "a.py": "import tensorflow_addons"}
    planned = plan(files, "--no-loosen")
    assert (planned["tensorflow"], added(planned)) == ("2.17.0", [])


def test_an_extension_is_installed_and_the_plan_says_that_this_runs_its_build(plan):
    setup = "import numpy\nsetup(ext_modules=[Extension('a', ['a.pyx'])], install_requires=['tensorflow'])"
    planned = plan({"setup.py": setup})
    assert added(planned) == [".", "cython"]
    assert "runs its build" in changes(planned)["the extension"]["reason"]
    assert added(plan({"setup.py": "setup(ext_modules=[], install_requires=['tensorflow'])"})) == []


@pytest.mark.parametrize(("tensorflow", "nvcc"), [("1.15", "=12.9"), ("2.15", ">=12,<12.3")])
def test_custom_operations_get_a_compiler(plan, tensorflow, nvcc):
    files = {"ops/a.cu.cc": "", "a.py": TF + "tf.load_op_library('a.so')"}
    flags = "--tf", tensorflow, "--gpu", "V100", "--driver", "560.35.03"
    assert {f"cuda-nvcc{nvcc}", "gxx=11"} <= set(plan(files, *flags)["conda"])
    assert "gxx=11" not in plan({}, *flags, "--no-custom-ops")["conda"]


@pytest.mark.parametrize(
    "old", ["print 'a'", "if a: print b", "import cPickle", "try: a\nexcept E, e: b"]
)
def test_python_2_is_recognised(plan, old):
    planned = plan({"a.py": TF1 + old})
    assert planned["warnings"][0]["code"] == "python-2"
    assert list(failing(planned).values()) == ["Python 2 code"]


@pytest.mark.parametrize(
    "new",
    [
        "print ('a')",
        "pprint = print if a else b",
        "try:\n  import cPickle\nexcept ImportError:\n  pass",
        "x = '''\nprint a'''",
    ],
)
def test_python_3_is_not_taken_for_it(plan, new):
    assert failing(plan({"a.py": TF1 + new})) == {}


PIECES = [
    *TF1.split(),
    *"'''",
    "'''",
    '"',
    "\\",
    "\n",
    "\n  ",
    "(",
    ")",
    "#",
    " ",
    "try:",
    "if version:",
    "from",
    "*",
    ".",
    "keras",
    "np.load(",
    "except:",
]


@settings(max_examples=60)
@given(st.lists(st.sampled_from(PIECES), max_size=60))
def test_any_text_as_code_gives_a_plan(plan, pieces):
    assert plan({"requirements.txt": "tensorflow", "a.py": TF + "".join(pieces)})["ok"]


def test_numpy_1_keeps_to_the_last_release_that_does_not_crash_with_it(tfenv):
    assert line(tfenv("plan", "--with", "numpy<2", "--json").json) == "2.21"


def test_an_import_line_is_not_a_use_of_an_alias_with_the_same_name(write, project):
    write(
        {
            "a.py": "from keras.layers import Dense\nfrom keras import backend as keras\nkeras.epsilon()"
        }
    )
    report = plan_environment(Options(from_paths=".", cpu=True), project).request.import_report
    names = [each.name for each in report.lookups()]
    assert names == ["keras.layers.Dense", "keras.backend", "keras.backend.epsilon"]


def test_a_release_before_the_first_becomes_the_nearest_that_suits(plan):
    assert line(plan({"requirements.txt": "tensorflow-gpu==1.2.1"})) == "1.4"
    assert line(plan({}, "--gpu", "RTX 2080", "--driver", "560.35.03")) == "1.13"
    assert plan({}, "--no-loosen", status=1)["code"] == "unknown-release"


def test_a_call_of_a_program_adds_it(plan):
    assert "ffmpeg" not in plan({"a.py": TF + "print('install ffmpeg')  # 'ffmpeg'"})["conda"]
    assert "ffmpeg" in plan({"a.py": TF + "subprocess.run(['ffmpeg', '-i', name])"})["conda"]


@pytest.mark.parametrize(("start", "expected"), [("", "2.15"), ("def f():\n  ", "2.22")])
def test_a_companion_chooses_the_release_only_if_it_is_always_imported(plan, start, expected):
    files = {"requirements.txt": "tensorflow", "a.py": f"{start}import tensorflow_addons"}
    assert line(plan(files)) == expected


def test_a_script_that_stands_alone_counts_for_less(plan):
    files = {"run.py": "import net", "net.py": NEUTRAL, "convert.py": TF1}
    assert (line(planned := plan(files)), list(failing(planned))) == ("2.22", ["convert.py:2"])
    assert line(plan({"convert.py": TF1 + "import net"})) == "1.15"


def test_a_bound_on_keras_2_shows_the_era(plan):
    assert line(plan({"requirements.txt": "tensorflow\nkeras>=2.4", "a.py": NEUTRAL})) == "2.15"


def test_a_file_of_development_tools_gives_only_what_the_code_uses(plan):
    planned = plan(
        {"requirements-dev.txt": "tensorflow==2.9.1\nblack\ntqdm<5", "a.py": "import tqdm"}
    )
    assert (planned["tensorflow"], added(planned)) == ("2.9.1", ["tqdm<5"])


def test_standalone_keras_avoids_the_release_that_would_overwrite_it(plan):
    code = "from keras.layers.normalization import BatchNormalization"
    assert line(plan({"a.py": code})) == "2.4"


def test_a_pin_that_may_move_is_no_reason_for_conda_s_build(plan):
    files = {"requirements.txt": "tensorflow==2.11.0\nprotobuf==3.20.3"}
    flags = "--cpu", "--platform", "linux-64"
    assert plan(files, *flags)["source"] == "pip"
    assert plan(files, *flags, "--source", "conda")["source"] == "conda"


@pytest.mark.parametrize("flags", [("--no-loosen",), ("--loosen",), ()])
def test_pins_that_exclude_each_other_are_not_blamed_on_tensorflow(plan, flags):
    files = {"requirements.txt": "tensorflow==1.14.0\nnumpy==1.16.5\nnumpy==1.17.4\n"}
    if "--no-loosen" in flags:
        said = plan(files, "--cpu", *flags, status=1)["message"]
    else:
        said = str(plan(files, "--cpu", *flags))
    assert "(requirements.txt:3) cannot hold together" in said
    assert "needs numpy" not in said


@pytest.mark.parametrize(
    ("start", "is_own"),
    [
        ("sys.path.append('../layers')", True),
        ('sys.path.insert(0, os.path.join(ROOT, "layers/"))', True),
        ("sys.path.append('..')", False),
        ("sys.path.append('../layers/more')", False),
    ],
)
def test_a_module_in_a_searched_folder_is_not_the_package_of_that_name(plan, start, is_own):
    files = {"layers/tcn.py": TF, "run/train.py": f"{TF}import sys\n{start}\nimport tcn"}
    assert ("keras-tcn" not in plan(files, "--cpu")["pip"]) == is_own


def test_of_extras_for_each_generation_the_one_with_no_ceiling_is_taken(plan):
    extras = "{'tf1-gpu': ['tensorflow-gpu>=1.15,<2'], 'tf2-cpu': ['tensorflow>=2.4']}"
    setup = f"from setuptools import setup\nsetup(name='a', extras_require={extras})"
    assert line(plan({"setup.py": setup}, "--cpu")).startswith("2.")


def test_a_marker_is_no_ceiling_of_an_extra(plan):
    newer = "tensorflow>=2.4; python_version < '4'"
    extras = {"tf1-gpu": ["tensorflow-gpu>=1.15,<2"], "tf2-cpu": [newer]}
    setup = f"from setuptools import setup\nsetup(name='a', extras_require={extras})"
    assert line(plan({"setup.py": setup}, "--cpu")).startswith("2.")


@pytest.mark.parametrize(
    ("code", "flags", "is_older"),
    [
        ("import keras", [], True),
        ("from tensorflow import keras", [], False),
        ("from keras import ops", [], False),
        ("import keras", ["--tf", "2.18"], False),
    ],
)
def test_keras_2_for_code_that_imports_keras_itself(plan, code, flags, is_older):
    planned = plan({"a.py": code}, "--cpu", "--keras", "2", *flags)
    assert (line(planned) == "2.15") == is_older
