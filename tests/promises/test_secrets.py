"""A secret that is planted in any input is found in no output and no file."""

import json
import shutil
import string
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.files import holders, put
from tfenv.base.credentials import bare_address, has_credentials, without_credentials

WORDS = st.text(string.ascii_letters + string.digits, max_size=30).filter(
    lambda word: "HOST" not in word and "PATH" not in word
)
# Each piece of a secret begins with the mark, so that a part of one is found too.
MARK = "Zq7"
TOKENS = WORDS.map(lambda word: f"{MARK}0123456789abc{word}")
PASSWORDS = st.builds(f"{MARK}{{}}{{}}{MARK}{{}}".format, WORDS, st.sampled_from("/#@?:%+="), WORDS)
KEYS = st.sampled_from(["token", "private_token", "access_token", "sig", "X-Amz-Signature", "key"])
# Addresses with HOST and PATH still to fill in.
ADDRESSES = st.one_of(
    st.builds("http://me:{}@HOST/PATH".format, PASSWORDS | TOKENS),
    st.builds("http://{}@HOST/PATH".format, TOKENS),
    st.builds("http://HOST/t/{}/PATH".format, TOKENS),
    st.builds("http://HOST/PATH?a=1&{}={}".format, KEYS, TOKENS),
)
WHEEL = "simple/extra/extra-1.0-py3-none-any.whl"
# The path in the address, and the files, flags or variables that hold it as {}.
INPUTS = {
    "requirement": (WHEEL, {"requirements.txt": "extra @ {}"}),
    "bad line": (WHEEL, {"requirements.txt": "our-models @ {} v1.2 !"}),
    "editable": ("a.git", {"requirements.txt": "-e git+{}#egg=a"}),
    "include": ("base.txt", {"requirements.txt": "-r {}"}),
    "index line": ("simple", {"requirements.txt": "--extra-index-url {}\nextra"}),
    "links line": ("simple/extra", {"requirements.txt": "-f {}\nextra"}),
    "channel": ("conda/conda-forge", {"environment.yml": "channels: ['{}']\ndependencies: [pip]"}),
    "explicit": ("conda/noarch/a-1-0.conda", {"environment.txt": "@EXPLICIT\n{}"}),
    "pyproject": (WHEEL, {"pyproject.toml": '[project]\ndependencies = ["extra @ {}"]'}),
    "poetry": (WHEEL, {"pyproject.toml": '[tool.poetry.dependencies.extra]\nurl = "{}"'}),
    "pipfile": ("simple", {"Pipfile": '[[source]]\nurl = "{}"\n[packages]\nextra = "*"'}),
    "setup": (WHEEL, {"setup.py": "setup(install_requires=['extra @ {}'])"}),
    "pip.conf": ("simple", {"~/.config/pip/pip.conf": "[global]\nindex-url = {}"}),
    "condarc": ("conda", {"~/.condarc": "channel_alias: '{}'"}),
    "uv.toml": ("simple", {"~/.config/uv/uv.toml": 'extra-index-url = ["{}"]'}),
    "--with": (WHEEL, {"--with": "extra @ {}"}),
    "--channel": ("conda/conda-forge", {"--channel": "{}"}),
    "--index-url": ("simple", {"--index-url": "{}"}),
    "--mirror": ("", {"--mirror": "{}"}),
    "--wheel": ("tensorflow-2.22.0-py3-none-any.whl", {"--wheel": "{}"}),
    "index": ("simple", {"$PIP_EXTRA_INDEX_URL": "{}"}),
    "proxy": ("", {"$HTTP_PROXY": "{}"}),
}


def filled(address, registry, path):
    return address.replace("HOST", registry.url.removeprefix("http://")).replace("PATH", path)


@pytest.mark.parametrize("kind", INPUTS)
@settings(max_examples=max(2, settings().max_examples // 100))
@given(address=ADDRESSES)
def test_in_any_input(tfenv, registry, project, tmp_path, kind, address):
    registry.add_wheel("extra", "1.0")
    path, inputs = INPUTS[kind]
    flags, written = [], []
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("UV_HTTP_RETRIES", "0")
        for name, form in inputs.items():
            text = form.replace("{}", filled(address, registry, path))
            if name.startswith("--"):
                flags = [name, text]
            elif name.startswith("$"):
                patch.setenv(name[1:], text)
            else:
                written.append(put(Path(name).expanduser(), text + "\n"))
                flags = [] if name.startswith("~") else ["--from", name]
        if kind in ("pip.conf", "condarc"):
            patch.delenv("UV_DEFAULT_INDEX" if kind == "pip.conf" else "CONDA_CHANNEL_ALIAS")
        commands = [
            ["plan", *flags],
            ["plan", *flags, "--json"],
            ["lock", *flags, "-v"],
            ["export"],
        ]
        outcomes = [tfenv(*command) for command in commands]
    for outcome in outcomes:
        assert MARK not in outcome.said and "internal" not in outcome.said, outcome.said
    for file in written:
        file.unlink()
    assert holders(project, MARK) == []
    shutil.rmtree(project / "envs", ignore_errors=True)


@given(address=ADDRESSES)
def test_in_a_log(tfenv, address):
    address = address.replace("HOST", "pkgs.example.org").replace("PATH", "conda-forge/noarch")
    put("log.txt", f"CondaHTTPError: HTTP 000 CONNECTION FAILED for url <{address}>\n")
    assert MARK not in tfenv("explain", "log.txt", "--json").said


@given(address=ADDRESSES, before=st.sampled_from(["", "a @ git+", "at <", "'"]))
def test_only_the_secret_is_taken_out(address, before):
    address = address.replace("HOST", "pkgs.example.org").replace("PATH", "team/x")
    masked = without_credentials(json.dumps(before + address))
    assert MARK not in masked and "pkgs.example.org" in masked
    assert bare_address(address).removesuffix("?a=1") == "http://pkgs.example.org/team/x"


@pytest.mark.parametrize(
    "address",
    [
        "https://files.example.org/packages/source/t/tflearn/tflearn-0.3.tar.gz",
        "git+https://git.example.org/t/models.git@v1.2#egg=models",
        "git+ssh://git@git.example.org/team/models.git@main",
        "https://git.example.org:8443/a/b@v1/archive.zip?ref=main",
        "file:///home/me@lab/t/wheels",
    ],
)
def test_a_plain_address_is_no_secret(address):
    assert (has_credentials(address), bare_address(address)) == (False, address)
