"""Reading what nvidia-smi prints, after a forum, a mail or a terminal has had its way with it."""

import html
import re
from typing import NamedTuple

from tfenv.base.values import DriverVersion, Platform, parse_capability, parse_driver
from tfenv.machine.model import Gpu, Problem
from tfenv.machine.problems import problem_in_text

_LONGEST_LINE = 1000
_NUMBER = r"([1-9][0-9]{2}(?:\.[0-9]{1,3}){1,2})\b"
_BUS_ID = r"[0-9A-Fa-f]{4,8}:[0-9A-Fa-f]{2}:[0-9A-Fa-f]{2}\.[0-9]"
_TABLE_ROW = re.compile(
    rf"(?:^|\|) ?([0-9]{{1,2}}) (\S[^|]{{0,60}}?) ?(?:On|Off|WDDM|TCC|MCDM|N/A|ERR!)\*? ?\|? ?"
    rf"(?:{_BUS_ID}|N/A N/A)"
)
_MEMORY = re.compile(r"[0-9]+ ?MiB ?/ ?([0-9]{1,7}) ?MiB")
_LIST_ROW = re.compile(r"\bGPU [0-9]+: (.+?)(?: \(UUID|$)")
# By a header's letters alone.
_COLUMNS = {
    "name": "name",
    "gpuname": "name",
    "driverversion": "driver_version",
    "computecap": "compute_cap",
    "memorytotal": "memory.total",
}
_CELL_FORMS = {
    "name": r"(NVIDIA|GeForce|Tesla|Quadro|TITAN|GRID|[AH][0-9]00)[ -][\w .()-]{1,60}",
    "driver_version": r"[3-9][0-9]{2}(\.[0-9]{2,3}){1,2}",
    "compute_cap": r"([3-9]|1[0-9])\.[0-9]",
}


class SmiReport(NamedTuple):
    driver: DriverVersion | None
    cuda: str | None
    gpus: tuple[Gpu, ...]
    platform: Platform | None
    problem: Problem | None


def parse_smi(text: str) -> SmiReport | None:
    """Reads the table, and the output of -L, -q, --version and --query-gpu."""
    lines = _clean_lines(text)
    flat = "\n".join(lines)
    csv_rows = _csv_rows(_clean_lines(text.replace("\t", ",")))
    tool = _search(rf"NVIDIA-SMI(?: version ?:)? {_NUMBER}", flat)
    driver_text = _search(rf"(?:Driver|KMD) Version ?: ?{_NUMBER}", flat) or tool
    if not driver_text and csv_rows:
        driver_text = _search(_NUMBER, csv_rows[0].get("driver_version", ""))
    driver = parse_driver(driver_text) if driver_text else None
    gpus = _table_gpus(lines) or _query_gpus(lines) or _csv_gpus(csv_rows) or _listed_gpus(lines)
    gpus = [gpu for gpu in gpus if gpu.name and gpu.name.isprintable()]
    problem = None if gpus else problem_in_text(flat)
    if not (driver or gpus or problem):
        return None
    cuda = _search(r"CUDA(?: UMD)? Version ?: ?([0-9]{1,2}\.[0-9])", flat)
    return SmiReport(driver, cuda, tuple(gpus), _platform(flat, tool, driver), problem)


def _clean_lines(text: str) -> list[str]:
    text = re.sub(r"\x1b\[[0-9;]{0,20}[A-Za-z]|[\u200b\ufeff]|\*\*|`|\\(?=[|_-])", "", text)
    text = html.unescape(re.sub(r"(?i)<br ?/?>", "\n", text))
    # A table pasted as one line breaks again where its borders meet.
    lines: list[str] = []
    for line in re.sub("[\u2502\uff5c]", "|", text).replace("\uff1a", ":").splitlines():
        joined = len(line) > 200 and "|" in line
        lines += re.split(r"(?<=[|+]) (?=[|+])", line) if joined else [line]
    words = (line[:_LONGEST_LINE].lstrip("> \t").split() for line in lines)
    return [" ".join(line) for line in words if line]


def _search(pattern: str, text: str) -> str | None:
    match = re.search(pattern, text, re.IGNORECASE)
    return match[1] if match else None


def _table_gpus(lines: list[str]) -> list[Gpu]:
    gpus: dict[str, Gpu] = {}
    for number, line in enumerate(lines):
        if row := _TABLE_ROW.search(line):
            memory = _MEMORY.search(" ".join(lines[number : number + 2]))
            # Keyed by index, because `nvidia-smi -l` prints the table again and again.
            gpus.setdefault(row[1], Gpu(row[2], None, int(memory[1]) if memory else None))
    return list(gpus.values())


def _query_gpus(lines: list[str]) -> list[Gpu]:
    gpus: list[Gpu] = []
    for previous, line in zip(["", *lines], lines, strict=False):
        if name := _search(r"^Product Name ?: ?(.+)", line):
            gpus.append(Gpu(name, None))
        elif gpus and previous == "FB Memory Usage":
            total = _search(r"^Total ?: ?([0-9]{1,7}) MiB", line)
            gpus[-1] = gpus[-1]._replace(memory_mib=int(total) if total else None)
    return gpus


def _csv_rows(lines: list[str]) -> list[dict[str, str]]:
    """With commas, or with what a spreadsheet puts in their place."""
    rows = [[cell.strip(" \"'") for cell in re.split("[,;\uff0c]", line)] for line in lines]
    for number, row in enumerate(rows):
        header = [_COLUMNS.get(re.sub(r"\[.*|[^a-z]", "", cell.lower()), "") for cell in row]
        if "name" in header:
            body = (
                cells for cells in rows[number + 1 :] if len(cells) == len(header) and cells != row
            )
            return [dict(zip(header, cells, strict=True)) for cells in body]
    return [found for row in rows if (found := _without_header(row))]


def _without_header(cells: list[str]) -> dict[str, str] | None:
    """A row of --format=csv,noheader, whose cells are told by their form."""
    found: dict[str, str] = {}
    for cell in cells:
        for column, form in _CELL_FORMS.items():
            if re.fullmatch(form, cell):
                found.setdefault(column, cell)
    return found if "name" in found and len(found) > 1 else None


def _csv_gpus(rows: list[dict[str, str]]) -> list[Gpu]:
    gpus = []
    for row in rows:
        capability = _search(r"^([1-9][0-9]?\.[0-9])$", row.get("compute_cap", ""))
        memory = _search(r"^([0-9]{1,7})\b", row.get("memory.total", ""))
        known = parse_capability(capability) if capability else None
        gpus.append(Gpu(row["name"], known, int(memory) if memory else None))
    return gpus


def _listed_gpus(lines: list[str]) -> list[Gpu]:
    return [Gpu(row[1], None) for line in lines if (row := _LIST_ROW.search(line))]


def _platform(text: str, tool: str | None, driver: DriverVersion | None) -> Platform | None:
    # Under WSL2 a Linux nvidia-smi reports the Windows driver, which has another number.
    if tool and driver and tool != str(driver) and len(driver.release) == 2:
        return Platform.WSL2
    if re.search(r"\b(WDDM|TCC|MCDM|Driver-Model)\b", text):
        return Platform.WINDOWS
    if "/Xwayland" in text and driver and len(driver.release) == 2:
        return Platform.WSL2
    if "Persistence-M" in text or (driver and len(driver.release) == 3):
        return Platform.LINUX
    return None
