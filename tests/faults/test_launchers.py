"""What runs a program, and how many copies it runs, does not change the answer."""

import random
import textwrap

import pytest

from tests.faults.test_reasoning import NO_GPU, traceback
from tests.support.failing import failure_of_program

IN_KERAS = ("keras/engine/training.py", "return self._standardize_user_data(x, y)")
LOGS = {
    "own": traceback("NameError: name 'layers' is not defined"),
    "unknown": traceback("ValueError: Decay does not support a factor >= 1.0.", "fit()", IN_KERAS),
    "by its line": traceback("KeyError: 0", "model.get_config()[0]['class_name']"),
    "guess": traceback(
        "TypeError: len is not well defined for symbolic Tensors. (ones:0)",
        "len(tf.ones(3))",
        ("tensorflow_core/python/framework/ops.py", '"shape information.".format(self.name))'),
    ),
    "message": "Unknown: Failed to get convolution algorithm.\n",
    "own message": "Invalid argument: indices[0] = [0,9] is out of bounds: need 0 <= index < [3,6]\n",
    "installer": "error: distribution tensorflow==2.8.1 can't be installed because it doesn't have "
    "a source distribution or wheel for the current platform\n",
}
TRACEBACKS = [name for name, log in LOGS.items() if log.startswith("Traceback")]
REPORTS = [
    "Error: Process completed with exit code 1.",
    "srun: error: gpu01: task 0: Exited with exit code 1",
    "make: *** [Makefile:3: train] Error 1\n\n##[error]Process completed with exit code 2.",
    "ERROR conda.cli.main_run:execute(125): `conda run python train.py` failed.",
    'ERROR: failed to solve: process "/bin/sh -c python a.py" did not complete: exit code: 1',
    "(gpu) ada@gpu01:~/python-3.9$ ",
    r"(tf-gpu) C:\Users\ada\gpu>",
]


def answer(explanation):
    causes = [finding.code for finding in explanation.findings if finding.is_cause]
    return explanation.verdict, causes, explanation.error.line


@pytest.mark.parametrize("report", REPORTS)
@pytest.mark.parametrize("name", LOGS)
def test_a_report_of_the_end_is_no_part_of_the_error(explained, name, report):
    assert answer(explained(f"{LOGS[name]}{report}\n")) == answer(explained(LOGS[name]))


@pytest.mark.parametrize("before", ["", "Epoch 1/3\n", NO_GPU])
def test_a_report_of_the_end_is_the_error_where_nothing_tells_why(explained, before):
    assert answer(explained(before + REPORTS[0])) == ("unrecognised", [], REPORTS[0])


@pytest.mark.parametrize("name", LOGS)
def test_the_same_failure_in_two_runs(explained, name):
    assert answer(explained(LOGS[name] * 2)) == answer(explained(LOGS[name]))


@pytest.mark.parametrize("ending", ["\r", "\r\r\n"])
@pytest.mark.parametrize("name", TRACEBACKS)
def test_other_endings_of_lines(explained, name, ending):
    assert explained(LOGS[name].replace("\n", ending)) == explained(LOGS[name])


def interleaved(log, processes, chance):
    waiting = [log.splitlines(keepends=True) for _ in range(processes)]
    lines = []
    while waiting := [each for each in waiting if each]:
        lines.append(chance.choice(waiting).pop(0))
    return "".join(lines)


@pytest.mark.parametrize("processes", [2, 3, 8])
@pytest.mark.parametrize("name", TRACEBACKS)
def test_processes_that_write_at_once(explained, name, processes):
    alone, chance = explained(LOGS[name]), random.Random(processes)
    for _ in range(8):
        log = interleaved(LOGS[name], processes, chance)
        together = explained(log)
        assert (answer(together), together.frames) == (answer(alone), alone.frames), log
        assert together.error.line in log.splitlines()[together.error.number - 1]


def test_a_real_traceback_from_several_processes(explained, tmp_path):
    log = failure_of_program("import json\ndef read():\n    json.loads('{')\nread()\n", tmp_path)
    assert explained(interleaved(log, 4, random.Random(0))).frames[-1] == explained(log).frames[-1]


def test_other_output_among_the_frames_is_kept(explained):
    start, frame, source, error = LOGS["own"].splitlines()
    lacks = "E tensorflow/cuda_driver.cc:271] failed call to cuInit: CUDA_ERROR_NO_DEVICE"
    explanation = explained("\n".join([start, start, frame, lacks, frame, source, error]))
    assert explanation.frames == explained(LOGS["own"]).frames
    assert any("cuInit" in finding.line for finding in explanation.findings)


