"""add, drop, upgrade, rollback, show and shell."""

import os
import subprocess
import sys

import pytest

from tests.support.files import imports, pins, put, snapshot
from tests.support.registry import Registry, make_wheel
from tfenv.prefix.prefix import Prefix


@pytest.fixture
def link(create, registry, project):
    """An environment with tables 1.0, after which newer releases have appeared."""
    registry.add_wheel("dates", "1.0")
    registry.add_wheel("tables", "1.0", ["numpy>=1.20", "dates"])
    registry.add_wheel("bars", "1.0")
    create("--cpu", "--with", "tables")
    registry.add_wheel("numpy", "2.1.0")
    registry.add_wheel("dates", "2.0")
    registry.add_wheel("tables", "2.0", ["numpy>=1.20", "dates"])
    return project / ".envs/default"


@pytest.fixture
def moves(tfenv):
    def of(*arguments):
        outcome = tfenv(*arguments, "--json")
        assert outcome.status == 0, outcome.said
        assert tfenv("lock", "--check").status == 0
        assert "behind" not in tfenv("list").said
        return {each["package"]: each["after"] for each in outcome.json["changes"]}

    return of


def mark_as_passed(link, sought):
    report = {"python": "", "verdict": "cpu", "checks": []}
    Prefix(link.resolve()).update_record(report=report, sought_modules=sought)


def test_each_change_moves_only_what_it_must(link, moves, registry):
    assert moves("add", "bars") == {"bars": "1.0"}
    assert moves("upgrade", "tables") == {"tables": "2.0"}
    assert moves("drop", "bars") == {"bars": None}
    assert not imports(link, "bars_stub")
    registry.add_wheel("plots", "1.0", ["dates>=2"])
    assert moves("add", "plots") == {"plots": "1.0", "dates": "2.0"}
    assert moves("upgrade") == {"numpy": "2.1.0"}
    assert imports(link, "numpy_stub; assert numpy_stub.VERSION == '2.1.0'")
    assert moves("upgrade") == {}


def test_an_extra_index_without_dates_moves_nothing(create, moves, registry, tmp_path, monkeypatch):
    for name, version in ("dates", "1.0"), ("dates", "2.0"), ("bars", "1.0"):
        registry.add_wheel(name, version)
    registry.date({"dates-2.0": "2026-12-10"})
    with Registry(tmp_path / "extra") as extra:
        extra.add_wheel("dates", "2.0")
        monkeypatch.delenv("UV_DEFAULT_INDEX")
        monkeypatch.setenv("PIP_INDEX_URL", registry.index_url)
        monkeypatch.setenv("PIP_EXTRA_INDEX_URL", extra.index_url)
        built = create("--cpu", "--as-of", "2026-12-15", "--with", "dates")
        assert imports(built["prefix"], "dates_stub; assert dates_stub.VERSION == '2.0'")
        assert moves("add", "bars") == {"bars": "1.0"}
        built = create("--as-of", "2026-12-01")
        assert imports(built["prefix"], "dates_stub; assert dates_stub.VERSION == '1.0'")


def test_an_extra_index_with_other_wheels_moves_nothing(
    create, moves, registry, tmp_path, monkeypatch
):
    for name, version in ("dates", "1.0"), ("dates", "2.0"), ("bars", "1.0"):
        registry.add_wheel(name, version)
    monkeypatch.delenv("UV_DEFAULT_INDEX")
    monkeypatch.setenv("PIP_INDEX_URL", registry.index_url)
    create("--cpu", "--with", "dates")
    with Registry(tmp_path / "extra") as extra:
        extra.add_wheel("dates", "2.0", tag="cp27-none-win_amd64")
        monkeypatch.setenv("PIP_EXTRA_INDEX_URL", extra.index_url)
        assert moves("add", "bars") == {"bars": "1.0"}


def test_a_wheel_that_changes_nothing_else_goes_into_the_build_in_use(link, tfenv, create):
    build = link.resolve()
    assert "bars" in tfenv("add", "bars").said
    assert link.resolve() == build and imports(link, "bars_stub")
    again = create()
    assert not again["built"] and not again["changed_by_hand"]


@pytest.mark.parametrize(
    "files", [{"sought.py": ""}, {"early.pth": ""}, {"numpy_stub.py": ""}], ids=str
)
def test_one_that_tensorflow_could_notice_is_verified_first(link, tfenv, registry, project, files):
    mark_as_passed(link, ["sought"])
    registry.add_wheel("meddler", "1.0", files=files)
    before = link.resolve(), snapshot(link), snapshot(project / "envs")
    added = tfenv("add", "meddler", "--json")
    assert (added.status, added.json["verify"]["verdict"]) == (1, "failed")
    assert (link.resolve(), snapshot(link), snapshot(project / "envs")) == before


