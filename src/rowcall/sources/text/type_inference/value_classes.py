"""Classifies each text value by its shape. A column's type depends only on how many values have each shape."""

from collections import Counter
from collections.abc import Sequence
from enum import IntEnum, IntFlag
from typing import NamedTuple

from rowcall.plan import functions as fn
from rowcall.plan.expr import Expr, any_true, literal
from rowcall.plan.types import BIGINT, DATE
from rowcall.sources.text import functions
from rowcall.sources.text.type_inference import dates, numbers
from rowcall.sources.text.type_inference.column_options import ERROR_CELLS, NULL_MARKERS, NULL_WORDS, ColumnOptions
from rowcall.sources.text.type_inference.dates import DateFormat

BOOLEANS = " *(?i:true|false) *"

# Whatever does not match this is a word. It is far cheaper than trying the exact pattern of each type.
MAYBE_TYPED = (
    f"{BOOLEANS}|{numbers.SPECIAL}|[ \t\u00a0]*[+−.-]*[0-9][0-9 ,.'’eE+\t\u00a0\u202f-]*"
    "| *[0-9]+[-/.][0-9]+[-/.][0-9].*"
    "|.{0,20}(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec).{0,12}[0-9]{2}.{0,32}"
)


class Form(IntEnum):
    WORD = 0
    NULL_WORD = 1
    BOOLEAN = 2
    INTEGER = 3
    POINT = 4  # a number only if the decimal mark is a point
    COMMA = 5
    UNCLEAR_POINT = 6  # 1.234
    UNCLEAR_COMMA = 7
    SPECIAL = 8  # NaN or infinity
    GIVEN_FORMAT = 9  # fits `date_format`
    YEAR_FIRST = 10
    DAY_THEN_NAME = 11
    NAME_THEN_DAY = 12
    DAY_FIRST = 13
    MONTH_FIRST = 14
    SAME_EITHER_WAY = 15  # 04/04/2026
    UNCLEAR_ORDER = 16
    DOTTED = 17  # 03.04.2026, which by custom starts with the day
    UNCLEAR_YEAR = 18  # 26-04-03


class Trait(IntFlag):
    NOTHING = 0
    EXPONENT = 1
    CODE = 2  # a leading zero, or the plus of a telephone number
    FLOAT_DIGITS = 4  # 16 or 17 significant digits, as a printed double has
    MORE_DIGITS = 8
    OVER_64_BITS = 16
    TIME = 32
    AM_PM = 64
    ZONE = 128
    NANOS = 256
    EXPONENT_CODE = 512  # 10E2, which is a code unless the column shows that it holds measurements
    SIGNED_EXPONENT = 1024  # 1e-5 or -1e5


class Shape(NamedTuple):
    form: Form
    traits: Trait = Trait.NOTHING
    whole: int = 0  # digits before the decimal mark, without leading zeros
    scale: int = 0


Shapes = Counter[Shape]

# The most usual values, whose shapes are quick to tell.
_SHORT_DECIMAL = "-?(?:0|[1-9][0-9]{0,6})[.,](?:[0-9]{1,2}|[0-9]{4,8})"
_ISO_DATE = "[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}"

_FORM, _TRAITS, _WHOLE = 10**8, 10**4, 100  # a shape is one integer in SQL


def is_null_word(text: Expr) -> Expr:
    return functions.is_among(text, NULL_WORDS)


def is_null_marker(text: Expr, markers: Sequence[str]) -> Expr:
    """Whether it is one of the markers, which spaces may follow."""
    starts = dict.fromkeys("#" if each in ERROR_CELLS else each for each in markers)
    return fn.choose(
        fn.trim(text).is_in(markers), any_true(functions.starts_with(text, each) for each in starts), False
    )


def is_marker_or_error(text: Expr) -> Expr:
    """Whether it is a null marker or a spreadsheet's error. One search finds both."""
    return is_null_marker(text, (*NULL_MARKERS, *ERROR_CELLS))


def decode_shape(code: int) -> Shape:
    form, rest = divmod(code, _FORM)
    traits, digits = divmod(rest, _TRAITS)
    return Shape(Form(form), Trait(traits), *divmod(digits, _WHOLE))


def shape_code(text: Expr, options: ColumnOptions) -> Expr:
    """Each value's shape as an integer, which `decode_shape` reads."""
    branches: list[tuple[Expr, object]] = [(text.is_null(), None)]
    if options.format:
        real = fn.choose(~options.format.date(text).is_null(), options.format.fits(text), False)
        digits = fn.choose(fn.length(text) * _WHOLE, fn.fits(text, "[0-9]{1,18}"), 0)
        branches.append((real, _time_traits(text, options.format) + digits + _code(Form.GIVEN_FORMAT)))
    branches += [
        (fn.fits(text, "[1-9][0-9]{0,14}"), fn.length(text) * _WHOLE + _code(Form.INTEGER)),
        (fn.fits(text, _SHORT_DECIMAL), _short_decimal(text)),
        (fn.fits(text, _ISO_DATE), fn.choose(_code(Form.WORD), text.cast(DATE).is_null(), _code(Form.YEAR_FIRST))),
        (is_null_word(text), _code(Form.NULL_WORD)),
        (~fn.fits(text, MAYBE_TYPED), _code(Form.WORD)),
        (fn.fits(text, numbers.either_way(".")), _code(Form.UNCLEAR_POINT)),
        (fn.fits(text, numbers.either_way(",")), _code(Form.UNCLEAR_COMMA)),
        (fn.fits(text, numbers.pattern(".")), _number(text, ".")),
        (fn.fits(text, f"{numbers.ADDRESS}|{dates.VERSION}"), _code(Form.WORD)),
        (fn.fits(text, numbers.pattern(",")), _number(text, ",")),
        (fn.fits(text, BOOLEANS), _code(Form.BOOLEAN)),
        (fn.fits(text, numbers.SPECIAL), _code(Form.SPECIAL)),
    ]
    return functions.first_of(
        branches, fn.coalesce(_date(text) + _time_traits(text, dates.YEAR_FIRST), _code(Form.WORD))
    )


