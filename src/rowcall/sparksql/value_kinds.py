"""Infers the kind of an expression's value, such as integer or date, where no engine is needed to tell."""

from collections.abc import Iterable

from sqlglot import exp

from rowcall.plan.types import TEXT, DataType
from rowcall.sparksql.type_names import NAMES

NUMBERS = ("integer", "decimal", "float")
TEMPORALS = ("date", "timestamp")
COMPARISONS: dict[type, str] = {exp.EQ: "=", exp.NEQ: "<>", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="}
ORDERINGS = (exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between)
ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod)
EQUALITIES = (exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, exp.In)
_CONSTANTS: dict[type, str] = {
    exp.Null: "null", exp.Boolean: "boolean", exp.Interval: "other", exp.CurrentDate: "date",
    exp.CurrentTimestamp: "timestamp", exp.DPipe: "text",
}  # fmt: skip
_CALLS = {
    "count": "integer", "length": "integer", "size": "integer", "datediff": "integer", "now": "timestamp",
    "current_timestamp": "timestamp", "current_date": "date", "date_add": "date", "date_sub": "date", "to_date": "date",
}  # fmt: skip


class Kinds:
    """The kinds of the expressions in one statement. An empty kind means that only an engine can tell."""

    def __init__(self, tree: exp.Expr, fields: Iterable[tuple[str, DataType]]) -> None:
        self.columns: dict[str, str] = {}
        for name, of in fields:
            if self.columns.setdefault(name.lower(), of.kind) != of.kind:
                self.columns[name.lower()] = ""
        structs = {name for name, kind in self.columns.items() if kind in ("struct", "list", "map", "")}
        self._nested = structs | {name.name.lower() for name in tree.find_all(exp.Identifier) if _is_new_name(name)}
        for name in self._nested - structs:
            self.columns.pop(name, None)

    def of(self, node: exp.Expr) -> str:
        while isinstance(node, exp.Paren):
            node = node.this
        if isinstance(node, exp.Literal):
            return "text" if node.is_string else "integer" if node.this.rstrip("YSLysl").isdigit() else "decimal"
        if isinstance(node, exp.Column):
            return "" if node.db or node.table.lower() in self._nested else self.columns.get(node.name.lower(), "")
        if isinstance(node, exp.Cast):
            written = node.to.meta.get("written", "")
            return NAMES[written].kind if written in NAMES else "decimal" * (node.to.this == exp.DType.DECIMAL)
        if isinstance(node, exp.Neg | exp.Pos):
            return kind if (kind := self.of(node.this)) in NUMBERS else ""
        is_one_step = isinstance(node, exp.Add | exp.Sub) and not isinstance(node.left, exp.Add | exp.Sub)
        if is_one_step and self.of(node.this) in TEMPORALS and self.of(node.expression) in ("integer", "other"):
            return "timestamp"  # or a date
        if isinstance(node, exp.Add | exp.Sub | exp.Mul):
            return "decimal" if node.right.is_number and self.of(node.right) == "decimal" else ""  # or a float
        if isinstance(node, exp.Anonymous):
            return _CALLS.get(node.name.lower(), "")
        return "boolean" if isinstance(node, exp.Predicate | exp.Connector) else _CONSTANTS.get(type(node), "")


def is_call(node: exp.Expr | None, *names: str) -> bool:
    return isinstance(node, exp.Anonymous) and node.name.lower() in names


def compared_with(node: exp.Expr) -> list[exp.Expr]:
    """The expressions with which the node is compared, if its parent is a comparison."""
    parent = node.parent
    if not isinstance(parent, ORDERINGS + EQUALITIES):
        return []
    return [child for child in parent.iter_expressions() if child is not node] if node is parent.this else [parent.this]


def asks_if_whole(node: exp.Expr | None) -> bool:
    """Whether the node is `cast(x as int) = x` or `= double(x)`. For a huge x that is false, and no overflow."""
    if not isinstance(node, exp.EQ | exp.NEQ):
        return False
    return any(
        isinstance(cast, exp.Cast)
        and NAMES.get(cast.to.meta.get("written", ""), TEXT).kind == "integer"
        and (other == cast.this or (other.name.lower() == "double" and other.expressions == [cast.this]))
        for cast, other in ((node.left, node.right), (node.right, node.left))
    )


def _is_new_name(name: exp.Identifier) -> bool:
    """Whether this identifier defines an alias or a lambda's variable."""
    return (name.arg_key, type(name.parent)) in (
        ("alias", exp.Alias),
        ("columns", exp.TableAlias),
        ("expressions", exp.Aliases),
        ("expressions", exp.Lambda),
    )
