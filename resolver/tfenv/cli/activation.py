"""The line that puts an environment's programs first, in each of the platform's shells."""

from pathlib import Path

from tfenv.base.values import Platform, shell_word
from tfenv.machine.host import find_conda_programs
from tfenv.prefix.prefix import Prefix

# PowerShell also takes the typographic ones for a quote.
_POWERSHELL_QUOTES = "'\u2018\u2019\u201a\u201b"


def activations(prefix: Prefix, platform: Platform) -> dict[str, str]:
    """Each command, by its label."""
    if platform is Platform.WINDOWS:
        return windows_activations(prefix.program_folders)
    folder = Path(prefix.program_folders[0])
    if not prefix.is_conda:
        return {"Activate": f"source {shell_word(str(folder / 'activate'))}"}
    if program := next(iter(find_conda_programs()), None):
        return {"Activate": f"{program} activate {shell_word(str(prefix))}"}
    return {"Activate": f'export PATH={shell_word(str(folder))}:"$PATH"'}


def windows_activations(folders: list[str]) -> dict[str, str]:
    """No script is run: PowerShell forbids that by default, and `conda activate` needs one too."""
    path = ";".join(folders)
    quoted = "".join(letter * 2 if letter in _POWERSHELL_QUOTES else letter for letter in path)
    return {
        "Activate": f"$env:PATH = '{quoted};' + $env:PATH",
        "Or in cmd": f'set "PATH={path};%PATH%"',
    }
