"""The SQL that DuckDB and Spark have in common, beyond the standard. Each engine's table starts with it."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from rowcall.plan.dialect import STANDARD, Dialect, Spelling, joined_by
from rowcall.plan.expr import Expr
from rowcall.plan.types import SECONDS, DataType


class EngineDialect(Dialect):
    """The dialect of an engine, which has lists, maps and structs."""

    nested_types: ClassVar[Mapping[str, str]]  # for each of those kinds, a template around the names of its parts

    @abstractmethod
    def simple_type_name(self, type: DataType, as_stored: bool) -> str: ...

    def type_name(self, type: DataType, as_stored: bool = False) -> str:
        """Queries treat all timestamps alike. With `as_stored`, one has a zone only if its type is `zoned`."""
        if not type.is_nested:
            return self.simple_type_name(SECONDS if type.kind == "duration" else type, as_stored)
        parts = [f"{self.quote(key)} {self.type_name(of, as_stored)}" for key, of in type.fields]
        parts += [self.type_name(of, as_stored) for of in (type.key, type.element) if of]
        return self.nested_types[type.kind].format(", ".join(parts))


def _restored(e: Expr, d: Any) -> str:
    return f"CAST({d.sql(e.args[0])} AS {d.type_name(e.type, as_stored=True)})"


COMMON: dict[str, Spelling] = {
    **STANDARD,
    "cast": lambda e, d: f"TRY_CAST({d.sql(e.args[0])} AS {d.type_name(e.type)})",
    "restored": _restored,
    "same": "({0} IS NOT DISTINCT FROM {1})",
    "differs": "({0} IS DISTINCT FROM {1})",
    "smaller": "least({all})",
    "among": "({0} IN (SELECT * FROM {value}))",
    "arithmetic": "({0} {value} {1})",
    "divide": "(CAST({0} AS DOUBLE) / nullif({1}, 0))",
    "ln": "ln({0})",
    "power": "power({0}, {1})",
    "is_nan": "isnan({0})",
    "sign": "sign({0})",
    "chance": "random()",
    "at_least_digits": "lpad(CAST({0} AS STRING), CAST(greatest(length(CAST({0} AS STRING)), {1}) AS INT), '0')",
    "fraction": "regexp_replace(substring(CAST(abs({0}) % 1 + 1 AS STRING), 2), '[.]?0*$', '')",
    "length": "length({0})",
    "octets": "octet_length({0})",
    "lower": "lower({0})",
    "upper": "upper({0})",
    "trim": "trim({0})",
    "strip_end": "trim(TRAILING {1} FROM {0})",
    "padded": "lpad({0}, {1}, '0')",
    "concat": joined_by("||"),
    "concat_ws": "concat_ws({all})",
    "replace": "replace({0}, {1}, {2})",
    "like": "({0} LIKE {1})",
    "contains": "contains({0}, {1})",
    "position": "instr({0}, {1})",
    "digit": "(ascii(substring({0}, {1}, 1)) - 48)",
    "hex": "lower(hex({0}))",
    "extract": "regexp_extract({0}, {1}, 1)",
    "group": "regexp_extract({0}, {1}, {2})",
    "hour": "hour({0})",
    "map_values": "map_values({0})",
    "entries": "map_entries({0})",
    "from_entries": "map_from_entries({0})",
    "rank": "row_number() OVER ({value})",
    "avg": "avg({0})",
    "var_pop": "var_pop({0})",
    "covar_pop": "covar_pop({0}, {1})",
    "bit_or": "bit_or({0})",
}

# What DuckDB and the servers have in common, for `plan/digests.py`.
CHECKSUMS: dict[str, Spelling] = {
    "modulo": lambda e, d: f"CAST(mod({d.sql(e.args[0])}, {e.value}) AS {d.type_name(e.type)})",
    "whole": lambda e, d: f"CAST({d.sql(e.args[0])} AS {d.type_name(e.type)})",
    "mixed": "({0} * 1009 + {1})",
    "filled": "rpad({0}, {value}, '0')",
}

# Spark's own floor of a float is a 64-bit integer. A float too large for that is whole already.
SPARK_FLOAT_FLOOR = "(CASE WHEN abs({0}) < 4.5E15 THEN CAST(floor({0}) AS DOUBLE) ELSE {0} END)"
