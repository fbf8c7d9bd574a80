"""Columns whose stored values must be converted before checks can use them."""

from collections.abc import Sequence

from rowcall.base.errors import CheckError
from rowcall.plan import durations, types
from rowcall.plan import functions as fn
from rowcall.plan.column import READ_AS, Column, Readable
from rowcall.plan.expr import FALSE, Expr, literal
from rowcall.plan.subqueries import ONCE
from rowcall.plan.types import DataType
from rowcall.sources.text import functions
from rowcall.sources.text.type_inference import dates, guesses, numbers
from rowcall.sources.text.type_inference.column_options import ERROR_CELLS, ColumnOptions, RawTextColumn
from rowcall.sources.text.type_inference.conversion import Conversion
from rowcall.sources.text.type_inference.guesser import TypeGuesser
from rowcall.sources.text.type_inference.value_classes import BOOLEANS, Trait, is_null_marker, is_null_word


class ConvertedColumn(Column):
    """A typed column whose values the source's `timezone` or `null_values` change."""

    def __init__(self, name: str, stored: Expr, converted: Expr) -> None:
        super().__init__(name, stored)
        self.converted = converted

    @property
    def typed(self) -> Expr:
        return self.converted


class UnreadableColumn(Column):
    """A column whose values the file does not hold. Only the checks that read it are in error."""

    def __init__(self, name: str, stored: Expr, why: str) -> None:
        super().__init__(name, stored)
        self.why = why

    @property
    def typed(self) -> Expr:
        raise CheckError(f"{self.name} {self.why}")


class TextColumn(RawTextColumn):
    """A text column. Its type is inferred only if a check needs it."""

    def __init__(self, name: str, stored: Expr, written: Expr, options: ColumnOptions, guesser: TypeGuesser) -> None:
        super().__init__(name, stored, written, options)
        self.guesser = guesser

    @property
    def typed(self) -> Expr:
        if not self.typeless or self.guesser.is_surely_text(self):
            return self.text
        conversion = self.guesser.conversion(self)
        if conversion.type.is_number:
            return self._number(conversion)
        if conversion.type.is_temporal:
            return self._date(conversion)
        if conversion.type == types.BOOLEAN:
            return guesses.cast(self.written, conversion) if conversion.direct_cast else self._boolean()
        return self.text

    @property
    def null(self) -> Expr:
        direct = self.guesser.direct_conversion(self)
        return guesses.cast(self.written, direct).is_null() if direct and self.typeless else self.text.is_null()

    @property
    def nan(self) -> Expr:
        if self.typeless and self.guesser.may_hold(self, "nan") and self.likely.is_number and self._has_missing:
            return functions.is_among(self.written, numbers.NAN).is_true()
        return FALSE

    @property
    def error_cell(self) -> Expr:
        return is_null_marker(self.written, ERROR_CELLS).is_true() if self.guesser.has_error_cells(self) else FALSE

    @property
    def has_nanoseconds(self) -> bool:
        return Trait.NANOS in self.guesser.conversion(self).dates.traits

    @property
    def text(self) -> Expr:
        if self.typeless and self.guesser.may_hold(self, "null words") and self._has_missing:
            return self.written.only(~is_null_word(self.written))
        if markers := self.guesser.null_markers(self):
            return self.written.only(~is_null_marker(self.written, markers))
        return self.written

    @property
    def is_text(self) -> Expr:
        return self.guesser.is_string(self.stored) if self.stored.type == types.TEXT else super().is_text

    @property
    def likely(self) -> DataType:
        return types.TEXT if self.guesser.is_mostly_words(self) else self.guesser.conversion(self).likely

    @property
    def may_be_numbers(self) -> bool:
        return self.typeless and not self.guesser.is_mostly_words(self) and self.guesser.conversion(self).may_be_numbers

    @property
    def is_untyped(self) -> bool:
        return self.typeless and not self.options.declared and self.guesser.has_no_values(self)

    @property
    def first_texts(self) -> Sequence[str]:
        return self.guesser.sample(self)

    @property
    def unclear(self) -> str:
        """Why its values cannot be read as the numbers or dates that they look like, if they cannot."""
        if not self.typeless and self.guesser.is_plain_in_a_database(self):
            return ""
        likely = types.TEXT if self.guesser.is_surely_text(self) else self.likely
        if not likely.is_number and not likely.is_temporal:
            return ""
        conversion = self.guesser.conversion(self)
        why = conversion.numbers.unclear if likely.is_number else conversion.dates.unclear
        return why and f"{self.name} {why}"

    def read(self, kind: Readable) -> Expr:
        if kind == "boolean":
            return self._boolean()
        if kind == "duration":
            return durations.from_text(self.written)
        if kind == "time":
            return dates.TIME_OF_DAY.time(self.written)
        conversion = self.guesser.conversion(self)
        if kind in ("integer", "number"):
            value = self._number(conversion)
        elif conversion.dates.formats or conversion.dates.unclear or conversion.type.is_temporal:
            value = self._date(conversion)
        elif conversion.likely.kind == "integer" and not self.options.format:
            value = dates.RUN_TOGETHER.date(self.written).only(dates.RUN_TOGETHER.fits(self.written))
        else:
            return literal(None, READ_AS[kind])
        return Column(self.name, value).read(kind)

    @property
    def _has_missing(self) -> bool:
        return self.likely != types.TEXT and self.guesser.conversion(self).has_missing

    def _boolean(self) -> Expr:
        return fn.lower(fn.trim(self.written)).eq("true").only(fn.fits(self.written, BOOLEANS))

    def _number(self, conversion: Conversion) -> Expr:
        type, marks, unclear = conversion.numbers
        if unclear:
            raise CheckError(f"{self.name} {unclear}")
        if conversion.direct_cast:
            return guesses.cast(self.written, conversion) if conversion.type.is_number else literal(None, type)
        return ONCE(numbers.read(self.written, marks, type))

    def _date(self, conversion: Conversion) -> Expr:
        type, formats, traits, unclear = conversion.dates
        text, timezone = self.written, self.options.timezone
        if unclear:
            raise CheckError(f"{self.name} {unclear}")
        if conversion.direct_cast:
            value = guesses.cast(text, conversion)
            return functions.to_utc(value, timezone) if timezone and type == types.TIMESTAMP else value
        am_pm, zoned = Trait.AM_PM in traits, Trait.ZONE in traits
        ways = [
            (way.fits(text), way.date(text) if type == types.DATE else way.timestamp(text, am_pm, zoned, timezone))
            for way in formats
        ]
        return ONCE(functions.first_of(ways, literal(None, type)))
