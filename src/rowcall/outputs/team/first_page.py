"""The first page: what is failing now, what has stopped running, and each table's last 30 days."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from rowcall.base.documents import Document
from rowcall.base.wording import listing, plural
from rowcall.outputs.history import tag_text
from rowcall.outputs.page import Badge, Block, Cell, Link, Page, Remark, RowKeys, Section, Table
from rowcall.outputs.team.cells import SNOOZED, failure_cell, last_days, period_text, since_cell, status_badge

_BY_URGENCY = ("fail", "error", "note", "warn", "pass")
_NOBODY = "no owner"

Row = tuple[Sequence[Cell], RowKeys]


def page(title: str, env: str | None, tables: Sequence[Document], problems: Sequence[str], now: datetime) -> Page:
    tables = sorted(tables, key=lambda table: (_rank(status_badge(table)), table["suite"].casefold()))
    failures = [(table, failure) for table in tables for failure in table["failing"]]
    failures.sort(key=lambda pair: pair[1]["since"], reverse=True)  # what is new comes first
    failures.sort(key=lambda pair: _rank(Badge(pair[1]["status"])))
    failing = [_failure_row(*pair, now) for pair in failures if "snoozed" not in pair[1]]
    snoozed = [_snoozed_row(*pair, now) for pair in failures if "snoozed" in pair[1]]
    stopped = [_stopped_row(table, now) for table in tables if table["stopped"]]
    all_tables = [_table_row(table, now) for table in tables]
    sections = [
        Section("Files of the history that could not be read", problems),
        Section(
            "Failing now",
            _table(["Table", "Result", "What is wrong", "Since", "Owner"], failing) or ["Nothing is failing."],
        ),
        Section("Stopped running", _table(["Table", "Last run", "Usually runs", "Owner"], stopped)),
        Section("Snoozed", _table(["Table", "Until", "What is wrong", "Since", "Owner"], snoozed)),
        Section("The last 30 days", _table(["Table", "Now", "30 days", "Rows", "Last run", "Owner"], all_tables)),
    ]
    badge = status_badge(tables[0]) if tables else Badge("error")
    words = {"fail": "Failing", "error": "Errors", "note": "Not all running", "warn": "Warnings", "pass": "All passing"}
    yesterday = str((now - timedelta(days=1)).date())
    new = sum(failure["since"] >= yesterday and "snoozed" not in failure for _, failure in failures)
    facts: dict[str, Cell] = {
        "As of": f"{now:%Y-%m-%d %H:%M} UTC",
        "Environment": env,
        "New since yesterday": plural(new, "failure") if new else None,
        "Recovered": listing((table["suite"] for table in tables if status_badge(table).word == "Recovered"), most=4),
    }
    return Page(title, Badge(badge.status, words[badge.status]), headline(tables), facts, sections)


def headline(tables: Sequence[Document]) -> str:
    """`24 tables: 2 failing, 1 stopped and 21 passing`."""
    counts = Counter(status_badge(table).status for table in tables)
    words = ("failing", "in error", "not running", "with warnings", "passing")
    parts = (f"{counts[status]:,} {word}" for status, word in zip(_BY_URGENCY, words, strict=True) if counts[status])
    return f"{plural(len(tables), 'table')}: {listing(parts)}"


def _failure_row(table: Document, failure: Document, now: datetime) -> Row:
    badge = Badge(failure["status"])
    cells = [_link(table), badge, failure_cell(failure), since_cell(failure["since"], now), _owner(table, failure)]
    return cells, _keys(table, failure, badge, {"Result": _rank(badge), "Since": failure["since"]})


def _snoozed_row(table: Document, failure: Document, now: datetime) -> Row:
    snooze = failure["snoozed"]
    what = [*failure_cell(failure), Remark(f"{snooze['who']}: {snooze['reason']}")]
    cells = [_link(table), snooze["until"], what, since_cell(failure["since"], now), _owner(table, failure)]
    return cells, _keys(table, failure, SNOOZED, {"Since": failure["since"]})


def _stopped_row(table: Document, now: datetime) -> Row:
    hours = round(table.get("runs_every", 0) / 3600)
    usually = plural(hours // 24, "day") if hours >= 24 else plural(hours, "hour")
    schedule: list[Cell] = [f"every {usually.removeprefix('1 ')}" if hours else None]
    schedule.append(Remark("It is not in the project.") if table.get("removed") else None)
    cells = [_link(table), since_cell(table["date"], now) if "date" in table else "never", schedule, _owner(table)]
    badge = Badge("note", "Stopped" if table["status"] else "Never run")
    return cells, _keys(table, {}, badge, {"Last run": table.get("date", ""), "Usually runs": hours})


def _table_row(table: Document, now: datetime) -> Row:
    badge, bad_days = status_badge(table), sum(status in ("fail", "error") for status in table["days"].values())
    cells = [
        _link(table),
        badge,
        last_days(table, now),
        table.get("rows"),
        period_text(table.get("date", "")),
        _owner(table),
    ]
    order = {"Now": _rank(badge), "30 days": -bad_days, "Rows": table.get("rows") or 0}
    return cells, _keys(table, {}, badge, order | {"Last run": table.get("date", "")})


def _link(table: Document) -> Cell:
    return [Link(table["suite"], table["page"]), Remark(tag_text(table["tags"])) if table["tags"] else None]


def _owners(table: Document, failure: Document) -> list[str]:
    """A failure is its check's owner's. A table, and a failure of its whole run, concern all the owners in it."""
    is_of_check = failure and failure["key"] != "run"
    return list(filter(None, [failure["owner"]] if is_of_check else [table.get("owner"), *table.get("owners", ())]))


def _owner(table: Document, failure: Document | None = None) -> Cell:
    return ", ".join(dict.fromkeys(_owners(table, failure or {}))) or Remark(_NOBODY)


def _keys(table: Document, failure: Document, badge: Badge, order: Mapping[str, str | int]) -> RowKeys:
    labels = (failure if failure and failure["key"] != "run" else table).get("labels") or []
    return RowKeys({"owner": _owners(table, failure) or [_NOBODY], "label": labels, "status": [badge.text]}, order)


def _rank(badge: Badge) -> int:
    return _BY_URGENCY.index(badge.status)


def _table(columns: list[str], rows: Sequence[Row]) -> list[Block]:
    return [Table(columns, [row for row, _ in rows], right=["Rows"], keys=[keys for _, keys in rows])] if rows else []
