"""The report of a suite: the verdict, what went wrong, every check, schema differences, and metrics."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from rowcall.base.documents import Document, run_status
from rowcall.base.wording import percent, plural, show
from rowcall.outputs.cell_text import as_text, is_number, is_rule, value_text
from rowcall.outputs.page import (
    Badge,
    Block,
    Card,
    Case,
    Cell,
    Code,
    Facts,
    Page,
    Point,
    Remark,
    Section,
    Table,
    Tiles,
    Trend,
)
from rowcall.outputs.pages.segments import check_blocks
from rowcall.outputs.segments import Entry
from rowcall.outputs.terminal import BY_URGENCY, headline, is_unread, message_of, with_examples

_RECORD_KEYS = (
    "name", "kind", "columns", "severity", "status", "value", "tested", "failed", "skipped", "expected", "message",
    "examples",
)  # fmt: skip
_PROBLEMS = {
    "missing": "missing from the data",
    "extra": "not in the schema",
    "renamed": "spelt differently",
    "type": "wrong type",
    "null": "required, but null",
    "symbol": "unknown value",
}
_MOST_FINDINGS = 30
_MOST_GROUPS = 12
_MOST_DIFFERENCES = 200


def page(document: Document) -> Page:
    facts: dict[str, Cell] = {
        "Source": document.get("source"),
        "Date": document.get("date"),
        "Rows": document.get("rows"),
        "Columns": document.get("column_count"),
        "Tags": _tags(document),
        "Environment": document.get("environment"),
        **about(document),
    }
    sections = [
        Section("What needs attention", _problems(document)),
        Section("All checks", _checks(document)),
        Section("Schema differences", list(_schema(document["checks"]))),
        Section("Metrics", _metrics(document)),
        Section("Notes", document.get("notes", ())),
    ]
    title, verdict = document["name"], Badge(document["status"])
    return Page(title, verdict, headline(document), facts, sections, records(document), cases(document))


def about(entry: Entry) -> dict[str, Cell]:
    """The owner, labels and description of a suite or a check, where it has them."""
    facts = {
        "Owner": entry.get("owner"),
        "Labels": ", ".join(entry.get("labels", ())),
        "Description": entry.get("description"),
    }
    return {label: text for label, text in facts.items() if text}


def _own_facts(check: Entry, document: Document) -> Cell:
    """Those that the check does not just inherit from its suite."""
    own = [f"{label}: {text}" for label, text in about(check).items() if text != about(document).get(label)]
    return Remark(". ".join(own)) if own else None


def run_name(document: Document) -> str:
    """The suite's name, date and tags, which tell the runs of a summary apart."""
    return " ".join(filter(None, [document["name"], document.get("date"), _tags(document)]))


def _problems(document: Document) -> list[Block]:
    """A card for each thing that did not pass, the failures first."""
    if is_unread(document):
        return []
    found = sorted(document["checks"], key=lambda check: BY_URGENCY.index(run_status(check)))
    cards = [Card("The run as a whole", Badge("error"), [document["message"]])] if "message" in document else []
    for check in (check for check in found if run_status(check) != "pass"):
        findings = [*check.get("findings", ()), *check.get("new_levels", ())][:_MOST_FINDINGS]
        cards += [_finding_card(check, each) for each in findings] or [_card(check, document)]
    cards += [Card(m["name"], Badge(_severity(document)), [m["error"]]) for m in document["metrics"] if "error" in m]
    return [Tiles(cards, wide=True)] if cards else []


def _checks(document: Document) -> list[Block]:
    rows: list[list[Cell]] = [
        [
            ["↳ " * depth + check["name"], _remark(check, document), _own_facts(check, document)],
            _badge(check),
            _value(check),
            check.get("expected"),
            _trend(check, document),
        ]
        for depth, check in _with_parts(document["checks"])
    ]
    return _table(["Check", "Result", "Value", "Expected", "Trend"], rows)


