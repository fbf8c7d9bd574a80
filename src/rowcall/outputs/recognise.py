"""Recognises the files that this release of rowcall, or an earlier one, wrote."""

import json
import os
import re
from contextlib import suppress
from typing import Any, BinaryIO, Literal

from rowcall.base.suite_checksum import is_unedited, without_checksum

Kind = Literal["report", "page", "failed rows", "clean rows", "suggestion", "conversion", "states"]

_START = 2**16  # the bytes that are read to tell a file's shape
_MARK = "user.rowcall"
_HEADINGS = {"suggestion": "# Suggested by rowcall from ", "conversion": "# Converted by rowcall from "}
_REASON = r"(?m)  # [^#\n]*$"

# How each release's reports start. When a report's start changes, add the new one and keep the old.
_REPORT_STARTS = {
    ".html": r'(?s)<!doctype html>\n.*\n<main class="rowcall">\n',
    ".xml": r'<\?xml [^>]*>\n<testsuites [^>]*name="rowcall"',
    ".md": (
        r"# (✓ Passed|! Warning|✗ Failed|\? Could not run)(: .*)?\n\n"
        r"|#.*\n\n[\d,]+ rows?, [\d,]+ columns?, (nothing looks wrong|[\d,]+ findings?)"
        r"|#.*\n\n[\d,]+ checks? suggested from [\d,]+ rows?\n"
        r"|# History of .*\n\n(no runs are stored|[\d,]+ runs? from \d{4}-\d\d-\d\d\S* to )"
        r"|# Profiles\n\n[\d,]+ tables? profiled"
        r"|# Tally\n\n[\d,]+ identifiers?\n"
    ),
    ".csv": (
        r"name,kind,columns,severity,(status,value,tested,failed|check,reason)\b"
        r"|name,status,source_rows,target_rows,only_in_source,only_in_target,"
        r"|name,type,inferred_type,rows,missing,blank,distinct,"
        r"|date,tags,run_status,name,group,value,"
        r"|identifier,column_1_all,column_2_ok_more_3sec,"
    ),
}
_TALLY_NAME = r".*_\d{4}-\d\d-\d\d_\d{4}-\d\d-\d\d\.csv"
_FAILED_ROWS_START = (
    r"_difference(?:[,;|\t]|\n)|\{\"_difference\":"  # from compare
    r"|.*[,;|\t]_failed_rules_*(?:[,;|\t]_raw_line_*)?\n|\{.*\"_failed_rules_*\": ?\["
)


def is_own(file: BinaryIO, name: str, kind: Kind, new: bytes = b"") -> bool:
    """Whether a file is rowcall's, and of that kind. `new` is the content that is about to be written, if known."""
    start = _text(file.read(_START))
    if kind == "report":
        return _is_report(file, name, start, _text(new[:_START]))
    if kind == "page":
        return start.startswith(f'<!doctype html>\n<html lang="en" data-rowcall-page="{name}">\n')
    if kind == "failed rows":
        return _has_failure_column(file) if start.startswith("PAR1") else bool(re.match(_FAILED_ROWS_START, start))
    if kind == "states":
        return start.startswith("{") and {"format", "types", "parts"} <= _json(file).keys()
    if kind in _HEADINGS and start.startswith(_HEADINGS[kind]):
        file.seek(0)
        text = _text(file.read())
        # The first release wrote no checksum. Such a suite is known to be unedited only if it equals the new one,
        # apart from the wording of each check's reason.
        return is_unedited(text) or re.sub(_REASON, "#", text) == re.sub(_REASON, "#", without_checksum(_text(new)))
    return False


def lacks_checksum(file: BinaryIO, kind: Kind) -> bool:
    """Whether it is a suite of the first release, which only the new content can prove to be unedited."""
    start = _text(file.read(_START))
    return kind in _HEADINGS and start.startswith(_HEADINGS[kind]) and without_checksum(start) == start


def mark(path: str, kind: Kind) -> None:
    """Label a local file with an extended attribute if possible, since clean rows look like any other data."""
    with suppress(OSError, AttributeError):
        os.setxattr(path, _MARK, _state(path, kind))


def is_marked(path: str, kind: Kind) -> bool:
    """False once the file has been edited, renamed or copied."""
    with suppress(OSError, AttributeError):
        return os.getxattr(path, _MARK) == _state(path, kind)
    return False


def _state(path: str, kind: Kind) -> bytes:
    found = os.stat(path)
    return os.fsencode(f"{kind} {found.st_ino} {found.st_size} {found.st_mtime_ns} {os.path.realpath(path)}")


def _is_report(file: BinaryIO, name: str, start: str, new: str) -> bool:
    ending = os.path.splitext(name)[1].lower()
    if ending == ".json":
        return bool(re.match(r'\{\s*"format":', start)) and _is_result(_json(file))
    if ending == ".ipynb":
        return _is_report_notebook(_json(file))
    if ending == ".csv" and start.startswith("identifier,"):  # a tally, whose other columns the user may have named
        same_columns = start.partition("\n")[0] == new.partition("\n")[0]
        if same_columns or re.fullmatch(_TALLY_NAME, name):
            return True
    shape = _REPORT_STARTS.get(".html" if ending == ".htm" else ending)
    return bool(shape and re.match(shape, start))


def _is_result(document: dict[str, Any]) -> bool:
    """A run that is stored in a history has `now` too, and is no report."""
    keys = document.keys()
    shaped = {"status", "checks", "metrics"} <= keys or {"status", "suites"} <= keys
    shaped = shaped or document.get("command") in ("profile", "suggest", "compare", "history", "tally")
    return shaped and isinstance(document.get("format"), int) and "now" not in keys


def _is_report_notebook(notebook: dict[str, Any]) -> bool:
    """Whether it has only rowcall's cells. Once a user adds cells, it must not be overwritten."""
    with suppress(LookupError, TypeError, ValueError):
        _, opening, *others = ("".join(cell["source"]) for cell in notebook["cells"])
        opens = opening.startswith("from rowcall.outputs.formats.notebook import load\n")
        return opens and all(re.fullmatch(r"(sections\[\d+\])?", cell) for cell in others)
    return False


def _has_failure_column(parquet: BinaryIO) -> bool:
    """Search the footer's bytes, to avoid loading a Parquet library. Each column name follows its length."""
    end = parquet.seek(0, os.SEEK_END)
    parquet.seek(max(end - 8, 0))
    length = int.from_bytes(parquet.read(4), "little")
    parquet.seek(max(end - 8 - length, 0))
    footer = parquet.read(min(length, 16 * _START))
    return b"duckdb_schema" in footer and (b"\x0d_failed_rules" in footer or b"\x0b_difference" in footer)


def _json(file: BinaryIO) -> dict[str, Any]:
    file.seek(0)
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.load(file), dict):
            return found
    return {}


def _text(content: bytes) -> str:
    """Decode the content and normalise its line endings, which Git may have changed."""
    return content.decode(errors="replace").replace("\r\n", "\n")
