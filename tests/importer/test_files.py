"""Every kind of file, in every way that it is saved."""

import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.files import SAVED_AS
from tfenv.base.errors import TfenvError
from tfenv.base.requirements import normalised
from tfenv.base.values import Platform
from tfenv.importer.importer import Importer

# Each says: TensorFlow 2.8, Python 3.9, and pandas 1.3.5.
SAMPLES = {
    "requirements.txt": "# 依赖\npython==3.9\ntensorflow==2.8.*  # 框架\npandas==1.3.5\n",
    "environment.yml": "name: 项目\ndependencies:\n  - python=3.9\n  - pip:\n    - tensorflow==2.8.*\n    - pandas==1.3.5\n",
    "spec.txt": "# 导出\npython=3.9.7=h12_1\ntensorflow-gpu=2.8=h0_0\npandas=1.3.5=py39h8c16a72_0\n",
    "list.txt": "# Name  Version  Build  Channel\npython  3.9.7  h12_1\ntensorflow  2.8.4  pypi_0  pypi\npandas  1.3.5  py39_0  conda-forge\n",
    "explicit.txt": "@EXPLICIT\nhttps://c.invalid/win-64/python-3.9.7-h1_1.conda\nhttps://c.invalid/win-64/tensorflow-2.8.4-gpu_0.tar.bz2#00\nhttps://c.invalid/noarch/pandas-1.3.5-py39_0.conda\n",
    "pyproject.toml": '# 项目\n[project]\nname = "a"\nrequires-python = "==3.9.*"\ndependencies = ["tensorflow~=2.8.0", "pandas==1.3.5"]\n',
    "poetry.toml": '[tool.poetry.dependencies]\npython = "~3.9"\ntensorflow = {version = "~2.8"}\npandas = "1.3.5"\n',
    "Pipfile": '[packages]\ntensorflow = "~=2.8.0"\npandas = {version = "==1.3.5"}\n[requires]\npython_version = 3.9\n',
    "setup.cfg": "[options]\npython_requires = >=3.9,<3.10\ninstall_requires =\n    tensorflow>=2.8,<2.9\n    pandas==1.3.5  # 表格\n",
    "setup.py": "# 安装\nCORE = ['tensorflow>=2.8,<2.9']\nprint 'old'\nsetup(python_requires='~=3.9.0', install_requires=CORE + ['pandas==1.3.5'])\n",
}
TYPED_AS = {
    "tabs": lambda text: text.replace("    ", "\t\t").replace("  ", "\t").encode(),
    "trailing-spaces": lambda text: text.replace("\n", "  \n").encode(),
    "capitals": lambda text: (
        text.replace("tensorflow", "TensorFlow").replace("pandas", "PANDAS").encode()
    ),
}


def added(planned):
    return [
        text.lower()
        for text in planned["pip"]
        if not text.startswith(("tensorflow-cpu=", "tensorflow="))
    ]


def changes(planned):
    return {change["entry"]: change for change in planned["project"]["changes"]}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_means_the_same_however_it_is_saved(plan, name):
    for way, save in {**SAVED_AS, **TYPED_AS}.items():
        planned = plan({name: save(SAMPLES[name])}, "--from", name)
        assert (planned["tensorflow"], planned["python"], added(planned)) == (
            "2.8.4",
            "3.9",
            ["pandas==1.3.5"],
        ), way


