"""Whether the data is a true copy of another source."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from functools import partial
from typing import TYPE_CHECKING, Any

from rowcall.base.errors import CheckError
from rowcall.base.options import FrozenMap
from rowcall.base.wording import listing, plural
from rowcall.kinds.core.check import Check, Kind
from rowcall.kinds.core.data import Data
from rowcall.kinds.core.outcome import Outcome
from rowcall.kinds.core.privacy import Masker, Privacy, masked, masked_if_personal
from rowcall.kinds.core.run import Run
from rowcall.kinds.core.user_sql import strict_filter
from rowcall.plan.column import Column
from rowcall.plan.expr import TRUE
from rowcall.plan.steps import Steps, together
from rowcall.sources.source import Source

if TYPE_CHECKING:
    from rowcall.comparison.columns import ColumnMatching, Pair
    from rowcall.comparison.compare import Compared
    from rowcall.comparison.examples import ValueMask
    from rowcall.comparison.options import CompareSettings
    from rowcall.comparison.sides import TempTables

_COUNTS = ("source_rows", "target_rows", "only_in_source", "only_in_target", "changed", "pending", "schema", "causes")


class SameAs(Kind):
    """The data equals `source`, as `rowcall compare SOURCE DATA` would find. Columns go by the source's names.

    `key` pairs the rows, `ignore` leaves columns out, and `map` gives the data's name for a renamed column. Values may
    differ by `tolerance`, and rows newer than `cutoff` are set aside.
    """

    source: Source
    key: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    map: Mapping[str, str] = field(default_factory=FrozenMap)
    tolerance: tuple[Any, ...] | Mapping[str, Any] = ()
    cutoff: str | Mapping[str, Any] | None = None

    @property
    def subject(self) -> str:
        return str(self.source).rpartition("/")[2]

    @property
    def settings(self) -> "CompareSettings":
        from rowcall.comparison.options import CompareSettings

        return CompareSettings(self.key, self.ignore, self.map, self.tolerance, self.cutoff)

    def validate(self, check: Check, judged: bool) -> None:
        self.settings  # noqa: B018 (building the options validates them)

    def evaluate(self, check: Check, data: Data) -> Steps[Outcome]:
        from rowcall.comparison.columns import ColumnMatching
        from rowcall.comparison.sides import TempTables

        matching = ColumnMatching(data.other(self.source), data.table, self.settings)
        temp = TempTables(data.table.engine)
        found = (yield from compare_privately(matching, temp, data.run, check.where, categories=False)).findings
        temp.free()
        document = found.to_dict()
        failed = found.only_in_source + found.only_in_target + found.changed
        tested = found.matched + failed
        messages = [problem["message"] for problem in document["problems"]]
        messages += [f"{name}: likely {listing(found.causes[name])}" for name in found.columns if name in found.causes]
        if tested and found.status != "fail":
            messages.insert(0, f"{plural(tested, 'row')}, equal to the source's")
        examples = found.examples.get("changed", []) + [
            {way: key} for way in ("only_in_source", "only_in_target") for key in found.examples.get(way, ())
        ]
        return Outcome(
            "fail" if found.status == "fail" else "pass" if tested else "empty",
            "; ".join([*messages, *found.notes]),
            value=found.matched / tested if tested else None,
            expected=f"the rows of {self.subject}",
            tested=tested,
            failed=failed,
            skipped=found.pending or 0,
            examples=examples[:5],
            details={
                **{name: document[name] for name in _COUNTS},
                "changed_columns": document["columns"],
                **({"segments": document["segments"]} if found.segments else {}),
            },
        )


def compare_privately(
    matching: "ColumnMatching", temp: "TempTables", run: Run, where: str | None, categories: bool = True
) -> "Steps[Compared]":
    """Compare the rows that meet `where`, a condition in Spark SQL, showing only what the run's privacy allows."""
    from rowcall.comparison.columns import renamed_target
    from rowcall.comparison.compare import compare_tables

    filters = []
    for side, table in (("source", matching.tables[0]), ("target", renamed_target(matching))):
        try:
            filters.append((yield from strict_filter(run.replace(table=table), where)) if where else TRUE)
        except CheckError as error:
            raise CheckError(f"where, on the {side}: {error}") from error
    masks = partial(_value_masks, matching, run.masker.privacy)
    compared = yield from compare_tables(matching, temp, filters, masks, categories)
    found = compared.findings
    if run.finds_segments and (found.only_in_source or found.only_in_target or found.changed):
        from rowcall.kinds.copy_segments import with_segments

        return compared._replace(findings=(yield from with_segments(compared, matching, run.masker.privacy)))
    return compared


def _value_masks(matching: "ColumnMatching", privacy: Privacy, pairs: "Sequence[Pair]") -> "Steps[list[ValueMask]]":
    """How to show each pair's values. A column that is private or personal on one side is masked on both."""
    from rowcall.comparison.examples import ValueMask

    maskers = [Masker(privacy, *tables) for tables in (matching.tables, matching.tables[::-1])]
    sides = [(masker, [pair.columns[at] for pair in pairs]) for at, masker in enumerate(maskers)]
    filters = yield from together(masker.filters(columns) for masker, columns in sides)
    masks = []
    for i, pair in enumerate(pairs):
        shows: list[Callable[[Any], Any]] = [each[i] for each in filters]
        if hiding := [
            show for show, masker, column in zip(shows, maskers, pair.columns, strict=True) if masker.is_private(column)
        ]:
            masks.append(ValueMask(hiding[0], secret=True))
        elif masked in shows or (not privacy.show_values and any(map(_has_personal_field, pair.columns))):
            masks.append(ValueMask(masked, secret=True))
        else:
            masks.append(ValueMask(shows[0]))
    return masks


def _has_personal_field(column: Column) -> bool:
    """Nested values are shown as JSON text, where the names of their fields no longer mask them."""
    fields = {key: "x" for inner in column.type.walk() for key, _ in inner.fields}
    return bool(masked_if_personal(fields) != fields)
