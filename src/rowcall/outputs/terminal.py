"""A suite's result in the terminal, and the helpers that the other commands' terminal output shares."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from rowcall.base.documents import STATUSES, Document, run_status
from rowcall.base.wording import listing, plural, printable, show

MARKS = {"pass": "✓", "warn": "!", "fail": "✗", "error": "?"}
BY_URGENCY = ("fail", "error", "warn", "pass")
_COLOURS = {"pass": "32", "warn": "33", "fail": "31", "error": "35", "dim": "2", "bold": "1"}
_COUNTED = {"error": "could not run", "fail": "failed", "warn": "warned", "pass": "passed"}
_SCREEN = 20  # the lines of one screen that checks and metrics may take
_MOST_PROBLEMS = 15


def paint(text: str, style: str, colour: bool) -> str:
    return f"\x1b[{_COLOURS[style]}m{text}\x1b[0m" if colour else text


def title_line(status: str, text: str, colour: bool) -> str:
    return f"{paint(paint(status.upper(), status, colour), 'bold', colour)}  {printable(text)}"


def bullet(mark: str, text: str, bold: int, width: int, colour: bool) -> list[str]:
    """Text wrapped beside a mark, with its first `bold` characters in bold."""
    # A quoted value stays on one line, since a line break would hide a space in it.
    unbreakable = re.sub(r'"[^"]*"', lambda value: value[0].replace(" ", "\0"), printable(text))
    wrapped = textwrap.wrap(unbreakable, max(width - 4, 20), break_on_hyphens=False)
    first, *rest = (line.replace("\0", " ") for line in wrapped)
    return [f"  {mark} {paint(first[:bold], 'bold', colour)}{first[bold:]}", *(f"    {line}" for line in rest)]


def more_line(items: Sequence[Any], shown: int, option: str = "--json") -> list[str]:
    """The line that ends a list that was cut short, or no line if it was not."""
    return [f"  … and {len(items) - shown:,} more. See them all with {option} or --report"] * (len(items) > shown)


def worst_first(results: Iterable[Document]) -> list[Document]:
    return sorted(results, key=lambda result: -STATUSES.index(result["status"]))


def headline(document: Document) -> str:
    """`2 failed and 9 passed, on 931 rows`."""
    if is_unread(document):
        return str(document["message"])
    counts = Counter[str](run_status(check) for check in document["checks"])
    parts = [f"{counts[status]:,} {words}" for status, words in _COUNTED.items() if counts[status]]
    errors = sum("error" in metric for metric in document["metrics"])
    lost = [f"{plural(errors, 'metric')} could not be worked out"] * bool(errors)
    if not parts:
        whole = f"{plural(len(document['metrics']), 'metric')} of {plural(document['rows'], 'row')}"
        return f"{lost[0]}, on {plural(document['rows'], 'row')}" if lost else whole
    noun = "check" if next(counts[status] for status in _COUNTED if counts[status]) == 1 else "checks"
    parts[0] = parts[0].replace(" ", f" {noun} ", 1)
    return f"{listing(lost + parts)}, on {plural(document['rows'], 'row')}"


def summary_headline(results: Sequence[Document], noun: str = "run", error: str = _COUNTED["error"]) -> str:
    """`3 runs: 1 failed and 2 passed`."""
    counts = Counter(result["status"] for result in results)
    verbs = _COUNTED | {"error": error}
    parts = listing(f"{counts[status]:,} {verb}" for status, verb in verbs.items() if counts[status])
    return f"{plural(len(results), noun)}: {parts}"


def run_title(document: Document) -> str:
    """`orders 2026-03-01: 9 checks passed, on 931 rows`."""
    name = " ".join(filter(None, [document["name"], document.get("date")]))
    return f"{name}{_owner(document)}: {headline(document)}"


def _owner(entry: Mapping[str, Any]) -> str:
    return f" [{entry['owner']}]" if entry.get("owner") else ""


def is_unread(document: Document) -> bool:
    """Whether the run stopped before any check could run. The document's `message` says why."""
    return "message" in document and "column_count" not in document


def message_of(check: Mapping[str, Any]) -> str:
    """A check's message, with its segments."""
    if check["status"] != "fail":
        return str(check["message"])
    from rowcall.outputs.segments import with_segments

    return with_segments(check)