@pytest.mark.parametrize(
    "python",
    [
        "- python: 3.10",
        "- python 3.10",
        '- "python = 3.10"',
        "- Python=3.10.*",
        "- conda-forge::python==3.10.4",
    ],
)
def test_python_3_10_is_never_3_1(plan, python):
    assert plan({"environment.yml": f"dependencies:\n{python}\n- tensorflow\n"})["python"] == "3.10"


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("pandas=1.3.5", "pandas==1.3.5"),
        ("pandas 1.3.5", "pandas==1.3.5"),
        ("pandas＝＝1.3.5\u200b", "pandas==1.3.5"),
        ("pandas=>1.3,", "pandas>=1.3"),
        ("pandas==1.x#old", "pandas==1.*"),
        ("!pip install -U 'pandas>=1'", "pandas>=1"),
        ("sklearn==0.0", "scikit-learn"),
        ("matplotlib-base==3.5.2", "matplotlib"),
        ("pandas==1.3.5 \\\n  --hash=sha256:00 \\\n  --hash=sha256:11", "pandas==1.3.5"),
        ("pandas @ file:///C:/ci/pandas_1600/work", "pandas"),
        ("pandas @ file:///home/someone/pandas-1.3.5-cp39-none-any.whl", "pandas==1.3.5"),
        ("-e git://h.invalid/t.git@v1#egg=tool-1.0", "tool @ git+https://h.invalid/t.git@v1"),
        ("git+https://me:secret@h.invalid/t.git # fork", "git+https://h.invalid/t.git"),
    ],
)
def test_a_line_as_people_write_it(plan, line, meant):
    planned = plan({"requirements.txt": f"tensorflow==2.8.4\n{line}\n"})
    assert added(planned) == [meant]
    assert "secret" not in json.dumps(planned)


def test_includes_and_constraints_are_relative_to_their_file(plan):
    planned = plan(
        {
            "requirements.txt": "-r needs\\a.txt\n-r needs/b.txt\n",
            "needs/a.txt": "--requirement=b.txt\n-c ../limits.txt\ntensorflow\n",
            "needs/b.txt": "tqdm\n",
            "limits.txt": "tensorflow<2.7\nscipy<1\n",
        }
    )
    assert (planned["tensorflow"], added(planned)) == ("2.6.5", ["tqdm"])
    assert planned["project"]["files"] == [
        "requirements.txt",
        "needs/a.txt",
        "needs/b.txt",
        "limits.txt",
    ]


def test_a_folder_says_what_was_read_and_what_was_not(plan):
    planned = plan(
        {
            "requirements.txt": "tqdm\n",
            "requirements-cpu.txt": "tensorflow==2.4.0\n",
            "requirements-gpu.txt": "tensorflow-gpu==2.5.0\n",
            "setup.cfg": "[flake8]\nmax-line-length = 80\n",
            ".python-version": "3.8.10\n",
        }
    )
    assert (planned["tensorflow"], planned["python"]) == ("2.5.0", "3.8")
    assert planned["project"]["files"] == [
        "requirements.txt",
        "requirements-gpu.txt",
        ".python-version",
    ]
    assert planned["project"]["unused"] == ["requirements-cpu.txt"]


def test_extras_and_groups(plan):
    files = {
        "pyproject.toml": """[project]
name = "My.App"
dependencies = ["tqdm"]
[project.optional-dependencies]
all = ["my-app[gpu]", "rich"]
gpu = ["tensorflow[and-cuda]<2.18"]
[dependency-groups]
test = ["pytest"]
dev = [{include-group = "test"}, "ruff"]
"""
    }
    planned = plan(files)
    assert (planned["tensorflow"], added(planned)) == ("2.17.1", ["tqdm"])
    assert changes(planned)["the extra gpu"]["origin"] == "pyproject.toml:6"
    assert added(plan(files, "--extra", "all", "--extra", "dev")) == [
        "tqdm",
        "rich",
        "pytest",
        "ruff",
    ]
    assert "Did you mean test?" in plan(files, "--extra", "tests", status=2)["hints"]


def test_poetry_s_operators(plan):
    table = 'tensorflow = "2.9.1"\na = "^1.2"\nb = "^0.2.3"\nc = "~1"\nd = ">=1 <3"\ne = [{version = "1", python = "<3.8"}, {version = "2", python = ">=3.8"}]\nf = {git = "https://h.invalid/f", tag = "v1"}'
    assert added(plan({"pyproject.toml": f"[tool.poetry.dependencies]\n{table}"})) == [
        "a<2,>=1.2",
        "b<0.3,>=0.2.3",
        "c<2,>=1",
        "d<3,>=1",
        'e==2; python_full_version >= "3.8"',
        "f @ git+https://h.invalid/f@v1",
    ]


