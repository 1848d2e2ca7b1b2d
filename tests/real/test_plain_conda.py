"""The committed files alone, given to programs that know nothing of tfenv."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.registry import PYTHON, Registry, make_wheel
from tfenv.lock.lockfile import read_lock
from tools.examples import ROOT

pytestmark = pytest.mark.real


@pytest.mark.parametrize("program", ["conda", "micromamba"])
def test_environment_yml_builds_from_another_folder(
    tfenv, project, conda_programs, tmp_path, program
):
    """With real Python and pip, and a small wheel in TensorFlow's place; the sweep has the rest."""
    files = {"tensorflow/__init__.py": "import sys\nHOOKED = '_tfenv_startup' in sys.modules\n"}
    files["tensorflow/include/cuda_config.h"] = (
        '#define TF_CUDA_VERSION "12.5"\n#define TF_CUDNN_VERSION "9"\n'
    )
    file, content = make_wheel(
        "tensorflow", "2.22.0", files=files, tag=f"cp{PYTHON.replace('.', '')}-none-linux_x86_64"
    )
    (project / file).write_bytes(content)
    with Registry(tmp_path / "local") as local:
        local.add_conda("python", f"{PYTHON}.99", channel="decoy")
        for pin in tfenv("plan", "--gpu", "T4", "--wheel", file, "--json").json["pip"][1:]:
            local.add_wheel(*pin.split("=="))
        assert (
            tfenv("lock", "--gpu", "T4", "--wheel", file, "--index-url", local.index_url).status
            == 0
        )
        (tmp_path / "condarc").write_text(f"channels:\n  - {local.conda_url}/decoy\n")
        env = {key: value for key, value in os.environ.items() if not key.startswith("PIP_")}
        env |= {
            "CONDARC": str(tmp_path / "condarc"),
            "HOME": str(tmp_path),
            "MAMBA_ROOT_PREFIX": str(tmp_path / "mamba"),
        }
        env |= {"PIP_CONFIG_FILE": os.devnull, "PIP_INDEX_URL": local.index_url}
        if bundle := env.get("SSL_CERT_FILE"):
            env["MAMBA_SSL_VERIFY"] = bundle
        command = [
            conda_programs / program,
            "env",
            "create",
            "-y",
            "-p",
            tmp_path / "env",
            "-f",
            project / "envs/default/environment.yml",
        ]
        subprocess.run(command, cwd=tmp_path, env=env, check=True)
    subprocess.run(
        [tmp_path / "env/bin/python", "-c", "import tensorflow; assert tensorflow.HOOKED"],
        check=True,
    )


@pytest.mark.parametrize(
    ("flags", "platform", "package", "tag"),
    [
        (["--platform", "osx-arm64"], "osx-arm64", "tensorflow-metal", "macosx_12_0_arm64"),
        (["--platform", "linux-aarch64"], "linux-aarch64", "tensorflow", "aarch64"),
    ],
)
def test_other_platforms_lock_from_here(tfenv, project, flags, platform, package, tag):
    assert tfenv("lock", *flags).status == 0
    (section,) = read_lock(project / "envs/default/tfenv.lock").sections.values()
    assert {each.subdir for each in section.conda} <= {platform, "noarch"}
    assert tag in next(each.file for each in section.pip if each.name == package)
    assert not [
        each.file
        for each in section.pip
        if "x86_64" in each.file and "arm64" not in each.file and "universal2" not in each.file
    ]


def test_the_built_wheel_works_outside_the_checkout(tmp_path):
    from uv import find_uv_bin

    env = {**os.environ, "UV_SYSTEM_CERTS": "1"}
    subprocess.run(
        [find_uv_bin(), "build", "-q", "--python", sys.executable, "-o", tmp_path, ROOT],
        env=env,
        check=True,
    )
    (wheel,) = tmp_path.glob("*.whl")
    subprocess.run([sys.executable, "-m", "zipfile", "-e", wheel, tmp_path / "site"], check=True)
    code = "import tfenv; p = tfenv.plan_environment(tfenv.Options(gpus=['T4'])); print(p.situation.matrix.folder)"
    folder = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path / "site", text=True)
    assert Path(folder.strip()) == tmp_path / "site/tfenv/compat_matrix"


@pytest.mark.slow
def test_an_archive_that_does_not_build_moves_the_python(tfenv, project):
    assert tfenv("lock", "--cpu", "--tf", "2.18", "--with", "bunch==1.0.1").status == 0
    (section,) = read_lock(project / "envs/default/tfenv.lock").sections.values()
    assert section.python == "3.10"
