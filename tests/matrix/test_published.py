from pathlib import Path

import pytest

from tests.support.files import imports, pins
from tests.support.registry import PYTHON, make_wheel

TAG = f"cp{PYTHON.replace('.', '')}-none-manylinux_2_27_x86_64"
CONFIG = "tensorflow/include/cuda/cuda_config.h"
INFO = "tensorflow/python/platform/build_info.py"
WINDOWS_1_9 = {
    INFO: "is_cuda_build = True\ncuda_version_number = '9.2'\ncudnn_version_number = '7'\n"
}
LINUX_1_9 = {
    CONFIG: '#define TF_CUDA_CAPABILITIES CudaVersion("5.2"),CudaVersion("6.1")\n#define TF_CUDA_VERSION "9.2"\n#define TF_CUDNN_VERSION "7"\n'
}
ONLY_LINKS = {"tensorflow/libtensorflow_framework.so": "\0libcublas.so.9.2\0libcudnn.so.7\0"}
NEW = {
    CONFIG: '#define TF_CUDA_VERSION "12.8.1"\n#define TF_CUDART_VERSION "12"\n#define TF_CUDNN_VERSION "9"\n#define TF_CUDA_COMPUTE_CAPABILITIES 75, 80, 120\n',
    INFO: "build_info = OrderedDict([('is_cuda_build', True)])",
}


def save_wheel(project, name, version, files, tag):
    file, content = make_wheel(name, version, ["numpy"], {**files, "custom.py": ""}, tag)
    (project / file).write_bytes(content)
    return file


@pytest.mark.parametrize(
    ("files", "tag", "platform", "risky"),
    [
        (WINDOWS_1_9, "cp36-cp36m-win_amd64", "win-64", True),
        (LINUX_1_9, "cp36-cp36m-linux_x86_64", "linux-64", False),
        (ONLY_LINKS, "cp36-cp36m-linux_x86_64", "linux-64", True),
    ],
)
def test_the_plan_follows_the_wheel_s_own_cuda(tfenv, project, files, tag, platform, risky):
    wheel = save_wheel(project, "tensorflow-gpu", "1.9.0", files, tag)
    plan = tfenv(
        "plan", "--wheel", project / wheel, "--gpu", "GTX 1060", "--platform", platform, "--json"
    ).json
    assert (plan["tensorflow"], plan["python"], plan["cuda"], plan["cudnn"]) == (
        "1.9.0",
        "3.6",
        "9.2.148",
        "7.6.5",
    )
    assert plan["pip"][0] == f"tensorflow-gpu @ {wheel}"
    assert any(warning["level"] == "risk" for warning in plan["warnings"]) == risky
    assert (
        tfenv("plan", "--wheel", wheel, "--gpu", "A100", "--platform", platform, "--json").json[
            "error"
        ]["code"]
        == "cuda-too-old"
    )


@pytest.mark.parametrize("by_address", [False, True])
def test_its_hash_is_locked_and_it_installs(create, tfenv, project, registry, by_address):
    wheel = save_wheel(project, "tensorflow", "2.22.0+mine", NEW, TAG)
    if by_address:
        (project / wheel).rename(registry.root / wheel)
    location = f"{registry.url}/{wheel}" if by_address else wheel
    for pin in tfenv("plan", "--wheel", location, "--gpu", "5090", "--json").json["pip"][1:]:
        registry.add_wheel(*pin.split("=="))
    created = create("--wheel", location, "--gpu", "5090")
    assert (created["plan"]["cuda"], imports(created["prefix"], "custom")) == ("12.9.79", True)
    assert pins(project)["tensorflow"]["location"] == location
    assert wheel in (project / "envs/default/environment.yml").read_text()
    if not by_address:
        save_wheel(project, "tensorflow", "2.22.0+mine", {**NEW, "more.py": ""}, TAG)
        assert f"{wheel} has changed" in tfenv("lock", "--check").said


@pytest.mark.parametrize(
    ("wheel", "said"),
    [
        ("missing-1.0.whl", "not the name of a wheel"),
        ("numpy-1.0-cp36-none-win_amd64.whl", "not a build of TensorFlow"),
        ("tensorflow-1.9.0-cp36-none-win_amd64.whl", "There is no file"),
        ("https://me:pw@example.org/t.whl", "holds a password"),
    ],
)
def test_a_bad_wheel(tfenv, wheel, said):
    outcome = tfenv("plan", "--wheel", wheel)
    assert (outcome.status, said in outcome.said) == (2, True)


