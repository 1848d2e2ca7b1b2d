"""The help, the subcommands and -v."""

import re
import shlex

import pytest
from typer.main import get_command

from tests.support.registry import PYTHON
from tfenv.cli.app import COMMANDS, _app

SUBCOMMANDS = ["matrix builds", "matrix update", "matrix check", "cache clean"]


@pytest.mark.parametrize("name", [*COMMANDS, *SUBCOMMANDS])
def test_each_command_has_its_own_help_with_examples_that_parse(tfenv, name):
    text = tfenv(*name.split(), "--help").out
    assert text.startswith(f"Usage: tfenv {name} ")
    assert max(map(len, text.splitlines())) <= 80
    examples = text.partition("For example:")[2].strip().splitlines()
    assert examples
    for example in examples:
        words = shlex.split(example.partition(" > ")[0])[1:]
        assert words[: len(name.split())] == name.split()
        command = get_command(_app(words[0])).commands[words.pop(0)]
        if hasattr(command, "commands"):
            command = command.commands[
                words.pop(0) if {*words[:1]} & {*command.commands} else "show"
            ]
        command.make_context(name, words)


def test_the_flags_of_create_are_in_small_groups(tfenv):
    text = tfenv("create", "--help").out
    groups = dict(re.findall(r"(?m)^(\w[\w ]+):\n((?:  .*\n)+)", text))
    assert "--tf" in groups["What to install"]
    assert max(len(re.findall(r"(?m)^  -", flags)) for flags in groups.values()) <= 7


def test_a_command_lists_its_subcommands_and_each_shows_only_its_own_flags(tfenv):
    assert {"builds", "update", "check"} <= set(
        tfenv("matrix", "-h").out.partition("Commands:")[2].split()
    )
    assert "--channel" in tfenv("matrix", "builds", "-h").out
    assert "--channel" not in tfenv("matrix", "update", "-h").out


def test_flags_may_come_before_the_subcommand(tfenv):
    assert tfenv("cache", "--json", "--yes", "clean").json["cleaned"] is True
    assert tfenv("cache", "--json").json["cleaned"] is False
    assert "Cannot read check" in tfenv("matrix", "--matrix", "check").said
    assert "no subcommand sweep. - It has: show, clean." in tfenv("cache", "sweep").said
    assert "Did you mean builds?" in tfenv("matrix", "biulds", "2.10").said


@pytest.mark.parametrize("start", [["-v", "lock"], ["lock", "-v"]])
def test_verbose_logs_programs_and_requests_without_secrets(tfenv, registry, start):
    index = registry.index_url.replace("://", "://me:hunter2@")
    flags = ["--python", PYTHON, "--index-url", index, "--as-of", "2030"]
    outcome = tfenv(*start, *flags)
    assert re.search(r"(?m)^GET http://\*\*\*@127.0.0.1:\d+/simple/tensorflow/$", outcome.err)
    outcome = tfenv(*start, *flags[:4], "--json")
    assert re.search(r"(?m)^run: \S+uv pip compile ", outcome.err)
    assert outcome.json["ok"]
    assert "hunter2" not in outcome.said
    assert "run:" not in tfenv("lock", "--upgrade").said


def test_sources_are_shown_only_if_they_are_not_the_usual_ones(tfenv, monkeypatch):
    for name in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PIP_CONFIG_FILE", "/dev/null")
    assert "Sources" not in tfenv("plan").said
    assert (
        "Sources PyPI https://h.invalid/simple"
        in tfenv("plan", "--index-url", "https://h.invalid/simple").said
    )
