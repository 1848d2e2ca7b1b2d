"""The solver is held to what the sweep saw of each build on each architecture."""

import json

import pytest

from tools.sweep.__main__ import RESULTS
from tools.sweep.launch_record import tried_builds
from tools.sweep.launches import CAPABILITIES
from tools.sweep.picture import judged_on

BUILDS = tried_builds(json.loads(RESULTS.read_text()))
# Each is about something that a launch under the stand-in cannot show.
BEYOND_A_LAUNCH = {"cuda-too-old", "cudnn-supports-gpu", "cuda-supports-gpu", "driver"}

each_build = pytest.mark.parametrize("build", BUILDS, ids=lambda b: f"{b.source}-{b.version}")


@each_build
def test_what_failed_is_not_planned(build):
    assert set(build.outcomes) >= set(CAPABILITIES)
    failed = build.with_outcome("fails", "no code")
    assert [capability for capability in failed if judged_on(build, capability).works] == []
    for capability in build.with_outcome("fails in XLA"):
        assert "launch" in [remark.code for remark in judged_on(build, capability).at("risk")]


@each_build
def test_what_launched_is_refused_only_for_what_a_launch_cannot_show(build):
    for capability in build.with_outcome("ran", "launches", "launches from PTX"):
        rules = {remark.code for remark in judged_on(build, capability).at("reject")}
        assert rules <= BEYOND_A_LAUNCH, capability


@each_build
def test_the_slow_first_start_is_announced_exactly_where_there_is_only_ptx(build):
    for capability in build.with_outcome("launches", "launches from PTX"):
        is_warned = "gpu-code" in [remark.code for remark in judged_on(build, capability).remarks]
        assert is_warned == (capability in build.with_outcome("launches from PTX")), capability
