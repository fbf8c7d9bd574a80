"""Guesses what text columns hold from a sample, and has every guess tested on every value."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Literal

from rowcall.base.errors import CheckError, CopyRefused
from rowcall.plan import functions as fn
from rowcall.plan import types
from rowcall.plan.aggregates import Aggregate, Answer, Count
from rowcall.plan.column import Column
from rowcall.plan.derived_table import DerivedTable
from rowcall.plan.expr import TRUE, Expr
from rowcall.plan.planner import compute
from rowcall.plan.query import numbered, prepare_and_select
from rowcall.plan.subqueries import STORED
from rowcall.plan.table import Table
from rowcall.sources.source import Source
from rowcall.sources.text import functions
from rowcall.sources.text.type_inference import dates, guesses, numbers
from rowcall.sources.text.type_inference.assumptions import Assumption, AssumptionTests
from rowcall.sources.text.type_inference.column_options import (
    ERROR_CELLS,
    MAX_WORDS,
    NULL_MARKERS,
    NULL_WORDS,
    DecimalHints,
    RawTextColumn,
)
from rowcall.sources.text.type_inference.conversion import Conversion, conversion_for, forms
from rowcall.sources.text.type_inference.survey import markers_in_use, shapes_in, shapes_of, surveys
from rowcall.sources.text.type_inference.value_classes import (
    Form,
    Shapes,
    is_marker_or_error,
    is_null_marker,
    is_null_word,
)

RareValue = Literal["null words", "nan"]

SAMPLE_ROWS = 500
_MAX_SEARCHED = 200  # how many values of a sample are searched for words


class TypeGuesser:
    """What has been guessed about a table's text columns, and what has been proved."""

    def __init__(
        self, table: Table, source: Source, decimal_hints: DecimalHints, samples: Mapping[int, Sequence[str]]
    ) -> None:
        self.table, self.source, self.decimal_hints = table, source, decimal_hints
        self.is_string: Callable[[Expr], Expr] = lambda stored: TRUE  # JSON also stores other values as text
        self._given_samples = samples
        self._columns: dict[tuple[str, Expr], Column] = {}  # those that have been asked for
        self._samples: dict[Expr, list[str]] = {}
        self._word_counts: dict[Expr, int] = {}
        self._sampled_shapes: dict[Expr, Shapes] = {}
        self._shapes: dict[Expr, Shapes] = {}  # of all the values
        self._conversions: dict[Expr, Conversion] = {}
        self._assumptions: dict[Assumption, RawTextColumn] = {}  # not yet tested
        self._tested: set[Assumption] = set()
        self._about_rare: set[Assumption] = set()  # that a column has no null words, or no NaN
        self._to_survey: dict[Expr, RawTextColumn] = {}
        self._has_markers: dict[Expr, bool] = {}
        self._has_errors: dict[Expr, bool] = {}
        self._to_search: dict[Expr, RawTextColumn] = {}  # for null markers and errors

    def verification_queries(self) -> Sequence[Aggregate]:
        return [*self._tests().questions, *surveys(self._to_survey.values()), *self._searches().values()]

    def revise(self, answers: Mapping[Aggregate, Answer]) -> bool:
        found = {text: each not in answers or bool(answers[each].get(())) for text, each in self._searches().items()}
        self._has_markers |= found
        self._to_search.clear()
        return self._revise_types(answers) or any(found.values())

    def _revise_types(self, answers: Mapping[Aggregate, Answer]) -> bool:
        wrong = {assumption.text: self._assumptions[assumption] for assumption in self._tests().unproved(answers)}
        self._tested.update(self._assumptions)
        guessed = {text: self._conversions[text] for text in self._to_survey}
        for question, columns in surveys(self._to_survey.values()).items():
            if question in answers:
                self._set_shapes(shapes_in(answers[question], columns))
        unsurveyed = [column for text, column in (self._to_survey | wrong).items() if text not in self._shapes]
        try:
            self._set_shapes(shapes_of(self.table, unsurveyed))
        except CopyRefused:  # the guesses from the sample have to stand
            wrong = {}
        self._assumptions.clear()
        self._to_survey.clear()
        return bool(wrong) or any(self._conversions[text] != conversion for text, conversion in guessed.items())

    @contextmanager
    def untested(self) -> Iterator[None]:
        guessed = "_conversions", "_assumptions", "_about_rare", "_to_survey", "_to_search"
        before = {name: getattr(self, name).copy() for name in guessed}
        try:
            yield
        finally:
            vars(self).update(before)

    def direct_conversions(self) -> dict[Expr, Conversion]:
        """The conversions so far that need only a cast, by the text that they convert."""
        return {text: conversion for text, conversion in self._conversions.items() if conversion.direct_cast}

    def findings(self) -> dict[str, object]:
        """The options that would pin what the columns examined so far were found to hold."""
        found: dict[str, object] = {}
        columns = [c for c in self._columns.values() if isinstance(c, RawTextColumn) and c.written in self._conversions]
        conversions = {column: self._conversions[column.written] for column in columns}
        marks = {r.numbers.marks for r in conversions.values() if r.type.is_number and r.type.kind != "integer"}
        if marks == {","}:
            found["decimal"] = ","
        formats = {c.name: format for c, r in conversions.items() if (format := _format_of(self.sample(c), r))}
        if formats and not self.source.date_format:
            found["date_format"] = formats
        codes = [
            c.name
            for c, r in conversions.items()
            if c.typeless and r.likely == types.TEXT and not self.is_surely_text(c) and self.sample(c)
        ]
        if codes:
            found["types"] = dict.fromkeys(codes, "text") | dict(self.source.types)
        return found

    # The methods that TextColumn calls.

    def conversion(self, column: RawTextColumn) -> Conversion:
        text = column.written
        if text not in self._conversions:
            if direct := guesses.direct_conversion(self.sample(column), column.options):
                self._conversions[text] = direct
                violated = guesses.violates(text, direct)
                if column.options.typeless and guesses.contains_any(self.sample(column), NULL_WORDS):
                    violated &= ~is_null_word(text)
                self._assume(column, violated)
            else:
                self._conversions[text] = conversion_for(self._sample_shapes(column), column.options)
                self._to_survey[text] = column
        return self._conversions[text]

    def direct_conversion(self, column: RawTextColumn) -> Conversion | None:
        """The column's conversion, if one has been chosen and it needs only a cast."""
        conversion = self._conversions.get(column.written)
        return conversion if conversion and conversion.direct_cast else None

    def is_surely_text(self, column: RawTextColumn) -> bool:
        """A single word in the sample proves that the column is text."""
        return self._sampled_words(column) > 0

    def is_plain_in_a_database(self, column: RawTextColumn) -> bool:
        """Whether a database's text starts with plain numbers or ISO dates. Testing the rest would take a copy."""
        if not self.table.server or column.written in self._conversions:
            return False
        return bool(guesses.direct_conversion(self.sample(column), column.options)) or not self.sample(column)

    def is_mostly_words(self, column: RawTextColumn) -> bool:
        text = column.written
        if column.options.declared:
            return column.options.declared == types.TEXT
        if text in self._conversions or self._sampled_words(column) <= 0.8 * len(self.sample(column)[:_MAX_SEARCHED]):
            return False
        maybe = fn.fits(text, guesses.maybe_typed(column.options)) | is_null_word(text)
        self._assume(column, maybe, mostly=True)
        return True

    def has_no_values(self, column: RawTextColumn) -> bool:
        if self.sample(column) or column.written in self._shapes:
            return not (self.sample(column) or self._shapes[column.written])
        self._assume(column, ~column.written.is_null())
        return True

    def may_hold(self, column: RawTextColumn, rare: RareValue) -> bool:
        """Whether it may have null words, or NaN. False is a guess to be tested, which avoids inferring the type."""
        text, sample = column.written, self.sample(column)
        if text in self._shapes:
            form = Form.SPECIAL if rare == "nan" else Form.NULL_WORD
            return forms(self._shapes[text])[form] > 0
        if self._sampled_words(column) > MAX_WORDS:
            return False
        words = numbers.NAN if rare == "nan" else NULL_WORDS
        if guesses.contains_any(sample, words):
            return True
        self._about_rare.add(self._assume(column, functions.is_among(text, words)))
        return False

    def null_markers(self, column: RawTextColumn) -> tuple[str, ...]:
        """The words that mean null in a text column."""
        return self._markers_in_use if self.has_markers(column) else ()

    def has_markers(self, column: RawTextColumn) -> bool:
        """Whether it has null markers or a spreadsheet's errors. False is a guess, which the next scan tests."""
        text = column.written
        if not self.decimal_hints.delimiter or self.source.null_values == ():
            return False
        if text not in self._has_markers and guesses.contains_any(self.sample(column), (*NULL_MARKERS, *ERROR_CELLS)):
            self._has_markers[text] = True
        if text not in self._has_markers:
            self._to_search[text] = column
        return self._has_markers.get(text, False)

    def has_error_cells(self, column: RawTextColumn) -> bool:
        """This is never a guess: a column with only null markers must keep the aggregates of its stored states."""
        text = column.written
        if not self.has_markers(column):
            return False
        if text not in self._has_errors:
            question = Count(where=is_null_marker(text, ERROR_CELLS))
            answer = compute(self.table, [question])[question]
            self._has_errors[text] = isinstance(answer, CheckError) or bool(answer.get(()))
        return self._has_errors[text]

    def sample(self, column: RawTextColumn) -> list[str]:
        """Its first values that are not null."""
        text, stored = column.written, column.stored
        if text not in self._samples:
            if stored.function is STORED and stored.value in self._given_samples:
                nulls = self.source.null_values or ()
                self._samples[text] = [value for value in self._given_samples[stored.value] if value not in nulls]
            else:
                texts = [each.written for each in self._batch_with(column, self._samples)]
                rows = self.table.engine.fetch(prepare_and_select(self._head(), numbered("v", texts), each=column.each))
                for place, each in enumerate(texts):
                    self._samples[each] = [row[place] for row in rows if row[place] is not None]
        return self._samples[text]

    # The rest is private.

    @cached_property
    def _markers_in_use(self) -> tuple[str, ...]:
        texts = [column for column in self.table.columns() if isinstance(column, RawTextColumn)]
        columns = [column for column in texts if self._sampled_words(column) <= MAX_WORDS]
        return markers_in_use(self.table, sorted(columns, key=self._sampled_words))

    def _searches(self) -> dict[Expr, Aggregate]:
        """The counts of markers. A column that is cast directly needs none, since a marker would fail its test."""
        return {
            text: Count(where=is_marker_or_error(text))
            for text, column in self._to_search.items()
            if not self.direct_conversion(column)
        }

    def _assume(self, column: RawTextColumn, violated: Expr, mostly: bool = False) -> Assumption:
        assumption = Assumption(column.written, column.each, violated, mostly)
        if assumption not in self._tested:
            self._assumptions[assumption] = column
        return assumption

    def _tests(self) -> AssumptionTests:
        """The test of a direct cast also finds null words and NaN, so such a column needs no other test for them."""
        direct = self.direct_conversions()
        covered = {each for each in self._about_rare if each.text in direct}
        return AssumptionTests([each for each in self._assumptions if each not in covered])

    def _set_shapes(self, found: Mapping[RawTextColumn, Shapes]) -> None:
        for column, shapes in found.items():
            self._shapes[column.written] = shapes
            self._conversions[column.written] = conversion_for(shapes, column.options)

    def _sampled_words(self, column: RawTextColumn) -> int:
        if (text := column.written) not in self._word_counts:
            self._word_counts[text] = guesses.count_words(self.sample(column)[:_MAX_SEARCHED], column.options)
        return self._word_counts[text]

    def _sample_shapes(self, column: RawTextColumn) -> Shapes:
        if column.written not in self._sampled_shapes:
            columns = [
                each
                for each in self._batch_with(column, self._sampled_shapes)
                if each is column
                or not (self.is_surely_text(each) or guesses.direct_conversion(self.sample(each), each.options))
            ]
            self._sampled_shapes |= {each.written: shapes for each, shapes in shapes_of(self._head(), columns).items()}
        return self._sampled_shapes[column.written]

    def _batch_with(self, column: RawTextColumn, done: Collection[Expr]) -> list[RawTextColumn]:
        """The column, and the others that the same query on the first rows can serve."""
        others = self.table.columns() if self._given_samples else self._columns.values()
        pending = [each for each in others if isinstance(each, RawTextColumn) and each.written not in done]
        return [column, *(each for each in pending if each is not column and each.each == column.each)]

    def _head(self) -> Table:
        return DerivedTable(self.table, limit=SAMPLE_ROWS)


def _format_of(sample: Sequence[str], conversion: Conversion) -> str | None:
    """The `date_format` of a column whose dates end with the year, all in one way."""
    orders = {(dates.DAY_FIRST,): "%d{0}%m{0}{1}", (dates.MONTH_FIRST,): "%m{0}%d{0}{1}"}
    found = (re.match(r" *\d+([-/.])\d+\1(\d+)", value) for value in sample)
    ways = {(each[1], "%y" if len(each[2]) == 2 else "%Y") for each in found if each}
    if conversion.dates.unclear or conversion.dates.formats not in orders or len(ways) != 1:
        return None
    return orders[conversion.dates.formats].format(*ways.pop())