def with_examples(check: Mapping[str, Any]) -> str:
    """A check's message, with its segments and its examples."""
    message = message_of(check)
    examples = ", ".join(map(show, check.get("examples") or ()))
    # Without a label, they would seem to belong to the last clause.
    label = "failing: " if "; " in message or message != check["message"] else ""
    return f"{message} ({label}{examples})" if examples else message


def _problems(document: Document) -> list[tuple[str, str, str]]:
    """The status, name and message of each check or metric that did not pass, failures first."""
    found: list[tuple[str, str, str]] = []
    for check in (check for check in document["checks"] if run_status(check) != "pass"):
        since = "" if check.get("since") in (None, document.get("date")) else f", since {check['since']}"
        owner = _owner(check) if check.get("owner") != document.get("owner") else ""
        message = ". ".join(filter(None, [with_examples(check), " ".join(check.get("description", "").split())]))
        if not check.get("findings"):
            found.append((run_status(check), check["name"] + owner + since, message))
        for each in check.get("findings", ()):
            has_period = each["what"] != "lateness" and not each.get("baseline")
            period = check["period"] if has_period else each["since"]
            when = f", since {each['since']}" if each["since"] != period else ""
            when = f" on {period}{when}" if period != document.get("date") and has_period else when
            found.append((run_status(check), check["name"] + owner + when, each["message"]))
    found += [("error", metric["name"], metric["error"]) for metric in document["metrics"] if "error" in metric]
    return sorted(found, key=lambda problem: BY_URGENCY.index(problem[0]))


def check_text(document: Document, width: int, colour: bool) -> str:
    lines = [title_line(document["status"], run_title(document), colour)]
    if not is_unread(document):
        failing = list(_problem_lines(document, width, colour, _MOST_PROBLEMS))
        good = [(check["name"], with_examples(check)) for check in document["checks"] if run_status(check) == "pass"]
        values = [(each["name"], show(each["value"])) for each in document["metrics"] if "error" not in each]
        room = _SCREEN - len(failing) - min(len(values), _SCREEN // 2)
        passing = _columns(paint(MARKS["pass"], "pass", colour), good, width, room)
        for block in (failing, passing, _columns("=", values, width, _SCREEN if good or failing else 1000)):
            lines += ["", *block] if block else []
    return "\n".join([*lines, *(f"\n{note}" for note in _notes(document))])


def summary_text(document: Document, width: int, colour: bool) -> str:
    """Several results: a line each, the worst first, with what went wrong below it."""
    suites = document["suites"]
    passed = sum(suite["status"] == "pass" for suite in suites)
    where = f", in the environment {name}" if (name := suites[0].get("environment")) else ""
    lines = [title_line(document["status"], summary_headline(suites) + where, colour), ""]
    for suite in worst_first(suites):
        notes = _notes(suite)
        if suite["status"] != "pass" or passed <= _SCREEN or notes:
            lines.append(title_line(suite["status"], run_title(suite), colour))
            lines += [] if is_unread(suite) else _problem_lines(suite, width, colour, 5)
            lines += [f"  {note}" for note in notes]
    return "\n".join(lines).rstrip()


def _notes(document: Document) -> list[str]:
    message = None if is_unread(document) else document.get("message")  # otherwise the title has it
    return [printable(note) for note in (message, *document.get("notes", ())) if note]


def _problem_lines(document: Document, width: int, colour: bool, most: int) -> Iterator[str]:
    found = _problems(document)
    for status, name, message in found[:most]:
        yield from bullet(paint(MARKS[status], status, colour), f"{name}: {message}", len(name) + 2, width, colour)
    yield from more_line(found, most)


def _columns(mark: str, rows: Sequence[tuple[str, str]], width: int, room: int) -> list[str]:
    """A line for each name and its text, as far as there is room."""
    shown = rows if len(rows) <= max(room, 1) else rows[: max(room - 1, 0)]
    names = min(max((len(name) for name, _ in shown), default=0), width // 2)
    lines = [cut(f"{cut(printable(name), names):{names}}  {printable(text)}", width - 4) for name, text in shown]
    more = [f"… and {len(rows) - len(shown):,} more" if shown else f"{len(rows):,} more"] * (len(shown) < len(rows))
    return [f"  {mark} {line}" for line in lines + more]


def cut(text: str, width: int) -> str:
    return text if len(text) <= width else text[: max(width - 1, 0)] + "…"
