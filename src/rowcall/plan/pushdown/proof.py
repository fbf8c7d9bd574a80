"""The hard cases on which a dialect proves itself, in one query that reads no table.

Each case is a condition that is true on the local engine. Where the server finds it false, or gives an error, the
case's subject is declined for the rest of the run. A case that the dialect cannot spell is not tried.
"""

from collections.abc import Callable, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any, NamedTuple

from rowcall.plan import functions as fn
from rowcall.plan import types
from rowcall.plan.dialect import Declined, Dialect
from rowcall.plan.expr import TRUE, Expr, all_true, literal, name
from rowcall.plan.number_types import arithmetic
from rowcall.plan.planner import grouped
from rowcall.plan.query import select_from
from rowcall.plan.server import IF_ASCII, ServerDialect, ServerFunction, ServerRefused, is_like, substring, trim_spaces
from rowcall.plan.subqueries import stored, stored_name
from rowcall.plan.types import BIGINT, DOUBLE, TEXT, DataType, decimal

NAN, INF, LARGEST = float("nan"), float("inf"), 2**63 - 1
_ZONED = DataType("timestamp", zoned=True)
_value = ServerFunction("value", None)  # a constant that the dialect treats as it would a column


class Case(NamedTuple):
    subject: str  # a kind of type, a function's name, or `function:kind` for one kind of first argument
    holds: Expr
    rows: tuple[Expr, ...] = ()  # if `holds` has aggregates, the values of their column
    counted: bool = False  # whether they read each different value once


def value(constant: Any, type: DataType | None = None) -> Expr:
    return _value(literal(constant, type))


def _ordered(kind: str, *constants: Any, type: DataType | None = None) -> list[Case]:
    """These different values are in ascending order: for comparisons, IN, groups and extremes."""
    listed = [literal(each, type) for each in constants]
    rows, x = tuple(map(_value, listed)), name("x", listed[0].type)
    pairs = list(zip(rows, listed[1:], strict=False))
    return [
        Case(kind, all_true((low < high) & ~low.eq(high) & ~(low >= high) for low, high in pairs)),
        Case(kind, all_true(each.eq(same) for each, same in zip(rows, listed, strict=True))),
        Case(kind, all_true(~each.is_in(listed[:i] + listed[i + 1 :]) for i, each in enumerate(rows))),
        Case(kind, fn.count_if(TRUE).eq(len(rows)), (*rows, rows[-1]), counted=True),
        Case(f"min:{kind}", fn.least(x).eq(listed[0]), (*rows, rows[-1]), counted=True),
        Case(f"max:{kind}", fn.greatest(x).eq(listed[-1]), (*rows, rows[-1]), counted=True),
    ]


def _gives(result: Expr, expected: Any, subject: str = "") -> Case:
    holds = result.is_null() if expected is None else result.eq(expected)
    if isinstance(expected, bool):
        holds = result if expected else ~result
    return Case(subject or result.function.name, holds)


def _close(result: Expr, expected: float) -> Expr:
    return fn.absolute(result - expected) < 1e-9 * abs(expected)


def _text_cases() -> list[Case]:
    lines, wide = value("a\nb"), value("é😀 ")
    return [
        *_ordered("text", "", " ", "'\\%", "A", "B", "a", "a\t", "a ", "e", "é", "\uffee", "😀"),
        _gives(fn.length(wide), 3),
        _gives(fn.byte_length(wide), 7),
        _gives(fn.is_ascii(wide), False),
        _gives(fn.is_ascii(lines), True),
        _gives(IF_ASCII(fn.lower(value("AIz")).eq("aiz")), True, "lower"),
        _gives(IF_ASCII(fn.upper(value("aiZ")).eq("AIZ")), True, "upper"),
        _gives(fn.trim(value("\u00a0 \ta\u3000 ")), "\ta"),
        _gives(trim_spaces(value("  \ta\u00a0 ")), "\ta\u00a0"),
        _gives(fn.last(value("é😀")), "😀"),
        _gives(fn.last(value("")), ""),
        _gives(substring(wide, 2, 5), "😀 "),
        _gives(fn.concat(wide, "a"), "é😀 a"),
        _gives(fn.concat(wide, value(None, TEXT)), None),
        _gives(fn.replace(value("aAa"), "a", "\\"), "\\A\\"),
        _gives(is_like(value("é%\n\\!😀"), value="_\\%%\\\\!_"), True),
        _gives(is_like(value("a "), value="a"), False),
        _gives(is_like(value("a"), value="A"), False),
        _gives(fn.fits(lines, "(?s)a.b"), True),
        _gives(fn.fits(lines, "a|b"), False),
        _gives(fn.fits(value("a\n"), "a"), False),
        _gives(fn.fits(value("éB"), "[^a-z]{2}"), True),
        _gives(fn.fits(value("B"), "[a-z]"), False),
        _gives(fn.fits(value("éЖ中"), r"\p{Ll}\p{Lu}\p{L}"), True),
        _gives(fn.matches(wide, r"[\u00e0-\u00ff].\s", whole=True), True),
        _gives(fn.matches(value("a\\'.\n"), r"\\'\.$", whole=False), True),
        _gives(fn.matches(lines, "^b|a$|a.b|A", whole=False), False),
        _gives(fn.matches(value("٣"), r"\d|\w", whole=True), False),
        _gives(IF_ASCII(fn.substitute(value("ab-Cd"), r"\p{Ll}+", "a").eq("a-Ca")), True, "substitute"),
    ]


