"""Parsing the end of a log: the error that ended the run, with its chain and its frames."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from tfenv.faults.frames import (
    EXCEPTION_LINE,
    FRAME_LINE,
    POINTED_AT,
    PROJECT,
    PYTHON,
    UNKNOWN_FILE,
    Frame,
    frame_at,
)
from tfenv.faults.launchers import is_after_the_end

_MOST_MESSAGE_LINES = 40
_MOST_STACK_LINES = 1000
# After so many lines of other output, an error is not part of what ended the run.
REACH = 60
_CAUSE_LINES = 4

# After frames, a class of any name is an exception.
_QUALIFIED = re.compile(
    r"(?P<kind>[a-z_][\w.]{0,200}\.[A-Z]\w{0,60}|[A-Z]\w{0,60}Warning): (?P<message>.*)"
)
_NAMELESS = re.compile(
    r"(?P<AttributeError>(?:[Mm]odule '[\w.]{1,200}'|'\w{1,80}' object) has no attribute ')"
    r"|(?P<ImportError>cannot import name |No module named "
    r"|(?:^|(?<=error was: ))lib\S{1,80}: cannot open shared obj)"
    r"|(?P<TypeError>\b\w{1,80}\(\) got an unexpected keyword|Keyword argument not understood)"
    r"|(?P<NotFoundError>Op type not registered '|No op named \w+ in|NodeDef mentions attr ')"
)
_ERROR_INSIDE = re.compile(r"[a-zS]Error: ")
_FOLDS = re.compile(
    r'(?=File "|Traceback \(|During handling|The above exception was)'
    r"|(?<![\w.])(?=[\w.]{1,200}Error: )|(?<=in <module>)"
)
# A training loop prints this.
_MEASURED_ERROR = re.compile(r"\s*Error ?: *\[*-?\d+\.\d+(?:e-?\d+)?\]*%?")
_REMARK = re.compile(r"(?i)warning|\binfo\b|\bcause:")
_IN_GRAPH = "Graph execution error:"
_IN_CONVERTED_CODE = ("in user code:", "in converted code:")
_IN_LAYER = re.compile(r"Exception encountered when calling .{1,200}\)\.\s*$")
# Keras 3 adds the second to any error in a layer whose output it is working out.
_LEADS_ON = re.compile(rf"{_IN_LAYER.pattern}|method\. Error encountered:\s*$")
_ABOUT_THE_NODE = re.compile(r'Detected at node|Node: |File "|<stack traces|\d root error|\.\.\.')
_START = re.compile(r"Traceback \((most recent|innermost)")
_WITHOUT_MODULE = re.compile(r"'module' object has|cannot import name \S+$|No module named ")
_SOURCE = re.compile(r" {2,8}(?:(?:from|import) \w|(?:[\w., ]{1,80}= ?|return )?[\w.]{1,200}\()")
_ESCAPED_START = re.compile(r"most recent call last\):(\\r)?\\n")
_ESCAPES = re.compile(r"\\([nr'\"\\])")
HANDLED, CAUSED = "During handling of the above", "The above exception was"
_LINK = re.compile(rf"{HANDLED}|{CAUSED}|Error: .*Traceback \(")
# Python prints these while it shuts down, and goes on.
_IGNORED = re.compile(r"Exception ignored|Error in atexit")
_LOG_LINE = re.compile(r"(?:^|: |\.\d{6}: )([IWEF])(?:\d{4} | \S+\.(?:cc|h|cpp):\d+\])")
_WARNING = re.compile(r"WARNING:(?:tensorflow|absl):|.{0,300}keras.{0,100}: UserWarning: ")
_CAUSE_OF_CRASH = re.compile(
    r"(?:^|: )F(?:\d{4})? \S|Check failed|LLVM ERROR|terminate called|libc\+\+abi|what\(\):"
    r"|Fatal Python error|Windows fatal exception|\w\(\): (?:invalid|double|corrupt)|double free"
    r"|corrupted (?:size|double-linked)|free invalid pointer|malloc: \*+ error"
)
_FAULTHANDLER = "Fatal Python error"
_OF_A_STACK = re.compile(r'File "|most recent call first|^$')
_CRASH = re.compile(
    r"(?i)segmentation fault|core dumped|(?<!been )\baborted\b|\babort(?: trap| +python)"
    r"|bus error|^zsh: abort|killed by sig"
    r"|illegal (?:hardware )?instruction|exit code:? -?(?:\d{3,}|11|9|6)\b"
    r"|0xc000\w{4}|\bsig(?:segv|abrt|kill|ill|bus)|trap invalid opcode|caught (?:illegal|segfault)"
    r"|kernel.{0,30}(?:died|crashed|restart)|段错误|核心已转储|已杀死"
)
_REFUSAL = re.compile(
    r"Could not find a version|No matching distribution|No solution found|version solving failed"
    r"|Could not find any downloads|nothing provides|Packages? missing in current"
    r"|Encountered problems while solving|none of the providers can be installed"
    r"|Failed building wheel|^(?:\W*|ERROR: )Failed to build|Failed to build:? `"
    r"|Could not (?:build wheels|install packages)"
    r"|Cannot uninstall"
    r"|subprocess-exited-with|metadata-generation-failed|errored out with|failed with error code"
    r"|ResolutionImpossible|Unsatisfiable|PackagesNotFound|ResolvePackages?NotFound|Could not solve"
    r"|can't be installed|installation candidates|which is incompatible|not a supported wheel"
    r"|The conflict is caused by|requires? a different [Pp]ython|Invalid requirement"
    r"|_vendor\.\S+\.Backend\w+|have conflicting dependencies|Found conflicts!"
    r"|ERROR: Cannot install |resolution-too-deep|ResolutionTooDeep"
    r"|is not compatible with some of the required packages"
    r"| requires \S+(?:; [^,]{1,120})?, which is not installed"
    r"|\d (?:requires|has requirement) \S+(?:; [^,]{1,120})?, but you have [\w.-]+ \d"
    r"|The package `\S+` requires `"
    r"|Could not find suitable distribution|working download links found|Setup script exited"
    r"|setuptools[\\/]sandbox\.py|\d is installed but \S+ is required|VersionConflict: \(.*, \{"
    r"|Unable to find (?:a resolution|candidates for)|Some package operations (?:failed|are not)"
    r"|originates from the build backend|FailedToPrepareCandidate|Cannot solve the request because"
    r"| is not installable because|does not exist \(perhaps a typo"
    r"|(?:Building wheel|setup\.py \w+) for .{1,90}\berror\b"
)
_ABOUT_INSTALLED = re.compile(
    r", but you(?:'ll)? have |which is (?:incompatible|not installed)|The package `\S+` requires `"
)
# uv refuses first, and then quotes the output of the build.
_QUOTED_BUILD = re.compile(r"^\s*(?:\[stderr\]|--- stderr:)")
# A fraction after "error" is a measure of the model.
_OTHER_ERROR = re.compile(
    r"(?i)(?<![\w./\\-])"
    r"(?:error(?!(?: is)? ?[:=]? \d+\.\d+\b(?!\.))"
    r"|fatal|failed|failure|cannot|could not|couldn't|unable to)(?![\w./-])"
    r"|错误|失败|^critical |\w+NotFound: |command not found|no matches found: |Permission denied"
    r"|^(?:invalid.argument|failed.precondition|not.found|data.loss|unimplemented|internal): "
    # The run has ended badly, or goes wrong, and nothing says why.
    r"|exit(?:ed with)? (?:code|status):? -?[1-9]|^Terminated\b|floating point exception"
    r"|trace/(?:breakpoint|bpt) trap|has stopped working|\bCANCELLED (?:AT|DUE)|RESTART: Shell"
    r"|Restarting kernel|\bloss ?[:=] ?nan\b"
)


class Raised(NamedTuple):
    """One exception. Its message is on the lines from ``at`` up to ``end``."""

    kind: str
    message: str
    frames: tuple[Frame, ...]
    at: int
    end: int

    @property
    def first_line(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def last_frame(self) -> Frame | None:
        """Apart from Python's own, such as those of an import, and those that only relay it."""
        frames = (frame for frame in reversed(self.frames) if not frame.is_relay)
        return next((frame for frame in frames if frame.owner != PYTHON), None)

    @property
    def owner(self) -> str:
        """That of the last frame, or the project where there is none."""
        return self.last_frame.owner if self.last_frame else PROJECT

    @property
    def is_while_importing(self) -> bool:
        """The project's last line is an import, and none of its own code ran after it."""
        owners = [frame.owner for frame in self.frames if frame.owner != PYTHON]
        own = [frame for frame in self.frames if frame.owner == PROJECT]
        if not own or owners[-1] == PROJECT or self.kind == "KeyboardInterrupt":
            return False
        after = self.frames[self.frames.index(own[-1]) + 1]
        return own[-1].is_import or (not own[-1].source and after.is_module_level)


