"""The profile of one column. Values that may not be shown are removed before it reaches the user."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any, NamedTuple

from rowcall.base.documents import Document, plain
from rowcall.base.record import Record
from rowcall.base.values import named_if_infinite
from rowcall.jobs.profile.text_patterns import Spellings
from rowcall.plan.types import TEXT, DataType

_SHOWN = 10


class Bar(NamedTuple):
    """A histogram bar from `low` to `high`. A value equal to `high` belongs to the next bar, if that starts there."""

    low: Any
    high: Any
    rows: int


class Occurrences(NamedTuple):
    """How many rows have some property, and a few of their values."""

    rows: int = 0
    examples: Sequence[Any] = ()


class ColumnProfile(Record):
    """The figures of one column. Some apply only to numbers and times, and some only to text."""

    name: str
    """The column's name or path."""
    type: DataType
    """The type that checks see."""
    stored_type: DataType
    """The type that the source declares."""
    inferred_type: DataType
    """For text, the type that most of its values read as."""
    rows: int
    """The number of rows, or of elements if the column lies in a list."""
    missing: int = 0
    """The number of nulls and NaN."""
    distinct: int = 0
    """The number of different values, without null."""
    once: int = 0
    """The number of values that occur once."""
    top: Sequence[tuple[Any, int]] = ()
    """The most frequent values, each with its number of rows."""
    min: Any = None
    """The least value."""
    max: Any = None
    """The greatest value."""

    top_level: bool = True
    in_list: bool = False
    private: bool = False
    """Whether it is a private column."""
    personal: str | None = None
    """The sort of personal data that it looks like."""
    hidden: bool = False
    """Whether its values are withheld."""
    masked: bool = False
    """Whether some of `top` is masked."""
    renamed: bool = False  # its name, or a key inside it, could be private data and was replaced

    # Of numbers, dates and timestamps.
    mean: float | None = None
    """The mean."""
    stddev: float | None = None
    """The population standard deviation."""
    quantiles: Mapping[float, Any] = field(default_factory=dict)
    """The value at each of a few quantiles."""
    histogram: Sequence[Bar] = ()
    """Bars, each with its low end, its high end and its number of rows."""
    zeros: int = 0
    """The number of zeros."""
    negative: int = 0
    """The number of negative values."""
    infinite: int = 0
    """The number of infinite values."""
    fractional: int = 0
    """The number of values that are not whole."""

    # Of text. A list has `lengths` too.
    lengths: Mapping[int, int] = field(default_factory=dict)
    """The number of rows of each length, shortest first."""
    shapes: Sequence[tuple[str, int]] = ()
    """The common shapes of its text, such as `AA-999`, each with its number of rows."""
    free_text: bool = False
    blank: int = 0
    """The number of values that are empty or only spaces."""
    padded: Occurrences = Occurrences()
    garbled: Occurrences = Occurrences()
    spellings: Spellings = Spellings()
    strays: Occurrences = Occurrences()
    """The values that are not of the `inferred_type`."""
    numerals: Occurrences = Occurrences()
    """The numbers among words."""
    unclear: str = ""
    """Why its numbers or dates cannot be read."""

    placeholders: Occurrences = Occurrences()

    @property
    def present(self) -> int:
        return self.rows - self.missing

    @property
    def is_unique(self) -> bool:
        """Whether every row has a value of its own."""
        return self.distinct == self.rows > 0

    @property
    def is_text(self) -> bool:
        return self.type == TEXT

    def to_dict(self) -> Document:
        document = {
            "name": self.name,
            "type": str(self.type),
            "stored_type": str(self.stored_type),
            "inferred_type": str(self.inferred_type),
            **{key: getattr(self, key) for key in ("rows", "missing", "blank", "distinct")},
            **{key: named_if_infinite(getattr(self, key)) for key in ("min", "max", "mean", "stddev", "quantiles")},
            "top": [{"value": named_if_infinite(value), "count": rows} for value, rows in self.top[:_SHOWN]],
            "histogram": [{"low": low, "high": high, "count": rows} for low, high, rows in self.histogram],
            "lengths": self._lengths(),
            "shapes": [{"shape": shape, "count": rows} for shape, rows in self.shapes],
        }
        notes = ("zeros", "negative", "infinite", "private", "personal", "hidden")
        return plain(document | {key: value for key in notes if (value := getattr(self, key))})  # type: ignore[no-any-return]

    def _lengths(self) -> Document | None:
        if not self.lengths:
            return None
        low, high = min(self.lengths), max(self.lengths)
        width = (high - low) // 20 + 1
        bars = [{"low": start, "high": start + width - 1, "count": 0} for start in range(low, high + 1, width)]
        for length, rows in self.lengths.items():
            bars[(length - low) // width]["count"] += rows
        mean = sum(length * rows for length, rows in self.lengths.items()) / sum(self.lengths.values())
        return {"min": low, "max": high, "mean": mean, "histogram": bars}
