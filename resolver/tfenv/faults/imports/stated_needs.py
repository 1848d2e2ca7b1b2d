"""An error that says in its own words which package, or which version of one, is needed."""

import re

from tfenv.faults.catalogue import Finding, load_catalogue
from tfenv.faults.change import FROM_HERE, Change
from tfenv.faults.imports.package_words import CORE, NAME, first_package, patterns
from tfenv.faults.imports.stated_absence import implied_absence, plain_absence
from tfenv.faults.parsing.failure import Raised
from tfenv.faults.parsing.frames import PROJECT
from tfenv.matrix.model import Matrix

_NUMBER = r"['(]?v?\d{1,4}(?:\.\d|\+)"
_ABOUT_VERSION = patterns(
    rf"(?:requires?|needs?|supports?|compatible with|tested with)(?: at least| only)? {NAME}"
    rf"(?: version)? ?(?:[<>=!~]=? ?|of )?{_NUMBER}",
    rf"(?:requires?|needs?) version {_NUMBER}[^\n]{{0,25}} of {NAME}",
    rf"(?:removed|deprecated|no longer|not available)[^\n]{{0,60}}? (?:in|since|from|for) {NAME} "
    r"v?\d{1,4}\.[\dx]",
    rf"(?:upgrade|update|downgrade)(?: your| to| the)?(?: version of)? {NAME}",
    rf"(?:newer|older|later|recent|incompatible|unsupported|this) version of {NAME}",
    rf"\b{NAME}(?: version)? ?[<>=]= ?{_NUMBER}[^\n]{{0,25}} (?:is )?(?:required|needed)",
    rf"\b{NAME} version must be at least",
    rf"\bonly (?:available )?(?:with|if|for) {NAME}(?: version)? ?[<>=]=? ?\d",
)
# Words that fit nothing but the version of a package, whichever it is.
_OF_ANY_VERSION = re.compile(
    r"(?i)\b(?:requires?|depends on|install) ['\"`]?(?!cud)([a-z][\w-]{1,40}) ?>= ?\d{1,4}\.\d"
)
_REMOVED_FROM = re.compile(rf"(?:has been|have been|was|were) removed (?:in|from) {NAME}")
_OF_THE_REMOVAL = re.compile(r"(?: since| in)?(?: version)? v?(\d{1,4}\.\d{1,3})\b")
_SHORT_FOR_TENSORFLOW = re.compile(r"(?i)\btf[ -]?(?=[<>]|==|\d\.[\dx]|version)")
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
    r"(?i)>|\d\+|newer|later|above|higher|greater|upgrade|at least|minimum|too (old|low)"
    # What is refused is the old version.
    r"|\b(not (support|avail)\w* (in|for)|unsupported in) tensorflow ?(<|v?1\.)"
    r"|tensorflow v?1\.x is not|this version of tensorflow does not"
)
_ASSERTED = re.compile(
    r"assert\b.{0,80}?\b(tf|tensorflow|keras|sys)\.(?:__version__|version|VERSION)(.{0,200})"
)
_ONLY_1 = re.compile(r"(?:==|startswith\() ?['\"]?1\b")


def stated_need(raised: Raised, matrix: Matrix) -> Finding | None:
    text = " ".join(raised.message.strip().partition("\n\n")[0][:600].split())
    return (
        _asserted_version(raised, matrix)
        or plain_absence(text, matrix)
        or _stated_removal(text, matrix)
        or _stated_version(_SHORT_FOR_TENSORFLOW.sub("tensorflow ", text), raised, matrix)
        or implied_absence(text, raised.kind, matrix)
    )


def _stated_removal(text: str, matrix: Matrix) -> Finding | None:
    """The error names the version that removed something, so the one before it has that."""
    for found in _REMOVED_FROM.finditer(text):
        name = first_package([_REMOVED_FROM], found[0], matrix)
        version = _OF_THE_REMOVAL.match(text, found.end())
        if name and version and name not in CORE:
            message = f"The code uses something that {name} {version[1]} removed."
            finding = load_catalogue(matrix.folder).finding("dependency-mismatch", message)
            finding = finding._replace(severity="fatal", advice=f"Use an older {name}.")
            return finding.cured_by(Change((f"{name}<{version[1]}",)))
    return None


def _stated_version(text: str, raised: Raised, matrix: Matrix) -> Finding | None:
    name = first_package(_ABOUT_VERSION, text, matrix) or _complained_of(text)
    if not (name := name or next(iter(_OF_ANY_VERSION.findall(text)), None)):
        return None
    asker = "The error" if raised.owner in (PROJECT, name) else f"The package {raised.owner}"
    code, message = _code_for(name, text, raised), f"{asker} asks for another {name}."
    return _for_another_version(load_catalogue(matrix.folder).finding(code, message))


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


def _complained_of(text: str) -> str | None:
    """Only the core packages count here, since many others have the names of ordinary words."""
    text = text[:250]
    if not (_VERSION.search(text) and _COMPLAINT.search(text)):
        return None
    return next((word for word in _WORD.findall(text.lower()) if word in CORE), None)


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
