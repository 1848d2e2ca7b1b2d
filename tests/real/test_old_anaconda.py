import os
import re
import shutil
import subprocess

import pytest

from tools.examples import ROOT
from tools.install_engines import install_from_conda_forge


@pytest.mark.real
@pytest.mark.slow
def test_the_manual_installs_tfenv_with_only_an_old_conda(tmp_path):
    install_from_conda_forge(["python=3.7", "conda=4"], tmp_path / "anaconda")
    (lines,) = re.findall(
        r"```sh\n(conda create.*?)```", (ROOT / "docs/start.md").read_text(), re.DOTALL
    )
    left_out = shutil.ignore_patterns(".*", "__pycache__", "tests", "tools")
    unpacked = shutil.copytree(ROOT, tmp_path / "tfenv-main", ignore=left_out)
    env = {**os.environ, "HOME": str(tmp_path), "PATH": f"{tmp_path}/anaconda/bin:{os.defpath}"}
    env.pop("PYTHONPATH", None)
    script = f"{lines}cd && tfenv-tool/bin/tfenv plan"
    said = subprocess.check_output(["bash", "-ec", script], cwd=unpacked, env=env, text=True)
    assert "tfenv create" in said
