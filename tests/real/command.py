"""tfenv in a child process, with this machine's own driver and settings."""

import json
import os
import subprocess
import sys


def tfenv(folder, *arguments, **variables):
    command = [sys.executable, "-m", "tfenv", *arguments, "--json"]
    finished = subprocess.run(
        command, cwd=folder, env={**os.environ, **variables}, stdout=subprocess.PIPE
    )
    return finished.returncode, json.loads(finished.stdout)
