"""What a comparison found, and what that means."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field
from typing import Any

from rowcall.base.documents import Document, RunStatus, plain, worst
from rowcall.base.record import Record
from rowcall.base.wording import listing, plural

BySide = Mapping[str, int]  # under "source" and "target"


class Findings(Record):
    """The differences, with private values masked. Row counts leave out the rows that `where` or the cutoff exclude."""

    source_rows: int
    target_rows: int
    only_in_source: int = 0
    only_in_target: int = 0
    changed: int = 0
    columns: Mapping[str, int] = field(default_factory=dict)  # the rows changed, for each column that has any
    schema: Mapping[str, Any] = field(default_factory=dict)
    key: Sequence[str] = ()
    pending: int | None = None
    repeated_keys: BySide = field(default_factory=dict)
    null_keys: BySide = field(default_factory=dict)  # rows
    malformed: BySide = field(default_factory=dict)  # lines
    hidden_rows: Mapping[str, str] = field(default_factory=dict)  # by side, why it may show only some of its rows
    causes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    segments: Sequence[Document] = ()
    examples: Mapping[str, Any] = field(default_factory=dict)
    nulls: Mapping[str, BySide] = field(default_factory=dict)
    categories: Mapping[str, Any] = field(default_factory=dict)
    notes: Sequence[str] = ()

    @property
    def matched(self) -> int:
        """The source's rows that the target has unchanged."""
        return self.source_rows - self.only_in_source - self.changed

    @property
    def status(self) -> RunStatus:
        return worst(status for status, _, _ in self.problems())

    def problems(self) -> Iterator[tuple[str, str, str]]:
        """Each one's status, what it is about, and its message."""
        if missing := self.schema["only_in_source"]:
            yield "fail", "schema", f"the target lacks {_columns(missing)}"
        for side, lines in self.malformed.items():
            if lines:
                yield "fail", "malformed", f"{plural(lines, 'line')} of the {side} cannot be parsed"
        if self.only_in_source:
            yield "fail", "only_in_source", f"{_count_is(self.only_in_source, 'row')} only in the source"
        if self.only_in_target:
            causes = [f". Likely cause, in {c}: {listing(self.causes[c])}" for c in self.key if c in self.causes]
            message = f"{_count_is(self.only_in_target, 'row')} only in the target"
            yield "fail", "only_in_target", message + "".join(causes)
        if self.changed:
            yield "fail", "changed", f"{plural(self.changed, 'row')} changed, in {listing(self.columns)}"
        for side, keys in self.repeated_keys.items():
            if keys:
                yield "warn", f"repeated_in_{side}", f"{_count_is(keys, 'key')} repeated in the {side}"
        for side, rows in self.null_keys.items():
            if rows:
                yield "warn", "null_keys", f"the key is null in {plural(rows, 'row')} of the {side}"
        for side, why in self.hidden_rows.items():
            yield "warn", "hidden_rows", f"only some rows of the {side} may be visible: {why}"
        if extra := self.schema["only_in_target"]:
            yield "warn", "schema", f"only the target has {_columns(extra)}"
        if not self.source_rows and not self.target_rows:
            why = "every row is pending" if self.pending else "both sides are empty"
            yield "warn", "empty", f"no row was compared: {why}"

    def to_dict(self) -> Document:
        problems = [{"status": status, "about": about, "message": text} for status, about, text in self.problems()]
        return plain({"status": self.status, **vars(self), "matched": self.matched, "problems": problems})  # type: ignore[no-any-return]


def _columns(names: Sequence[str]) -> str:
    return f"the column{'s' * (len(names) > 1)} {listing(names)}"


def _count_is(count: int, noun: str) -> str:
    return f"{plural(count, noun)} {'is' if count == 1 else 'are'}"
