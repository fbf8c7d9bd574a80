"""Cells that both kinds of page show."""

from datetime import datetime, timedelta

from rowcall.base.documents import Document
from rowcall.base.period import Period
from rowcall.base.wording import plural
from rowcall.outputs.alert_text import other_findings
from rowcall.outputs.page import Badge, Cell, Code, Days, Remark

DAYS = 30
SNOOZED = Badge("warn", "Snoozed")


def status_badge(table: Document) -> Badge:
    """An old pass says nothing of a table that is no longer checked."""
    if table["status"] is None:
        return Badge("note", "Never run")
    if table["stopped"] and (table["status"] == "pass" or table.get("removed")):
        return Badge("note", "Stopped")
    if table["failing"] and all("snoozed" in failure for failure in table["failing"]):
        return SNOOZED
    return Badge(table["status"], "Recovered" if table["status"] == "pass" and table["recovered"] else "")


def last_days(table: Document, now: datetime) -> Days:
    dates = (str((now - timedelta(days=back)).date()) for back in reversed(range(DAYS)))
    return Days([(date, table["days"].get(date)) for date in dates])


def failure_cell(failure: Document) -> list[Cell]:
    accepted = f"{failure.get('accepted_by')} has accepted it, so the next run should pass."
    return [
        Code(failure["name"]) if failure["key"] != "run" else None,
        failure["message"],
        *other_findings(failure),
        Remark(failure["description"]) if "description" in failure else None,
        Remark(accepted) if "accepted_by" in failure else None,
    ]


def since_cell(period: str, now: datetime) -> list[Cell]:
    """A period, and how long ago it was."""
    since = Period.parse(period)
    hours, days = (now - since.start) // timedelta(hours=1), (now.date() - since.start.date()).days
    ago = "today" if days <= 0 else "yesterday" if days == 1 else f"{days:,} days ago"
    return [period_text(period), Remark(f"{plural(hours, 'hour')} ago" if since.hourly and 0 < hours < 24 else ago)]


def period_text(period: str) -> str:
    if "." in period:  # a stream's batch
        return f"{Period.parse(period).start:%Y-%m-%d %H:%M:%S}"
    return f"{period.replace('T', ' ')}:00" if "T" in period else period
