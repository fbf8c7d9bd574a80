"""Turns the common core of users' conditions into the plan's own expressions, which servers can spell.

The local engine has accepted the text already, and defines its meaning. So this converts a part only where it plainly
means the same, which rules out most of Spark's implicit casts. Any other part is `UNSPELLED`.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from functools import lru_cache, reduce
from typing import Any

from sqlglot import exp

from rowcall.base.errors import CheckError
from rowcall.base.values import in_utc
from rowcall.plan import functions as fn
from rowcall.plan import types
from rowcall.plan.expr import AND, COMPARE, IS_IN, LITERAL, NOT, OR, Expr, literal
from rowcall.plan.number_types import arithmetic, as_decimal
from rowcall.plan.server import UNSPELLED, is_like, substring, trim_spaces
from rowcall.plan.types import BIGINT, BOOLEAN, DATE, DOUBLE, INT, TEXT, TIMESTAMP, DataType
from rowcall.sparksql.parsing import only, written
from rowcall.sparksql.read_only import read
from rowcall.sparksql.value_kinds import COMPARISONS

_ARITHMETIC = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Mod: "%"}
_DATE, _CLOCK = r"\d{4}-\d\d-\d\d", r"[ T]\d\d:\d\d:\d\d(\.\d{1,6})?"


class _Outside(CheckError):
    """A part of the text is outside the common core."""

    def __init__(self) -> None:
        super().__init__("outside the common core")


def _require(condition: object) -> None:
    if not condition:
        raise _Outside


@lru_cache(maxsize=1024)
def as_expression(users_sql: Expr) -> Expr:
    """The condition that a `USER_SQL` expression stands for."""
    given = users_sql.value
    columns = {name.lower(): value for name, value in zip(given.names, users_sql.args, strict=True)}
    if not given.text:
        return UNSPELLED(*users_sql.args)
    return _Converter(columns, given.now).condition(read(given.text, predicate=True))


class _Converter:
    def __init__(self, columns: Mapping[str, Expr], now: datetime | None) -> None:
        self.columns, self.now = columns, now

    def condition(self, node: exp.Expr) -> Expr:
        """AND, OR and NOT are kept around unspelled parts, so that the other parts can still filter rows."""
        if isinstance(node, exp.Paren):
            return self.condition(node.this)
        if isinstance(node, exp.And | exp.Or):
            return (AND if isinstance(node, exp.And) else OR)(*map(self.condition, node.flatten(unnest=False)))
        if isinstance(node, exp.Not):
            return NOT(self.condition(node.this))
        try:
            (value,) = _in_one_type([self.value(node)], BOOLEAN)
            _require(value.type == BOOLEAN)
        except (CheckError, ValueError, OverflowError):
            return UNSPELLED()
        return value

    def value(self, node: Any) -> Expr:
        kind = type(node)
        if kind in COMPARISONS:
            return _compare(self.value(node.left), COMPARISONS[kind], self.value(node.right))
        if kind in _ARITHMETIC:
            return self._arithmetic(node, _ARITHMETIC[kind])
        convert: Callable[[Any], Expr] | None = getattr(self, f"_{node.key}_node", None)
        if not convert:
            raise _Outside
        return NOT(convert(node)) if node.args.get("negate") else convert(node)

    def _paren_node(self, node: exp.Paren) -> Expr:
        return self.value(node.this)

    def _and_node(self, node: exp.Expr) -> Expr:
        return self.condition(node)

    _or_node = _not_node = _and_node

    def _column_node(self, node: exp.Column) -> Expr:
        _require(len(node.parts) == 1 and node.name.lower() in self.columns)
        value = self.columns[node.name.lower()]
        _require(value.type.signed and value.type.bits <= 64)  # Spark SQL has no other integers
        return value

    def _null_node(self, node: exp.Null) -> Expr:
        return literal(None)

    def _boolean_node(self, node: exp.Boolean) -> Expr:
        return literal(bool(node.this))

    def _literal_node(self, node: exp.Literal) -> Expr:
        return literal(node.this) if node.is_string else _number(node.this)

    def _neg_node(self, node: exp.Neg) -> Expr:
        if isinstance(node.this, exp.Literal) and not node.this.is_string:
            return _number(f"-{node.this.this}")
        value = self.value(node.this)
        _require(value.type.is_exact or value.type == DOUBLE)
        return arithmetic(value, "*", literal(-1, value.type if value.type.kind == "integer" else INT))

    def _pos_node(self, node: exp.Pos) -> Expr:
        value = self.value(node.this)
        _require(value.type.is_number)
        return value

    def _currenttimestamp_node(self, node: exp.Expr) -> Expr:
        _require(self.now and not self.now.tzinfo and written(node).lower().removesuffix("()") not in self.columns)
        return literal(self.now)

    def _currentdate_node(self, node: exp.Expr) -> Expr:
        return literal(self._currenttimestamp_node(node).value.date())

    def _cast_node(self, node: exp.Cast) -> Expr:
        to = {"date": DATE, "timestamp": TIMESTAMP}.get(node.to.meta.get("written", ""))
        if not to:
            raise _Outside
        return _as_temporal(self.value(node.this), to)

    def _arithmetic(self, node: exp.Binary, operator: str) -> Expr:
        left = self.value(node.left)
        if left.function is LITERAL and left.type.is_temporal and operator in "+-":
            return literal(left.value + self._duration(node.right, left.type) * (1 if operator == "+" else -1))
        right = self.value(node.right)
        _require(all(side.type.is_exact or side.type == DOUBLE for side in (left, right)))
        return arithmetic(left, operator, right.only(right.ne(0)) if operator == "%" else right)

    def _duration(self, node: exp.Expr, added_to: DataType) -> timedelta:
        if not isinstance(node, exp.Interval):
            days = self.value(node)
            _require(added_to == DATE and days.function is LITERAL and days.type == INT)
            return timedelta(days.value)
        units = "week|day" if added_to == DATE else "week|day|hour|minute|second"
        if not (found := re.fullmatch(rf"(-?[0-9]{{1,6}}) +({units})s?", node.name.lower())):
            raise _Outside
        return timedelta(**{f"{found[2]}s": int(found[1])})

    def _div_node(self, node: exp.Div) -> Expr:
        """Spark rounds a quotient of decimals in its own way, so only one in floating point is converted."""
        left, right = self.value(node.left), self.value(node.right)
        _require(left.type.is_number and right.type.is_number)
        _require(left.type.kind == right.type.kind == "integer" or DOUBLE in (left.type, right.type))
        return left / right

    def _nullsafeeq_node(self, node: exp.Binary) -> Expr:
        return fn.same(*_comparable(self.value(node.left), self.value(node.right)))

    def _nullsafeneq_node(self, node: exp.Binary) -> Expr:
        return NOT(self._nullsafeeq_node(node))

    def _is_node(self, node: exp.Is) -> Expr:
        if isinstance(node.expression, exp.Null):
            return self.value(node.this).is_null()
        _require(isinstance(node.expression, exp.Boolean))
        condition = self.condition(node.this)
        return (condition if node.expression.this else NOT(condition)).is_true()

    def _between_node(self, node: exp.Between) -> Expr:
        value, low, high = (self.value(node.args[part]) for part in ("this", "low", "high"))
        return AND(_compare(value, ">=", low), _compare(value, "<=", high))

    def _in_node(self, node: exp.In) -> Expr:
        only(node, "this", "expressions")
        return IS_IN(*_in_one_type([self.value(each) for each in (node.this, *node.expressions)]))

    def _like_node(self, node: exp.Like) -> Expr:
        return is_like(self._text(node.this), value=self._constant(node.expression, TEXT))

    def _ilike_node(self, node: exp.ILike) -> Expr:
        pattern = self._constant(node.expression, TEXT)
        _require(pattern.isascii())
        return is_like(_lower(self._text(node.this)), value=pattern.lower())

    def _regexplike_node(self, node: exp.RegexpLike) -> Expr:
        only(node, "this", "expression")
        return fn.matches(self._text(node.this), self._constant(node.expression, TEXT), whole=False)

    def _case_node(self, node: exp.Case) -> Expr:
        branches = node.args["ifs"]
        tests = [
            _compare(self.value(node.this), "=", self.value(each.this)) if node.this else self.condition(each.this)
            for each in branches
        ]
        results = [*(each.args["true"] for each in branches), node.args.get("default") or exp.Null()]
        return _first_of(tests, list(map(self.value, results)))

    def _dpipe_node(self, node: exp.DPipe) -> Expr:
        return self._call("concat", [node.left, node.right])

    def _trim_node(self, node: exp.Trim) -> Expr:
        only(node, "this")
        return trim_spaces(self._text(node.this))

    def _substring_node(self, node: exp.Substring) -> Expr:
        start = self._constant(node.args.get("start"), INT)
        length = self._constant(node.args["length"], INT) if node.args.get("length") else 2**30
        _require(0 < start <= 2**29 and 0 <= length <= 2**30)
        return substring(self._text(node.this), start, length)

    def _anonymous_node(self, node: exp.Anonymous) -> Expr:
        return self._call(node.name.lower(), node.expressions)

    def _call(self, function: str, args: Sequence[exp.Expr]) -> Expr:
        match function, args:
            case "length" | "len" | "char_length" | "character_length", [text]:
                return fn.length(self._text(text), type=INT)
            case "lower" | "lcase", [text]:
                return _lower(self._text(text))
            case "upper" | "ucase", [text]:
                return fn.upper(self._text(text))
            case "concat", [_, _, *_]:
                return fn.concat(*map(self._text, args))
            case "startswith" | "endswith" | "contains", [text, part]:
                plain = re.sub(r"[%_\\]", r"\\\g<0>", self._constant(part, TEXT))
                pattern = "%" * (function != "startswith") + plain + "%" * (function != "endswith")
                return is_like(self._text(text), value=pattern)
            case "rlike" | "regexp_like", [text, pattern]:
                return fn.matches(self._text(text), self._constant(pattern, TEXT), whole=False)
            case "abs", [number] if (value := self.value(number)).type.is_number:
                # The product overflows for the least integer, as it does on the local engine.
                negated = self._neg_node(exp.Neg(this=number.copy())) if value.type.kind == "integer" else None
                return fn.absolute(value) if negated is None else _first_of([value < 0], [negated, value])
            case "isnan", [number] if (value := self.value(number)).type.kind == "float":
                return fn.is_nan(value)
            case "isnull" | "isnotnull", [one]:
                return self.value(one).is_null() if function == "isnull" else ~self.value(one).is_null()
            case "coalesce" | "nvl" | "ifnull", [_, _, *_]:
                values = _in_one_type(list(map(self.value, args)))
                return fn.coalesce(*values, type=_common_type(values))
            case "nullif", [first, second]:
                value = self.value(first)
                return value.only(~_compare(value, "=", self.value(second)).is_true())
            case "if", [test, then, otherwise]:
                return _first_of([self.condition(test)], [self.value(then), self.value(otherwise)])
            case "to_date" | "date", [one]:
                return _as_temporal(self.value(one), DATE)
            case "current_date", []:
                return self._currentdate_node(exp.Null())
            case "current_timestamp" | "now", []:
                return self._currenttimestamp_node(exp.Null())
            case "date_add" | "date_sub", [day, days] if (value := self.value(day)).function is LITERAL:
                moved = self._duration(days, DATE) * (1 if function == "date_add" else -1)
                return literal(_as_temporal(value, DATE).value + moved)
        raise _Outside

    def _text(self, node: exp.Expr) -> Expr:
        value = self.value(node)
        _require(value.type == TEXT)
        return value

    def _constant(self, node: exp.Expr | None, type: DataType) -> Any:
        _require(node)
        value = self.value(node)
        _require(value.function is LITERAL and value.type == type)
        return value.value


def _lower(text: Expr) -> Expr:
    """Spark SQL differs from `fn.lower` on a few letters outside ASCII, which the mark tells a dialect."""
    return fn.lower(text, value="of users")


def _number(text: str) -> Expr:
    if re.fullmatch(r"-?[0-9]{1,18}", text):
        return literal(int(text), INT if -(2**31) <= int(text) < 2**31 else BIGINT)
    if re.fullmatch(r"-?[0-9]{1,18}\.[0-9]{1,18}", text):
        return literal(Decimal(text))
    _require(re.fullmatch(r"(?i)-?[0-9]{1,18}(\.[0-9]{1,18})?e[+-]?[0-9]{1,2}", text))
    return literal(float(text))


def _as_temporal(value: Expr, to: DataType) -> Expr:
    if value.function is LITERAL and value.type == TEXT:
        _require(re.fullmatch(_DATE if to == DATE else f"{_DATE}({_CLOCK})?", value.value, re.ASCII))
        value = literal(datetime.fromisoformat(value.value))
    _require(value.type.is_temporal and not value.type.precision)
    if value.function is not LITERAL:
        return value if value.type.kind == to.kind else value.cast(to)
    moment = in_utc(value.value)
    return literal(moment.date() if to == DATE else moment)


def _compare(left: Expr, operator: str, right: Expr) -> Expr:
    return COMPARE(*_comparable(left, right), value=operator)


def _comparable(left: Expr, right: Expr) -> list[Expr]:
    """Next to a date or a timestamp, a text constant is read as one."""
    if left.type.is_temporal and right.type == TEXT:
        right = _as_temporal(right, DATE if left.type == DATE else TIMESTAMP)
    if right.type.is_temporal and left.type == TEXT:
        left = _as_temporal(left, DATE if right.type == DATE else TIMESTAMP)
    return _in_one_type([left, right])


def _common_type(values: Sequence[Expr]) -> DataType:
    kinds = {value.type.kind for value in values}
    if kinds == {"integer"}:
        return max((value.type for value in values), key=lambda of: of.bits)
    if kinds <= {"integer", "decimal"}:
        digits = list(map(as_decimal, values))
        scale = max(of.scale for of in digits)
        common = types.decimal(max(of.precision - of.scale for of in digits) + scale, scale)
        _require(common.precision <= 38)  # beyond that, Spark rounds
        return common
    if kinds <= {"integer", "decimal", "float"}:
        floats = {value.type for value in values if value.type.kind == "float"}
        return DOUBLE if DOUBLE in floats or "decimal" in kinds else types.FLOAT
    if kinds == {"date", "timestamp"}:
        return TIMESTAMP
    _require(len(kinds) == 1)
    return values[0].type


def _in_one_type(values: Sequence[Expr], if_all_null: DataType | None = None) -> list[Expr]:
    """Exact numbers stay as they are, since servers compare them exactly."""
    typed = [value for value in values if value.type.kind != "null"]
    if not (common := _common_type(typed) if typed else if_all_null):
        raise _Outside

    def converted(value: Expr) -> Expr:
        if value.type.kind == "null":
            return literal(None, common)
        if common.kind == "float" and value.function is LITERAL:
            return literal(float(value.value), common)
        if common.kind == "timestamp":
            return _as_temporal(value, TIMESTAMP)
        return value.cast(common) if common.kind == "float" else value

    return list(map(converted, values))


def _first_of(tests: Sequence[Expr], results: Sequence[Expr]) -> Expr:
    """The result for the first test that is true, or else the last result."""
    *results, otherwise = values = _in_one_type(results)
    common = _common_type(values)
    branches = reversed(list(zip(results, tests, strict=True)))
    return reduce(lambda rest, branch: fn.choose(*branch, rest, type=common), branches, otherwise)
