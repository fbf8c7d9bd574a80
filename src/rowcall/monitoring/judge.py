"""The findings for one period, from the statistics of that period and of those before it."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple

import numpy as np

from rowcall.base.documents import Document
from rowcall.base.period import Period
from rowcall.base.wording import listing
from rowcall.monitoring.causes import Cause, causes
from rowcall.monitoring.measures import Measure
from rowcall.monitoring.signals import signals
from rowcall.monitoring.statistics import OpenFinding, PeriodStatistics, Series, Shift, Statistics
from rowcall.monitoring.window import Window
from rowcall.monitoring.wording import finding
from rowcall.tracking.changes import LASTING
from rowcall.tracking.groups import is_expected
from rowcall.tracking.strategies.auto import LEAST_POINTS

ENOUGH = 2 * LEAST_POINTS  # with fewer periods in the usual span, older ones are used too
_FEW_ROWS = 6  # a count that varies between 1 and about this is sometimes 0 by chance
_LONG_CHANGE = timedelta(days=21)  # a change that lasts this long has begun to look normal


class Verdict(NamedTuple):
    findings: list[Document]
    new_levels: Sequence[Document] = ()  # smaller changes that are normal from now on
    learnt_from: int = 0  # periods
    needed: int = 0  # further periods, before there can be a full verdict
    series: int = 0
    window: Window | None = None
    causes: Sequence[tuple[Cause, Document]] = ()  # each with its finding


def span(hourly: bool) -> timedelta:
    """How far back the usual is learnt. Nine weeks hold two turns of the month."""
    return timedelta(weeks=3 if hourly else 9)


def earlier_periods(statistics: Statistics, period: Period) -> list[Period]:
    """The periods with rows that this one is judged by."""
    found = sorted(p for p in statistics.periods if p < period and p.hourly == period.hourly and statistics.rows(p))
    recent = [each for each in found if period.start - each.start <= span(period.hourly)]
    return recent if len(recent) >= ENOUGH else found[-4 * ENOUGH :]


def would_have_rows(statistics: Statistics, earlier: Sequence[Period], period: Period) -> bool:
    """Whether the table regularly has rows in periods like this one, as it may not on Sundays."""
    if len(earlier) < LEAST_POINTS:
        return False
    present, gaps = set(earlier), [b.start - a.start for a, b in itertools.pairwise(earlier)]
    if period.start - earlier[-1].start > 2 * max(gaps):
        return True
    counts = [statistics.rows(each) for each in earlier]
    alike = [statistics.rows(each) for each in earlier if not (period.start - each.start) % timedelta(weeks=1)]
    recent = set(counts[-ENOUGH:])
    if 1 in recent and len(recent) > 2 and max(counts[-1], np.median(alike[-3:] or counts)) <= _FEW_ROWS:
        return False
    return is_expected([(each.start, each in present) for each in earlier[0].through(earlier[-1])], period.start)


def judge(
    statistics: Statistics,
    period: Period,
    sensitivity: str = "normal",
    accepted: Sequence[Shift] = (),
    is_filling: bool = False,
) -> Verdict:
    """It also notes, in the period's statistics, what the next period needs in order to follow a lasting change."""
    earlier, own = earlier_periods(statistics, period), statistics.periods[period]
    schema = list(_schema_findings(statistics, earlier, period, accepted))
    needed = max(0, (24 if period.hourly else LEAST_POINTS) - len(earlier))
    if not (statistics.rows(period) or is_filling) and would_have_rows(statistics, earlier, period):
        return Verdict([_no_rows(statistics, earlier, period)], (), len(earlier), needed)
    if needed or not statistics.rows(period):
        return Verdict(schema, (), len(earlier), needed)
    before = statistics.periods[earlier[-1]]
    carried = [
        each
        for each in before.open_findings
        if before.is_stored  # with no history, nobody could accept it
        if not any(shift.since <= each.since <= shift.until or each.since <= shift.since for shift in accepted)
        if not statistics.private.intersection(each.document["columns"])
    ]
    with np.errstate(all="ignore"):
        periods, shifts = [*earlier, period], [*(s for p in earlier for s in statistics.periods[p].ended), *accepted]
        window = Window(statistics, periods, shifts)
        own.open_findings = [each for each in carried if _goes_on(window, each)]
        ended = [each for each in carried if each not in own.open_findings]
        own.ended = [
            Shift(period, period, each.series.measure.column)
            for each in ended
            if period.start - each.since.start >= _LONG_CHANGE
        ]
        window = Window(statistics, periods, [*shifts, *own.ended]) if own.ended else window
        unusual, series = signals(window, sensitivity, is_filling)
        found = [(cause, finding(window, cause)) for cause in causes(window, unusual)]
    findings = _with_lasting(window, own, [(c, f) for c, f in found if c.lead.is_gross or c.lead.run <= LASTING])
    new_levels = [f for cause, f in found if not cause.lead.is_gross and cause.lead.run == LASTING + 1]
    return Verdict([*schema, *findings], new_levels, len(earlier), 0, series, window, found)


def _no_rows(statistics: Statistics, earlier: Sequence[Period], period: Period) -> Document:
    usual = sorted(map(statistics.rows, earlier))
    empty = Period(earlier[-1].end, period.hourly).through(period)
    since = next(each for each in empty if would_have_rows(statistics, earlier, each))
    figures = {"value": 0, "expected": [usual[0], usual[-1]], "since": str(since)}
    message = f"there are no rows; usually {usual[0]:,} to {usual[-1]:,}"
    return {"what": "volume", "columns": [], **figures, "message": message}


