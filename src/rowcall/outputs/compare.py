"""A comparison on one screen: the verdict, then each kind of difference with examples."""

import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from rowcall.base.documents import Document
from rowcall.base.wording import listing, plural, printable, show
from rowcall.outputs.segments import segments_of, where_they_are
from rowcall.outputs.terminal import MARKS, bullet, cut, paint, summary_headline, title_line, worst_first

_MOST_COLUMNS = 8
_MOST_PASSING = 20


def compare_text(document: Document, width: int, colour: bool) -> str:
    if "tables" not in document:
        return "\n".join([_title(document, colour), *_body(document, width, colour, brief=False)])
    lines = [title_line(document["status"], headline(document), colour), ""]
    passing = sum(table["status"] == "pass" for table in document["tables"])
    for table in worst_first(document["tables"]):
        if table["status"] != "pass" or passing <= _MOST_PASSING:
            lines += [_title(table, colour), *filter(None, _body(table, width, colour, brief=True))]
    return "\n".join(lines)


def headline(document: Document) -> str:
    if "tables" in document:
        return summary_headline(document["tables"], "table", error="could not be compared")
    source, target = document["source_rows"], document["target_rows"]
    if source is None:
        return str(document["message"])
    pending = f"; {document['pending']:,} pending" if document["pending"] else ""
    if document["matched"] == source == target:
        shared = " in the columns that both have" if document["schema"]["only_in_source"] else ""
        return f"{plural(source, 'row')}, equal on both sides{shared}{pending}" if source else f"no rows{pending}"
    return f"{document['matched']:,} of the source's {plural(source, 'row')} match; the target has {target:,}{pending}"


def values_of(row: Mapping[str, Any]) -> str:
    """`id 7, line 2`."""
    return ", ".join(f"{name} {exact_text(value)}" for name, value in row.items())


def exact_text(value: Any, width: int = 60) -> str:
    """A value with all its digits, since the last one may be the one that differs."""
    return repr(value) if isinstance(value, float) else show(value, width)


def side_by_side(example: Mapping[str, Any], width: int) -> tuple[str, str]:
    """Both values of a change. Long texts start shortly before the first character that differs."""
    source, target = example["source"], example["target"]
    if isinstance(source, str) and isinstance(target, str):
        same = next((i for i, pair in enumerate(zip(source, target, strict=False)) if pair[0] != pair[1]), None)
        if (same := min(len(source), len(target)) if same is None else same) > width - 5:
            source, target = (f"…{text[same - width // 2 :]}" for text in (source, target))
    return exact_text(source, width), exact_text(target, width)


def column_changes(document: Document, name: str) -> tuple[str, list[Document]]:
    """A line that says how many of a column's rows changed and why, and the examples of those changes."""
    causes, rows = document["causes"].get(name), plural(document["columns"][name], "row")
    examples = [example for example in document["examples"]["changed"] if example["column"] == name]
    where = f", {words}" if (words := _where(document, name, document["columns"][name])) else ""
    return f"{name}: {rows}{where}" + (f". Likely cause: {listing(causes)}" if causes else ""), examples


def problem_message(document: Document, problem: Document) -> str:
    """A problem's message. For the rows on one side only, it says where they are."""
    about = problem["about"]
    words = about.startswith("only_in_") and _where(document, about, document[about])
    found, stop, cause = problem["message"].partition(". Likely cause")
    return f"{found}: {words}{stop}{cause}" if words else str(problem["message"])


def _where(document: Document, of: str, rows: int) -> str:

    return where_they_are(segments_of(document, of), rows)


def _title(document: Document, colour: bool) -> str:
    return title_line(document["status"], f"{document['name']}: {headline(document)}", colour)


def _body(document: Document, width: int, colour: bool, brief: bool) -> Iterator[str]:
    if document["source_rows"] is None:
        return
    if document["problems"]:
        yield ""
    for problem in document["problems"]:
        status, about = problem["status"], problem["about"]
        mark = paint(MARKS[status], status, colour)
        yield from bullet(mark, problem_message(document, problem), width, width, colour)
        rows = [] if brief else document["examples"].get(about, [])[:3]
        examples = _changes(document, brief, max(width - 6, 20)) if about == "changed" else map(values_of, rows)
        yield from (f"      {cut(printable(line), width - 6)}" for line in examples)
    types = [f"{name} ({each['source']} → {each['target']})" for name, each in document["schema"]["types"].items()]
    remarks = [f"Types differ: {listing(types, most=5)}"] if types and not brief else []
    remarks += filter(None, [*document["notes"], document.get("message")])
    if remarks:
        yield ""
    for remark in remarks:
        yield from (paint(f"  {line}", "dim", colour) for line in textwrap.wrap(printable(remark), max(width - 2, 20)))


def _changes(document: Document, brief: bool, width: int) -> Iterator[str]:
    columns = sorted(document["columns"].items(), key=lambda column: -column[1])
    for name, _ in columns[:_MOST_COLUMNS]:
        summary, examples = column_changes(document, name)
        if document["causes"].get(name) or _where(document, name, 1) or not brief:
            yield from textwrap.wrap(
                printable(summary), max(width, 20), break_on_hyphens=False, subsequent_indent="    "
            )
        for example in examples[: 0 if brief else 3 if len(columns) < 4 else 1]:
            key = f"{values_of(example['key'])}: " if example["key"] else ""
            yield f"  {key}{' → '.join(side_by_side(example, 36))}"
    if len(columns) > _MOST_COLUMNS:
        yield f"… and {plural(len(columns) - _MOST_COLUMNS, 'more column')}. See them all with --json or --report"
