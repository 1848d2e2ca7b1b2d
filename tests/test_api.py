"""Each public function, called as a program would call it: with a root, and printing nothing."""

import json

import pytest

import tfenv as api
from tests.support.registry import PYTHON
from tfenv.commands import plan
from tfenv.errors import BadInput, NoSolution
from tfenv.lock import added_packages
from tfenv.progress import Progress
from tfenv.request.builder import RequestBuilder
from tfenv.solve import solver


class Steps(Progress):
    def __init__(self):
        self.texts = []

    def step(self, text):
        self.texts.append(text)


@pytest.fixture
def root(tfenv, tmp_path, capsys):
    """Another folder than the working one."""
    (tmp_path / "other").mkdir()
    yield tmp_path / "other"
    assert capsys.readouterr() == ("", "")


@pytest.fixture
def created(root, registry):
    return api.create_environment(api.Options(name="lab", python=PYTHON), root, verify=False)


def as_json(result):
    return json.loads(json.dumps(result.to_json()))


def test_every_public_name_can_be_imported():
    assert [getattr(api, name).__name__ for name in api.__all__] == api.__all__


def test_inspect_machine(root):
    machine = api.inspect_machine(api.Options(gpus=["T4"], driver="550.54.14"))
    assert as_json(machine)["gpus"][0]["compute_capability"] == "7.5"
    assert api.inspect_machine().gpus == ()


def test_plan_environment(root):
    planned = api.plan_environment(api.Options(gpus=["T4"], tf="2.10"), root)
    assert as_json(planned)["tensorflow"] == "2.10.1"
    with pytest.raises(NoSolution) as refusal:
        api.plan_environment(api.Options(gpus=["RTX 3090"], tf="1.15"), root)
    assert (refusal.value.code, refusal.value.exit_code) == ("cuda-too-old", 1)


def test_one_value_counts_as_a_list_of_one(root):
    planned = api.plan_environment(api.Options(with_packages="pandas", gpus="T4"), root)
    assert (planned.request.spec.packages, planned.target.accelerator) == (("pandas",), "cuda")


def test_lock_environment(root, registry):
    options, steps = api.Options(name="lab", python=PYTHON), Steps()
    with pytest.raises(api.TfenvError, match="not current"):
        api.lock_environment(options, root, check=True)
    written = as_json(api.lock_environment(options, root, progress=steps))["written"]
    assert written == sorted(path.name for path in (root / "envs/lab").iterdir())
    assert steps.texts[0].startswith("Chose TensorFlow 2.22.0")
    assert api.lock_environment(options, root, check=True).changed == {}


def test_create_environment(created, root):
    assert (created.ok, created.built, created.prefix) == (True, True, root / ".envs/lab")
    assert as_json(api.create_environment(root=root, verify=False))["built"] is False


def test_verify_environment(created, root):
    report = as_json(api.verify_environment("lab", root))
    assert (report["ok"], report["verdict"]) == (False, "failed")
    assert "only a name" in report["cause"]
    with pytest.raises(BadInput, match="no environment named other"):
        api.verify_environment("other", root)


def test_diagnose_environment(created, root):
    diagnosis = as_json(api.diagnose_environment("lab", root, with_import=False))
    assert (diagnosis["tensorflow"], diagnosis["prefix"]) == (
        "2.22.0",
        str(created.prefix.resolve()),
    )


def test_explain_log(root):
    (root / "log").write_text("Could not load dynamic library 'libcudnn.so.8'; dlerror: none\n")
    assert as_json(api.explain_log(root / "log"))["findings"][0]["code"] == "cuda-library-missing"
    with pytest.raises(BadInput):
        api.explain_log(root / "no log")


def test_create_builds_its_request_once_and_solves_once(root, registry, monkeypatch):
    calls = []

    def counted(function):
        return lambda *arguments: calls.append(function.__name__) or function(*arguments)

    monkeypatch.setattr(RequestBuilder, "build", counted(RequestBuilder.build))
    for module in (plan, added_packages, solver):
        monkeypatch.setattr(module, "solve", counted(module.solve))
    api.create_environment(api.Options(python=PYTHON), root, verify=False)
    assert calls == ["build", "solve"]
