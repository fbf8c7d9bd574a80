"""Compares two tables."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rowcall.base.errors import CheckError
from rowcall.base.wording import listing
from rowcall.comparison import checksums, cutoff
from rowcall.comparison.categories import category_counts
from rowcall.comparison.checksums import Suspects
from rowcall.comparison.columns import SIDE_NAMES, SIDES, SOURCE, TARGET, ColumnMatching, Pair
from rowcall.comparison.differences import Differences
from rowcall.comparison.examples import ValueMask, examples_of, key_causes, repeated_examples
from rowcall.comparison.findings import Findings
from rowcall.comparison.sides import Side, TempTables, copy_instead
from rowcall.plan.aggregates import Count
from rowcall.plan.expr import Expr, all_true
from rowcall.plan.query import parts_of
from rowcall.plan.steps import Steps, ask
from rowcall.plan.subqueries import ABSENT
from rowcall.plan.value_counts import KeyCounts, Repeats

MaskFinder = Callable[[Sequence[Pair]], Steps[list[ValueMask]]]


class Compared(NamedTuple):
    """`differences` can be queried until the temporary tables are freed. It is None when the tables share no column."""

    findings: Findings
    differences: Differences | None
    sides: Sequence[Side] = ()


def compare_tables(
    matching: ColumnMatching, temp: TempTables, where: Sequence[Expr], find_masks: MaskFinder, categories: bool
) -> Steps[Compared]:
    """Compare the rows that meet each side's `where`. With `categories`, count the values of columns that have few."""
    key_columns = matching.find(matching.settings.key, "key")
    lost = [matching.tables[SOURCE].names[i] for i in key_columns if i not in matching.partners]
    notes = [f"the target lacks {listing(lost)} of the key, so whole rows were compared"] if lost else []
    key_columns = [] if lost or len(key_columns) < len(set(matching.settings.key)) else key_columns
    by_position = matching.pairs(key_columns)
    pairs, key = list(by_position.values()), [list(by_position).index(i) for i in key_columns]
    if not pairs and not matching.missing and matching.tables[SOURCE].names:
        raise CheckError("every column is ignored, so there is nothing to compare")
    newer = cutoff.newer_rows(matching)
    if matching.settings.cutoff and not newer:
        notes.append("the table has no column for the cutoff, so every row was compared")

    sides = [Side.of(table, where[at], pairs, at) for at, table in enumerate(matching.tables)]
    stays_in_servers = _checksums_beat_a_copy(sides)
    for side in sides:
        if pairs and not (stays_in_servers and side.server):
            side.prepare()
    pending = None
    if newer:
        sides, pending = yield from _without_pending(sides, matching, newer, [pairs[i] for i in key], temp)
    if pairs and any(side.table.slow_to_read for side in sides):
        yield ()  # lets type inference verify its guesses before the values are stored
        sides = [side.materialized(temp) if side.table.slow_to_read else side for side in sides]
    # With no key, rows are matched by every column that must be exactly equal.
    by = key or [i for i, pair in enumerate(pairs) if not pair.tolerance]
    suspects = None
    if pairs and _checksums_beat_a_copy(sides):
        from rowcall.comparison import server_checksums

        suspects = yield from server_checksums.find_suspects(sides, pairs, by, temp)
    suspects = suspects or (yield from checksums.find_suspects(sides, by, temp))
    counts = suspects.counts
    rows = [each[0] for each in counts]
    findings = Findings(
        rows[SOURCE],
        rows[TARGET],
        schema=matching.schema(pairs),
        key=[pairs[i].name for i in key],
        pending=pending,
        malformed=_by_side([table.defects().malformed for table in matching.tables]),
        hidden_rows={SIDE_NAMES[at]: why for at in SIDES if (why := matching.tables[at].hidden_rows)},
        nulls={pair.name: _by_side([each[i] for each in counts]) for i, pair in enumerate(pairs, 1)},
        notes=notes,
    )
    if not pairs:
        return Compared(findings.replace(only_in_source=rows[SOURCE], only_in_target=rows[TARGET]), None)

    masks = yield from find_masks(pairs)
    findings, found = yield from _match_rows(findings, sides, suspects, pairs, key, by, temp, masks)
    changed = [i for i in found.others if pairs[i].name in findings.columns]
    unmatched = findings.only_in_source or findings.only_in_target
    if unmatched or changed:
        examples, causes = yield from examples_of(found, masks, changed)
        if key and (fewer := min(findings.only_in_source, findings.only_in_target)):
            causes |= yield from key_causes(found, fewer)
        findings = findings.replace(examples={**examples, **findings.examples}, causes=causes)
    if categories:
        differing = [i for i, pair in enumerate(pairs) if unmatched or i in changed or pair.tolerance]
        findings = findings.replace(categories=(yield from category_counts(sides, pairs, masks, key, differing)))
    return Compared(findings, found, sides)