def _number_cases() -> list[Case]:
    x, wide = name("x", DOUBLE), decimal(30, 12)
    large = tuple(value(each, BIGINT) for each in (LARGEST, LARGEST, 2, None))
    total = fn.total(name("x", BIGINT)).cast(decimal(38, 0))
    cents = tuple(value(Decimal("9999999999999999.99"), decimal(18, 2)) for _ in range(11))
    close = tuple(value(each, DOUBLE) for each in (1e6 + 0.1, 1e6 + 1.1, 1e6 + 3.6, None))
    product = value(Decimal("9999999999.999"), decimal(13, 3)), value(Decimal("0.000000007"), decimal(9, 9))
    return [
        *_ordered("integer", -LARGEST, -1, 2**53, 2**53 + 1, LARGEST),
        *_ordered("decimal", *map(Decimal, ("-0.1", "1E-12", "1E17", "100000000000000000.000000000001")), type=wide),
        *_ordered("float", -1e300, 1e-300, 0.1, 0.10000000000000002, 1e300),
        *_ordered("float", -INF, 1.0, INF, NAN),
        Case("float", fn.count_if(TRUE).eq(1), (value(0.0), value(-0.0)), counted=True),
        _gives(value(0.1, types.FLOAT).eq(literal(0.1, types.FLOAT)), True, "float"),
        _gives(value(0.1, types.FLOAT).cast(DOUBLE), 0.10000000149011612, "cast:float"),
        _gives(fn.is_nan(value(NAN)) & ~fn.is_nan(value(INF)), True, "is_nan"),
        _gives(value(7) / 2, 3.5),
        _gives(value(1) / 3, 1 / 3),
        _gives(value(7) / value(0), None),
        _gives(value(-7) % 3, -1, "arithmetic:integer"),
        _gives(value(2**53) + 1 > 2**53, True, "arithmetic:integer"),
        _gives(arithmetic(product[0], "*", product[1]), Decimal("69.999999999993"), "arithmetic:decimal"),
        _gives(value(2**53 + 1).cast(TEXT), "9007199254740993", "cast:integer"),
        _gives(value(Decimal("-0.50"), decimal(5, 2)).cast(TEXT), "-0.50", "cast:decimal"),
        _gives(value(Decimal("0.10"), decimal(5, 2)).cast(DOUBLE), 0.1, "cast:decimal"),
        _gives(fn.floor(value(-1.5)).eq(-2.0) & fn.floor(value(1e300)).eq(1e300), True, "floor"),
        _gives(fn.smaller(value(None, DOUBLE), 2.0), 2.0),
        Case("total:integer", total.eq(Decimal(2**64)) & total.ne(Decimal(2**64 + 1)), large),
        Case("total:decimal", fn.total(name("x", cents[0].type)).eq(Decimal("109999999999999999.89")), cents),
        Case("avg", _close(fn.average(x), 1e6 + 1.6), close),
        Case("var_pop", _close(fn.variance(x), 13 / 6), close),
        Case("covar_pop", _close(fn.covariance(x, x), 13 / 6), close),
    ]