class Failure(NamedTuple):
    """It spans the lines from ``start`` up to ``end``, and the one at ``at`` says most.

    ``chain`` ends with the exception that nothing caught, unless the log ``is_cut`` before that.
    The lines in ``expected`` hold errors that the program caught in order to try another way.
    Where it ``is_reordered``, the log has the frames after their error, or in reverse.
    """

    kind: Literal["exception", "crash", "installer", "message"]
    start: int
    at: int
    end: int
    chain: tuple[Raised, ...] = ()
    is_cut: bool = False
    expected: range = range(0)
    is_reordered: bool = False

    @property
    def message_end(self) -> int:
        """The line after its message. ``end`` may take in output that follows."""
        return self.chain[-1].end if self.chain else self.at + 1


def frames_of(chain: Iterable[Raised]) -> list[Frame]:
    return [frame for raised in chain for frame in raised.frames]


def ending_failure(lines: Sequence[str]) -> Failure | None:
    """A plain message, such as one of TensorFlow's log, counts only where there is nothing else."""
    lines = _without_ignored(lines)
    exception = _last_chain(lines)
    if not exception or _ESCAPED_START.search(lines[exception.chain[-1].at]):
        exception = _folded_exception(lines) or exception or _nameless_exception(lines)
    refusal, crash = _last(_REFUSAL, lines), _last_crash(lines)
    if refusal is not None and (not exception or _is_part_of(exception, refusal, lines)):
        at = exception.at if exception and FRAME_LINE.match(lines[refusal]) else refusal
        exception = Failure("installer", 0, at, len(lines))
        crash = crash if crash and crash.start > refusal else None
    if crash and (not exception or crash.at > exception.at + REACH):
        return crash
    return exception


