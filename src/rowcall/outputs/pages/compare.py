"""The report of a comparison, or of each table of a replication."""

from collections.abc import Iterator
from typing import Any

from rowcall.base.documents import Document
from rowcall.outputs.compare import (
    column_changes,
    compare_text,
    exact_text,
    headline,
    problem_message,
    side_by_side,
    values_of,
)
from rowcall.outputs.page import Badge, Block, Card, Case, Cell, Code, Page, Remark, Section, Table, Tiles
from rowcall.outputs.pages.segments import comparison_blocks
from rowcall.outputs.terminal import worst_first

_COUNTS = {
    "source_rows": "Source rows",
    "target_rows": "Target rows",
    "only_in_source": "Only in source",
    "only_in_target": "Only in target",
    "changed": "Changed",
    "pending": "Pending",
}
_SIDES = ("Source", "Target")


def page(document: Document) -> Page:
    facts: dict[str, Cell] = {"Source": document["source"], "Target": document["target"]}
    tables = document.get("tables", [document])
    if "tables" in document:
        title, sections = "Replication", [_overview(tables), *map(_table_section, worst_first(tables))]
    else:
        title, sections = document["name"], _sections(document)
        facts |= {"Key": ", ".join(document.get("key", ())), "Where": document.get("where")}
        facts |= {label: document.get(key) for key, label in _COUNTS.items()}
    records, cases = list(map(_record, tables)), list(map(_case, tables))
    return Page(title, Badge(document["status"]), headline(document), facts, sections, records, cases)


def _overview(tables: list[Document]) -> Section:
    counts = {key: label for key, label in _COUNTS.items() if any(table.get(key) is not None for table in tables)}
    rows = [[table["name"], Badge(table["status"]), *map(table.get, counts)] for table in worst_first(tables)]
    return Section("Tables", [Table(["Table", "Result", *counts.values()], rows, right=list(counts.values()))])


def _table_section(table: Document) -> Section:
    key = [Remark(f"Key: {', '.join(table['key']) or 'none, so whole rows were compared'}")] if "key" in table else []
    blocks = [block for section in _sections(table) for block in section.blocks]
    return Section(table["name"], [headline(table), *key, *blocks], folded=table["status"] == "pass")


def _sections(document: Document) -> list[Section]:
    if document["source_rows"] is None:
        return []
    remarks = [Remark(text) for text in [*document["notes"], document.get("message")] if text]
    return [
        Section("Differences", [*_problems(document), *remarks]),
        Section("Columns", [_columns(document)] if document["nulls"] else []),
        Section("Category counts", [Tiles(cards)] if (cards := list(_categories(document))) else []),
    ]


def _problems(document: Document) -> Iterator[Block]:
    for problem in document["problems"]:
        about, blocks = problem["about"], list[Block]()
        if about == "changed":
            blocks += (block for name in document["columns"] for block in _changes(document, name))
        elif rows := document["examples"].get(about):
            cells = [[Code(exact_text(value)) for value in row.values()] for row in rows]
            blocks.append(Table(list(rows[0]), cells, grid=True))
            if (more := document.get(about, 0) - len(rows)) > 0:
                blocks.append(Remark(f"and {more:,} more"))
        blocks += comparison_blocks(document, about) if about.startswith("only_in_") else []
        yield Card(problem_message(document, problem), Badge(problem["status"]), blocks)


def _changes(document: Document, name: str) -> list[Block]:
    summary, examples = column_changes(document, name)
    rows: list[list[Cell]] = [[values_of(each["key"]), *map(Code, side_by_side(each, 120))] for each in examples]
    return [summary, Table(["Key", *_SIDES], rows), *comparison_blocks(document, name)]


def _columns(document: Document) -> Table:
    schema, rows = document["schema"], list[list[Cell]]()
    for name, nulls in document["nulls"].items():
        notes = [f"named {schema['renamed'][name]} in the target"] if name in schema["renamed"] else []
        notes += [" → ".join(schema["types"][name].values())] if name in schema["types"] else []
        changed = None if name in document["key"] or not document["key"] else document["columns"].get(name, 0)
        rows.append([name, changed, *nulls.values(), "; ".join(notes)])
    for side in ("source", "target"):
        rows += ([name, None, None, None, f"only in the {side}"] for name in schema[f"only_in_{side}"])
    counts = ["Rows changed", "Nulls in source", "Nulls in target"]
    return Table(["Column", *counts, "Notes"], rows, right=counts)


def _categories(document: Document) -> Iterator[Card]:
    for name, counts in document["categories"].items():
        gaps = [f"{gap:+,}" if (gap := each["target"] - each["source"]) else "" for each in counts]
        rows = [
            [Code(exact_text(each["value"])), each["source"], each["target"], gap]
            for each, gap in zip(counts, gaps, strict=True)
        ]
        table = Table(["Value", *_SIDES, "±"], rows, right=[*_SIDES, "±"], grid=True)
        yield Card(name, Badge("fail", "Differs") if any(gaps) else None, [table])


def _record(table: Document) -> dict[str, Any]:
    record = {key: table.get(key) for key in ("name", "status", *_COUNTS, "source", "target")}
    return record | {"message": _message(table)}


def _case(table: Document) -> Case:
    return Case("compare", table["name"], table["status"], _message(table), compare_text(table, 120, colour=False))


def _message(table: Document) -> str:
    messages = [*(problem_message(table, problem) for problem in table.get("problems", ())), table.get("message")]
    return "; ".join(filter(None, messages)) or headline(table)
