"""A history: each number as a line with its expected band and its anomalies, then the runs."""

from rowcall.base.documents import Document
from rowcall.base.wording import listing
from rowcall.outputs.history import (
    COLUMNS,
    decided_text,
    failure_summary,
    history_headline,
    is_steady,
    records,
    series_text,
    series_title,
    tag_text,
)
from rowcall.outputs.page import Badge, Block, Card, Cell, Page, Point, Remark, Section, Table, Trend

_MOST_CHARTS, _MOST_POINTS, _MOST_RUNS = 60, 400, 400


def page(document: Document) -> Page:
    runs, series = document["runs"], document["series"]
    changing = sorted((each for each in series if not is_steady(each)), key=lambda each: not _anomalies(each))
    steady = [series_title(each) for each in series if is_steady(each)]
    charts = [*map(_chart, changing[:_MOST_CHARTS])]
    remarks = [
        f"{len(changing) - _MOST_CHARTS:,} more are in the CSV and JSON reports." * (len(changing) > _MOST_CHARTS),
        f"Every row passed in every run: {listing(steady, most=30)}." * bool(steady),
    ]
    rows = [
        [run["date"], Badge(run["status"]), run["rows"], tag_text(run.get("tags", {})), failure_summary(run)]
        for run in reversed(runs[-_MOST_RUNS:])
    ]
    table = Table(["Date", "Result", "Rows", "Tags", "What did not pass"], rows, right=["Rows"])
    sections = [
        Section("Files that could not be read", document.get("problems", [])),
        Section("Trends", [*charts, *map(Remark, filter(None, remarks))]),
        Section("Accepted and snoozed", decision_table(document.get("decisions", []), document["name"])),
        Section("Runs, the latest first", [table] if rows else [], folded=len(rows) > 30),
    ]
    latest = {"Latest run": Badge(runs[-1]["status"])} if runs else {}
    listed = [dict(zip(COLUMNS, row, strict=True)) for row in records(document)]
    return Page(f"History of {document['name']}", None, history_headline(document), latest, sections, listed)


def decision_table(decisions: list[Document], suite: str) -> list[Block]:
    rows: list[list[Cell]] = [
        [
            " ".join(filter(None, [each["date"], series_text(each["tags"], suite)])),
            decided_text(each),
            each["who"],
            each["when"][:16].replace("T", " "),
            each.get("reason"),
        ]
        for each in reversed(decisions)
    ]
    return [Table(["Run", "What", "Who", "When (UTC)", "Why"], rows)] if rows else []


def _anomalies(series: Document) -> list[str]:
    return [point["date"] for point in series["points"] if point.get("anomalous")]


def _chart(series: Document) -> Card:
    points = [
        Point(each["date"], each["value"], band.get("low"), band.get("high"), each.get("anomalous", False))
        for each in series["points"][-_MOST_POINTS:]
        for band in [each.get("band", {})]
    ]
    unusual = [Remark(f"Unusual on {listing(reversed(_anomalies(series)))}")] if _anomalies(series) else []
    return Card(series_title(series), None, [Trend(points), *unusual])