def _goes_on(window: Window, earlier: OpenFinding) -> bool:
    """Whether the series has come less than halfway back, from where the change had it on the same weekday."""
    position = window.statistics.positions.get(earlier.series)
    if position is None or np.isnan(level := window.grid.level[position, -1]):
        return False
    alike = [i for i in window.calendar.same_slot.tolist() if window.periods[i] >= earlier.since]
    changed = window.grid.level[position, alike[-1]] if alike else np.nan
    return bool((level - np.nan_to_num(changed, nan=earlier.level)) / (earlier.usual - earlier.level) < 0.5)


def _with_lasting(window: Window, own: PeriodStatistics, found: Sequence[tuple[Cause, Document]]) -> list[Document]:
    """The findings, with the gross changes of earlier runs that go on.

    As such a change fills the window it shows less, and its side effects may show more. So it keeps its description.
    """
    carried = {_subject(each.document): each for each in own.open_findings}
    findings, lasting = [], {}
    for cause, document in found:
        stored = {key: value for key, value in document.items() if key != "trend"}
        if earlier := carried.get(subject := _subject(document)):
            document["since"] = stored["since"] = str(earlier.since)
            lasting[subject] = earlier._replace(document=stored)
        elif any(_is_side_effect(cause, document, each) for each in carried.values()):
            continue
        elif cause.lead.is_gross:
            series, usual = _stored_series(window, cause)
            level = float(window.grid.level[window.statistics.positions[series], -1])
            if level != usual:
                lasting[subject] = OpenFinding(series, usual, level, Period.parse(document["since"]), stored)
        findings.append(document)
    # In its first week the window shows a change well, so one that it no longer shows at all was only a holiday.
    for subject, each in carried.items():
        is_old = window.periods[-1].start - each.since.start >= timedelta(days=7)
        if subject not in lasting and (is_old or any(_is_side_effect(*pair, each) for pair in found)):
            findings.append(each.document)
            lasting[subject] = each
    own.open_findings = list(lasting.values())
    return findings


def _is_side_effect(cause: Cause, document: Document, earlier: OpenFinding) -> bool:
    is_related = not set(document["columns"]).isdisjoint(earlier.document["columns"])
    is_related |= document["what"] == earlier.document["what"] == "volume"
    if cause.lead.run > 1:
        return bool(is_related)
    return bool(is_related and document["what"] == earlier.document["what"] and cause.lead.strength < 2)


def _subject(document: Document) -> tuple[object, ...]:
    return document["what"], frozenset(document["columns"]), document.get("summary")


def _stored_series(window: Window, cause: Cause) -> tuple[Series, float]:
    """A measured series that shows the change, and its usual level. The lead may be worked out from several."""
    (what, column, limit), level = cause.lead.series.measure, window.grid.level
    if what in ("new values", "respelt", "cut"):
        return window.series[max(window.new_values[column], key=lambda i: np.nan_to_num(level[i, -1]))], 0.0
    if what == "hours":
        hours = [window.statistics.position(Measure("hour", column, h)) for h in range(limit[0], limit[1] + 1)]
        usual = {i: float(np.nanmedian(level[i, cause.lead.like])) for i in hours}
        return window.series[busiest := max(usual, key=usual.__getitem__)], usual[busiest]
    if cause.lead.series.segment and np.isnan(level[cause.lead.position]).mean() > 0.5:
        whole = int(window.whole[cause.lead.position])
        return window.series[whole], float(np.nanmedian(level[whole, cause.lead.like]))
    return cause.lead.series, cause.lead.usual


def _schema_findings(
    statistics: Statistics, earlier: Sequence[Period], period: Period, accepted: Sequence[Shift]
) -> Iterator[Document]:
    """A lost column or a changed type is a finding until it is accepted. A new column is one only on its first day."""
    own, last_accepted = statistics.periods[period], max((shift.until for shift in accepted), default=None)
    schemas = {p: schema for p in earlier if (schema := statistics.periods[p].schema) is not None}
    schemas = {p: schema for p, schema in schemas.items() if not last_accepted or p >= last_accepted}
    if own.schema is None or not schemas:
        return
    latest, now = max(schemas), own.schema
    usual = dict(Counter(tuple(each.items()) for each in list(schemas.values())[:LEAST_POINTS]).most_common(1)[0][0])
    if latest != last_accepted:
        usual = statistics.periods[latest].usual_schema or usual
    usual = own.usual_schema = schemas[latest] | {name: type for name, type in usual.items() if type}
    lost = [name for name in usual if name not in now and statistics.is_watched(name)]
    added = [name for name in now if name not in usual and not any(name in each for each in schemas.values())]
    retyped = [name for name, type in now.items() if type and usual.get(name) and type != usual[name]]
    parts = [f"{listing(lost)} {'is' if len(lost) == 1 else 'are'} gone"] * bool(lost)
    parts += [f"{name} holds {now[name]} values, not {usual[name]} values" for name in retyped[:5]]
    parts += [f"{listing(added)} {'is a new column' if len(added) == 1 else 'are new columns'}"] * bool(added)
    if parts:
        since = period
        for each, schema in reversed(schemas.items()):
            if added or any(schema.get(name) != now.get(name) for name in (*lost, *retyped)):
                break
            since = each
        columns = [*lost, *retyped, *added]
        figures = {"value": len(now), "expected": [len(usual), len(usual)]}
        yield {"what": "schema", "columns": columns, **figures, "since": str(since), "message": "; ".join(parts)}