def test_setup_py_is_never_run_and_what_it_computes_is_reported(plan, project):
    source = "open('ran', 'w')\nneeds = ['tensorflow<2.5']\nneeds.append(pick())\nsetup(**dict(install_requires=needs, extras_require={'x': read('x.txt')}))"
    planned = plan({"setup.py": source, "x.txt": "tqdm", "requirements.txt": "-e .[x]"})
    assert (planned["tensorflow"], added(planned)) == ("2.4.4", [".", "tqdm"])
    assert changes(planned)["needs.append(pick())"]["origin"] == "setup.py:3"
    assert not (project / "ran").exists()


def test_an_existing_environment(plan):
    site = "old/lib/python3.8/site-packages"
    files = {
        f"old/conda-meta/{name}.json": "{}"
        for name in (
            "python-3.8.5-h7_1",
            "cudatoolkit-10.1.243-h6_0",
            "zlib-1.2-h0_0",
            "ffmpeg-4.3-h0_0",
            "tqdm-4.5-py_0",
        )
    }
    for name, version in (("tensorflow_gpu", "2.3.1"), ("tqdm", "4.5"), ("numpy", "1.21.0")):
        files[f"{site}/{name}-{version}.dist-info/METADATA"] = f"Name: {name}\nVersion: {version}\n"
    planned = plan({**files, "old/bin/python": ""}, "--from", "old/bin/python")
    assert (planned["tensorflow"], planned["python"]) == ("2.3.1", "3.8")
    assert (added(planned), planned["conda"][2:]) == (["numpy", "tqdm==4.5"], ["ffmpeg=4.3"])


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (
            {"requirements.txt": "tqdm\nnumpy pandas\n"},
            "requirements.txt:2: 'numpy pandas' is not a",
        ),
        ({"requirements.txt": "--exec rm\n"}, "requirements.txt:1: '--exec' is not an option"),
        ({"requirements.txt": "a @ https://${HOST}/a.whl"}, "has a variable"),
        ({"requirements.txt": "\n-r gone.txt"}, "requirements.txt:2: it includes 'gone.txt'"),
        (
            {"requirements.txt": "-r a.txt", "a.txt": "-r requirements.txt"},
            "requirements.txt -> a.txt -> requirements.txt",
        ),
        ({"requirements.txt": "#" * 2**20 + "\n"}, "over the limit of 1 MiB"),
        ({"requirements.txt": "a\n" * 10_001}, "over the limit of 10000"),
        (
            {"environment.yml": "dependencies:\n  - a\n - b\n"},
            "environment.yml:3: this is not valid YAML",
        ),
        (
            {"environment.yml": "dependencies:\n  - pip\n    - tqdm\n"},
            "environment.yml:2: 'pip - tqdm' is not",
        ),
        (
            {"environment.yml": "dependencies: [a]\ndependencies: [b]"},
            "environment.yml:2: dependencies is given a second",
        ),
        ({"environment.yml": "dependencies: " + "[" * 5000}, "not valid YAML"),
        (
            {"pyproject.toml": '[project]\ndependencies = "a"'},
            "pyproject.toml:2: project.dependencies must be a list",
        ),
        ({"pyproject.toml": '[dependency-groups]\na = [{include-group = "a"}]'}, "includes itself"),
        ({"setup.cfg": "[options]\nstray"}, "setup.cfg:2"),
        ({"setup.py": "\nsetup("}, "setup.py:2"),
        ({"notes.md": ""}, "nothing to read"),
    ],
)
def test_a_bad_file_gets_its_line_and_cause(plan, files, said):
    assert said in plan(files, status=2)["message"]


