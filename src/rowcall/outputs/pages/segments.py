"""The segments of a check or a comparison, as a table and a small chart."""

from collections.abc import Sequence

from rowcall.base.wording import percent, rounded
from rowcall.outputs.page import Bars, Block, Cell, Code, Facts, Remark, Table
from rowcall.outputs.segments import Entry, condition_of, segments_of, subject_of


def check_blocks(check: Entry) -> list[Block]:
    if not (segments := check.get("segments")):
        return []
    if "of" in segments[0]:  # `same_as`
        about = dict.fromkeys(segment["of"] for segment in segments)
        return [block for of in about for block in (Remark(subject_of(of)), *comparison_blocks(check, of))]
    if "failed" in segments[0]:
        return _failure_blocks(segments, check["failed"], check["tested"] + check["skipped"], "Failed")
    (segment,) = segments
    return [
        Facts({"The change is where": Code(condition_of(segment))}),
        Bars([("Its rows before", segment["earlier_rows"]), ("Its rows now", segment["rows"])], across=True),
    ]


def comparison_blocks(document: Entry, of: str) -> list[Block]:
    """For a comparison, or for a `same_as` check, whose `columns` are not the changed ones."""
    if not (segments := segments_of(document, of)):
        return []
    changed = document.get("changed_columns", document["columns"])
    rows = document["target_rows" if of == "only_in_target" else "source_rows"]
    return _failure_blocks(segments, changed[of] if of in changed else document[of], rows, "Different")


def _failure_blocks(segments: Sequence[Entry], failed: int, rows: int, word: str) -> list[Block]:
    lines = [(condition_of(each), each["rows"], each["failed"]) for each in segments]
    cells: list[list[Cell]] = [[Code(where), size, bad, percent(bad / size)] for where, size, bad in lines]
    rates = [(where, rounded(100 * bad / size, 3)) for where, size, bad in [*lines, ("All rows", rows, failed)]]
    counts = ["Rows", word, "Share"]
    return [
        Table(["Where", *counts], cells, right=counts),
        Remark(f"{word} rows in every 100:"),
        Bars(rates, across=True),
    ]
