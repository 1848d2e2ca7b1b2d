"""Errors whose place shows that two packages do not fit, where no table has the name."""

import re

from tfenv.faults.catalogue import Finding, load_catalogue
from tfenv.faults.change import FROM_HERE
from tfenv.faults.failure import PROJECT, PYTHON, Raised
from tfenv.faults.log_knowledge import load_log_knowledge
from tfenv.matrix.model import Matrix
from tfenv.matrix.names import name_table

_FRAMEWORK = ("tensorflow", "keras", "tf_keras")
_KERAS_PARTS = ("layers", "models", "optimizers", "callbacks")
_ATTRIBUTE = re.compile(r"'(\w{1,80})' object has no attribute '(\w{1,80})'")
_KEYWORD = re.compile(r"(?:unexpected keyword argument|argument not understood:',) '(\w{1,80})'")
_ARGUMENTS = re.compile(r"unexpected keyword|positional arguments? but|missing \d required")
_IMPORTED = re.compile(r"cannot import name '?(\w{1,80})'?$")
_NATIVE = re.compile(
    r"shared object|DLL load failed|undefined symbol|Symbol not found|WinError 12[67]"
)
# These are what a program passes by mistake.
_VALUES = re.compile(r"[a-z_\d]+|NoneType|DataFrame|Series|\w*Tensor(Shape)?")


def misfit(raised: Raised, matrix: Matrix) -> Finding | None:
    """Never certain, since a program can cause each of these too."""
    if not (found := _misfit(raised, matrix)):
        return None
    finding = load_catalogue(matrix.folder).finding(*found)
    advice = "Use the versions of the code's day, which go together."
    return finding._replace(severity="fatal", advice=advice, command=FROM_HERE, is_certain=False)


def _misfit(raised: Raised, matrix: Matrix) -> tuple[str, str] | None:
    text, frame = raised.message.partition("\n")[0], raised.last_frame
    owner = frame.owner if frame else PROJECT
    if (found := _ATTRIBUTE.search(text)) and not _VALUES.fullmatch(found[1]):
        keras = name_table(matrix.folder, "keras")
        is_layer = any(found[1] in keras.namespace(f"keras.{part}").names for part in _KERAS_PARTS)
        is_private = found[2].startswith("_") and not found[2].startswith("__")
        if is_private or (is_layer and owner != PROJECT):
            code = _code_for(owner, matrix) if owner != PROJECT else "keras-tf-version-skew"
            return code, f"{found[2]} is an inner name, which this version's {found[1]} lacks."
    if (found := _KEYWORD.search(text)) and _differs_by_release(found[1], matrix):
        is_of_framework = owner in _FRAMEWORK or "not understood" in text
        if is_of_framework:
            return "tensorflow-too-old", f"Only some releases of Keras take {found[1]}= here."
    if raised.kind == "TypeError" and _ARGUMENTS.search(text) and frame:
        is_own_call = not re.search(r"\*\w|^raise ", frame.source) and frame.source
        if owner not in (PROJECT, PYTHON, *_FRAMEWORK) and is_own_call:
            message = f"The package {owner} calls another with arguments that it does not take."
            return _code_for(owner, matrix), message
    if _is_while_importing(raised):
        if owner == "tensorflow":
            return "import-failed", f"Importing TensorFlow fails with a {raised.kind}."
        return _code_for(owner, matrix), f"Importing the package {owner} fails, inside it."
    if raised.kind in ("ImportError", "OSError") and _NATIVE.search(text):
        if "DLL" in text and not raised.frames:
            return "msvc-runtime-missing", "Windows cannot find a DLL that a package links to."
        return "dependency-mismatch", "A compiled part of a package cannot be loaded."
    if (found := _IMPORTED.search(text)) and frame:
        return _of_import(found[1], frame.source, raised, matrix)
    return None


def _is_while_importing(raised: Raised) -> bool:
    """The project's last line is an import, and none of its own code ran after it."""
    owners = [frame.owner for frame in raised.frames if frame.owner != PYTHON]
    own = [frame for frame in raised.frames if frame.owner == PROJECT]
    if not own or owners[-1] == PROJECT or raised.kind == "KeyboardInterrupt":
        return False
    after = raised.frames[raised.frames.index(own[-1]) + 1]
    is_import = re.match(r"(import|from) \w", own[-1].source)
    return bool(is_import or (not own[-1].source and after.is_module_level))


def _of_import(name: str, source: str, raised: Raised, matrix: Matrix) -> tuple[str, str] | None:
    """Before Python 3.7 the message does not say where the module is."""
    module = next(iter(re.findall(r"from (\w+)", source)), None)
    paths = " ".join(frame.path for frame in raised.frames if frame.owner == PROJECT)
    own = load_log_knowledge(matrix).usual_project_modules
    if not module or module in own or module in _FRAMEWORK or module in paths:
        return None
    return "dependency-mismatch", f"The code imports {name}, which the installed {module} lacks."


def _differs_by_release(keyword: str, matrix: Matrix) -> bool:
    return any(
        name_table(matrix.folder, module).paths_with(f'"{keyword}":') for module in _FRAMEWORK[:2]
    )


def _code_for(owner: str, matrix: Matrix) -> str:
    if owner in _FRAMEWORK:
        return "keras-tf-version-skew"
    is_companion = re.fullmatch(load_log_knowledge(matrix).companion, owner)
    return "companion-version-skew" if is_companion else "dependency-mismatch"
