import codecs
import os
import subprocess
from pathlib import Path

import tomli

# The ways in which editors and shells save the same text.
SAVED_AS = {
    "plain": lambda text: text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "gbk": lambda text: text.encode("gbk"),
    "fenced": lambda text: f"```toml\n{text.rstrip()}\n```\n".encode(),
    "no-last-newline": lambda text: text.rstrip("\n").encode(),
}


def snapshot(folder):
    """Every file's content and every link's target."""
    found = {}
    for parent, folders, files in os.walk(folder):
        for path in (os.path.join(parent, name) for name in folders + files):
            if os.path.islink(path):
                found[path] = os.readlink(path)
            elif os.path.isfile(path) and "__pycache__" not in path:
                with open(path, "rb") as file:
                    found[path] = file.read()
    return found


def pins(project, kind="pip", platform="linux-64", name="default"):
    lock = tomli.loads((project / "envs" / name / "tfenv.lock").read_text())
    return {package["name"]: package for package in lock["platforms"][platform].get(kind, ())}


def imports(prefix, module):
    return (
        subprocess.run(
            [f"{prefix}/bin/python", "-c", f"import {module}"], capture_output=True
        ).returncode
        == 0
    )


def put(path, content=""):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(path)


def holders(folder, text):
    """The files below a folder that hold the text, in their name or content."""
    return [path for path, content in snapshot(folder).items() if text in f"{path}{content}"]
