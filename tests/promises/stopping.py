"""Runs tfenv, and kills it just before one of its changes on disk.

stopping.py FOLDER NUMBER ARGUMENTS... counts the changes below FOLDER. If tfenv ends before the
one with that number, their count is the last line of its errors.
"""

import os
import signal
import sys

from tfenv.cli.app import run

folder, number, *arguments = sys.argv[1:]
CHANGES = ("os.mkdir", "os.rename", "os.remove", "os.rmdir", "os.link", "os.symlink", "os.chmod")
count = 0


def is_change(event, details):
    if event == "open":
        writes = details[2] & (os.O_WRONLY | os.O_RDWR)
    elif event == "os.mkdir":
        writes = not os.path.isdir(details[0])
    else:
        writes = event in CHANGES
    if not writes or isinstance(details[0], int):
        return event == "subprocess.Popen"
    path = os.path.abspath(os.fsdecode(details[0]))
    return path.startswith(folder) and not path.startswith(f"{folder}/cache")


def stop(event, details):
    global count
    if is_change(event, details):
        count += 1
        if count == int(number):
            os.kill(os.getpid(), signal.SIGKILL)


sys.addaudithook(stop)
status = run(arguments)
print(f"\n{count}", file=sys.stderr)
sys.exit(status)