def has_stopped(failure: Failure, lines: Sequence[str]) -> bool:
    """pip warns of a conflict with what is installed, and installs all the same."""
    if failure.kind == "installer":
        return not _ABOUT_INSTALLED.search(lines[failure.at])
    return failure.kind != "message"


def _is_part_of(exception: Failure, refusal: int, lines: Sequence[str]) -> bool:
    """Whether the installer reports it, and no program raised it later."""
    quoted = _last(_QUOTED_BUILD, lines[: exception.at])
    if quoted is None or quoted < refusal:
        return refusal >= exception.start
    # The quotation is indented, or ends with a rule.
    if lines[quoted].startswith(" "):
        return lines[exception.at].startswith(" ")
    return "---" not in lines[quoted : exception.at]


def alarming_lines(lines: Sequence[str]) -> list[int]:
    """Those that read like an error, apart from Python's warnings."""
    alarming = []
    for index, line in enumerate(_without_ignored(lines)):
        level = _level(line)
        is_calm = re.search(r"\w+Warning: |^WARNING:tensorflow:From", line)
        is_exception = _START.search(line) or _IGNORED.search(line)
        if level == "E" or is_exception or (_OTHER_ERROR.search(line) and not is_calm):
            alarming.append(index)
    return alarming


def warning_lines(lines: Sequence[str]) -> list[int]:
    """Those in which TensorFlow or Keras warns."""
    return [at for at, line in enumerate(lines) if _level(line) == "W" or _WARNING.match(line)]


def is_information(line: str) -> bool:
    """Whether TensorFlow has logged it as a step of its work, whatever error it quotes."""
    return set(_LOG_LINE.findall(line)) == {"I"}


def is_remark(line: str) -> bool:
    """Whether it is logged as information or as a warning."""
    return bool(_REMARK.search(line)) or _level(line) in ("I", "W")


def _level(line: str) -> str | None:
    """The letter with which TensorFlow has logged it."""
    return logged[1] if (logged := _LOG_LINE.search(line)) else None


