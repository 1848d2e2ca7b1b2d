from dataclasses import replace
from pathlib import Path

import pytest
from packaging.version import Version

from tfenv.base.packages import PipPackage
from tfenv.base.values import Platform, parse_driver
from tfenv.lock.lockfile import read_lock
from tfenv.lock.suitability import objections
from tfenv.machine.model import Gpu, Machine
from tfenv.request.spec import Spec

LOCK = Path(__file__).parents[2] / "envs/workstation/tfenv.lock"


@pytest.mark.parametrize(("driver", "is_refused"), [("470.82", True), ("580.95", False)])
def test_libraries_that_a_dependency_s_torch_chose_are_held_to_the_driver(
    matrix, driver, is_refused
):
    section = read_lock(LOCK).sections[Platform.LINUX]
    torch = PipPackage("torch", "2.10.0", "torch-2.10.0-py3-none-any.whl", "0" * 64)
    section = replace(section, cuda="12.8.90", pip=(*section.pip, torch))
    machine = Machine(
        platform=Platform.LINUX, driver=parse_driver(driver), gpus=(Gpu("T4", Version("7.5")),)
    )
    reasons = objections(section, Spec(), machine, matrix)
    assert [driver in reason for reason in reasons] == [True] * is_refused


@pytest.mark.parametrize("has_ptxas", [False, True])
def test_a_cuda_10_lock_needs_a_newer_driver_only_if_it_holds_ptxas(matrix, has_ptxas):
    section = read_lock(LOCK.parents[1] / "gtx1080-tf2.0/tfenv.lock").sections[Platform.LINUX]
    ptxas = ["nvidia-cuda-nvcc-cu11==11.8.89"] * has_ptxas
    section = replace(section, pip_requirements=(*section.pip_requirements, *ptxas))
    card = Gpu("GTX 1080", Version("6.1"))
    machine = Machine(platform=Platform.LINUX, driver=parse_driver("430.50"), gpus=(card,))
    assert bool(objections(section, Spec(), machine, matrix)) == has_ptxas


@pytest.mark.parametrize(("wheel", "is_refused"), [("nvcc-cu11", True), ("nvcc-cu12", False)])
def test_on_windows_an_rtx_50_needs_a_lock_whose_ptxas_knows_it(matrix, wheel, is_refused):
    section = read_lock(LOCK.parents[1] / "gtx1660ti-windows/tfenv.lock").sections[Platform.WINDOWS]
    requirements = [text.replace("nvcc-cu11", wheel) for text in section.pip_requirements]
    card = Gpu("RTX 5090", Version("12.0"))
    machine = Machine(platform=Platform.WINDOWS, driver=parse_driver("581.57"), gpus=(card,))
    reasons = objections(replace(section, pip_requirements=requirements), Spec(), machine, matrix)
    assert ["ptxas 11.8" in reason for reason in reasons] == [True] * is_refused