def test_a_long_file_is_locked_as_tfenv_toml_and_read_back(plan, project, matrix):
    from tfenv.commands.context import Context
    from tfenv.request.options import Options
    from tfenv.request.specfile import read_spec_file, render_spec_file, request_digest

    lines = "".join(f"package-{n}==1.{n}\n" for n in range(5000))
    assert len(plan({"requirements.txt": f"tensorflow\n{lines}"})["pip"]) == 5001
    request, path = Context(Options(from_paths=["."])).request, project / "tfenv.toml"
    path.write_bytes(render_spec_file(request, path))
    assert request_digest(read_spec_file(path, matrix)) == request_digest(request)


PIECES = st.sampled_from(
    [
        *"\n\n\n \t=#@;:,[]{}'\"-\\./*<>~^|é$",
        "tensorflow",
        "python",
        "pip",
        "2.8",
        "-e ",
        "-f ",
        "git+https://h/",
        "file:",
        "dependencies",
        "sys_platform",
        "==",
        "x",
    ]
)


@given(
    st.sampled_from(list(SAMPLES)),
    st.integers(0, 200),
    st.integers(0, 4),
    st.lists(PIECES, max_size=6),
)
def test_a_damaged_file_is_read_or_refused_and_never_crashes(
    tmp_path_factory, matrix, name, at, cut, pieces
):
    folder = tmp_path_factory.mktemp("damaged")
    text, at = SAMPLES[name], at % len(SAMPLES[name])
    (folder / name).write_text(text[:at] + "".join(pieces) + text[at + cut :], encoding="utf-8")
    with contextlib.suppress(TfenvError):
        found = Importer([folder / name], [], folder, matrix, [Platform.LINUX]).interpret(
            None, None, []
        )
        assert all(normalised(need.text) == need.text for need in found.needs)


def test_dependency_groups_include_each_other_up_to_a_limit(plan):
    def chain(length):
        twice = '{{include-group = "g-{0}"}}, {{include-group = "g-{0}"}}'
        rows = (f"g-{n} = [{twice.format(n + 1)}]" for n in range(length))
        return {
            "pyproject.toml": "\n".join(["[dependency-groups]", *rows, f'g-{length} = ["tqdm=4"]'])
        }

    assert added(plan(chain(40), "--extra", "g-0")) == ["tqdm==4"]
    assert "limit of 50 includes" in plan(chain(51), status=2)["message"]


def test_an_include_that_is_written_as_an_address(plan):
    conda = "dependencies:\n  - pip\n  - pip:\n    - -r file:more.txt\n"
    assert (
        plan({"environment.yml": conda, "more.txt": "tensorflow==2.4.1"})["tensorflow"] == "2.4.1"
    )


def test_alternatives_in_conda_s_and_poetry_s_versions(plan, project):
    conda = {"environment.yml": "dependencies:\n  - python=3.8|3.9\n  - tensorflow\n"}
    assert plan(conda)["python"] == "3.9"
    (project / "environment.yml").unlink()
    poetry = '[tool.poetry.dependencies]\ntensorflow = "~2.9"\nnumpy = "^1.21 || ^2"\n'
    assert plan({"pyproject.toml": poetry})["tensorflow"].startswith("2.9.")


def test_an_environment_file_that_only_lists_packages(plan):
    planned = plan({"environment.yml": "# needs: these\ntensorflow==2.4.1\ntqdm"}, "--cpu")
    assert planned["tensorflow"] == "2.4.1" and "tqdm" in planned["pip"]


@pytest.mark.parametrize("broken", ["name: a\n", "- tqdm\n"])
def test_a_broken_list_names_the_others_in_its_folder(plan, broken):
    error = plan({"environment.yml": broken, "requirements.txt": "tensorflow"}, status=2)
    assert "no list of dependencies" in error["message"]
    assert "--from another list: requirements.txt" in error["hints"][-1]
    assert "tensorflow" in plan({}, "--from", "requirements.txt", "--cpu")