def _without_ignored(lines: Sequence[str]) -> list[str]:
    """With empty lines in place of each exception that Python reports and ignores."""
    kept, start = list(lines), None
    for index, line in enumerate(lines):
        if _IGNORED.search(line):
            start = index
        elif start is not None and EXCEPTION_LINE.match(line):
            kept[start + 1 : index + 1] = [""] * (index - start)
            start = None
    return kept


def _last(pattern: re.Pattern[str], lines: Sequence[str]) -> int | None:
    return next((at for at in reversed(range(len(lines))) if pattern.search(lines[at])), None)


def _last_crash(lines: Sequence[str]) -> Failure | None:
    cause, sign = _last(_CAUSE_OF_CRASH, lines), _last(_CRASH, lines)
    between = lines[cause:sign] if cause is not None and sign is not None else ()
    is_near = sum(not _OF_A_STACK.search(line) for line in between) < REACH
    index = cause if cause is not None and is_near else sign
    if index is None:
        return None
    end = min(index + REACH, len(lines))
    if _FAULTHANDLER in lines[index]:
        # It reports every crash in the same words, right after the line that tells why.
        first = max(index - _CAUSE_LINES, 0)
        why = _last(_CAUSE_OF_CRASH, lines[first:index])
        index = index if why is None else first + why
    return Failure("crash", max(index - _CAUSE_LINES, 0), index, end)


def _last_chain(lines: Sequence[str]) -> Failure | None:
    chain: list[Raised] = []
    frames: list[Frame] = []
    start, first, is_linked = 0, None, False
    for index, line in enumerate(lines):
        found = EXCEPTION_LINE.match(line) if _may_be_exception(line) else None
        found = found or (_QUALIFIED.match(line) if frames else None)
        has_message = bool(found and found["message"] is not None)
        if found and (has_message or not _START.search(line) or not _is_named_again(lines, index)):
            # What follows at once, or inside its message, belongs to it.
            goes_on = chain and (is_linked or (first is None and index <= chain[-1].end))
            if not goes_on:
                chain, start = [], _start(lines, index, frames) if first is None else first
                frames = frames or _quoted_source(lines, index)
            chain[-1:] = [_ending_before(each, index) for each in chain[-1:]]
            chain.append(_raised_again(_raised(found, frames, lines, index), chain))
            frames, first, is_linked = [], None, bool(_LINK.search(line))
        elif _START.search(line) and first is None:
            frames, first = [], index
            frames += [frame] if (frame := frame_at(lines, index)) else []
        elif frame := frame_at(lines, index):
            frames.append(frame)
        elif not frames and POINTED_AT.match(line):
            # A person may quote only the line that IPython points at, and its file is not known.
            frames.append(Frame(UNKNOWN_FILE, 0, POINTED_AT.sub("", line).strip()))
        elif _LINK.search(line):
            is_linked = True
    if not chain:
        return None
    last = chain[-1]
    end = min(max(last.at + REACH, last.end), len(lines))
    at = _telling_line(lines, last.at, last.end)
    is_cut = any(HANDLED in line for line in lines[last.at + 1 :])
    return Failure("exception", start, at, end, (*chain,), is_cut)


def _quoted_source(lines: Sequence[str], at: int) -> list[Frame]:
    """A paste may hold only a traceback's last two lines.

    The first would pass for the project's, so it counts only where the error needs it.
    """
    above = lines[at - 1] if at and _WITHOUT_MODULE.search(lines[at]) else ""
    return [Frame(UNKNOWN_FILE, 0, above.strip())] if _SOURCE.match(above) else []


def _start(lines: Sequence[str], at: int, frames: Sequence[Frame]) -> int:
    """A paste may begin in the middle of the frames."""
    near = range(max(at - REACH, 0), at) if frames else ()
    return next((index for index in near if FRAME_LINE.match(lines[index])), at)


def _telling_line(lines: Sequence[str], at: int, end: int) -> int:
    """An error says what is wrong only after the name of its layer, or the stack of its node."""
    if _IN_LAYER.search(lines[at]):
        below = (index for index in range(at + 1, end) if lines[index].strip())
        said = next((index for index in below if not _LEADS_ON.search(lines[index])), at)
        return at if "in user code:" in lines[said] else said
    if _IN_GRAPH not in lines[at]:
        return at
    later = (index for index in range(at + 1, end) if _ABOUT_THE_NODE.match(lines[index]) is None)
    unindented = (index for index in later if re.match(r"\S| {1,2}\(\d\) ", lines[index]))
    return next(unindented, at)


