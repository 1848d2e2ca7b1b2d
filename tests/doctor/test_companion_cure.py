"""The error is that of tensorflow-io 0.37.1 on TensorFlow 2.19.1, with shorter paths."""

import pytest

from tests.faults.test_reasoning import SITE, traceback

LIBRARY = f"{SITE}/tensorflow_io/python/ops/libtensorflow_io.so"
ERROR = (
    f"NotImplementedError: unable to open file: libtensorflow_io.so, from paths: ['{LIBRARY}']\n"
    f"caused by: ['{LIBRARY}: undefined symbol: _ZN3tsl7strings13safe_strtou64ESt17basic_string']"
)
RAISER = ("tensorflow_io/python/ops/__init__.py", "raise NotImplementedError(")


@pytest.fixture
def findings(env, project, tfenv):
    def run(command, tensorflow, companion):
        env.add_tensorflow(tensorflow)
        env.add("tensorflow-io", companion)
        log = traceback(ERROR, "resample(x)", RAISER)
        (project / "log").write_text(log.replace(SITE, str(env.site)))
        found = tfenv(*command.split(), str(env.prefix), "--json").json["findings"]
        return [each for each in found if each["severity"] != "harmless"]

    return run


@pytest.mark.parametrize("command", ["explain log", "doctor --no-import"])
def test_tensorflow_moves_where_no_version_is_made_for_the_release(findings, command):
    (finding,) = findings(command, "2.19.1", "0.37.1")
    assert "0.37.1 is made for TensorFlow 2.16, and this is 2.19.1" in finding["message"]
    assert finding["command"].endswith("--tf 2.16")


def test_the_companion_moves_where_one_is(findings):
    (finding,) = findings("explain log", "2.15.1", "0.37.1")
    assert finding["command"].endswith('--with "tensorflow-io>=0.36,<0.37"')


def test_no_move_is_offered_for_a_pair_that_is_made_for_each_other(findings):
    (finding,) = findings("explain log", "2.16.2", "0.37.1")
    assert "--tf" not in finding["command"] and "--with" not in finding["command"]


def test_the_plan_says_what_is_known_to_fail(tfenv):
    planned = tfenv("plan", "--cpu", "--tf", "2.19", "--with", "tensorflow-io", "--json").json
    assert "compiled operations seldom load" in str(planned["warnings"])
