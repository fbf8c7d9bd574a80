"""The bounds that a value must meet, judged in Python for a metric and in SQL for rows."""

import math
import operator
import struct
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from itertools import product
from typing import Any, NamedTuple

from rowcall.base.errors import CheckError, SuiteError
from rowcall.base.options import Value
from rowcall.base.record import Record
from rowcall.base.values import as_text, in_utc, nanoseconds_in, parse_value, seconds_in
from rowcall.base.wording import show
from rowcall.plan import functions as fn
from rowcall.plan.column import Column
from rowcall.plan.constants import FLOAT_MAX, compare
from rowcall.plan.expr import Expr, any_true
from rowcall.plan.types import FLOAT, DataType

_TOLERANCE = 1e-12  # relative: what rounding can do to a sum of floats, or to another computed figure
_FLOAT_STEP = 2**-23  # relative: the widest gap between two 32-bit floats
_FLOAT_MIN = 2**-126  # below this, the gaps are wider


class _Comparison(NamedTuple):
    holds: Any
    inclusive: bool
    breach: str  # the SQL operator that is true when the bound is broken
    words: str
    breach_words: str


_COMPARISONS = {
    "at_least": _Comparison(operator.ge, True, "<", "at least", "below"),
    "above": _Comparison(operator.gt, False, "<=", "above", "not above"),
    "at_most": _Comparison(operator.le, True, ">", "at most", "above"),
    "below": _Comparison(operator.lt, False, ">=", "below", "not below"),
    "equals": _Comparison(operator.eq, True, "<>", "equal to", "not"),
    "not_equals": _Comparison(operator.ne, False, "=", "other than", "equal to"),
}
BOUND_NAMES = tuple(_COMPARISONS)
_TYPE_NAMES: dict[type, str] = {
    bool: "boolean", Decimal: "number", date: "date", datetime: "date", time: "time", timedelta: "duration",
}  # fmt: skip


