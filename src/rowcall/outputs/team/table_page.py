"""A table's page: what is failing, its trends, its latest failures and what people decided."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from rowcall.base.documents import STATUSES, Document
from rowcall.base.period import parse_time
from rowcall.base.wording import percent
from rowcall.outputs.cell_text import is_number, is_rule, value_text
from rowcall.outputs.history import is_steady, series_title, tag_text
from rowcall.outputs.page import Badge, Block, Card, Cell, Facts, Page, Point, Remark, Section, Table, Tiles, Trend
from rowcall.outputs.pages import check
from rowcall.outputs.pages.history import decision_table
from rowcall.outputs.team.cells import failure_cell, last_days, period_text, since_cell, status_badge
from rowcall.outputs.terminal import BY_URGENCY, headline
from rowcall.tracking.past import entries
from rowcall.tracking.verdicts import Entry

_MOST_CHARTS, _MOST_POINTS, _MOST_FAILURES = 18, 200, 30


class Part(NamedTuple):
    """One series of the table's suite. The lists have the oldest first."""

    state: Document
    runs: Sequence[Document]
    incidents: Sequence[Document]
    decisions: Sequence[Document]
    trends: Sequence[Document]


def page(parts: Sequence[Part], now: datetime) -> Page:
    parts = sorted(parts, key=lambda part: -STATUSES.index(part.state["status"] or "pass"))
    state = parts[0].state
    facts: dict[str, Cell] = {"Owner": state.get("owner"), "Labels": ", ".join(state.get("labels") or ())}
    sections = []
    for part in parts:
        prefix = f"{tag_text(part.state['tags']) or 'no tags'}: " if len(parts) > 1 else ""
        if prefix:
            overview = Facts({"Now": status_badge(part.state), **_facts(part, now)})
            sections.append(Section(prefix.removesuffix(": "), [overview]))
        sections += [each._replace(title=prefix + each.title) for each in _sections(part, now)]
    summary = f"Last run: {headline(parts[0].runs[-1])}" if parts[0].runs else "It has never run."
    facts |= _facts(parts[0], now) if len(parts) == 1 else {}
    return Page(state["suite"], status_badge(state), state.get("description") or summary, facts, sections)


def _facts(part: Part, now: datetime) -> dict[str, Cell]:
    state = part.state
    return {
        "Source": state.get("source"),
        "Rows": state.get("rows"),
        "Last run": period_text(state.get("date", "")),
        "Ran at": state.get("ran_at") and f"{parse_time(state['ran_at']):%Y-%m-%d %H:%M} UTC",
        "The last 30 days": last_days(state, now),
    }


def _sections(part: Part, now: datetime) -> Iterator[Section]:
    failing = sorted(part.state["failing"], key=lambda failure: BY_URGENCY.index(failure["status"]))
    rows: list[list[Cell]] = [
        [_what(each), Badge(each["status"]), since_cell(each["since"], now), each["owner"]] for each in failing
    ]
    yield Section("Failing now", [Table(["What is wrong", "Result", "Since", "Owner"], rows)] if rows else [])
    findings = [_finding(each) for failure in failing for each in failure.get("findings", ()) if each.get("trend")]
    yield Section("What monitor found", [Tiles(findings[:_MOST_CHARTS])] if findings else [])
    yield Section("Trends", list(_charts(part)))
    current = {(each["key"], each["since"]) for each in failing}
    ended = [each for each in reversed(part.incidents) if (each["key"], each["since"]) not in current]
    rows = [[failure_cell(each), Badge(each["status"]), _span(each), each["owner"]] for each in ended[:_MOST_FAILURES]]
    yield Section("Earlier failures", [Table(["What was wrong", "Result", "When", "Owner"], rows)] if rows else [])
    yield Section("Accepted and snoozed", decision_table(list(part.decisions[-_MOST_FAILURES:]), part.state["suite"]))
    for section in check.page(part.runs[-1]).sections[1:] if part.runs else ():
        yield Section(f"{section.title} of the latest run", section.blocks, folded=True)


def _what(failure: Document) -> list[Cell]:
    snooze = failure.get("snoozed")
    remark = snooze and Remark(f"{snooze['who']} snoozed it until {snooze['until']}: {snooze['reason']}")
    return [*failure_cell(failure), remark]


def _finding(finding: Document) -> Card:
    return Card(finding["message"], None, check.finding_chart(finding, period_text))


def _span(failure: Document) -> Cell:
    first, last = period_text(failure["since"]), period_text(failure["last"])
    return first if first == last else [first, f"to {last}"]


def _charts(part: Part) -> Iterator[Block]:
    """The numbers that have failed come first. A rule, a schema or a monitor that never failed has no chart."""
    if len(part.runs) < 2:
        return
    measured = {entry["name"]: entry for run in part.runs for entry in entries(run) if entry.get("value") is not None}
    counting = {name for name, entry in measured.items() if entry["kind"] in ("schema", "monitor")}  # they count faults
    series = [each for each in part.trends if not is_steady(each)]
    series = [each for each in series if each["name"] not in counting or any(map(_is_marked, each["points"]))]
    series.sort(key=lambda each: max((p["date"] for p in each["points"] if _is_marked(p)), default=""), reverse=True)
    if not any(entry["kind"] == "row_count" and is_number(entry["value"]) for entry in measured.values()):
        points = [{"date": run["date"], "value": run["rows"]} for run in part.runs if run.get("rows") is not None]
        series.insert(0, {"name": "rows", "group": None, "points": points})
    dates = [run["date"] for run in part.runs[-_MOST_POINTS:]]
    cards = [_chart(each, measured.get(each["name"]), dates) for each in series[:_MOST_CHARTS] if each["points"]]
    if cards:
        yield Tiles(cards)
    if len(series) > _MOST_CHARTS:
        yield Remark(f"{len(series) - _MOST_CHARTS:,} more can be had from rowcall history.")


def _chart(series: Document, entry: Entry | None, dates: Sequence[str]) -> Card:
    """A run that has no value leaves a gap. A rule is drawn as the share of rows that break it."""
    by_date, is_share = {point["date"]: point for point in series["points"]}, bool(entry and is_rule(entry))
    points = []
    for date in dates:
        point = by_date.get(date, {})
        value, band = point.get("value"), {} if is_share else point.get("band", {})
        value = round(100 * (1 - value), 8) if is_share and value is not None else value
        points.append(Point(period_text(date), value, band.get("low"), band.get("high"), _is_marked(point)))
    latest = series["points"][-1]["value"]
    text = value_text({**entry, "status": None}, latest) if entry else f"{latest:,}"
    remark = Remark(f"The % of rows that fail. Latest: {percent(1 - latest)}" if is_share else f"Latest: {text}")
    return Card(series_title(series | {"tags": {}}), None, [remark, Trend(points)])


def _is_marked(point: Document) -> bool:
    return bool(point.get("anomalous")) or point.get("status") == "fail"
