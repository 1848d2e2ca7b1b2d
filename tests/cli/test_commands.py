import os
import shlex
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfenv as package
from tfenv.base.values import shell_word

NO_SOCKETS = """
import sys
def refuse(event, arguments):
    if event.startswith("socket."):
        raise SystemExit(event)
sys.addaudithook(refuse)
from tfenv.cli.app import run
assert run(["plan"]) == 0 and run(["plan", "--gpu", "3090", "--tf", "1.15"]) == 1
heavy = {"httpx", "rich", "rattler", "yaml", "tomlkit", "pydantic", "socket"}
assert not heavy & set(sys.modules), heavy & set(sys.modules)
"""


def python(*arguments, **variables):
    return subprocess.run(
        [sys.executable, *arguments],
        capture_output=True,
        text=True,
        env={**os.environ, **variables},
    )


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("create --gpu 'RTX 3099'", "Did you mean RTX 3090"),
        ("create --tf 2.16.0", "Did you mean 2.16.1?"),
        ("create --tf 2.23", "Did you mean 2.22.0?"),
        ("create --tf two", "is not a TensorFlow version"),
        ("create --tf ''", "is not a TensorFlow version"),
        ("create --python 3.1", "Did you mean 3.10?"),
        ("create ../x", "cannot name an environment"),
        ("lock nul", "cannot name an environment"),
        ("remove ..", "cannot name an environment"),
        ("create --platform linux64", "Did you mean linux-64"),
        ("create --gpu T4 --driver 12.4", "is not a driver such as"),
        ("create --driver 550.54.14", "no GPU to plan for"),
        ("create --glibc new", "is not a glibc version"),
        ("create --gpu T4 --ignore-gpu 1", "numbered 0 to 0"),
        ("create --ignore-rule drivr", "Did you mean driver"),
        ("create --ignore-rule python", "cannot be ignored"),
        ("create --with 'pandas numpy'", "one at a time"),
        ("create --with \"a; os_name != 'x --no-deps'\"", "is not a package requirement"),
        ("create --with tensorflow-gpu", "Give its version with --tf"),
        ("create --without pandas", "not one of the added packages"),
        ("create --source pypi", "The choices are: auto, pip, conda"),
        ("create -c https://user:secret@example.org/x", "An address is not a channel's name"),
        ("create --machine nowhere.txt", "Cannot read nowhere.txt"),
        ("create --timeout 0", "give seconds"),
        ("create --platform win-64", "tfenv lock --platform win-64"),
        ("create --tff 2", "--tf"),
        ("verify nothing", "no environment named nothing"),
        ("verify .", "it has no Python"),
        ("run -- python", "has not been built"),
        ("remove nothing", "no environment named nothing"),
        ("matrix 3.0", "Did you mean 2.22.0?"),
        ("craete", "Did you mean 'create'?"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(tfenv, project, line, said):
    command, *rest = shlex.split(line)
    outcome = tfenv(command, *rest)
    assert (outcome.status, outcome.out, outcome.err.count("error:")) == (2, "", 1)
    assert said in outcome.said
    assert "secret" not in outcome.said
    as_json = tfenv(command, "--json", *rest)
    assert (as_json.status, as_json.json["ok"], set(as_json.json["error"])) == (
        2,
        False,
        {"code", "message", "hints"},
    )
    assert list(project.iterdir()) == []


@given(
    st.sampled_from(
        ["--tf", "--python", "--gpu", "--driver", "--glibc", "--with", "-c", "--why-not"]
    ),
    st.text("0123456789.*=<>~!, vxrtRTX-[];'٣", max_size=12),
)
def test_no_flag_value_causes_a_crash(tfenv, flag, value):
    assert tfenv("plan", "--gpu", "T4", flag, value).status in (0, 1, 2)


@pytest.mark.parametrize(
    "line",
    [
        "plan",
        "plan --gpu 5090",
        "plan --gpu 1080 --driver 430.50",
        "plan --platform win-64 --gpu 3060",
        "plan --gpu K80",
        "plan --platform osx-arm64",
    ],
)
def test_the_preview_is_one_screen(tfenv, project, line):
    lines = tfenv(*line.split()).out.splitlines()
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 80
    assert {"Machine", "Packages", "Download", "Not", "Next"} <= {
        line.split(" ")[0] for line in lines
    }
    assert list(project.iterdir()) == []


def test_with_no_gpu_the_plan_says_so(tfenv):
    assert (
        "There is no NVIDIA GPU, so this is the CPU build. To plan for another machine"
        in tfenv("plan").said
    )


def test_plan_opens_no_socket_and_imports_nothing_heavy(project):
    finished = python("-c", NO_SOCKETS)
    assert finished.returncode == 0, finished.stderr


def test_matrix(tfenv, matrix):
    table = tfenv("matrix").out.splitlines()
    assert max(map(len, table)) <= 80
    assert next(row for row in table if row.startswith("2.10.1")).split()[1:7] == [
        "3.7-3.10",
        "11.2",
        "8.1",
        "450",
        "3.5-8.0",
        "cuda",
    ]
    for release in matrix.releases:
        assert "Sources" in tfenv("matrix", release).out
    assert {"measured", "read"} <= {
        source["how"] for source in tfenv("matrix", "2.10", "--json").json["sources"]
    }


def test_version_and_module(matrix):
    assert (
        python("-m", "tfenv", "--version").stdout
        == f"tfenv {package.__version__} (matrix {matrix.version})\n"
    )


def test_shell_completion():
    completed = python(
        "-m", "tfenv", _TFENV_COMPLETE="complete_bash", COMP_WORDS="tfenv plan --wh", COMP_CWORD="2"
    )
    assert "--why-not" in completed.stdout.split()


@pytest.mark.parametrize("encoding", ["cp1252", "gbk", "ascii"])
def test_a_narrow_console_does_not_crash_it(project, encoding):
    finished = subprocess.run(
        [sys.executable, "-m", "tfenv", "plan", "实验ß😀"[:3]],
        capture_output=True,
        env={**os.environ, "PYTHONIOENCODING": encoding},
    )
    assert (finished.returncode, finished.stderr) == (0, b"")


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8))
def test_offered_words_reach_the_program_unchanged(word):
    assert shlex.split(shell_word(word)) == [word]
