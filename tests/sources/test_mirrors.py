import base64
import os
import re
import shutil
import ssl
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from tests.support.files import SAVED_AS, imports, snapshot
from tests.support.needs import require
from tests.support.registry import Registry, make_wheel
from tfenv.base.textfiles import file_sha256

CONDARC = """\
channels:
- defaults
channel_alias: {site}/anaconda
default_channels:
- {site}/anaconda/pkgs/main
- {site}/anaconda/pkgs/msys2
custom_channels:
{indent}conda-forge: {site}/anaconda/cloud
{indent}bioconda: {site}/anaconda/cloud
show_channel_urls: true
"""


@pytest.fixture
def mirror(registry, tmp_path, monkeypatch):
    """The registry's files on another server, laid out like TUNA, with nothing else configured."""

    def start(**keywords):
        served = stack.enter_context(
            Registry(tmp_path / "mirror", "anaconda/cloud", "pypi/web/simple", **keywords)
        )
        shutil.copytree(registry.conda_root, served.conda_root)
        shutil.copytree(registry.index_root, served.index_root)
        monkeypatch.setenv("TFENV_CACHE_DIR", str(tmp_path / "second cache"))
        for name in ("CONDA_CHANNEL_ALIAS", "UV_DEFAULT_INDEX"):
            monkeypatch.delenv(name)
        registry.requests.clear()
        return served

    with ExitStack() as stack:
        yield start


def write(path, text):
    path = Path.home() / path
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def pip_conf(text):
    write(".config/pip/pip.conf", f"[global]\n{text}\n")


def sources(tfenv, *flags):
    return {
        s["what"]: (s["value"], s["origin"])
        for s in tfenv("plan", *flags, "--json").json["sources"]
    }


def test_a_lock_from_one_index_installs_the_same_through_a_mirror(
    engine, lock, create, mirror, project, registry
):
    lock("--gpu", "T4")
    files, served = snapshot(project / "envs"), mirror()
    assert imports(create("--locked", "--mirror", served.url)["prefix"], "numpy_stub")
    assert (snapshot(project / "envs"), registry.requests) == (files, [])
    lock("--upgrade", "--mirror", served.url)
    assert snapshot(project / "envs") == files


@pytest.mark.parametrize("indent", ["  ", ""], ids=["indented", "as-pasted"])
def test_a_condarc_from_a_mirror_s_help_page(engine, lock, create, mirror, indent):
    served = mirror()
    served.add_conda("unused", "1.0", channel="../pkgs/main")
    write(".condarc", CONDARC.format(site=served.url, indent=indent))
    pip_conf(f"index-url = {served.index_url}")
    said = lock("-c", "conda-forge", "-c", "defaults").said
    assert "Skipping pkgs/msys2" in said
    assert ("lost their indentation" in said) == (not indent)
    assert imports(create()["prefix"], "numpy_stub")


@pytest.mark.parametrize("saved", SAVED_AS)
def test_plan_shows_each_setting_and_offers_to_mirror_pip_too(tfenv, saved):
    site, path = "https://mirrors.tuna.tsinghua.edu.cn", Path.home() / ".condarc"
    path.write_bytes(SAVED_AS[saved]("# 清华\n" + CONDARC.format(site=site, indent="\t")))
    assert sources(tfenv)["conda-forge"] == (f"{site}/anaconda/cloud/conda-forge", str(path))
    assert "To mirror pip too: `tfenv mirrors use tuna`" in tfenv("plan").said


def test_pip_config_file_replaces_the_user_s_own_file_as_in_pip(tfenv, tmp_path, monkeypatch):
    pip_conf("index-url = http://a/")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "chosen.conf"))
    assert sources(tfenv)["PyPI"][0] == "http://a/"
    (tmp_path / "chosen.conf").write_text("[global]\ntimeout = 5\n")
    assert sources(tfenv)["PyPI"] == (None, "default")


