"""An error that says in its own words which package, or which version of one, is needed."""

import re

from packaging.utils import canonicalize_name

from tfenv.base.requirements import TENSORFLOW_PACKAGES
from tfenv.faults.catalogue import Finding, load_catalogue
from tfenv.faults.change import FROM_HERE, Change
from tfenv.faults.failure import Raised
from tfenv.faults.frames import PROJECT
from tfenv.matrix.code_knowledge import load_code_knowledge
from tfenv.matrix.model import Matrix

_NAME = r"['\"`]?([A-Za-z][\w-]{1,40})['\"`]?"
_NUMBER = r"['(]?v?\d{1,4}(?:\.\d|\+)"
_ABOUT_VERSION = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?:requires?|needs?|supports?|compatible with|tested with)(?: at least| only)? {_NAME}"
        rf"(?: version)? ?(?:[<>=!~]=? ?|of )?{_NUMBER}",
        rf"(?:requires?|needs?) version {_NUMBER}[^\n]{{0,25}} of {_NAME}",
        rf"(?:removed|deprecated|no longer)[^\n]{{0,60}}? (?:in|since|from) {_NAME} {_NUMBER}",
        rf"(?:upgrade|update|downgrade)(?: your| to| the)?(?: version of)? {_NAME}",
        rf"(?:newer|older|later|recent|incompatible|unsupported|this) version of {_NAME}",
        rf"\b{_NAME}(?: version)? ?[<>=]= ?{_NUMBER}[^\n]{{0,25}} (?:is )?(?:required|needed)",
    )
]
_NO_DISTRIBUTION = re.compile(rf"The {_NAME}\S{{0,40}} distribution was not found")
_PIP_INSTALL = re.compile(rf"\bpip3? install {_NAME}")
_OF_IMPORTS = ("ImportError", "ModuleNotFoundError")
_ABOUT_ABSENCE = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"Missing optional dependency {_NAME}",
        rf"No package metadata was found for {_NAME}",
        _NO_DISTRIBUTION.pattern,
        rf"\binstall(?: the| package| -\S{{1,12}})* {_NAME}",
        rf"\b{_NAME}(?: package| library| module)? (?:is|was) not installed",
        rf"requires the {_NAME} (?:library|package|module)",
        rf"\b{_NAME}(?: Python package)? is required",
        rf"\bhave {_NAME} installed",
    )
]
# Any other complaint about a version: these, and a package's name, in one short message.
_VERSION = re.compile(r"(?i)\bversions?\b|(?<![\w./:(\[-])v?\d{1,2}\.[\dx]|flow[ <>=]+[12]\b")
_COMPLAINT = re.compile(
    r"(?i)support|tested with|compatib|mismatch|not match|requir|\bmust\b|\bplease\b"
    r"|too (old|new|low|high)|\bbut (you|found)"
    r"|(built|compiled) (for|with|against)|grade\b|at least|or (later|newer)"
)
_WORD = re.compile(r"(?<![\w./\\-])[A-Za-z][\w-]{1,40}(?![\w/\\]|\.\w)")
_OF_A_PACKAGE = re.compile(r"(?i)\w (requires|supports|was built|installed with)")
_WANTS_NEWER = re.compile(
    r"(?i)>|\d\+|newer|later|above|higher|upgrade|at least|minimum|too (old|low)"
)
_ASSERTED = re.compile(
    r"assert\b.{0,80}?\b(tf|tensorflow|keras|sys)\.(?:__version__|version|VERSION)(.{0,200})"
)
_ONLY_1 = re.compile(r"(?:==|startswith\() ?['\"]?1\b")
_CORE = ("tensorflow", "keras", "python", "protobuf")


