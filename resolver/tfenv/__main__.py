import os
import sys

from tfenv.cli import main

# `python -m` searches the current folder first, where a project's queue.py would hide Python's.
if sys.path[0] == os.getcwd():
    del sys.path[0]
main()