def test_what_wins(tfenv, project, monkeypatch):
    steps = [
        (lambda: pip_conf('index-url = "http://a/"  # ours'), "pip.conf"),
        (lambda: monkeypatch.setenv("PIP_INDEX_URL", "http://b/"), "PIP_INDEX_URL"),
        (
            lambda: write(".config/uv/uv.toml", '[[index]]\nurl = "http://c/"\ndefault = true'),
            "uv/uv.toml",
        ),
        (
            lambda: (project / "pyproject.toml").write_text('[tool.uv]\nindex-url = "http://d/"'),
            "pyproject.toml",
        ),
        (lambda: monkeypatch.setenv("UV_DEFAULT_INDEX", "http://e/"), "UV_DEFAULT_INDEX"),
        (lambda: tfenv("mirrors", "use", "ustc"), "tfenv mirrors use"),
        (lambda: monkeypatch.setenv("TFENV_MIRROR", "nju"), "TFENV_MIRROR"),
    ]
    assert sources(tfenv)["PyPI"] == (None, "default")
    for step, origin in steps:
        step()
        address, source = sources(tfenv)["PyPI"]
        assert source.endswith(origin)
        assert re.fullmatch(r"https?://[\w./]+", address)
    assert sources(tfenv, "--mirror", "aliyun")["PyPI"] == (
        "https://mirrors.aliyun.com/pypi/simple",
        "--mirror",
    )
    assert sources(tfenv, "--mirror", "none")["PyPI"][1] == "UV_DEFAULT_INDEX"
    assert "Did you mean tuna?" in tfenv("plan", "--mirror", "tunna").said


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".condarc", "a: [http://u:hunter2@x"),
        (".condarc", "[" * 60000),
        (".config/pip/pip.conf", "index-url = http://u:hunter2@x"),
    ],
    ids=range(3),
)
def test_a_broken_file_is_named_and_not_quoted(tfenv, path, text):
    write(path, text)
    outcome = tfenv("plan", "-v")
    assert (outcome.status, path in outcome.said, "hunter2" in outcome.said) == (2, True, False)


@pytest.mark.parametrize("where", ["address", "netrc", "token"])
def test_credentials_work_and_reach_no_file_or_message(
    engine, tfenv, create, mirror, project, tmp_path, where
):
    served = mirror()
    expected = f"Basic {base64.b64encode(b'me:hunter2').decode()}"

    def guard(handler):
        if "/t/hunter2/" in handler.path:
            handler.path = handler.path.replace("/t/hunter2", "")
        elif handler.headers.get("Authorization") != expected:
            handler.send_error(401)
            return True
        return False

    served.misbehave = guard
    with_password = served.url.replace("//", "//me:hunter2@")
    conda = f"{with_password if where == 'address' else served.url}/anaconda/cloud"
    write(".condarc", f"channel_alias: {conda}{'/t/hunter2' if where == 'token' else ''}\n")
    pip_conf(f"index-url = {served.url if where == 'netrc' else with_password}/pypi/web/simple")
    if where == "netrc":
        write(".netrc", "machine 127.0.0.1 login me password hunter2\n")
        (Path.home() / ".netrc").chmod(0o600)
    said = [str(create()), tfenv("plan").said, tfenv("export").said]
    served.misbehave = lambda handler: handler.send_error(403) or True
    said.append(tfenv("lock", "--upgrade", "--with", "other", "-v").said)
    assert not [text for text in said if "hunter2" in text]
    written = {**snapshot(project), **snapshot(tmp_path / "second cache")}
    assert not [path for path, content in written.items() if "hunter2" in f"{path}{content}"]


def test_proxies(engine, create, mirror):
    served = mirror()

    def forward(handler):
        handler.path = handler.path.removeprefix("http://mirror.invalid")
        return False

    served.misbehave = forward
    write(
        ".condarc",
        f"channel_alias: http://mirror.invalid/anaconda/cloud\nproxy_servers:\n  http: {served.url}\n",
    )
    pip_conf(f"index-url = http://mirror.invalid/pypi/web/simple\nproxy = {served.url}")
    assert imports(create()["prefix"], "numpy_stub")