def stated_need(raised: Raised, matrix: Matrix) -> Finding | None:
    """In free words only a package that tfenv knows counts, since they could be about anything."""
    if asserted := _asserted_version(raised, matrix):
        return asserted
    text = " ".join(raised.message.partition("\n\n")[0][:600].split())
    packages, finding = _known_packages(matrix), load_catalogue(matrix.folder).finding
    absent = _NO_DISTRIBUTION.search(text)
    if absent and canonicalize_name(absent[1]) not in packages:
        found = finding("package-missing", f"The error says that {absent[1]} is not installed.")
        return found._replace(advice="Add it, in a version that the error names.")
    name = _first_known(_ABOUT_VERSION, text, packages) or _complained_of(text)
    if name and not absent:
        asker = "The error" if raised.owner in (PROJECT, name) else f"The package {raised.owner}"
        found = finding(_code_for(name, text, raised), f"{asker} asks for another {name}.")
        return _for_another_version(found)
    if not (name := _first_known(_ABOUT_ABSENCE, text, packages)):
        return _unknown_package(text, raised, matrix)
    if name == "python":
        return None
    if name in TENSORFLOW_PACKAGES:
        return finding("tensorflow-missing")
    change = Change((name,))
    found = finding("package-missing", f"The error says that {name} is not installed.")
    return found._replace(advice=f"Add {name}.").cured_by(change)


def _asserted_version(raised: Raised, matrix: Matrix) -> Finding | None:
    source = raised.last_frame.source if raised.last_frame else ""
    if raised.kind != "AssertionError" or not (found := _ASSERTED.match(source)):
        return None
    name = {"tf": "tensorflow", "sys": "python"}.get(found[1], found[1])
    test = found[2].partition(", '")[0].partition(', "')[0]
    wants = "<" if "<" in test or _ONLY_1.search(test) else ">"
    message = f"The code checks the version of {name}, and refuses the installed one."
    finding = load_catalogue(matrix.folder).finding(_code_for(name, wants, raised), message)
    return _for_another_version(finding)


def _for_another_version(finding: Finding) -> Finding:
    advice = "Use the version that it names, or the versions of the code's day."
    return finding._replace(severity="fatal", advice=advice, command=FROM_HERE, change=Change())


def _unknown_package(text: str, raised: Raised, matrix: Matrix) -> Finding | None:
    """It comes with no change, since --try must not install whatever a message names."""
    if raised.kind not in _OF_IMPORTS or not (found := _PIP_INSTALL.search(text)):
        return None
    message = f"The error says that {found[1]} is not installed."
    finding = load_catalogue(matrix.folder).finding("package-missing", message)
    return finding._replace(advice="Add it. If it is there, importing it shows why it fails.")


def _known_packages(matrix: Matrix) -> dict[str, str]:
    """By its own name, and by that of its module."""
    providers = load_code_knowledge(matrix.folder).providers
    known = (*providers.values(), _CORE, TENSORFLOW_PACKAGES)
    packages = {name: name for names in known for name in names}
    return {module: names[0] for module, names in providers.items()} | packages


def _first_known(
    patterns: list[re.Pattern[str]], text: str, packages: dict[str, str]
) -> str | None:
    words = (word for pattern in patterns for word in pattern.findall(text))
    names = (packages.get(word) or packages.get(canonicalize_name(word)) for word in words)
    return next(filter(None, names), None)


def _complained_of(text: str) -> str | None:
    """Only the core packages count here, since many others have the names of ordinary words."""
    text = text[:250]
    if not (_VERSION.search(text) and _COMPLAINT.search(text)):
        return None
    return next((word for word in _WORD.findall(text.lower()) if word in _CORE), None)


def _code_for(name: str, text: str, raised: Raised) -> str:
    if name not in ("tensorflow", "keras"):
        codes = {"python": "python-unsuitable", "protobuf": "protobuf-mismatch"}
        return codes.get(name, "dependency-mismatch")
    asker = raised.owner
    is_of_both = re.search(r"(?i)\bkeras(?![\w-])", text) and "tensorflow" in text.lower()
    is_of_the_pair = asker in ("tensorflow", "keras", "tf_keras") or is_of_both
    if is_of_the_pair:
        return "keras-tf-version-skew"
    # Without frames, words such as "This version of X requires" show that a package speaks.
    if asker != PROJECT or (not raised.frames and _OF_A_PACKAGE.search(text)):
        return "companion-version-skew"
    return "tensorflow-too-old" if _WANTS_NEWER.search(text) else "tensorflow-too-new"
