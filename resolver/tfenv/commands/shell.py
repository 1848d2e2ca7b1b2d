"""tfenv shell."""

import os
import shlex
import shutil
import sys
from pathlib import Path

from tfenv.commands.context import Context
from tfenv.commands.run import prepare_launch
from tfenv.install.lookup import built_prefix


def prepare_shell(
    context: Context, name: str | None, scratch: Path
) -> tuple[list[str], dict[str, str]]:
    """The user's shell, with its own start-up files. ``scratch`` must last as long as it does.

    Those files often put conda's base first, so bash, zsh and fish put the environment first again.
    """
    name = context.project.choose(name)
    usual = os.environ.get("COMSPEC", "cmd.exe") if sys.platform == "win32" else "sh"
    shell = shutil.which(os.environ.get("SHELL") or usual) or usual
    launch, env = prepare_launch(context, name, [shell])
    prefix, kind = built_prefix(context.project, name), Path(shell).stem
    env["TFENV_SHELL"] = name
    variable = "CONDA_PREFIX" if prefix.is_conda else "VIRTUAL_ENV"
    programs, path = shlex.quote(prefix.program_folders[0]), shlex.quote(str(prefix))
    again = f'export PATH={programs}:"$PATH" {variable}={path}\nPS1="({name}) $PS1"\n'
    if sys.platform == "win32":
        env["PROMPT"] = f"({name}) {env.get('PROMPT', '$P$G')}"
    elif kind == "bash":
        (scratch / "rc").write_text(f"[ -f ~/.bashrc ] && . ~/.bashrc\n{again}", encoding="utf-8")
        launch += ["--rcfile", str(scratch / "rc")]
    elif kind == "zsh":
        home = shlex.quote(env.get("ZDOTDIR") or env.get("HOME", ""))
        for file, first, last in ((".zshenv", "", ""), (".zshrc", f"ZDOTDIR={home}\n", again)):
            text = f"{first}[ -f {home}/{file} ] && . {home}/{file}\n{last}"
            (scratch / file).write_text(text, encoding="utf-8")
        env["ZDOTDIR"] = str(scratch)
    elif kind == "fish":
        launch += ["-C", f"set -gx PATH {programs} $PATH; set -gx {variable} {path}"]
    return launch, env