def test_rollback_restores_the_files_and_the_build_with_no_network(link, moves, project, registry):
    first = snapshot(project / "envs")
    moves("upgrade")
    second = snapshot(project / "envs")
    put(link / "results/model.h5")
    registry.requests.clear()
    assert moves("rollback") == {"numpy": "2.0.0", "dates": "1.0", "tables": "1.0"}
    assert snapshot(project / "envs") == first and (link / "results/model.h5").exists()
    assert imports(link, "tables_stub; assert tables_stub.VERSION == '1.0'")
    moves("rollback")
    assert (snapshot(project / "envs"), registry.requests) == (second, [])


def test_rollback_of_an_addition(link, moves):
    moves("add", "bars")
    assert moves("rollback") == {"bars": None}
    assert not imports(link, "bars_stub")


def test_edits_that_a_rollback_replaces_come_back_with_the_next(link, moves, project):
    spec = project / "envs/default/tfenv.toml"
    built = spec.read_text()
    spec.write_text(edited := built.replace('"tables"', '"bars", "tables"') + "# mine\n")
    assert (moves("rollback"), spec.read_text()) == ({}, built)
    assert (moves("rollback"), spec.read_text()) == ({"bars": "1.0"}, edited)


def test_mistakes_are_named_and_change_nothing(link, tfenv, project):
    before = snapshot(project / "envs")
    for arguments, words in {
        "drop tablez": "tables",
        "drop dates": "tfenv show dates",
        "drop tensorflow": "needs it",
        "upgrade pandas": "no package",
        "upgrade tables==2": "tfenv add",
        "rollback": "no earlier build",
        "add bars -n other": "no environment named other",
        "show tablez": "tables",
        "lock --upgrade tables": "tfenv upgrade tables",
        "install bars": "tfenv add",
        "sync": "tfenv create",
        "activate": "tfenv shell",
    }.items():
        outcome = tfenv(*arguments.split())
        assert outcome.status == 2 and words in outcome.said, arguments
    assert tfenv("add", "absent").status == 1
    assert snapshot(project / "envs") == before


def test_from_a_subfolder(link, tfenv, project, monkeypatch):
    file, content = make_wheel("own", "1.0")
    monkeypatch.chdir(put(project / "src/deep" / file, content).parent)
    assert tfenv("add", f"./{file}").status == 0
    assert f"./src/deep/{file}" in (project / "envs/default/tfenv.toml").read_text()
    assert "own 1.0" in tfenv("show").out and "default" in tfenv("list").out
    assert os.listdir() == [file] and "own" in pins(project)


def test_show_says_why(link, tfenv):
    assert "tables 1.0 (added in tfenv.toml)\n  dates 1.0\n  numpy 2.0.0\n" in tfenv("show").out
    assert "  tables 1.0 needs numpy>=1.20 (added in tfenv.toml)" in tfenv("show", "numpy").out
    (numpy,) = tfenv("show", "NumPy", "--json").json["packages"]
    assert sorted(numpy["required_by"]) == ["tables", "tensorflow-cpu"]


def run_apart(*arguments, **keywords):
    command = [sys.executable, "-X", "importtime", "-m", "tfenv", *arguments]
    return subprocess.run(command, capture_output=True, text=True, **keywords)


def test_run_is_quick_until_the_files_change_and_then_says_so(link, lock, project):
    (project / "src").mkdir()
    command = ["run", "--", "python", "-c", "import os; print(sorted(os.environ.items())); exit(7)"]
    quick = run_apart(*command, cwd="src")
    assert quick.returncode == 7 and "typer" not in quick.stderr
    lock("--with", "bars")
    full = run_apart(*command, cwd="src")
    assert "default is behind its files" in full.stderr
    assert (full.returncode, full.stdout) == (7, quick.stdout)


def test_the_shell_puts_the_environment_before_the_user_s_own_settings(link, tmp_path):
    put(tmp_path / "home/.bashrc", "export PATH=/usr/bin:$PATH MINE=kept\n")
    shell = put(tmp_path / "bin/bash", '#!/bin/sh\nexec /bin/bash "$@" -i\n')
    shell.chmod(0o755)
    typed = "echo $MINE; command -v python3; exit 4\n"
    env = {**os.environ, "SHELL": str(shell)}
    said = run_apart("shell", input=typed, env=env, start_new_session=True)
    assert said.stdout.splitlines() == ["kept", str(link.resolve() / "bin/python3")]
    assert said.returncode == 4 and "(default)" in said.stderr