def _folded_exception(lines: Sequence[str]) -> Failure | None:
    """A web page, JSON or a logger may put an error, or a whole traceback, inside one line."""
    at = _last(_ERROR_INSIDE, lines)
    if at is None:
        return None
    before, unfolded = lines[:at], _FOLDS.sub("\n", _unescaped(lines[at])).split("\n")
    is_quoted = len(unfolded) == 2 and (_REMARK.search(unfolded[0]) or _LOG_LINE.search(lines[at]))
    parts = [*before, *(f" {part.strip()}" for part in unfolded)]
    if is_quoted or not (failure := _last_chain(parts)):
        return None
    chain = (raised._replace(at=at, end=at + 1) for raised in failure.chain)
    is_cut = failure.is_cut or any(HANDLED in line for line in lines[at + 1 :])
    return Failure("exception", min(failure.start, at), at, len(lines), (*chain,), is_cut)


def _unescaped(line: str) -> str:
    """Only where it is plainly escaped, since a path of Windows can hold a backslash and n."""
    if '\\"' not in line and not _ESCAPED_START.search(line):
        return line
    return _ESCAPES.sub(lambda found: {"n": "\n", "r": ""}.get(found[1], found[1]), line)


def _nameless_exception(lines: Sequence[str]) -> Failure | None:
    """A program that catches an error, or a person who quotes one, may give only its message."""
    for at in reversed(range(len(lines))):
        found = _NAMELESS.search(lines[at])
        if found and not _REMARK.search(lines[at]):
            frames = filter(None, (frame_at(lines, index) for index in range(at)))
            raised = Raised(
                str(found.lastgroup), lines[at][found.start() :], (*frames,), at, at + 1
            )
            return Failure("exception", 0, at, len(lines), (raised,))
    return None


def _may_be_exception(line: str) -> bool:
    if _MEASURED_ERROR.fullmatch(line):
        return False
    # Graph and Found end the names of a few exceptions, and many other words.
    head = line.partition(": ")[0]
    return not re.search("Graph|Conflict|Found", head) or bool(
        re.search("Error|NotInGraph|DistributionNotFound|VersionConflict", head)
    )


def _is_named_again(lines: Sequence[str], index: int) -> bool:
    """IPython names the exception above its traceback too."""
    name = lines[index].split()[0]
    return any(line.lstrip().startswith(f"{name}:") for line in lines[index + 1 : index + 1500])


def _raised(found: re.Match[str], frames: list[Frame], lines: Sequence[str], index: int) -> Raised:
    end = told = _telling_line(lines, index, min(len(lines), index + _MOST_STACK_LINES))
    last = _after_converted_stack(lines, told) + _MOST_MESSAGE_LINES
    while (end := end + 1) < min(len(lines), last):
        is_other = any(each.search(lines[end]) for each in (_START, _LINK, _LOG_LINE, _IGNORED))
        if is_other or is_after_the_end(lines[end]):
            break
    first = lines[told] if told > index else found["message"] or ""
    message = "\n".join([first, *lines[told + 1 : end]])
    return Raised(found["kind"].rpartition(".")[2], message, tuple(frames), index, end)


def _after_converted_stack(lines: Sequence[str], at: int) -> int:
    """AutoGraph puts an indented stack of any depth before it says what is wrong."""
    if not lines[at].endswith(_IN_CONVERTED_CODE):
        return at
    below = range(at + 1, min(len(lines), at + _MOST_STACK_LINES))
    ends = (i for i in below if lines[i][:1].strip() or EXCEPTION_LINE.match(lines[i]))
    return next(ends, at)


def _raised_again(raised: Raised, chain: Sequence[Raised]) -> Raised:
    """A pool raises its worker's exception once more, and only the first has the real frames."""
    is_same = chain and (chain[-1].kind, chain[-1].first_line) == (raised.kind, raised.first_line)
    return raised._replace(frames=raised.frames + chain[-1].frames) if is_same else raised


def _ending_before(raised: Raised, line: int) -> Raised:
    """An error that it quotes has frames of its own, so its words must not go with these."""
    if raised.end <= line:
        return raised
    message = raised.message.rsplit("\n", raised.end - line)[0]
    return raised._replace(message=message, end=line)
