"""The hard cases on which a dialect proves itself, in one query that reads no table.

Each case is a condition that is true on the local engine. Where the server finds it false, or gives an error, the
case's subject is declined for the rest of the run. A case that the dialect cannot spell is not tried.
"""

from collections.abc import Callable, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any, NamedTuple

from rowcall.plan import digests, types
from rowcall.plan import functions as fn
from rowcall.plan.dialect import Declined, Dialect
from rowcall.plan.expr import NAME, TRUE, Expr, all_true, literal, name
from rowcall.plan.number_types import arithmetic
from rowcall.plan.query import numbered, select_from
from rowcall.plan.server import IF_ASCII, ServerDialect, ServerFunction, ServerRefused, is_like, substring, trim_spaces
from rowcall.plan.subqueries import stored, stored_name
from rowcall.plan.types import BIGINT, DOUBLE, TEXT, DataType, decimal

NAN, INF, LARGEST = float("nan"), float("inf"), 2**63 - 1
_COUNT = fn.count_if(TRUE)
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
        Case(kind, _COUNT.eq(len(rows)), (*rows, rows[-1]), counted=True),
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
        Case("float", _COUNT.eq(1), (value(0.0), value(-0.0)), counted=True),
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
    midnight, zoned = datetime(2026, 3, 2), value(late, types.ZONED_TIMESTAMP)
    return [
        *_ordered("boolean", False, True),
        *_ordered("date", date(1970, 1, 1), date(2026, 2, 1), date(2026, 10, 1)),
        *_ordered("timestamp", *moments),
        Case("timestamp", (value(late) < midnight) & ~(value(late) >= midnight) & (value(midnight) >= midnight)),
        *_ordered("time", time(0), time(9, 0, 0, 1), time(23, 59)),
        _gives(zoned.eq(literal(late, zoned.type)) & zoned.eq(value(late)), True, "timestamp"),
        _gives(value(late).cast(types.DATE), late.date(), "cast:timestamp"),
        _gives(zoned.cast(types.DATE), late.date(), "cast:timestamp"),
        _gives(value(late.date()).cast(types.TIMESTAMP), datetime(2026, 3, 1), "cast:date"),
        _gives(fn.epoch_micros(value(late)), 1772409599999999),
        _gives(fn.epoch_micros(zoned), 1772409599999999),
        _gives(fn.epoch_micros(value(date(1969, 12, 31))), -86_400_000_000),
        _gives(ServerFunction("hour", BIGINT)(zoned), 23),
        _gives(null.is_in([1, 2]), None),
        _gives(fn.same(null, null) & ~fn.same(null, 1) & fn.same(value(1), 1), True, "same"),
    ]


def _checksum_cases() -> list[Case]:
    def written(constant: Any, text: str, subject: str, type: DataType | None = None) -> Case:
        return _gives(digests.as_text(value(constant, type)), text, subject)

    large = tuple(value(each, BIGINT) for each in (LARGEST, LARGEST, 2, None))
    return [
        _gives(digests.md5_number(value("é😀 ")), 0x6507C12B6EB873B),
        _gives(digests.spread([value(-LARGEST), value(2**53 + 1)], 101), -19),
        Case("modulo", digests.checksum(name("x", BIGINT)).eq(8), large),
        written(-LARGEST, str(-LARGEST), "plain_text:integer"),
        written(Decimal("-12345678901234567.50"), "-12345678901234567.50", "plain_text:decimal", decimal(20, 2)),
        written(date(1987, 2, 3), "1987-02-03", "plain_text:date"),
        written(time(9, 0, 0, 10), "09:00:00.000010", "plain_text:time"),
        written(0.1, "57646075230342352p-3", "whole"),
        written(-1e300, "-215195939047912320p995", "whole"),
    ]


def cases() -> list[Case]:
    return [*_text_cases(), *_number_cases(), *_other_cases(), *_checksum_cases()]


def proof_sql(dialect: Dialect, tried: Sequence[Case], no_table: str = "") -> tuple[str, list[Case]]:
    """A query that gives 1 for each case that holds, and the cases in the order of its columns."""
    plain, aggregated = [case for case in tried if not case.rows], [case for case in tried if case.rows]
    tables, columns = list[str](), list[str]()
    for alias, some, prepare in (("p", plain, _over_constants), ("a", aggregated, _over_rows)):
        if some:
            relation, tests = prepare(dialect, some, no_table)
            outputs = numbered(alias, (name(f"CASE WHEN {dialect.sql(test)} THEN 1 ELSE 0 END") for test in tests))
            tables.append(f"({select_from(dialect, f'({relation})', outputs)}) {alias}")
            columns += outputs
    return f"SELECT {', '.join(columns)} FROM {' CROSS JOIN '.join(tables)}", plain + aggregated


def _over_constants(dialect: Dialect, tried: Sequence[Case], no_table: str) -> tuple[str, list[Expr]]:
    """A query of one row that has each constant as a column, and the cases as conditions on it."""
    constants: dict[Expr, Expr] = {}

    def as_column(part: Expr) -> Expr | None:
        return constants.setdefault(part, stored(len(constants), part.type)) if part.function is _value else None

    tests = [case.holds.swap(as_column) for case in tried]
    columns = (_as_column(dialect, dialect.sql(each.args[0]), each) for each in constants)
    return f"SELECT {', '.join(f'{sql} AS {stored_name(i)}' for i, sql in enumerate(columns))}{no_table}", tests


def _over_rows(dialect: Dialect, tried: Sequence[Case], no_table: str) -> tuple[str, list[Expr]]:
    """A query in which each list of values has a column and rows of its own, and the cases as conditions on it.

    They share one GROUP BY, since each one more would cost a distributed server a stage.
    """
    lists = list(dict.fromkeys((case.rows, case.counted) for case in tried))
    columns = {"s": "s"}  # the number of the row's list
    for s, (rows, counted) in enumerate(lists):
        values = [dialect.sql(row.args[0]) for row in rows]
        branches = " ".join(f"WHEN {i} THEN {sql}" for i, sql in enumerate(values))
        picked = f"(CASE WHEN s = {s} THEN CASE i {branches}{f' ELSE {values[-1]}' if counted else ''} END END)"
        columns[f"x{s}"] = _as_column(dialect, picked, rows[0])
    uncounted = ", ".join(str(s) for s, (_, counted) in enumerate(lists) if not counted)
    columns["k"] = f"CASE WHEN s IN ({uncounted or -1}) THEN i ELSE 0 END"  # keeps equal values apart

    def numbers(alias: str, count: int) -> str:
        return f"({' UNION ALL '.join(f'SELECT {n} AS {alias}{no_table}' for n in range(count))}) all_{alias}"

    def on_its_rows(case: Case) -> Expr:
        s = lists.index((case.rows, case.counted))
        x, count = name(f"x{s}", case.rows[0].type), name(f"count(CASE WHEN s = {s} THEN 1 END)", BIGINT)
        return case.holds.swap(lambda part: x if part.function is NAME else count if part == _COUNT else None)

    grid = f"{numbers('s', len(lists))} CROSS JOIN {numbers('i', max(len(rows) for rows, _ in lists))}"
    spread = f"SELECT {', '.join(f'{sql} AS {alias}' for alias, sql in columns.items())} FROM {grid}"
    return f"SELECT {', '.join(columns)} FROM ({spread}) t GROUP BY {', '.join(columns)}", list(map(on_its_rows, tried))


def _as_column(dialect: Dialect, sql: str, constant: Expr) -> str:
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