def _checksums_beat_a_copy(sides: Sequence[Side]) -> bool:
    """A server that stores rows sends them in less time than it takes to digest them for a comparison with files."""
    servers = [server for side in sides if (server := side.server)]
    return len(servers) == 2 or any(not (server.copies_freely and server.dialect.stores_rows) for server in servers)


def _without_pending(
    sides: Sequence[Side], matching: ColumnMatching, newer: Sequence[Expr], key: Sequence[Pair], temp: TempTables
) -> Steps[tuple[list[Side], int]]:
    """The sides without their pending rows, and the number of those on the side that has more."""
    for_a_server = any(side.server for side in sides)
    late = cutoff.pending_rows(matching, newer, key, temp, for_a_server)
    if for_a_server and any(part.function is ABSENT for part in parts_of(late)):
        copy_instead(sides, "the keys that are newer than the cutoff are too many, or of the wrong type, to send")
    counts = yield from ask(*(side.restrict(Count(where=late[at])) for at, side in enumerate(sides)))
    return [side.only(~late[at]) for at, side in enumerate(sides)], max(counts)


def _match_rows(
    findings: Findings,
    sides: Sequence[Side],
    suspects: Suspects,
    pairs: Sequence[Pair],
    key: Sequence[int],
    by: Sequence[int],
    temp: TempTables,
    masks: Sequence[ValueMask],
) -> Steps[tuple[Findings, Differences]]:
    unique = False
    if key:
        # Outside the suspect rows the two sides are equal. So if the source's keys are sound, only those need testing.
        repeats, nulls = yield from _repeated_and_null_keys(sides[SOURCE], findings, pairs, key, SOURCE)
        target = (sides if repeats.keys or nulls or not suspects.has_whole_keys else suspects.sides)[TARGET]
        target_repeats, target_nulls = yield from _repeated_and_null_keys(target, findings, pairs, key, TARGET)
        unique = not (repeats.keys or nulls or target_repeats.keys or target_nulls)
        findings = findings.replace(
            repeated_keys=_by_side([repeats.keys, target_repeats.keys]),
            null_keys=_by_side([nulls, target_nulls]),
            examples=repeated_examples([repeats, target_repeats], pairs, key, masks),
        )

    found = Differences(suspects.sides, pairs, by, unique, temp)
    conditions = [found.only_in(SOURCE), found.only_in(TARGET), found.changed, *map(found.differs, found.others)]
    missing, extra, changed, *each = yield from ask(*(Count(where=where, table=found.table) for where in conditions))
    columns = {pairs[i].name: rows for i, rows in zip(found.others, each, strict=True) if rows}
    return findings.replace(only_in_source=missing, only_in_target=extra, changed=changed, columns=columns), found


def _repeated_and_null_keys(
    side: Side, findings: Findings, pairs: Sequence[Pair], key: Sequence[int], at: int
) -> Steps[tuple[KeyCounts, int]]:
    nullable = [side.comparable[i] for i in key if findings.nulls[pairs[i].name][SIDE_NAMES[at]]]
    whole = all_true(~value.is_null() for value in nullable)
    questions = Repeats(tuple(side.comparable[i] for i in key), where=whole), Count(where=~whole)
    repeats, nulls = yield from ask(*map(side.restrict, questions))
    return repeats, nulls


def _by_side(counts: Sequence[Any]) -> dict[str, int]:
    return dict(zip(SIDE_NAMES, counts, strict=True))