def test_update_derives_a_new_release_which_ranks_as_a_risk(tfenv, registry):
    extra = [
        f'nvidia-{name}; extra == "and-cuda"'
        for name in ("cudnn-cu12>=9.20.0.48", "cublas-cu12>=12.8.4.1")
    ]
    registry.add_wheel("tensorflow", "2.23.0", extra, NEW, "cp315-cp315-manylinux_2_28_x86_64")
    registry.add_wheel("tensorflow", "2.24.0rc1", extra, NEW, "cp315-cp315-manylinux_2_28_x86_64")
    assert tfenv("matrix", "update", "--json").json["added"][0]["tensorflow"] == "2.23.0"
    assert tfenv("plan", "--gpu", "T4", "--json").json["rejected"][0]["rule"] == "evidence"
    plan = tfenv("plan", "--gpu", "T4", "--tf", "2.23", "--json").json
    assert (plan["python"], plan["cuda"], plan["cudnn"]) == ("3.15", "12.8", "9.20.0.48")
    assert "derived from its wheels, and untested" in str(plan["warnings"])
    assert "no release that is newer" in tfenv("matrix", "update").said


@pytest.fixture
def two_derived(tfenv, registry):
    extra = [f'nvidia-{name}; extra == "and-cuda"' for name in ("cudnn-cu12>=9.20", "new>=1")]
    for version in ("2.23.0", "2.23.1"):
        registry.add_wheel("tensorflow", version, extra, NEW, "cp313-cp313-manylinux_2_28_x86_64")
    return [Path(added["file"]) for added in tfenv("matrix", "update", "--json").json["added"]]


def test_one_derived_release_can_be_deleted_without_the_next(tfenv, two_derived):
    two_derived[0].unlink()
    assert tfenv("plan", "--gpu", "T4", "--tf", "2.23", "--json").json["tensorflow"] == "2.23.1"


def test_a_derived_file_may_name_the_libraries_of_one_that_is_known_now(
    tfenv, two_derived, project
):
    """As the released version wrote them."""
    first, second = two_derived
    second.write_text(
        second.read_text().replace('sets = ["cudnn-for-2.23.1', 'sets = ["cudnn-for-2.23.0')
    )
    assert "cudnn-for-2.23.0" in second.read_text()
    (project / "known.toml").write_text(first.read_text().replace("-for-", "-of-"))
    plan = tfenv("plan", "--gpu", "T4", "--tf", "2.23", "--matrix", "known.toml", "--json")
    assert plan.json["tensorflow"] == "2.23.1"


def test_check_reports_a_difference(tfenv, registry):
    registry.add_wheel("tensorflow", "2.22.0", files=NEW, tag="cp312-cp312-manylinux_2_28_x86_64")
    outcome = tfenv("matrix", "check", "2.22")
    assert outcome.status == 1
    assert all(
        text in outcome.said
        for text in (
            "for Python 3.12",
            "glibc 2.28, not 2.27",
            "CUDA 12.8, not 12.5",
            "no wheel is published",
        )
    )


def test_a_site_adds_its_own_data(tfenv, project):
    (project / "site.toml").write_text(
        'format = 1\nhide = "2.22"\n[sources]\nus = "Our own list"\n[[gpus]]\nevidence = { read = "us" }\nnames."8.9" = ["Lab X9"]\n'
    )
    assert (
        tfenv("plan", "--gpu", "Lab X9", "--matrix", "site.toml", "--json").json["tensorflow"]
        == "2.21.0"
    )
    (project / "site.toml").write_text("format = 1\n[[gpu]]\n")
    assert "site.toml: gpu: unknown key" in tfenv("plan", "--matrix", "site.toml").said


@pytest.mark.real
def test_hiding_2_22_and_recovering_it_from_the_real_index(tfenv, project, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    flags = ("plan", "--gpu", "RTX 4090", "--tf", "2.22.0", "--json")
    shipped = tfenv(*flags).json
    (project / "hide.toml").write_text('format = 1\nhide = "2.22"\n')
    monkeypatch.setenv("TFENV_MATRIX", "hide.toml")
    assert tfenv(*flags).status == 2
    assert "2.22.0" in [
        added["tensorflow"] for added in tfenv("matrix", "update", "--json").json["added"]
    ]
    derived = tfenv(*flags).json
    assert [derived[key] for key in ("python", "cuda", "cudnn")] == [
        shipped[key] for key in ("python", "cuda", "cudnn")
    ]
    assert sorted(derived["pip"]) == sorted(shipped["pip"])
    monkeypatch.delenv("TFENV_MATRIX")
    checked = tfenv("matrix", "check", "2.22", "--json")
    assert checked.json.get("differences") == [], checked.said
