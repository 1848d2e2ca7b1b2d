"""Calls that a later version refuses, on the tracebacks that tools/behaviours.py has kept."""

import json
from pathlib import Path

import pytest

from tests.faults.test_reasoning import traceback
from tfenv.faults.behaviours import load_behaviours
from tfenv.matrix.load import shipped_matrix

RECORDED = json.loads((Path(__file__).parents[1] / "data/behaviours.json").read_text())
ROWS = load_behaviours(shipped_matrix().folder)
NOT_A_NUMBER = "ValueError: could not convert string to float: 'x'"


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row.package}-{row.since}")
def test_each_real_traceback_gets_the_version_before_and_the_new_form(explained, row):
    explanation = explained(RECORDED[row.example])
    finding = explanation.findings[0]
    assert (explanation.verdict, finding.change) == ("environment", row.change)
    assert row.instead in finding.advice


def test_a_common_message_counts_only_with_its_line(explained):
    assert explained(traceback(NOT_A_NUMBER, "table.corr()")).verdict == "environment"
    assert explained(traceback(NOT_A_NUMBER, "float(text)")).verdict == "program"


def test_a_version_from_before_the_change_is_not_blamed(explained, explained_in):
    log = traceback(NOT_A_NUMBER, "table.corr()")
    assert explained_in(log, pandas="2.2.3").verdict == "environment"
    assert explained_in(log, pandas="1.5.3").verdict == "program"
    in_python = RECORDED["import math; math.factorial(3.0)"]
    assert explained(f"Python 3.8.10\n{in_python}").verdict == "program"


def test_too_many_arguments_for_a_method_that_never_took_them(explained):
    error = "TypeError: {}() takes from 1 to 2 positional arguments but 3 were given"
    assert explained(error.format("DataFrame.reset_index")).verdict == "environment"
    assert explained(error.format("NDFrame.head")).verdict != "environment"