def _metrics(document: Document) -> list[Block]:
    rows: list[list[Cell]] = []
    for metric in document["metrics"]:
        why = None if is_unread(document) else metric.get("error") or metric.get("message")
        name = [metric["name"], own] if (own := _own_facts(metric, document)) else metric["name"]
        rows.append([name, Remark(why) if why else _value(metric), _trend(metric, document)])
    return _table(["Metric", "Value", "Trend"], rows)


def records(document: Document) -> list[dict[str, Any]]:
    """A row for each check and metric, and one for a problem of the whole run."""
    entries = [*document["checks"]]
    entries += [m | {"status": "error", "message": m["error"]} if "error" in m else m for m in document["metrics"]]
    if "message" in document:
        entries.append({"name": "run", "status": document["status"], "message": document["message"]})
    run = {"suite": document["name"], "date": document.get("date")}
    return [
        {key: entry.get(key) for key in _RECORD_KEYS}
        | {"columns": ", ".join(entry.get("columns", ()))}
        | run
        | {label.lower(): text for label, text in about(entry).items()}
        for entry in entries
    ]


def cases(document: Document) -> list[Case]:
    """A case for each check. The cases fail as a whole exactly when the run does."""
    suite, failing = run_name(document), document["status"] in ("fail", "error")
    found = [Case(suite, c["name"], run_status(c), message_of(c), "\n".join(_details(c))) for c in document["checks"]]
    found += [Case(suite, m["name"], _severity(document), m["error"]) for m in document["metrics"] if "error" in m]
    if failing and not any(case.status in ("fail", "error") for case in found) and "message" not in document:
        found = [case._replace(status="fail") if case.status == "warn" else case for case in found]  # --strict
    if "message" in document and not any(case.status == document["status"] for case in found if is_unread(document)):
        found.append(Case(suite, "run", document["status"], document["message"]))
    return found or [Case(suite, "run", document["status"], headline(document))]


def _card(check: Entry, document: Document) -> Card:
    """A rule's message is a sentence about its columns, so it makes a better title than a name such as `in_set(a)`."""
    name, message = check["name"], check["message"]
    facts: dict[str, Cell] = {"Expected": check.get("expected")}
    if is_rule(check) and check["tested"]:
        facts["Share that fails"] = percent(check["failed"] / check["tested"])
    elif check.get("value") is not None and not isinstance(check["value"], Mapping):
        facts["Found"] = None if message.startswith(as_text(_value(check))) else _value(check)
    if is_rule(check) and name == f"{check['kind']}({', '.join(check['columns'])})":
        name, message, facts["Check"] = f"{', '.join(check['columns'])}: {message}", None, name
    facts |= {"Since": check.get("since"), **about(check)}
    blocks = [message, Facts({label: value for label, value in facts.items() if value})]
    blocks += [block for _, part in _with_parts([check]) for block in check_blocks(part)]
    blocks += _examples(check)
    trend = _trend(check, document) if "band" in check else None
    return Card(name, _badge(check), [block for block in (*blocks, trend) if block])


def _finding_card(check: Entry, finding: Entry) -> Card:
    facts: dict[str, Cell] = {"Check": check["name"], "Since": finding["since"], **about(check)}
    blocks: list[Block] = [Facts({label: value for label, value in facts.items() if value}), *finding_chart(finding)]
    return Card(finding["message"], _badge(check), blocks)


def finding_chart(finding: Entry, label: Callable[[str], str] = str) -> list[Block]:
    """A finding's figure in each recent period, with the range that was expected since it went wrong."""
    low, high = finding.get("expected") or (None, None)
    points = [
        Point(label(period), value, *((low, high, True) if period >= finding["since"] else (None, None, False)))
        for period, value in finding.get("trend", ())
    ]
    return [Remark(finding["figure"]), Trend(points)] if points else []


