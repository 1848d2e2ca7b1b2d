"""What a scheduler, a service or a person puts before every line of a log."""

import re
from itertools import islice

# What CI, Docker, Jupyter, syslog, quoting and comments put there, even before wrapped lines.
_KNOWN = re.compile(
    r"\n(?:[\[(]?(?:[A-Z][a-z]{0,6} )?[-/0-9T ]{0,12}[0-9]:[0-9]{2}:[0-9]{2}[.,0-9Z]{0,11}"
    r"(?: \w+App)?[\])]? "
    r"|[\w.-]{1,40} {1,20}\| |#[0-9]+ [0-9.]+ | {0,8}# |> |│(?![ │]{1,120}[├└]─ )"
    r"|\([\w ]{0,40}pid=[0-9]+[^)\n]{0,40}\) |\[[0-9,]{1,12}\]<std(?:err|out)>:|\[rank[0-9]+\]: )"
)
# A frame and the line below it. Python indents a frame by two spaces.
_FRAME = re.compile(r'(?m)^(?P<prefix>[^"\n]{0,160}?[^"\s][ \t]{0,8}?) {2}File ".*\n(?P<below>.*)')
# A traceback that is logged as a warning has not ended the run.
_OF_A_WARNING = re.compile(r"(?i:\bwarn)|\bW[0-9]{4} ")
_MOST_FRAMES, _MOST_PREFIXES = 200, 4


def without_prefixes(text: str) -> str:
    """``text`` starts with a line break. A prefix that is not known is learnt from frames."""
    text = _KNOWN.sub("\n", text)
    if '  File "' not in text:
        return text
    shapes = {}
    for frame in islice(_FRAME.finditer(text), _MOST_FRAMES):
        shape = re.sub("[0-9]+", "[0-9]+", re.escape(frame["prefix"].rstrip()))
        if re.match(shape, frame["below"]) and not _OF_A_WARNING.search(frame["prefix"]):
            shapes[shape] = len(frame["prefix"]) - len(frame["prefix"].rstrip())
    for shape, spaces in islice(shapes.items(), _MOST_PREFIXES):
        text = re.sub(rf"\n{shape}[ \t]{{0,{spaces}}}", "\n", text)
    return text
