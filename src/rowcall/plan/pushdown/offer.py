"""Offers aggregates to a table's server, and falls back for those that its dialect declines."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from rowcall.base.errors import CheckError, CopyRefused
from rowcall.plan.aggregates import Aggregate, Answer, Count, Scalar
from rowcall.plan.dialect import Declined
from rowcall.plan.examples import Examples
from rowcall.plan.expr import TRUE
from rowcall.plan.planner import Outcomes, batches, grouped
from rowcall.plan.pushdown import fallbacks, rows
from rowcall.plan.pushdown.conditions import has_other_letters, is_of_one_row, portable, text_columns
from rowcall.plan.pushdown.queries import accepts
from rowcall.plan.pushdown.row_stores import counts_needed, has_many_values, read_counts_quickly, scan_quickly
from rowcall.plan.pushdown.shared_counts import can_share, read_shared_counts
from rowcall.plan.query import column_indexes
from rowcall.plan.sample import Sample
from rowcall.plan.server import Server
from rowcall.plan.shortcuts import Shortcut
from rowcall.plan.table import Table
from rowcall.plan.value_counts import Counted


def offer(table: Table, server: Server, asked: Sequence[Aggregate]) -> Outcomes:
    """The outcomes that need no copy of whole columns. The planner works out those that are left out."""
    asked = [each for each in asked if each.each is None]
    stateful = [each for each in asked if isinstance(each, Scalar | Counted)]
    if not server.dialect.is_analytic:  # if columns must be copied anyway, one copy serves every question
        needs_copy = any(column_indexes(each.inputs()) and not accepts(server, each) for each in stateful)
        return {} if needs_copy else {**_in_server(table, server, stateful), **_rows(table, server, asked)}
    of_one_row = [each for each in stateful if is_of_one_row(server, each.inputs())]
    found: Outcomes = {}

    def remaining(some: Sequence[Scalar | Counted]) -> list[Scalar | Counted]:
        return [each for each in some if each not in found]

    counted = batches([each for each in of_one_row if isinstance(each, Counted)])
    varied = [each for batch in counted if _are_worth_fetching(server, batch) for each in batch]
    if not server.traffic.is_dry_run:
        found |= fallbacks.from_value_counts(table, server, varied)
    found |= _in_server(table, server, remaining(stateful))
    found |= fallbacks.from_value_counts(table, server, remaining(of_one_row))
    found |= _if_all_ascii(table, server, remaining(stateful))
    for each, outcome in fallbacks.from_copies(table, server, remaining(of_one_row)).items():
        # If the server failed, as on an overflow, that is the cause to report.
        found[each] = server.remembered.get(("failed", each), outcome) if isinstance(outcome, CopyRefused) else outcome
    return found | _rows(table, server, asked)


def _are_worth_fetching(server: Server, asked: Sequence[Counted]) -> bool:
    """Most servers would count the values again for each class of question, and all decline some about text."""
    if len(grouped(asked, type)) == 1:
        return False
    if not (can_share(server, asked) and accepts(server, asked[0])):
        return True
    texts = text_columns(asked[0].keys)
    return bool(texts) and not has_many_values(server, texts, TRUE)


def _rows(table: Table, server: Server, asked: Sequence[Aggregate]) -> Outcomes:
    found = rows.examples(table, server, [each for each in asked if type(each) is Examples])
    return found | rows.samples(table, server, [each for each in asked if type(each) is Sample])


def _in_server(table: Table, server: Server, asked: Sequence[Scalar | Counted]) -> dict[Aggregate, Answer]:
    accepted = [each for each in asked if accepts(server, each)]
    counted = batches([each for each in accepted if isinstance(each, Counted)])
    sets = [some for batch in counted for some in ([batch] if can_share(server, batch) else grouped(batch, type))]
    needed = (count for some in sets for count in counts_needed(server, some) if accepts(server, count))
    scalars = dict.fromkeys([*(each for each in accepted if isinstance(each, Scalar)), *needed])
    outcomes: Outcomes = {}
    for same_groups in grouped(scalars, lambda each: each.by):
        outcomes |= scanned_by_server.attempt(table, same_groups, server)
    for count in (each for each in scalars if type(each) is Count and not each.by):
        if (answer := outcomes[count]) and not isinstance(answer, CheckError):
            server.remembered[Count(where=portable(server, count.where))] = answer[()]  # for `row_count`
    for some in sets:
        outcomes |= counted_by_server.attempt(table, some, server)
    outcomes = {each: outcomes[each] for each in accepted if each in outcomes}
    found = {each: outcome for each, outcome in outcomes.items() if not isinstance(outcome, CheckError)}
    server.remembered.update({("failed", each): error for each, error in outcomes.items() if each not in found})
    return found


@Shortcut
def scanned_by_server(table: Table, asked: Sequence[Scalar], server: Server) -> Mapping[Aggregate, Answer]:
    return scan_quickly(server, asked)


@Shortcut
def counted_by_server(table: Table, asked: Sequence[Counted], server: Server) -> Mapping[Aggregate, Answer]:
    with suppress(Declined):
        if can_share(server, asked):
            return read_shared_counts(table.engine, server, asked)
        return read_counts_quickly(server, asked)
    return {}


def _if_all_ascii(table: Table, server: Server, asked: Sequence[Scalar | Counted]) -> dict[Aggregate, Answer]:
    """Servers differ on which characters are letters and on their case, but not where the text is ASCII."""
    simpler = server.restricted(only_ascii=True)
    declined = (each for each in asked if isinstance(each, Counted) or not accepts(server, each))
    helped = [each for each in declined if accepts(simpler, each)]
    tests = {each: [Count(where=has_other_letters(text)) for text in text_columns(each.inputs())] for each in helped}
    counts = _in_server(table, server, list(dict.fromkeys(count for each in helped for count in tests[each])))
    safe = [each for each in helped if tests[each] and all(counts.get(count) == {(): 0} for count in tests[each])]
    return _in_server(table, simpler, safe)