def _other_cases() -> list[Case]:
    # Clocks in Europe and in America skip the first two of these.
    moments = [datetime(2026, 3, 8, 2, 30), datetime(2026, 3, 29, 2, 30)]
    moments += [datetime(2026, 3, 29, 2, 30, 0, 1), datetime(2026, 3, 29, 3, 30)]
    late, null = datetime(2026, 3, 1, 23, 59, 59, 999999), value(None, BIGINT)
    midnight = datetime(2026, 3, 2)
    return [
        *_ordered("boolean", False, True),
        *_ordered("date", date(1970, 1, 1), date(2026, 2, 1), date(2026, 10, 1)),
        *_ordered("timestamp", *moments),
        Case("timestamp", (value(late) < midnight) & ~(value(late) >= midnight) & (value(midnight) >= midnight)),
        *_ordered("time", time(0), time(9, 0, 0, 1), time(23, 59)),
        _gives(value(late, _ZONED).eq(literal(late, _ZONED)) & value(late, _ZONED).eq(value(late)), True, "timestamp"),
        _gives(value(late).cast(types.DATE), late.date(), "cast:timestamp"),
        _gives(value(late, _ZONED).cast(types.DATE), late.date(), "cast:timestamp"),
        _gives(value(late.date()).cast(types.TIMESTAMP), datetime(2026, 3, 1), "cast:date"),
        _gives(fn.epoch_micros(value(late)), 1772409599999999),
        _gives(fn.epoch_micros(value(late, _ZONED)), 1772409599999999),
        _gives(fn.epoch_micros(value(date(1969, 12, 31))), -86_400_000_000),
        _gives(ServerFunction("hour", BIGINT)(value(late, _ZONED)), 23),
        _gives(null.is_in([1, 2]), None),
        _gives(fn.same(null, null) & ~fn.same(null, 1) & fn.same(value(1), 1), True, "same"),
    ]


def cases() -> list[Case]:
    return [*_text_cases(), *_number_cases(), *_other_cases()]


def proof_sql(dialect: Dialect, tried: Sequence[Case], no_table: str = "") -> tuple[str, list[Case]]:
    """A query that gives 1 for each case that holds, and the cases in the order of its columns."""
    tables, columns, order = list[str](), list[str](), list[Case]()
    for number, same_rows in enumerate(grouped(tried, lambda case: (case.rows, case.counted))):
        constants: dict[Expr, Expr] = {}

        def as_column(part: Expr, constants: dict[Expr, Expr] = constants) -> Expr | None:
            return constants.setdefault(part, stored(len(constants), part.type)) if part.function is _value else None

        tests = [dialect.sql(case.holds.swap(as_column)) for case in same_rows]
        if rows := same_rows[0].rows:
            relation = " UNION ALL ".join(f"SELECT {_column_sql(dialect, row)} AS x{no_table}" for row in rows)
            if same_rows[0].counted:
                relation = f"SELECT x FROM ({relation}) t GROUP BY x"
        else:
            named = (f"{_column_sql(dialect, each)} AS {stored_name(i)}" for i, each in enumerate(constants))
            relation = f"SELECT {', '.join(named)}{no_table}"
        results = {f"v{number}_{i}": f"CASE WHEN {test} THEN 1 ELSE 0 END" for i, test in enumerate(tests)}
        outputs = {alias: name(sql) for alias, sql in results.items()}
        tables.append(f"({select_from(dialect, f'({relation})', outputs)}) p{number}")
        columns += results
        order += same_rows
    return f"SELECT {', '.join(columns)} FROM {' CROSS JOIN '.join(tables)}", order


def _column_sql(dialect: Dialect, constant: Expr) -> str:
    sql = dialect.sql(constant.args[0])
    exact = dialect.column(sql, constant.type, None, False) if isinstance(dialect, ServerDialect) else sql
    if exact is None:
        raise Declined(constant, dialect)
    return exact


def failures(dialect: ServerDialect, rows: Callable[[str], Sequence[Sequence[Any]]]) -> list[Case]:
    """The cases that the server gets wrong. `rows` runs a query, and raises ServerRefused if the server refuses it."""

    def can_try(case: Case) -> bool:
        try:
            return bool(proof_sql(dialect, [case]))
        except Declined:
            return False

    def wrong(tried: Sequence[Case]) -> list[Case]:
        sql, order = proof_sql(dialect, tried, dialect.no_table)
        try:
            (results,) = rows(sql)
        except ServerRefused:
            half = len(tried) // 2
            return wrong(tried[:half]) + wrong(tried[half:]) if half else list(tried)
        return [case for case, result in zip(order, results, strict=True) if result != 1]

    tried = list(filter(can_try, cases())) if dialect.kinds else []
    return wrong(tried) if tried else []