def shape_code_of_plain(text: Expr, value: Expr) -> Expr:
    """The same with no patterns, for a date or an exact number that is written as SQL would write its `value`.

    It is null where the value is, and for a number that is long enough to have traits.
    """
    if value.type == DATE:
        return _code(Form.YEAR_FIRST).only(~value.is_null())
    size, mark = fn.byte_length(text), functions.position(text, ".")
    signed = fn.choose(mark - 1, mark > 0, size)
    whole = functions.first_of([(value >= 1, signed), (value <= -1, signed - 1)], literal(0))
    branches = [
        (mark.eq(0), whole * _WHOLE + _code(Form.INTEGER)),
        ((size - mark).eq(3) & whole.is_in([1, 2, 3]), _code(Form.UNCLEAR_POINT)),
    ]
    code = functions.first_of(branches, whole * _WHOLE + size - mark + _code(Form.POINT))
    return code.only(~value.is_null() & (size <= 15))


def _code(form: Form) -> Expr:
    return literal(form.value * _FORM)


def _flag(condition: Expr, traits: Trait) -> Expr:
    return fn.choose(traits.value * _TRAITS, condition, 0)


def _short_decimal(text: Expr) -> Expr:
    digits = fn.replace(fn.replace(text, "-", ""), ",", ".")
    mark = functions.position(digits, ".")
    whole = fn.choose(0, functions.starts_with(digits, "0"), mark - 1)
    form = fn.choose(_code(Form.POINT), functions.position(text, ".") > 0, _code(Form.COMMA))
    return form + whole * _WHOLE + fn.length(digits) - mark


def _number(text: Expr, mark: str) -> Expr:
    def digits(without: str) -> Expr:
        return fn.smaller(fn.length(fn.erase(text, f"{without}|[^0-9]")), 99)

    if mark == ".":
        form = fn.choose(
            _code(Form.POINT), functions.like(text, "%.%") | functions.like(text, "%,%"), _code(Form.INTEGER)
        )
    else:
        form = _code(Form.COMMA)
    counting = digits("^[^1-9]+")
    too_big = numbers.bare(text, mark).cast(BIGINT).is_null()
    long = fn.choose(
        _flag(too_big, Trait.OVER_64_BITS) + Trait.MORE_DIGITS.value * _TRAITS,
        counting > 17,
        _flag(counting > 15, Trait.FLOAT_DIGITS),
    )
    exact = (
        digits(f"^[^1-9{mark}]*[{mark}].*|^[^1-9{mark}]+|[{mark}].*") * _WHOLE
        + digits(f"^[^{mark}]+")
        + fn.choose(long, fn.length(text) > 15, 0)
    )
    inexact = functions.like(fn.lower(text), "%e%")
    exponent = (
        _flag(fn.fits(text, numbers.EXPONENT_CODE), Trait.EXPONENT_CODE)
        + _flag(functions.like(text, "%-%") | functions.like(text, "%+%"), Trait.SIGNED_EXPONENT)
        + Trait.EXPONENT.value * _TRAITS
    )
    return form + fn.choose(exponent, inexact, exact) + _flag(fn.fits(text, numbers.CODE), Trait.CODE)


def _date(text: Expr) -> Expr:
    """The form of a date or timestamp. Null for any other text."""

    def real(format: DateFormat, form: Expr) -> tuple[Expr, Expr]:
        return format.fits(text), form.only(~format.date(text).is_null())

    day, month = dates.DAY_FIRST, dates.MONTH_FIRST
    year_is_unclear = fn.fits(text, dates.YEAR_AT_EITHER_END)
    day_equals_month = day.arrange(text, "{day}").cast(BIGINT).eq(day.arrange(text, "{month}").cast(BIGINT))
    order = functions.first_of(
        [
            (year_is_unclear, _code(Form.UNCLEAR_YEAR)),
            (~month.fits(text), _code(Form.DAY_FIRST)),
            (day_equals_month, _code(Form.SAME_EITHER_WAY)),
            (fn.fits(text, " *[0-9]+[.].*"), _code(Form.DOTTED)),
        ],
        _code(Form.UNCLEAR_ORDER),
    )
    branches = [
        real(dates.YEAR_FIRST, _code(Form.YEAR_FIRST)),
        real(day, order),
        real(month, fn.choose(_code(Form.UNCLEAR_YEAR), year_is_unclear, _code(Form.MONTH_FIRST))),
        real(dates.DAY_THEN_NAME, _code(Form.DAY_THEN_NAME)),
        real(dates.NAME_THEN_DAY, _code(Form.NAME_THEN_DAY)),
    ]
    return functions.first_of(branches, literal(None, BIGINT))


def _time_traits(text: Expr, format: DateFormat) -> Expr:
    timed = (
        _flag(fn.fits(text, dates.HAS_AM_PM), Trait.AM_PM)
        + _flag(format.has_zone(text), Trait.ZONE)
        + _flag(fn.fits(text, dates.HAS_NANOS), Trait.NANOS)
    )
    return fn.choose(timed + Trait.TIME.value * _TRAITS, format.has_time(text), 0)
