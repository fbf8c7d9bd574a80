"""What a check found."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any, Literal

from rowcall.base.record import Record

Status = Literal["pass", "fail", "empty", "error"]


class Outcome(Record):
    """A check's status, message and figures. Private values are already masked."""

    status: Status
    """`pass`, `fail`, `empty` or `error`."""
    message: str = ""
    """What was found, in words."""
    value: Any = None
    """A metric's value, or with `by` its value for each group. For a rule, the share of tested rows that pass."""
    expected: str = ""
    """What was wanted, in words."""
    tested: int | None = None
    """The number of rows that a rule tested, or of groups that a metric judged."""
    failed: int | None = None
    """How many of those failed."""
    skipped: int | None = None
    """The number of rows that were not tested because of a null."""
    examples: Sequence[Any] = ()
    """A few of the values that failed."""
    empty: Literal["allowed", "warns"] | None = None
    """Why an `empty` check is not a failure."""
    would_pass: bool = False  # it meets its bounds, and is `empty` only because its `where` matches no row
    only_warns: bool = False  # it failed by so little that its severity is `warn`
    details: Mapping[str, Any] = field(default_factory=dict)  # further keys of the result document
    groups: Mapping[tuple[Any, ...], Any] | None = None
    """A metric's value under each group's keys."""
