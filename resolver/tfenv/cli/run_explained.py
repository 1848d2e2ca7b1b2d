"""tfenv run --explain, which stays beside the command. Plain run starts without these imports."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout

from tfenv.base.processes import describe_status, leaving_signals_to, log_command
from tfenv.base.tee import Tee
from tfenv.cli.explain import explanation_lines
from tfenv.cli.flags import project_here
from tfenv.cli.output import show, styled
from tfenv.cli.progress import LoggedProgress
from tfenv.commands.context import Context
from tfenv.commands.explained_run import explain_run
from tfenv.commands.run import prepare_launch
from tfenv.install.lookup import built_prefix


def run_explained(name: str | None, words: Sequence[str], as_json: bool) -> int:
    context = Context(None, project_here(), LoggedProgress())
    prefix = built_prefix(context.project, name)
    launch, env = prepare_launch(context, name, words)
    log_command(launch)
    output = sys.stderr if as_json else sys.stdout
    with Tee(launch, env, output.buffer, sys.stderr.buffer) as tee, leaving_signals_to(tee.process):
        status = tee.wait()
    run = explain_run(tee, env, prefix, context)
    if as_json:
        show(run.to_json(), (), as_json)
    elif run.explanation:
        title = styled(f"tfenv: the command {describe_status(status)}.", "bold")
        with redirect_stdout(sys.stderr):
            show({}, ["", title, *explanation_lines(run.explanation)], as_json)
    return status if status >= 0 else 128 - status
