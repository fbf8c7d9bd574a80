"""Whether a query needs the value of a column, or only its text."""

from collections.abc import Collection

from sqlglot import exp

from rowcall.base.errors import CheckError
from rowcall.sparksql.parsing import parse

_OF_TEXT = (
    "approx_count_distinct btrim char_length character_length concat concat_ws contains count double endswith float "
    "instr int bigint date isnotnull isnull lcase left len length locate lower lpad ltrim md5 regexp_count "
    "regexp_extract regexp_like regexp_replace replace right rlike rpad rtrim sha1 sha2 split split_part startswith "
    "string substr substring timestamp to_date to_timestamp translate trim try_to_timestamp ucase upper"
)
_TEXT_NODES = (exp.Cast, exp.Is, exp.Like, exp.ILike, exp.RegexpLike, exp.DPipe, exp.Trim, exp.Substring, exp.Group)
_EQUALITIES = (exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, exp.In)


def needing_values(sql: str, names: Collection[str]) -> set[str]:
    """Of some columns, those that the query may add up, order or compare with anything but a word."""
    try:
        tree = parse(sql)
    except CheckError:  # only Spark can read it
        return set(names)
    if any(alias.columns for alias in tree.find_all(exp.TableAlias)) and tree.find(exp.Star):
        return set(names)  # any of them may go by another name
    needed = {column.name.casefold() for column in tree.find_all(exp.Column) if not _as_text(column)}
    return {name for name in names if name.casefold() in needed}


def _as_text(node: exp.Expr) -> bool:
    parent = node.parent
    if isinstance(parent, exp.Paren | exp.Distinct | exp.Tuple):
        return _as_text(parent)
    if isinstance(parent, exp.Anonymous):
        return parent.name.lower() in _OF_TEXT.split()
    if isinstance(parent, _EQUALITIES):
        others = [each for each in parent.iter_expressions() if each is not node]
        return all(each.is_string and not any(map(str.isdigit, each.name)) for each in others)
    if isinstance(parent, exp.Select):  # it is handed on under its own name
        return isinstance(parent.parent, exp.CTE) or (
            isinstance(parent.parent, exp.Subquery) and isinstance(parent.parent.parent, exp.From | exp.Join)
        )
    return isinstance(parent, _TEXT_NODES) or (isinstance(parent, exp.Window) and node.arg_key == "partition_by")
