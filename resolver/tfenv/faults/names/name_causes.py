"""A name that is not there, as a question of versions: who has it, and who asked for it."""

import re
from collections.abc import Sequence
from itertools import takewhile

from packaging.version import Version

from tfenv.base.values import line_of
from tfenv.faults.catalogue import Finding
from tfenv.faults.change import Change
from tfenv.faults.log_knowledge import load_log_knowledge
from tfenv.faults.names.early_names import (
    came_with,
    is_new_in_first_table,
    went_after,
    went_with_keras_1,
)
from tfenv.faults.names.lacking_name import lacking_name
from tfenv.faults.names.name_question import (
    FRAMEWORK,
    INNER_NAME,
    PARTS_OF_KERAS,
    TITLES,
    NameQuestion,
    lines_text,
    title_of,
)
from tfenv.faults.names.name_slips import NameSlip
from tfenv.faults.names.other_paths import (
    is_refused_by_compat_v1,
    path_in_tensorflow,
    path_without_compat,
)
from tfenv.faults.names.public_imports import public_import
from tfenv.faults.names.python_names import python_name_cause
from tfenv.faults.names.unimportable import unimportable_cause, with_working_import
from tfenv.faults.names.unofficial_paths import standalone_path_cause
from tfenv.faults.names.untabled_names import UntabledName
from tfenv.faults.names.whole_imports import with_whole_import
from tfenv.faults.parsing.facts import Facts
from tfenv.faults.parsing.failure import Raised
from tfenv.faults.parsing.frames import PROJECT
from tfenv.faults.running import may_be_early, running_versions
from tfenv.faults.saved_models.model_loading import fault_of_the_model
from tfenv.matrix.model import Matrix
from tfenv.matrix.names import NameTable

_BARE_FOLDER = "from 'tensorflow' (unknown location)"
_MEMBER_IN_KERAS = re.compile(r"^tensorflow\.keras\..*\b[A-Z]\w*\.\w+$")


def name_cause(
    raised: Raised, facts: Facts, matrix: Matrix, is_of_model: bool = False
) -> Finding | None:
    """With ``is_of_model``, the name comes from a saved model and not from code."""
    lacking = lacking_name(raised, matrix)
    if finding := python_name_cause(lacking, raised, facts, matrix):
        return finding
    if not lacking or lacking.name in load_log_knowledge(matrix).expected_to_fail:
        return None
    finding = unimportable_cause(lacking, raised, facts, matrix)
    if lacking.table and raised.last_frame and not lacking.keyword:
        lacking = with_whole_import(lacking, lacking.table, raised.last_frame.source)
    question = lacking, raised, facts, matrix, is_of_model
    if not lacking.table:
        finding = UntabledName(*question).answer()
    elif not finding and (finding := _TabledName(*question).answer(lacking.table)):
        finding = with_working_import(finding, lacking, raised, matrix)
    return finding._replace(is_certain=False) if finding and lacking.is_guessed else finding


