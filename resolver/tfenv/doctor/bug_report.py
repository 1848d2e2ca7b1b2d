"""Markdown for a bug report, without the names of people and machines, and without secrets."""

import getpass
import os
import platform
import re
from collections.abc import Sequence
from contextlib import suppress

from tfenv import __version__
from tfenv.base.credentials import without_credentials
from tfenv.doctor.package_checks import KEY_PACKAGES
from tfenv.doctor.subject import Subject
from tfenv.faults.catalogue import Finding

_VARIABLES = re.compile(r"LD_LIBRARY_PATH|LD_PRELOAD|PYTHONPATH|XLA_FLAGS|CUDA_\w+|TF_[A-Z_]+")
_SECRET_NAME = re.compile(r"TOKEN|SECRET|PASSW|KEY|CREDENTIAL|AUTH|^TF_VAR", re.IGNORECASE)
_HOMES = re.compile(r"(?i)(/home/|/users/|[a-z]:\\+users\\+)[^/\\:;,`'\"\n]+")
_RELATED = re.compile(r"tensorflow|tensorboard|tf-|keras|nvidia-|torch$|jax|markupsafe|tfenv-")


def bug_report(subject: Subject, findings: Sequence[Finding]) -> str:
    kind = "system Python" if subject.is_system else "conda" if subject.prefix.is_conda else "venv"
    lines = [
        "### Environment",
        "",
        f"- TensorFlow: {subject.tensorflow or 'none'}, CUDA build: {subject.is_cuda_build}",
        f"- Python: {subject.version}, {subject.bits}-bit, {kind}, `{subject.python}`",
        f"- Machine: {subject.machine.summary()}",
        f"- System: {platform.system()} {platform.release()}",
        f"- tfenv: {__version__}, matrix {subject.matrix.version}",
        "",
        "### Findings",
        "",
        *(f"- **{each.code}** ({each.severity}): {each.message}" for each in findings),
        *(f"  - `{each.line.replace('`', chr(39))}`" for each in findings if each.line),
        "",
        "### Packages and variables",
        "",
        "```",
        *(
            f"{each.name}=={each.version}  # {each.installer or 'unknown installer'}"
            for name, each in sorted(subject.packages.items())
            if name in KEY_PACKAGES or _RELATED.match(name)
        ),
        *(
            f"{k}={v}"
            for k, v in sorted(subject.env.items())
            if _VARIABLES.fullmatch(k) and not _SECRET_NAME.search(k)
        ),
        "```",
    ]
    return _redacted("\n".join(lines) + "\n", subject)


def _redacted(text: str, subject: Subject) -> str:
    text = without_credentials(text)
    for name, value in subject.env.items():
        if _SECRET_NAME.search(name) and len(value) >= 6:
            text = text.replace(value, "***")
    if len(home := os.path.expanduser("~")) > 1:
        text = re.sub(rf"{re.escape(home)}(?!\w)", "~", text)
    names = {platform.node(): "HOST", platform.node().partition(".")[0]: "HOST"}
    with suppress(KeyError, OSError):
        names[getpass.getuser()] = "USER"
    for name, stands_for in names.items():
        if len(name) > 2:
            text = re.sub(rf"(?i)(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", stands_for, text)
    return _HOMES.sub(r"\1USER", text)
