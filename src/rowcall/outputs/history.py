"""A history in the terminal, and as rows."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from rowcall.base.documents import Document, run_status
from rowcall.base.wording import listing, plural, printable, readable
from rowcall.outputs.cell_text import sparkline, value_text
from rowcall.outputs.terminal import MARKS, cut, more_line, paint
from rowcall.tracking.connections import TAG
from rowcall.tracking.past import entries

COLUMNS = ["date", "tags", "run_status", "name", "group", "value", "status", "low", "high", "anomalous"]

_RUNS, _SERIES, _POINTS = 8, 25, 30


def records(document: Document) -> Iterator[list[Any]]:
    """A row of `COLUMNS` for each number of each run, by date."""
    statuses = {(run["date"], tag_text(run.get("tags", {}))): run["status"] for run in document["runs"]}
    rows = []
    for series in document["series"]:
        tags = tag_text(series["tags"])
        for point in series["points"]:
            band, about = point.get("band", {}), [point["date"], tags, statuses[point["date"], tags]]
            judged = [point.get("status"), band.get("low"), band.get("high"), point.get("anomalous", False)]
            rows.append([*about, series["name"], series["group"], point["value"], *judged])
    return iter(sorted(rows, key=lambda row: row[:2]))


def history_headline(document: Document) -> str:
    runs = document["runs"]
    if not runs:
        return "no runs are stored"
    counts = Counter(run["status"] for run in runs)
    statuses = listing(f"{counts[status]:,} {status}" for status in MARKS if counts[status])
    return f"{plural(len(runs), 'run')} from {runs[0]['date']} to {runs[-1]['date']}: {statuses}"


def series_title(series: Mapping[str, Any]) -> str:
    about = ", ".join(filter(None, [series["group"], tag_text(series["tags"])]))
    return f"{series['name']} [{about}]" if about else str(series["name"])


def is_steady(series: Mapping[str, Any]) -> bool:
    """Whether it is a rule that every row passed in every run, which leaves no trend to show."""
    return all(point["value"] == 1 and point.get("status") == "pass" for point in series["points"])


def tag_text(tags: Mapping[str, str]) -> str:
    return " ".join(f"{key}={value}" for key, value in sorted(tags.items()))


def series_text(tags: Mapping[str, str], suite: str) -> str:
    """The tags, without those that the suite's name implies: a table of that name, and a project's connection."""
    implied = {("table", suite), (TAG, tags.get(TAG) if ":" not in tags.get(TAG, "") else None)}
    return tag_text(dict(tags.items() - implied))


def failure_summary(run: Document) -> str:
    """The run's error, or the names of the checks that did not pass."""
    return run.get("message") or listing(check["name"] for check in run["checks"] if run_status(check) != "pass")


def decided_text(decision: Document) -> str:
    """What was decided, such as `accepted row_count at 1,200` or `snoozed not_null(a) until 2026-03-15`."""

    def one(check: Document) -> str:
        if decision["action"] == "snooze":
            return f"{check['name']} until {check['until']}"
        if "finding" in check:
            return f"that {check['finding']}"
        name = check["name"] if check["group"] is None else f"{check['name']} [{check['group']}]"
        return f"{name} as absent" if check["value"] is None else f"{name} at {readable(check['value'])}"

    verb = "snoozed" if decision["action"] == "snooze" else "accepted"
    return f"{verb} {listing(dict.fromkeys(map(one, decision['checks'])))}"


def decision_text(decision: Document, suite: str) -> str:
    run = " ".join(filter(None, [decision["date"], series_text(decision["tags"], suite)]))
    reason = f": {decision['reason']}" if decision.get("reason") else ""
    return f"{decision['who']} {decided_text(decision)}, from the run of {run}{reason}"


def history_text(document: Document, width: int, colour: bool) -> str:
    lines = [paint(printable(f"{document['name']}: {history_headline(document)}"), "bold", colour)]
    runs, series = document["runs"][-_RUNS:], document["series"]
    if runs:
        lines += ["", f"Latest {plural(len(runs), 'run')}"]
    # One series needs no tags to tell it from others.
    if len({tag_text(run.get("tags", {})) for run in document["runs"]}) == 1:
        lines[0] += printable(f" ({tags})") if (tags := series_text(runs[0].get("tags", {}), document["name"])) else ""
        runs, series = ([each | {"tags": {}} for each in own] for own in (runs, series))
    rows = max((len(f"{run['rows'] or 0:,}") for run in runs), default=0)
    for run in runs:
        about = [run["date"], f"{run['status']:5}", f"{run['rows'] or 0:>{rows},} rows", tag_text(run.get("tags", {}))]
        text = cut(printable("  ".join(filter(None, [*about, failure_summary(run)]))), width - 4)
        lines.append(f"  {paint(MARKS[run['status']], run['status'], colour)} {text}")
    if decisions := document.get("decisions", [])[-_RUNS:]:
        lines += ["", "Decisions"]
        lines += [f"  {each['when'][:10]}  {printable(decision_text(each, document['name']))}" for each in decisions]
    changing = [each for each in series if not is_steady(each)]
    if changing:
        lines += ["", "Trends, and the latest values"]
    names = min(max((len(series_title(each)) for each in changing[:_SERIES]), default=0), width // 3)
    measured = {
        entry["name"]: entry for run in document["runs"] for entry in entries(run) if entry.get("value") is not None
    }
    for each in changing[:_SERIES]:
        points, title = each["points"][-_POINTS:], cut(printable(series_title(each)), names)
        bars = zip(sparkline([point["value"] for point in points]), points, strict=True)
        chart = "".join(paint(bar, "fail", colour and point.get("status") == "fail") for bar, point in bars)
        latest = value_text({**measured[each["name"]], "status": None}, points[-1]["value"])
        anomaly_count = sum(bool(point.get("anomalous")) for point in each["points"])
        anomalies = f"  {anomaly_count:,} {'anomaly' if anomaly_count == 1 else 'anomalies'}" if anomaly_count else ""
        lines.append(f"  {title:{names}}  {chart}  {latest}{anomalies}")
    return "\n".join(lines + more_line(changing, _SERIES, "--csv"))
