"""The lines of a message that tells of some alerts. They are plain text: each format escapes them."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rowcall.base.documents import Document
from rowcall.base.secrets import redact
from rowcall.base.wording import listing, plural, printable
from rowcall.outputs.history import series_text
from rowcall.outputs.terminal import BY_URGENCY, MARKS, cut
from rowcall.plan.planner import grouped

_MOST_PROBLEMS = 15  # for one suite
_MOST_FINDINGS = 5
_LINE = 400  # characters
# Teams takes 28 kB. In its card, a line costs about 100 bytes beyond its text.
_MOST_BYTES, _LINE_BYTES = 20_000, 100


def paragraphs(alerts: Sequence[Document]) -> list[list[str]]:
    """A paragraph for each alert, whose first line is its title. Suites with the very same news share one.

    `alerts` has the older alerts of a series first. Where there is no room for all, the latest and worst are kept.
    """
    later, aged = Counter[str](), []
    for alert in reversed(alerts):
        series = f"{alert['suite']} {alert.get('tags')}"
        aged.append((later[series], alert))
        later[series] += 1
    aged.sort(key=lambda pair: (pair[0], BY_URGENCY.index(pair[1]["status"]), pair[1]["suite"]))
    kept, left_out, room = list[tuple[int, list[str]]](), list[str](), _MOST_BYTES
    for group in grouped(aged, lambda pair: (pair[0], _news(pair[1]))):
        lines = [cut(printable(redact(line)), _LINE) for line in _paragraph([alert for _, alert in group])]
        size = sum(len(line.encode(errors="replace")) + _LINE_BYTES for line in lines)
        while size > room and not kept:
            size -= len(lines.pop().encode(errors="replace")) + _LINE_BYTES
        if size <= room:
            room -= size
            kept.append((group[0][0], lines))
        else:
            left_out += [alert["suite"] for _, alert in group]
    more = f"… and {plural(len(left_out), 'more alert')}, for {listing(dict.fromkeys(left_out), most=200)}"
    oldest_first = [lines for _, lines in sorted(kept, key=lambda pair: -pair[0])]
    return oldest_first + [[cut(printable(more), 3 * _LINE)]] * bool(left_out)


def other_findings(check: Document) -> list[str]:
    """The findings that a check's message leaves out, the newest first."""
    findings = sorted(check.get("findings", ()), key=lambda finding: finding.get("since") or "", reverse=True)
    return [finding["message"] for finding in findings if finding["message"] not in check["message"]][:_MOST_FINDINGS]


def _news(alert: Document) -> tuple[str, ...]:
    """What an alert says, apart from which table it is about."""
    if alert["ran"]:
        return (_verdict(alert), *_problems(alert))
    summary = alert["summary"]
    for name in filter(None, [alert.get("source"), alert.get("tags", {}).get("table"), alert["suite"]]):
        summary = summary.replace(name, "")
    return _verdict(alert), summary, *_problems(alert)


def _paragraph(alerts: Sequence[Document]) -> Iterator[str]:
    first, is_shared = alerts[0], len(alerts) > 1
    if is_shared:
        yield f"{_verdict(first)} in {len(alerts):,} suites" + f", such as: {first['summary']}" * (not first["ran"])
        names = [alert["suite"] for alert in alerts]
        yield from (", ".join(names[start : start + 10]) for start in range(0, min(len(names), 200), 10))
    else:
        yield f"{_verdict(first)} {' '.join(filter(None, [first['suite'], first.get('date')]))}: {first['summary']}"
        yield from filter(None, [first.get("description")])
    yield from _problems(first)
    commands = [check["accept"] for check in first["checks"] if "accept" in check]
    for command in commands[: 1 if is_shared else _MOST_FINDINGS]:
        yield f"If the change is the new normal, run{' for each suite, as in' * is_shared}: {command}"
    about = {
        "owner": listing(dict.fromkeys(alert["owner"] for alert in alerts if "owner" in alert)),
        "labels": "" if is_shared else ", ".join(first.get("labels", ())),
        "environment": first.get("environment"),
        "series": "" if is_shared else series_text(first.get("tags", {}), first["suite"]),
    }
    yield from filter(None, ["; ".join(f"{label}: {text}" for label, text in about.items() if text)])


def _verdict(alert: Document) -> str:
    """Another owner's check may still be failing, which is no concern of this webhook."""
    is_over = all(check["change"] == "recovered" for check in alert["checks"])
    return "RECOVERED" if is_over and alert["status"] in ("fail", "error") else str(alert["status"]).upper()


def _problems(alert: Document) -> Iterator[str]:
    problems = [check for check in alert["checks"] if check["status"] != "pass" and alert["ran"]]
    problems.sort(key=lambda check: (check["change"] == "continues", BY_URGENCY.index(check["status"])))
    for check in problems[:_MOST_PROBLEMS]:
        since = "" if check.get("since") in (None, alert.get("date")) else f", since {check['since']}"
        remarks = ["worse than before"] * (check["change"] == "worse")
        remarks += [f"owner: {check['owner']}"] if check.get("owner") != alert.get("owner") else []
        remarks += [f"label: {label}" for label in check.get("labels", ()) if label not in alert.get("labels", ())]
        remark = f" ({'; '.join(remarks)})" if remarks else ""
        yield f"{MARKS[check['status']]} {check['name']}{since}: {cut(check['message'], _LINE - 100)}{remark}"
        if check["change"] != "continues":
            yield from (f"    {line}" for line in filter(None, [*other_findings(check), check.get("description")]))
    if len(problems) > _MOST_PROBLEMS:
        yield f"… and {len(problems) - _MOST_PROBLEMS:,} more"
    ended = (check for check in alert["checks"] if check["change"] == "recovered")
    for own in grouped(ended, lambda check: check.get("accepted_by")):
        how = f"accepted by {own[0]['accepted_by']}" if "accepted_by" in own[0] else "recovered"
        yield f"{MARKS['pass']} {how}: {listing(check['name'] for check in own)}"
