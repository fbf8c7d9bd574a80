"""How an engine spells names, constants, types and expressions."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import date, datetime, time
from decimal import Decimal
from typing import ClassVar

from rowcall.base.errors import CheckError
from rowcall.plan.expr import Expr
from rowcall.plan.types import DataType


class Dialect(ABC):
    name: ClassVar[str]

    @abstractmethod
    def quote(self, identifier: str) -> str:
        """A name, whatever characters it holds."""

    @abstractmethod
    def string(self, text: str) -> str:
        """A text constant, whatever characters it holds."""

    @abstractmethod
    def type_name(self, type: DataType) -> str: ...

    def sql(self, expr: Expr) -> str:
        spelling = expr.function.engines.get(self.name, expr.function.sql)
        if callable(spelling):
            return spelling(expr, self)
        if not spelling:
            raise CheckError(f"{expr.function.name} does not run on the {self.name} engine")
        args = [self.sql(arg) for arg in expr.args]
        return spelling.format(*args, all=", ".join(args))

    def choices(self, values: Sequence[Expr]) -> str:
        """What stands in the brackets of IN."""
        return ", ".join(map(self.sql, values))

    def literal(self, value: object, type: DataType) -> str:
        match value:
            case None:
                return "NULL" if type.kind == "null" else f"CAST(NULL AS {self.type_name(type)})"
            case bool():
                return str(value).lower()
            case int():
                return f"({value})" if value < 0 else str(value)
            case Decimal():
                text = f"{value:f}"
            case float():
                text = repr(value) if math.isfinite(value) else str(Decimal(value))
            case datetime():
                text = value.isoformat(" ")
            case date() | time():
                text = value.isoformat()
            case _:
                return self.string(str(value))
        return f"CAST('{text}' AS {self.type_name(type)})"