class Bounds(Record):
    at_least: Value = None
    above: Value = None
    at_most: Value = None
    below: Value = None
    equals: Value = None
    not_equals: Value = None

    def __post_init__(self) -> None:
        parsed = {key: parse_value(typed) for key, typed in self.given().items()}
        for key, bound in parsed.items():
            if isinstance(bound, Decimal) and bound.is_nan():
                raise SuiteError(f'"{key}" cannot be NaN', key)
        for low, high in product(("at_least", "above"), ("at_most", "below")):
            if low in parsed and type(parsed[low]) is type(parsed.get(high)) and parsed[low] > parsed[high]:
                raise SuiteError(f"no value can be {self}", high)

    def given(self) -> dict[str, Any]:
        return {key: typed for key, typed in vars(self).items() if typed is not None}

    def __bool__(self) -> bool:
        return bool(self.given())

    def __str__(self) -> str:
        return " and ".join(f"{_COMPARISONS[key].words} {as_text(typed)}" for key, typed in self.given().items())

    @property
    def orders_numbers(self) -> bool:
        """Whether text must be read as a number to be judged."""
        return any(isinstance(bound, Decimal) for _, bound in _fitted(self, str))

    def require(self, *types: str) -> str:
        """The type of the bounds. It is an error if they differ in type, or if theirs is not among those given."""
        found = {key: _TYPE_NAMES.get(type(parse_value(typed)), "text") for key, typed in self.given().items()}
        if "duration" in found.values():  # zero needs no unit
            found = {key: type_name for key, type_name in found.items() if parse_value(getattr(self, key)) != 0}
        first = next(iter(found.values()), types[0])
        for key, type_name in found.items():
            if type_name not in types or type_name != first:
                examples = {"date": "date (2026-01-31)", "time": "time (09:30)", "duration": "duration (2h)"}
                allowed = [first] if type_name in types else types
                wanted = " or ".join(f"a {examples.get(each, each)}" for each in allowed)
                raise SuiteError(f'"{key}" must be {wanted}, not {show(getattr(self, key))}', key)
        return first

    def are_for_durations(self, column: Column) -> bool:
        """Whether the column is to be read as durations. A bare number cannot bound those, as it has no unit."""
        parsed = [parse_value(typed) for typed in self.given().values()]
        if column.type.kind == "duration" and any(not isinstance(each, timedelta) and each != 0 for each in parsed):
            raise CheckError(f"{column.name} holds durations, so its bounds need a unit, such as 90s or 2h: not {self}")
        if any(isinstance(each, timedelta) for each in parsed):
            column.must_hold("durations", "duration", "other")
            return True
        return column.type.kind == "duration"

    def are_met_by(self, value: Any, stored_as: DataType | None = None) -> bool:
        """Whether the value meets the bounds. A computed float gets a tolerance at an inclusive bound.

        For a value that is taken from the data, give the type that it is `stored_as`. As in `in_range`, the bound then
        moves to the nearest value of that type, so that a 32-bit 0.7 equals 0.7.
        """
        if isinstance(value, str) and stored_as and stored_as.is_temporal:  # it lies outside Python's years
            value = datetime.min if value.startswith(("-", "0000")) or "BC" in value else datetime.max
        python_type: Any = datetime if isinstance(value, datetime) else type(value)
        for key, bound in _fitted(self, python_type):
            mine = _comparable(value, bound)
            if mine is None:
                return False
            if isinstance(bound, datetime):
                mine, bound = (mine, getattr(value, "nanosecond", 0)), (bound, nanoseconds_in(getattr(self, key)))
            elif stored_as == FLOAT and abs(bound) < FLOAT_MAX:
                (bound,) = struct.unpack("f", struct.pack("f", bound))
            close = type(mine) is float and stored_as is None and math.isclose(mine, bound, rel_tol=_TOLERANCE)
            comparison = _COMPARISONS[key]
            meets = (close and comparison.inclusive) or comparison.holds(mine, bound)
            if not meets or (close and key == "not_equals"):
                return False
        return True

    def are_near(self, value: datetime) -> bool:
        """Whether a timestamp's nanoseconds could decide if it meets them."""
        parsed = (parse_value(typed) for typed in self.given().values())
        return any(isinstance(at, datetime) and abs(at - in_utc(value)) <= timedelta(microseconds=1) for at in parsed)

    def margins(self) -> list[tuple[float, float]]:
        """A range around each bound. Outside these, neither a number's type nor its rounding changes its verdict."""
        around = (sorted((at * (1 - _FLOAT_STEP), at * (1 + _FLOAT_STEP))) for _, at in _fitted(self, float))
        return [(low - _FLOAT_MIN, high + _FLOAT_MIN) for low, high in around]

    def indexes_to_test(self, values: Sequence[Any]) -> Sequence[int]:
        """The indexes of the values that need `are_met_by`: all but numbers that are well within the bounds."""
        parsed = {key: parse_value(typed) for key, typed in self.given().items()}
        if not all(isinstance(bound, Decimal) and "equals" not in key for key, bound in parsed.items()):
            return range(len(values))
        near = dict(zip(parsed, self.margins(), strict=True))
        low = max((max(near[key]) for key in ("at_least", "above") if key in near), default=-math.inf)
        high = min((min(near[key]) for key in ("at_most", "below") if key in near), default=math.inf)
        return [at for at, value in enumerate(values) if not (type(value) in (int, float) and low < value < high)]

    def breaches(self, value: Expr, tolerant: bool = False, nanoseconds: Expr | None = None) -> dict[str, Expr]:
        """Each way for a value to break them, in words and in SQL. No value breaks them in two ways.

        `nanoseconds` are the digits that a timestamp lost when it was read from text.
        """
        found: dict[str, Expr] = {}
        disjoint = list(self.given()) == ["at_least", "at_most"] and self.at_least != self.at_most
        for key, bound in _fitted(self, _PYTHON_TYPES.get(value.type.kind, Decimal)):
            comparison = _COMPARISONS[key]
            breach = compare(value, comparison.breach, bound, nanoseconds_in(getattr(self, key)))
            if nanoseconds is not None and isinstance(bound, datetime):
                finely = compare(nanoseconds, comparison.breach, Decimal(nanoseconds_in(getattr(self, key))))
                breach = fn.choose(finely, compare(value, "=", bound), breach)
            if tolerant and value.type.kind == "float" and bound.is_finite() and key not in ("above", "below"):
                room = abs(bound) * Decimal(str(_TOLERANCE))
                close = compare(value, ">=", bound - room) & compare(value, "<=", bound + room)
                breach = close if key == "not_equals" else breach & ~close
            words = f"{comparison.breach_words} {as_text(getattr(self, key))}"
            found[words] = breach if disjoint else breach & ~any_true(found.values())
        return found


_PYTHON_TYPES: dict[str, type] = {"text": str, "boolean": bool, "date": date, "timestamp": datetime, "time": time}


@cache
def _fitted(bounds: Bounds, python_type: type) -> list[tuple[str, Any]]:
    """Each bound's key, and the bound as something that a value of that type can be compared with."""
    fitted: list[tuple[str, Any]] = []
    value_type = _TYPE_NAMES.get(python_type, "number" if python_type in (int, float) else python_type.__name__)
    for key, typed in bounds.given().items():
        bound = parse_value(typed)
        if isinstance(bound, timedelta):
            bound = seconds_in(typed)
        if python_type is str:
            fitted.append((key, bound if isinstance(bound, Decimal) and "equals" not in key else as_text(typed)))
        elif python_type is bool and bound in (0, 1):
            fitted.append((key, bool(bound)))
        elif _TYPE_NAMES.get(type(bound)) == value_type:
            fitted.append((key, float(bound) if python_type is float else bound))
        else:
            raise CheckError(f"the value is a {value_type}, and cannot be compared with {key}: {show(typed)}")
    return fitted


def _comparable(value: Any, bound: Any) -> Any:
    """The value converted to the bound's type, or None if it cannot meet any bound."""
    if isinstance(value, str) and isinstance(bound, Decimal):
        return number if isinstance(number := parse_value(value), Decimal) else None
    if isinstance(value, date):
        return in_utc(value) if isinstance(bound, datetime) else in_utc(value).date()
    return None if value != value else value