@pytest.mark.parametrize(
    ("report", "code"),
    [
        ("Process finished with exit code 132 (interrupted by signal 4: SIGILL)", "cpu-no-avx"),
        ("slurmstepd: error: Detected 1 oom-kill event(s) in StepId=41.batch", "out-of-memory"),
    ],
)
def test_a_report_that_names_the_cause(explained, report, code):
    assert explained(f"error: no cached copy\n{report}").findings[0].code == code


CAUSED = "\nThe above exception was the direct cause of the following exception:\n\n"
# As these tools wrote them, around an error of another text.
WRAPPED = {
    "tenacity": "{log}"
    + CAUSED
    + traceback(
        "tenacity.RetryError: RetryError[<Future at 0x7f41 state=finished raised TypeError>]",
        "train()",
        ("tenacity/__init__.py", "raise retry_exc from fut.exception()"),
    ),
    "optuna": "{log}[W 2026-01-02 13:15:59,606] Trial 1 failed with value None.\n"
    + traceback(
        "ValueError: No trials are completed yet.",
        "print(study.best_params)",
        ("optuna/storages/_in_memory.py", 'raise ValueError("No trials are completed yet.")'),
    ),
}


@pytest.mark.parametrize("tool", WRAPPED)
@pytest.mark.parametrize("name", TRACEBACKS)
def test_a_tool_that_reports_the_failure_as_its_own_error(explained, name, tool):
    assert answer(explained(WRAPPED[tool].format(log=LOGS[name]))) == answer(explained(LOGS[name]))


@pytest.mark.parametrize(
    "form",
    [
        "Training failed: {error!r}",
        "{error!r}",
        'RuleException:\nTypeError in file "/p/Snakefile", line 5:\n{error}\n'
        '  File "/p/Snakefile", line 5, in __rule_predict\n'
        "Exiting because a job execution failed.\nWorkflowError:\nAt least one job did not complete.",
    ],
)
def test_an_error_without_its_traceback(explained, form):
    error = TypeError("<lambda>() got an unexpected keyword argument 'dtype'")
    plain = explained(f"TypeError: {error}")
    shown = explained(form.format(error=error))
    assert plain.findings
    assert [each.message for each in shown.findings] == [each.message for each in plain.findings]
    assert shown.error.line.endswith(plain.error.line)


def test_a_line_of_source_that_makes_an_error_is_not_one(explained):
    source = "if old: raise ImportError('No module named tensorflow')"
    log = traceback("KeyError: 'name'", source).replace("    if", "if")
    assert explained(log).verdict == "program"


def test_a_quoted_error_is_not_laid_on_the_package_that_quotes_it(explained):
    inner = traceback(
        "AttributeError: module 'tinylog' has no attribute 'setup'", "tinylog.setup()"
    )
    outer = traceback(
        "ray.exceptions.ActorDiedError: The actor died in its creation task",
        "ray.get(task)",
        ("ray/_private/worker.py", "raise value"),
    )
    assert explained(outer + inner.partition("\n")[2]).verdict == "unrecognised"


def test_buffered_output_below_the_error_does_not_make_it_one_of_the_gpu(explained):
    assert explained(NO_GPU + LOGS["own"] + "Num GPUs Available:  0\n").verdict == "program"


@pytest.mark.parametrize(
    "prefix",
    [
        "[2026-01-02, 10:00:01 UTC] {subprocess.py:93} INFO - ",
        "Jan 05 10:00:01 gpu01 python[123]: ",
        "2026-01-02T10:00:00.123456+00:00 app[web.1]: ",
        "2026-01-02T10:00:00.123456789Z stderr F ",
        "Jan 5 10:00:01 AM  ",
        "12.34 ",
        "Step #1: ",
        " 0: ",
        "31.4s\t12\t",
        "remote: ",
    ],
)
def test_a_prefix_in_a_log_without_frames(explained, prefix):
    log = (
        "PackagesNotFoundError: The following packages are not available from current channels:\n"
        "\n  - opencv-python\n"
    )
    plain = explained(log).findings[0]
    assert "opencv-python" in plain.message
    assert explained(textwrap.indent(log, prefix, lambda line: True)).findings[0] == plain
