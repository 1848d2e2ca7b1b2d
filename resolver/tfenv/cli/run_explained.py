"""tfenv run --explain, which stays beside the command. Plain run starts without these imports."""

import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout

from tfenv.base.processes import describe_status, log_command
from tfenv.base.tee import Tee
from tfenv.cli.explain import explanation_lines
from tfenv.cli.output import show, styled
from tfenv.commands.context import Context
from tfenv.commands.explained_run import explain_run
from tfenv.commands.run import prepare_launch
from tfenv.install.lookup import built_prefix


def run_explained(name: str | None, words: Sequence[str], as_json: bool) -> int:
    context = Context()
    prefix = built_prefix(context.project, name)
    launch, env = prepare_launch(context, name, words)
    log_command(launch)
    output = sys.stderr if as_json else sys.stdout
    with Tee(launch, env, output.buffer, sys.stderr.buffer) as tee, _leaving_signals_to(tee):
        status = tee.wait()
    run = explain_run(tee, env, prefix, context)
    if as_json:
        show(run.to_json(), (), as_json)
    elif run.explanation:
        title = styled(f"tfenv: the command {describe_status(status)}.", "bold")
        with redirect_stdout(sys.stderr):
            show({}, ["", title, *explanation_lines(run.explanation)], as_json)
    return status if status >= 0 else 128 - status


@contextmanager
def _leaving_signals_to(tee: Tee) -> Iterator[None]:
    """The command may want to save its work. The terminal sends it Ctrl-C by itself."""
    before = {signal.SIGINT: signal.signal(signal.SIGINT, lambda *_: None)}
    for name in ("SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2"):
        if number := getattr(signal, name, None):
            before[number] = signal.signal(number, lambda got, _: tee.process.send_signal(got))
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
