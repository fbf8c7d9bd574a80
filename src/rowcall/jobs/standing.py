"""Whether a run says how its series stands now, when a later period is stored already.

A job that checks yesterday, or an earlier day, comes after any run that someone made by hand for today, and then the
job's run counts. But a second look at yesterday must not hide what today's run found.
"""

from collections.abc import Collection
from datetime import timedelta
from typing import NamedTuple

from rowcall.base.documents import STATUSES, Document
from rowcall.base.period import utc_now
from rowcall.jobs.check_job import CheckJob
from rowcall.outputs.terminal import is_unread
from rowcall.sources.dated import is_dated
from rowcall.tracking.past import Past
from rowcall.tracking.store import LONGEST_LAG, OVERTAKES

_FIRST_RUN_LAG = timedelta(days=7)


class Standing(NamedTuple):
    is_latest: bool
    overtakes: bool = False  # it is the latest, although a later period is stored
    lasting: Collection[str] = ()  # the keys of the later period's failures that this run cannot end
    may_be_old: bool = False  # it is a backfill, if a later period is stored


def standing_of(job: CheckJob, document: Document, past: Past) -> Standing:
    series, period = past.series, past.period
    if not period.is_recent(utc_now()) and not (job.backfill is None and _may_be_scheduled(past)):
        return Standing(not series.is_past(period), may_be_old=job.backfill is None)
    if not (later := series.after(period)):
        return Standing(True)
    from rowcall.jobs.incidents import failures, has_same_verdicts

    has_own_rows, is_second_look = is_dated(job.source), series.ran_during(period)
    last = series.on(str(period))
    if has_own_rows and is_second_look and last and last != series.latest() and has_same_verdicts(last[1], document):
        return Standing(False, lasting=failures(later))
    stands = is_second_look or (has_own_rows and not is_unread(later))
    # Freshness is judged at the period's end, and says nothing of the time since.
    unjudged = [*job.left_out, *(check for check in job.suite.checks if check.kind.kind == "freshness")]
    lasting = [key for key in failures(later) if stands or any(key.startswith(each.identity) for each in unjudged)]
    is_latest = not lasting or STATUSES.index(document["status"]) >= STATUSES.index(later["status"])
    return Standing(is_latest, is_latest, lasting)


def _may_be_scheduled(past: Past) -> bool:
    """Whether a run of an older period may be that of a job which lags. In doubt it is, so that no alert is missed."""
    series, period, now = past.series, past.period, utc_now()
    if (lag := now - period.end) >= LONGEST_LAG:
        return False
    if series.keeps_pace(period, now):
        return True
    if last := series.on(str(period)):
        return bool(last[1].get(OVERTAKES)) and last == series.latest()  # a retry
    return lag < _FIRST_RUN_LAG