class _TabledName(NameQuestion):
    def answer(self, table: NameTable) -> Finding | None:
        lacking = self._lacking
        if lacking.is_guessed and self._asker == "tensorflow" == self._module:
            return None  # It was rather given an object of the wrong kind.
        if lacking.is_guessed and self._asker == "keras" == self._module:
            return self._of_keras_s_own_member()
        if lacking.is_guessed and self._asker == "tf_keras" and self._module == "keras":
            return self._of_object_in_tf_keras()
        if not lacking.having and (finding := self._of_early_name(table)):
            return finding
        if finding := standalone_path_cause(lacking, self._raised, self._facts, self._matrix):
            return finding
        if not lacking.could_lack:
            return self._of_unknown_name()
        if not lacking.having:
            slip = NameSlip(lacking, self._raised, self._facts, self._matrix, self._is_of_model)
            return slip.answer(table) or self._of_unknown_name()
        if finding := self._class_as_module() or self._module_not_imported(table):
            return finding
        # On TensorFlow 2, such code would mostly have failed before it came to its variables.
        is_older = is_new_in_first_table(lacking.name, self._matrix) and self._is_of_python_2()
        if is_older and (finding := self._of_early_release(table)):
            return finding
        lacks = lacking.could_lack & ~lacking.having
        running = self._running(table, lacks)
        if not running and self._may_be_keras_of_another_release():
            running = table.versions_in(lacks)
        if running:
            return self._with_doubts(self._move(table, running), table, running)
        if is_refused_by_compat_v1(lacking, table):
            message = f"This release has {lacking}, but not in compat.v1, which tf seems to be."
            advice = f"Add `import tensorflow`, and write {lacking.name}."
            return self._found("user-code", message, advice)
        if finding := self._of_early_release(table):
            return finding
        return self._in_every_release() if self._is_listed(table) else self._of_unknown_name()

    def _with_doubts(self, move: Finding, table: NameTable, running: Sequence[Version]) -> Finding:
        guess = move._replace(is_certain=False)
        if line := self._early_line_that_may_lack_it():
            other = f"If {title_of(table)} is older than {line}, it is too old instead."
            return guess.with_more_advice(other)
        if is_refused_by_compat_v1(self._lacking, table):
            other = f"If tf is tensorflow.compat.v1 here, write {self._lacking.name} instead."
            return guess.with_more_advice(other)
        separate = self._needing_an_import(table)
        if separate & table.newest and self._running(table, separate):
            other = f"If the installed one has it, add this line: import {self._lacking.name}"
            return guess.with_more_advice(other)
        if unlisted := self._unlisted_that_may_run(table):
            lines = f"{title_of(table)} {lines_text(unlisted, table)}"
            return guess._replace(message=f"{move.message} tfenv does not know if {lines} has it.")
        may_be_either_way = running[0] < table.versions_in(self._lacking.having)[0] < running[-1]
        return guess if may_be_either_way else move

    def _unlisted_that_may_run(self, table: NameTable) -> list[Version]:
        """The table has the names of some inner modules for only a part of their releases."""
        lacking = self._lacking
        if lacking.keyword or lacking.is_guessed or not INNER_NAME.search(lacking.name):
            return []
        listed = table.namespace(lacking.holder).listed
        return self._running(table, table.having(lacking.holder) & ~listed)

    def _of_keras_s_own_member(self) -> Finding | None:
        """The Keras that asks for it has it, so the table cannot tell which way to move."""
        if self._lacking.keyword:
            return None
        message = f"Keras needs {self._lacking.last_part} of an object, and the object lacks it."
        advice = (
            "The object may be of another Keras, or of a class that was written for one. "
            "Or the model is not yet compiled."
        )
        finding = self._found("keras-tf-version-skew", message, advice, None)
        return finding._replace(command=Change().command())

    def _of_object_in_tf_keras(self) -> Finding:
        """Its own objects have what it needs, so this one is not its own."""
        name = self._lacking.last_part
        message = f"tf_keras needs {name} of an object that lacks it, as those of Keras 3 do."
        return self._catalogue.finding("keras-3", message).cured_by(Change(keras="2"))

    def _early_line_that_may_lack_it(self) -> Version | None:
        """The line that brought the name, if one before it may be running on Python 2."""
        if not self._may_be_early_on_python_2():
            return None
        return came_with(self._lacking.name, self._lacking.keyword, self._matrix)

    def _may_be_early_on_python_2(self) -> bool:
        return may_be_early(self._facts, self._matrix) and self._is_of_python_2()

    def _may_be_keras_of_another_release(self) -> bool:
        """Then the files of Keras in the traceback mislead about the release of TensorFlow."""
        is_asked_by_keras = self._asker == "keras" and self._module == "tensorflow"
        return is_asked_by_keras and not self._facts.tensorflow

    def _is_listed(self, table: NameTable) -> bool:
        """Whether the table knows the holder's names in the releases that may be running."""
        if self._lacking.is_guessed:
            return False
        is_inner = table.module == "tensorflow" and INNER_NAME.search(self._lacking.name)
        unlisted = table.everywhere & ~self._lacking.could_lack
        return self._asker == "tensorflow" or not (is_inner and self._running(table, unlisted))

    def _of_early_name(self, table: NameTable) -> Finding | None:
        """For a name that went before the first release of the table."""
        lacking = self._lacking
        if line := went_after(lacking.name, lacking.keyword, self._matrix):
            last = f"was last in {title_of(table)} {line}"
        elif "keras" in lacking.name and went_with_keras_1(lacking.last_part, self._matrix):
            last = "was last in a Keras before 2.0"
        elif lacking.name.removeprefix("tensorflow.") in self._logs.before_tensorflow_tables:
            last = "was last in a TensorFlow before 1.0"
        else:
            return None
        message = f"{self._who} uses {lacking}, which {last}."
        oldest = self._matrix.oldest_keras
        if table.module == "keras" and line == line_of(oldest):
            advice = f"Port the code to Keras 2, or use Keras {oldest} with TensorFlow 1."
            return self._found("tensorflow-too-new", message, advice, Change((f"keras=={oldest}",)))
        advice = (
            f"Port the code. tfenv builds nothing older than TensorFlow 1.4 and Keras {oldest}."
        )
        return self._found("tensorflow-too-new", message, advice)._replace(command=None)

    def _of_early_release(self, table: NameTable) -> Finding | None:
        """For a name that only the releases before those of the table lack."""
        lacking = self._lacking
        is_supplied = self._supplier() is not None and not self._is_of_python_2()
        is_supplied = is_supplied or _BARE_FOLDER in self._raised.message
        if (
            not may_be_early(self._facts, self._matrix)
            or is_supplied
            or self._asker == self._module
        ):
            return None
        if not (line := came_with(lacking.name, lacking.keyword, self._matrix)):
            return None
        message = (
            f"{self._who} uses {lacking}, which came with {title_of(table)} {line}. "
            "The installed one is older, or it is damaged."
        )
        having = table.versions_in(lacking.having)
        change = self._change(table, having, having[0], is_gone=False)
        code = self._code_by_asker() or "tensorflow-too-old"
        advice = f"Use a version of {title_of(table)} that has it."
        return self._found(code, message, advice, change)._replace(is_certain=False)

    def _of_unknown_name(self) -> Finding | None:
        """The table cannot tell, but one package that asks another in vain does not fit it."""
        if self._asker == PROJECT:
            inner = self._of_inner_name() if self._module in FRAMEWORK else None
            return inner or self._of_unplaced_import()
        message = f"{self._who} uses {self._lacking}, which the installed {self._module} lacks."
        finding = self._found(self._code_by_asker() or "companion-version-skew", message)
        return finding._replace(is_certain=False)

    def _of_unplaced_import(self) -> Finding | None:
        """With no frames the asker is not known, and it is mostly packages that import so deep."""
        if self._raised.frames or not self._raised.message.startswith("cannot import name"):
            return None
        message = f"Something imports {self._lacking}, which the installed {self._module} lacks."
        code = "keras-tf-version-skew" if "keras" in self._lacking.name else None
        finding = self._found(code or self._code_by_asker() or "companion-version-skew", message)
        return finding._replace(is_certain=False)

    def _of_inner_name(self) -> Finding | None:
        if not (INNER_NAME.search(self._lacking.name) or ".contrib." in self._lacking.name):
            return None
        title = TITLES[self._module]
        message = f"The code uses {self._lacking}, an inner name that the installed {title} lacks."
        advice = "Such names change between releases. Use the release of the code's day."
        code = "keras-3" if "keras" in self._lacking.name else "tensorflow-too-new"
        finding = self._found(code, message, advice)
        return finding._replace(is_certain=False, command=Change().command(), change=Change())

    def _class_as_module(self) -> Finding | None:
        holder, _, last = self._lacking.name.rpartition(".")
        is_class = self._module in FRAMEWORK and last[:1].isupper()
        if not (self._lacking.is_module and is_class and self._asker == PROJECT):
            return None
        message = f"The code imports {self._lacking} as a module, and it is a class."
        return self._found("user-code", message, f"Write: from {holder} import {last}")

    def _module_not_imported(self, table: NameTable) -> Finding | None:
        """For one that every release has. Another import may once have brought it along."""
        is_everywhere = not self._lacking.could_lack & ~self._needing_an_import(table)
        is_rest_of_line_gone = not self._lacking.having & table.newest
        return self._not_imported() if is_everywhere and not is_rest_of_line_gone else None

    def _needing_an_import(self, table: NameTable) -> int:
        """The releases in which the attribute is a module that may not come with its package."""
        is_separate = self._module in self._logs.with_separate_modules
        is_attribute = self._is_attribute_for_project()
        is_module = table.namespace(self._lacking.name).listed
        return table.having(self._lacking.name) if is_separate and is_attribute and is_module else 0

    def _in_every_release(self) -> Finding | None:
        if self._asker == PROJECT and _MEMBER_IN_KERAS.search(self._lacking.name):
            return None  # The object may be one of standalone Keras, whose members differ.
        if self._module != "tensorflow":
            return self._of_unknown_name() or self._of_damaged_package()
        message = f"This release of TensorFlow should have {self._lacking}, and it does not."
        advice = "It is damaged or older than 1.4, or a file or folder named tensorflow hides it."
        is_early = self._may_be_early_on_python_2() and self._asker != "tensorflow"
        code = "tensorflow-too-old" if is_early else "mixed-tensorflow"
        # Keras's names differ with its package too, which the table of TensorFlow cannot show.
        code = (self._code_by_asker() if "keras" in self._lacking.name else None) or code
        # A part that TensorFlow itself imports finds it half loaded, if it is of a later release.
        is_loading = any(frame.owner == "tensorflow" for frame in self._raised.frames)
        if is_loading and self._asker in PARTS_OF_KERAS:
            code, advice = "keras-tf-version-skew", f"Install the {self._asker} of this release."
        is_supplied = not is_early and _BARE_FOLDER not in self._raised.message
        if is_supplied and (package := self._supplier()):
            is_of_keras = package.replace("-", "_") in PARTS_OF_KERAS
            code = "keras-tf-version-skew" if is_of_keras else "companion-version-skew"
            advice = f"It comes from {package}, which is missing or does not fit."
        finding = self._found(code, message, advice)
        return finding._replace(is_certain=False, command="tfenv doctor")

    def _supplier(self) -> str | None:
        """The other package from which TensorFlow takes this name."""
        for start, package in self._logs.supplied:
            if re.match(rf"tensorflow(\.compat\.v[12])?\.{start}\b", self._lacking.name):
                return package
        return None

    def _of_damaged_package(self) -> Finding:
        message = f"The installed {self._module} should have {self._lacking}, and it does not."
        advice = f"It is damaged or very old, or a file or folder named {self._module} hides it."
        finding = self._found("dependency-mismatch", message, advice)
        return finding._replace(is_certain=False, command="tfenv doctor")

    def _running(self, table: NameTable, lacks: int) -> list[Version]:
        return running_versions(table, lacks, self._raised.frames, self._facts, self._matrix)

    def _move(self, table: NameTable, running: Sequence[Version]) -> Finding:
        having = table.versions_in(self._lacking.having)
        # Where it may be either, a name that has gone is by far the commoner fault.
        is_gone = having[0] < running[-1]
        is_inner_module = self._lacking.is_module and ".python." in self._lacking.name
        if is_inner_module and having[-1] == max(table.published):
            is_gone, having = False, [each for each in having if each > running[-1]] or having
        nearest = max(v for v in having if v < running[-1]) if is_gone else having[0]
        span = lines_text(having, table)
        this = self._about_installed(table, having, running, is_gone)
        message = f"{self._who} uses {self._lacking}, which is in {title_of(table)} {span}. {this}."
        change = self._change(table, having, nearest, is_gone, running[0] < nearest)
        if self._is_of_model:
            return fault_of_the_model(message, is_gone, change, self._matrix)
        advice = f"Use a version of {title_of(table)} that has it."
        if change.keras:
            advice = "Use tf-keras, which is Keras 2 for today's TensorFlow."
        code = self._code_by_asker() or self._code_by_age(having, running, is_gone)
        if self._asker == "tensorflow" == self._module:
            return self._found(code, f"{self._who} lacks its own {self._lacking}.")
        if self._asker == "keras" == self._module:
            advice = "Its files are of two versions. Uninstall keras, and install it again."
            finding = self._found(code, f"{self._who} lacks its own {self._lacking}.", advice)
            return finding._replace(command=Change().command())
        if self._asker == "tensorflow_estimator" and self._module == "tensorflow":
            # No program chooses it, so it moves and TensorFlow stays.
            return self._found(code, message, "Install the tensorflow-estimator of this release.")
        if self._asker in PARTS_OF_KERAS and ".__internal__" in self._lacking.name:
            # It is made for one release, and another that has this name would lack the next.
            return self._found(code, message)
        # Where it may be older or newer, the answer is about one of the two.
        likelier = [each for each in running if each > nearest] if is_gone else running
        if self._asker != PROJECT:
            advice += f" Or use the version of {self._asker} that goes with this one."
        elif line := self._public_import(table, likelier):
            advice += f" Or write: {line}"
        elif path := self._path_in_tensorflow(running):
            advice += f" Or write {path}, and import all of Keras in that way."
        elif path := path_without_compat(self._lacking, table, running):
            advice += f" Or write {path}, with no compat.v1."
        if code == "tf1-code-on-tf2" and nearest.major == 1:
            return self._found(code, message)._replace(change=change)
        return self._found(code, message, advice, change)

    def _about_installed(
        self, table: NameTable, having: Sequence[Version], running: Sequence[Version], is_gone: bool
    ) -> str:
        exact = self._facts.versions.get(table.package)
        age = "newer" if is_gone else "older"
        if having[0] < running[0] and running[-1] < having[-1]:
            age = "between those"
        elif not exact and is_gone and running[0] < having[0]:
            age = "outside that range, and probably newer"
        return f"This is {exact}, which is {age}" if exact else f"The installed one is {age}"

    def _public_import(self, table: NameTable, running: Sequence[Version]) -> str | None:
        frame = self._raised.last_frame
        # In other packages, a name that left its module seldom means the same in another.
        has_moved = self._lacking.is_module or self._module in FRAMEWORK
        return public_import(frame.source, table, running) if frame and has_moved else None

    def _path_in_tensorflow(self, running: Sequence[Version]) -> str | None:
        lacking = self._lacking
        is_imported = self._module == "keras" and not (lacking.keyword or lacking.is_guessed)
        return path_in_tensorflow(lacking.name, running, self._matrix) if is_imported else None

    def _change(
        self,
        table: NameTable,
        having: Sequence[Version],
        nearest: Version,
        is_gone: bool,
        may_be_older: bool = False,
    ) -> Change:
        """Where an older version may be running, the range must leave that one out too."""
        later = [each for each in table.published if each > nearest]
        end = next((each for each in later if each not in having), None)
        earlier = (each for each in reversed(table.published) if each <= nearest)
        first = min(takewhile(having.__contains__, earlier))
        bounds = [f">={_short(first, table)}"] if may_be_older or not is_gone else []
        versions = ",".join([*bounds, *([f"<{_short(end, table)}"] if end else [])])
        if table.module != "tensorflow":
            needed = self._logs.needed_beside.items()
            beside = [package for start, package in needed if str(self._lacking).startswith(start)]
            python = self._logs.python_for(table.package, nearest)
            return Change((f"{table.package}{versions}", *beside), python=python)
        is_keras = re.match(self._code.keras_paths, self._lacking.name)
        is_of_keras_2 = is_gone and is_keras and line_of(nearest) == self._code.last_keras_2
        # An import statement does not follow the switch to tf-keras.
        follows = self._raised.kind == "AttributeError" and "tf_keras" not in self._raised.message
        if is_of_keras_2 and follows:
            return Change(keras="2")
        return Change(tf=str(line_of(nearest)) if is_gone else versions)

    def _code_by_age(
        self, having: Sequence[Version], running: Sequence[Version], is_gone: bool
    ) -> str:
        if not is_gone:
            return "tensorflow-too-old"
        later = next((each for each in running if each > having[-1]), running[-1])
        if self._module == "tensorflow" and having[-1].major == 1 < later.major:
            return "tf1-code-on-tf2"
        is_built_in = self._module == "tensorflow" and having[-1] < self._logs.last_with_own_keras
        is_of_keras = "keras" in self._lacking.name and not is_built_in
        return "keras-3" if is_of_keras else "tensorflow-too-new"


def _short(version: Version, table: NameTable) -> Version:
    """The first release of a line goes by the line's number."""
    line = line_of(version)
    return version if any(line <= each < version for each in table.published) else line