@pytest.mark.parametrize("trusts", ["bundle", "anything"])
def test_certificates(engine, create, mirror, tmp_path, trusts):
    require(shutil.which("openssl"), "openssl")
    new = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
        "-nodes",
    ]
    leaf = [
        "-CA",
        "ca.pem",
        "-CAkey",
        "ca.key",
        "-addext",
        "subjectAltName=IP:127.0.0.1",
        "-addext",
        "basicConstraints=CA:FALSE",
    ]
    for name, options in (("ca", ["-addext", "keyUsage=keyCertSign"]), ("site", leaf)):
        command = [
            *new,
            "-subj",
            f"/CN={name}",
            "-keyout",
            f"{name}.key",
            "-out",
            f"{name}.pem",
            *options,
        ]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "site.pem", tmp_path / "site.key")
    served, bundle = mirror(tls=tls), tmp_path / "ca.pem"
    if (engine, trusts) == ("rattler", "bundle"):
        assert create("--mirror", served.url, status=3)["error"]["code"] == "certificate"
    write(".condarc", f"ssl_verify: {bundle if trusts == 'bundle' else 'false'}\n")
    pip_conf(f"cert = {bundle}" if trusts == "bundle" else "trusted-host = 127.0.0.1")
    assert imports(create("--mirror", served.url)["prefix"], "numpy_stub")


def test_extra_indexes_and_folders_of_wheels(lock, create, registry, tmp_path, monkeypatch):
    (tmp_path / "wheels").mkdir()
    shutil.move(registry.add_wheel("private", "1.0"), tmp_path / "wheels")
    shutil.rmtree(registry.index_root / "private")
    with Registry(tmp_path / "more") as more:
        more.add_wheel("numpy", "1.0.0")
        more.add_wheel("internal", "1.0")
        pip_conf(
            f"extra-index-url = {more.index_url}\nfind-links = {tmp_path / 'wheels'} {os.devnull}"
        )
        prefix = create("--with", "private", "--with", "internal")["prefix"]
    assert imports(
        prefix, "private_stub, internal_stub, numpy_stub; assert numpy_stub.VERSION == '2.0.0'"
    )


def test_a_second_lock_looks_past_an_index_that_has_only_other_files_of_a_version(
    create, registry, tmp_path
):
    registry.add_wheel("bars", "1.0")
    registry.add_wheel("plots", "1.0")
    with Registry(tmp_path / "more") as more:
        more.add_wheel("bars", "1.0", tag="cp27-cp27m-win_amd64")
        pip_conf(f"extra-index-url = {more.index_url}")
        create("--with", "bars==1.0")
        assert imports(create("--with", "plots")["prefix"], "bars_stub, plots_stub")


def test_mirrors_lists_times_and_prints_settings(tfenv, mirror):
    assert {"tuna", "ustc", "bfsu", "sjtu", "nju", "aliyun"} == {
        row["name"] for row in tfenv("mirrors", "--json").json["mirrors"]
    }
    served = mirror()
    (row,) = tfenv("mirrors", served.url, "--check", "--json").json["mirrors"]
    assert (row["conda_check"]["status"], row["index_check"]["status"]) == (200, 200)
    write(".condarc", row["condarc"])
    write(".config/pip/pip.conf", row["pip_conf"])
    assert sources(tfenv)["conda-forge"][0] == f"{served.conda_url}/conda-forge"
    assert sources(tfenv)["PyPI"][0] == served.index_url
    assert tfenv("mirrors", f"{served.url}/nowhere", "--check").status == 1
    assert tfenv("mirrors", "use", served.url.replace("//", "//me:pw@")).status == 2


def test_export_names_the_mirror(lock, tfenv, mirror):
    lock()
    served = mirror()
    exported = yaml.safe_load(tfenv("export", "--mirror", served.url).out)
    assert exported["channels"] == [f"{served.conda_url}/conda-forge"]
    assert exported["dependencies"][-1]["pip"][0] == f"--index-url {served.index_url}"


def test_two_indexes_with_different_wheels_of_one_version(lock, create, tmp_path, monkeypatch):
    for index, tag in (("first", "py3-none-any"), ("second", "py3-none-manylinux1_x86_64")):
        name, content = make_wheel("tool", "1.0", (), {"tool.py": f"origin = {index!r}"}, tag)
        folder = tmp_path / index / "tool"
        folder.mkdir(parents=True)
        (folder / name).write_bytes(content)
        link = f"{name}#sha256={file_sha256(folder / name)}"
        (folder / "index.html").write_text(f'<a href="{link}">{name}</a>')
    indexes = [(tmp_path / index).as_uri() for index in ("first", "second")]
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", indexes[1])
    lock("--with", "tool")
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", " ".join(indexes))
    prefix = create("--locked")["prefix"]
    assert imports(prefix, "tool; assert tool.origin == 'second'")
