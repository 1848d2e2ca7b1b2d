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
    if event not in ("open", *CHANGES) or isinstance(details[0], int):
        return event == "subprocess.Popen"
    path = os.fsdecode(details[1] if event in ("os.link", "os.symlink") else details[0])
    if event in ("os.remove", "os.rmdir") and details[1] != -1:
        path = os.path.join(os.readlink(f"/proc/self/fd/{details[1]}"), path)
    path = os.path.abspath(path)
    if not path.startswith(folder) or path.startswith(f"{folder}/cache"):
        return False
    if event == "open":
        return details[2] & (os.O_WRONLY | os.O_RDWR)
    if event == "os.rmdir":
        return os.path.isdir(path) and not os.listdir(path)
    is_there = os.path.lexists(path)
    return not is_there if event in ("os.mkdir", "os.link", "os.symlink") else is_there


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
