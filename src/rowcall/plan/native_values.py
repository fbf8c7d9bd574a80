"""Whole numbers that a database works out from SQL of its own dialect."""

from collections.abc import Mapping, Sequence

from rowcall.plan.aggregates import Aggregate, Answer, Count, NativeValue
from rowcall.plan.planner import Outcomes, grouped, isolating
from rowcall.plan.server import Server, ServerRefused

_MOST_SCANS = 30  # in one query. MySQL joins at most 61 tables
_MOST_VALUES = 500


def native_values(server: Server, asked: Sequence[Aggregate]) -> Outcomes:
    """One query answers them all, and those about the same rows share a scan. It counts the table's rows too."""
    native = [each for each in asked if isinstance(each, NativeValue)]
    if not native:
        return {}
    row_count = NativeValue("count(*)", server.relation_sql)
    wanted = dict.fromkeys([*[row_count] * (Count() in asked), *native])
    scans = grouped(wanted, lambda each: each.rows)
    found: Outcomes = {}
    for start in range(0, len(scans), _MOST_SCANS):
        batch = [each for scan in scans[start : start + _MOST_SCANS] for each in scan]
        for first in range(0, len(batch), _MOST_VALUES):
            found |= isolating(lambda some: _fetch(server, some), batch[first : first + _MOST_VALUES])
    if isinstance(counted := found.get(row_count), Mapping):
        found[Count()] = counted
    return found


def _fetch(server: Server, asked: Sequence[NativeValue]) -> Mapping[Aggregate, Answer]:
    scans = grouped(asked, lambda each: each.rows)
    selects = [
        f"(SELECT {', '.join(f'{each.sql} AS rc_{at}_{i}' for i, each in enumerate(scan))} FROM {scan[0].rows}) rc_{at}"
        for at, scan in enumerate(scans)
    ]
    rows = server.native_rows("SELECT * FROM " + "\nCROSS JOIN ".join(selects))
    in_order = [each for scan in scans for each in scan]
    if server.traffic.is_dry_run:
        return {each: {(): 0} for each in in_order}
    if len(rows) != 1:
        raise ServerRefused(f"{asked[0].sql} must give one row, and it gave {len(rows):,}")
    return {each: {(): value} for each, value in zip(in_order, rows[0], strict=True)}
