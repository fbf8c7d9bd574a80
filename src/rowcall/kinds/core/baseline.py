"""The `baseline` option of `monitor`: the figures of a batch that was right."""

from collections.abc import Mapping
from dataclasses import field
from math import inf

from rowcall.base.errors import SuiteError
from rowcall.base.options import FrozenMap
from rowcall.base.record import Record

# Of a column. The other figures are shares.
AVERAGES = ("size", "length")
FIGURES = ("nulls", "zeros", "negatives", "size", "length", "upper_case", "lower_case", "padded")


class Baseline(Record):
    """What is usual, for each column that is listed. `rows` is the number of rows that it was measured on."""

    rows: int
    repeats: float | None = None
    nulls: Mapping[str, float] = field(default_factory=FrozenMap)
    zeros: Mapping[str, float] = field(default_factory=FrozenMap)
    negatives: Mapping[str, float] = field(default_factory=FrozenMap)
    size: Mapping[str, float] = field(default_factory=FrozenMap)
    length: Mapping[str, float] = field(default_factory=FrozenMap)
    upper_case: Mapping[str, float] = field(default_factory=FrozenMap)
    lower_case: Mapping[str, float] = field(default_factory=FrozenMap)
    padded: Mapping[str, float] = field(default_factory=FrozenMap)

    def __post_init__(self) -> None:
        if self.rows < 1:
            raise SuiteError(f'the baseline\'s "rows" must be at least 1, not {self.rows}', "rows")
        if not (figures := self.figures()):
            raise SuiteError('the baseline has no figures, such as "nulls: {amount: 0.02}"', "baseline")
        for (figure, column), value in figures.items():
            if not (0 < value < inf if figure in AVERAGES else 0 <= value <= 1):
                wanted = "above 0" if figure in AVERAGES else "a share from 0 to 1"
                raise SuiteError(f'"{figure}"{column and f" of {column}"} must be {wanted}, not {value:g}', figure)

    def figures(self) -> dict[tuple[str, str], float]:
        """Each value under its figure and its column. `repeats` has no column."""
        found = {(figure, column): value for figure in FIGURES for column, value in getattr(self, figure).items()}
        return found if self.repeats is None else {("repeats", ""): self.repeats} | found
