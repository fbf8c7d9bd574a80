"""What a report says, whatever its format. All text in it is plain: each format escapes it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from rowcall.outputs.terminal import MARKS

STATUS_WORDS = {"pass": "Passed", "warn": "Warning", "fail": "Failed", "error": "Could not run", "note": "Note"}


class Badge(NamedTuple):
    """A status, shown as a mark and a word."""

    status: str
    word: str = ""

    @property
    def mark(self) -> str:
        return MARKS.get(self.status, "•")

    @property
    def text(self) -> str:
        return self.word or STATUS_WORDS[self.status]


class Code(NamedTuple):
    """A value or a name, shown character for character."""

    text: str


class Remark(NamedTuple):
    """Text of less importance, shown small."""

    text: str


class Point(NamedTuple):
    label: str
    value: Any  # anything but a number leaves a gap
    low: float | None = None  # the band that was expected
    high: float | None = None
    marked: bool = False  # an anomaly


class Trend(NamedTuple):
    """A line. It is small in a cell, and has labelled axes as a block."""

    points: Sequence[Point]


class Bars(NamedTuple):
    """Labelled counts: upright for a histogram, or `across` for values with names."""

    bars: Sequence[tuple[str, float]]
    across: bool = False


class Link(NamedTuple):
    text: str
    page: str  # the path of another of our pages


class Days(NamedTuple):
    """A strip of dates, each with its status, or None if nothing ran."""

    days: Sequence[tuple[str, str | None]]


# A list shows its items one below another. Numbers get thousands separators, and None is blank.
Cell = str | int | float | None | Badge | Code | Remark | Trend | Bars | Link | Days | list["Cell"]


class RowKeys(NamedTuple):
    """What a reader filters and sorts a row by."""

    facets: Mapping[str, Sequence[str]]  # its values for each filter
    order: Mapping[str, str | int]  # for the columns that do not sort by their text


class Table(NamedTuple):
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    right: Sequence[str] = ()  # the columns to align right
    grid: bool = False  # on a phone it scrolls sideways, where other tables stack each row's cells
    keys: Sequence[RowKeys] = ()  # one for each row, if the table can be filtered and sorted


class Facts(NamedTuple):
    """Labelled values, side by side."""

    facts: Mapping[str, Cell]


class Card(NamedTuple):
    """One finding, or one column."""

    title: str
    badge: Badge | None = None
    blocks: Sequence["Block"] = ()


class Tiles(NamedTuple):
    """Cards side by side, as many as fit."""

    cards: Sequence[Card]
    wide: bool = False


Block = str | Remark | Table | Facts | Card | Tiles | Trend | Bars


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]  # a section with none is left out
    folded: bool = False


class Case(NamedTuple):
    """A test case, for JUnit."""

    suite: str
    name: str
    status: str  # pass, warn, fail or error
    message: str = ""
    detail: str = ""


class Page(NamedTuple):
    title: str
    badge: Badge | None  # the verdict
    headline: str
    facts: Mapping[str, Cell]  # below the headline; those that are None or "" are left out
    sections: Sequence[Section]
    records: Sequence[Mapping[str, Any]] = ()  # the rows of the CSV report, as JSON values
    cases: Sequence[Case] = ()
