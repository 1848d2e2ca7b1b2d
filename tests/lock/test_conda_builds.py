"""conda-forge's 2.19.1 for CUDA, on a loopback channel, with the dependencies of its recipe."""

import json
import sys

import pytest
from packaging.version import Version

from tests.support.needs import require
from tests.support.registry import PYTHON
from tfenv.base.values import Platform
from tfenv.lock.lockfile import read_lock
from tfenv.lock.suitability import objections
from tfenv.machine.model import Machine
from tfenv.request.spec import Spec

PY = f"py{sys.version_info.major}{sys.version_info.minor}"
LEVELS = {1: "x86_64", 2: "x86_64_v2", 3: "x86_64_v3"}


@pytest.fixture
def publish(registry):
    require(Version(PYTHON) <= Version("3.12"), "a Python that this build exists for")
    for level, name in LEVELS.items():
        needs = [f"__archspec 1.* {name}"]
        registry.add_conda(
            "_x86_64-microarch-level", str(level), f"3_{name}", needs, subdir="noarch"
        )
    registry.add_conda("cuda-version", "12.8", subdir="noarch")
    registry.add_conda("cuda-nvcc-tools", "12.8.93", depends=["cuda-version >=12.8,<12.9.0a0"])
    registry.add_conda("cudnn", "9.10.2.21", depends=["__glibc >=2.28,<3.0.a0"])

    def add(number, *more):
        build, level = f"cuda128{PY}h0_{number}", 1 + number % 100 // 25
        needs = ["__cuda", "__glibc >=2.17,<3.0.a0", f"_x86_64-microarch-level >={level}"]
        needs += ["python", "cuda-nvcc-tools", "cuda-version >=12.8,<13", "cudnn >=9.10,<10", *more]
        registry.add_conda("tensorflow-base", "2.19.1", build, needs, number=number)
        needs = ["__cuda", "python", f"tensorflow-base 2.19.1 {build}"]
        registry.add_conda("tensorflow", "2.19.1", build, needs, number=number)

    return add


def locked(project):
    (path,) = project.glob("envs/*/tfenv.lock")
    return read_lock(path).sections[Platform.LINUX]


def build_number(project):
    return next((p.build_number for p in locked(project).conda if p.name == "tensorflow"), None)


def test_an_rtx_50_gets_it_with_each_engine(engine, publish, lock, project):
    for number in (200, 203, 250, 253):
        publish(number)
    lock("--gpu", "RTX 5090", "--driver", "580.95.05")
    assert build_number(project) == 253


@pytest.mark.parametrize(("card", "driver"), [("B200", "580.95.05"), ("H100", "535.104.05")])
def test_build_250_is_build_200_again(publish, lock, project, card, driver):
    publish(201)
    publish(250)
    lock("--gpu", card, "--driver", driver)
    assert build_number(project) == 201


def test_a_lock_keeps_its_build_when_a_later_one_appears(publish, lock, project, registry):
    publish(251)
    lock("--gpu", "B200")
    publish(253)
    registry.add_wheel("tqdm", "4.0")
    lock("--with", "tqdm")
    assert build_number(project) == 251


def test_an_older_processor_gets_the_build_for_it_and_refuses_the_other(
    publish, lock, project, matrix
):
    publish(203)
    publish(253)
    old = Machine(platform=Platform.LINUX, cpu_level=2)
    lock("--gpu", "B200")
    assert "x86-64-v3" in objections(locked(project), Spec(), old, matrix)[0]
    card = {"name": "B200", "compute_capability": "10.0"}
    described = {"platform": "linux-64", "cpu_level": 2, "gpus": [card]}
    (project / "old.json").write_text(json.dumps(described))
    lock("--machine", "old.json")
    lock("--upgrade")
    assert (build_number(project), objections(locked(project), Spec(), old, matrix)) == (203, [])


def test_a_build_that_does_not_solve_gives_way_to_the_next(publish, lock, project):
    publish(203)
    publish(253, "libgone")
    assert "h0_253 depends on cannot be had" in lock("--gpu", "B200").said
    assert build_number(project) == 203


def test_where_none_solves_the_next_release_is_taken_or_the_cause_is_given(publish, lock, project):
    publish(253, "libgone")
    error = lock("--gpu", "RTX 5090", "--source", "conda", "--tf", "2.19", "--json", status=1).json
    assert (error["error"]["code"], "libgone" in error["error"]["message"]) == (
        "conda-conflict",
        True,
    )
    plan = lock("--gpu", "RTX 5090", "--json").json["plan"]
    assert (plan["tensorflow"], plan["source"]) == ("2.22.0", "pip")
    assert "build-missing" in [warning["code"] for warning in plan["warnings"]]