def _examples(check: Entry) -> Iterator[Block]:
    examples = check.get("examples") or []
    if not examples:
        return
    if all(isinstance(each, Mapping) for each in examples):
        columns = list(dict.fromkeys(key for each in examples for key in each))
        values = [value for each in examples for value in each.values()]
        cells = [[Code(show(each[key])) if key in each else None for key in columns] for each in examples]
        yield Facts({"Examples": None})
        yield Table(columns, cells, grid=True)
    else:
        values = examples
        yield Facts({"Examples": Code(", ".join(map(show, examples)))})
    if any(isinstance(value, str) and "*" in value and not any(map(str.isalnum, value)) for value in values):
        yield Remark("Stars hide what looks like personal data.")


def _badge(check: Entry) -> Badge:
    status = run_status(check)
    return Badge(status, "Empty, allowed" if check["status"] == "empty" and status == "pass" else "")


def _severity(document: Document) -> str:
    """The status to show for a metric that could not be computed."""
    return "error" if document["status"] == "error" else "warn"


def _remark(check: Entry, document: Document) -> Cell:
    """The check's message, unless that only repeats the value or the headline."""
    if check["message"] in (as_text(_value(check)), show(check.get("value")), document.get("message")):
        return None
    if "checks" in check:  # its parts follow, each with its own
        return None
    return Remark(with_examples(check) if run_status(check) == "pass" else message_of(check))


def _value(entry: Entry) -> Cell:
    value = entry.get("value")
    if not isinstance(value, Mapping):
        return value_text(entry, value)
    failing = set(entry.get("failed_groups", ()))
    groups = sorted(value, key=lambda group: group not in failing)
    lines: list[Cell] = [f"{group}: {value_text(entry, value[group])}" for group in groups[:_MOST_GROUPS]]
    more = (entry.get("tested") or len(groups)) - _MOST_GROUPS
    return [*lines, Remark(f"and {more:,} more") if more > 0 else None]


def _trend(entry: Entry, document: Document) -> Trend | None:
    points = [Point(str(period), value) for period, value in document.get("trends", {}).get(entry["name"], ())]
    if sum(is_number(point.value) for point in points) < 2:
        return None
    if band := entry.get("band"):
        points[-1] = points[-1]._replace(low=band["low"], high=band["high"], marked=entry.get("anomalous") is True)
    return Trend(points)


def _schema(entries: Sequence[Entry]) -> Iterator[Block]:
    found = [check for _, check in _with_parts(entries) if "differences" in check and check["status"] != "empty"]
    for check in found:
        about, differences = f"{check['name']}: " * (len(found) > 1), check["differences"]
        yield f"{about}{plural(len(differences), 'difference')} between the data and its schema."
        rows: list[list[Cell]] = [
            [
                Code(each["path"]),
                _PROBLEMS.get(each["problem"], each["problem"]),
                each["expected"],
                each["found"],
                Badge(run_status(check)) if each["fails"] else Badge("pass", "Allowed"),
            ]
            for each in differences[:_MOST_DIFFERENCES]
        ]
        yield from _table(["Field", "Problem", "Expected", "Found", "Result"], rows)
        if len(differences) > len(rows):
            yield Remark(f"The first {len(rows)} are shown. A JSON report has them all.")


def _details(check: Entry) -> Iterator[str]:
    if check.get("expected"):
        yield f"expected: {check['expected']}"
    yield from (f"{label.lower()}: {text}" for label, text in about(check).items())
    if check.get("examples"):
        yield f"examples: {', '.join(map(show, check['examples']))}"
    yield from (f"{each['path']}: {each['problem']}" for each in check.get("differences", ())[:_MOST_DIFFERENCES])


def _with_parts(entries: Sequence[Entry], depth: int = 0) -> Iterator[tuple[int, Entry]]:
    for check in entries:
        yield depth, check
        yield from _with_parts(check.get("checks", ()), depth + 1)


def _table(columns: list[str], rows: list[list[Cell]]) -> list[Block]:
    """A table without its blank columns, or nothing if there are no rows."""
    kept = [i for i in range(len(columns)) if any(row[i] for row in rows)]
    return [Table([columns[i] for i in kept], [[row[i] for i in kept] for row in rows])] if rows else []


def _tags(document: Document) -> str:
    return ", ".join(f"{key}={value}" for key, value in document.get("tags", {}).items())
