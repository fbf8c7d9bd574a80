"""Recognises a query that reads only the rows of `dataset` which meet a condition."""

from contextlib import suppress
from typing import NamedTuple

from sqlglot import exp

from rowcall.base.errors import CheckError
from rowcall.sparksql.parsing import tokenize
from rowcall.sparksql.read_only import read

_LATER_CLAUSES = ("group", "having", "order", "sort", "limit", "window", "qualify", ";")


class PlainSelect(NamedTuple):
    where: str  # the text of its condition
    columns: tuple[str, ...] | None  # if it only lists those rows, the columns' names, of which `*` may be one


def plain_select(sql: str) -> PlainSelect | None:
    """None unless the query is `SELECT … FROM dataset WHERE …`, with no other SELECT, join or alias."""
    tree, tokens = read(sql, predicate=False), tokenize(sql)
    words = [sql[token.start : token.end + 1].lower() for token in tokens]
    starts = [i for i in range(len(words)) if words[i : i + 3] == ["from", "dataset", "where"]]
    if not isinstance(tree, exp.Select) or not starts or words.count("select") != 1 or words.count("dataset") != 1:
        return None
    later = (i for i in range(starts[0] + 3, len(words)) if words[i].split()[0] in _LATER_CLAUSES)
    end = next(later, len(words))
    where = sql[tokens[starts[0] + 3].start : tokens[end - 1].end + 1]
    with suppress(CheckError):  # a column may have the name of a clause
        if read(f"SELECT 1 FROM dataset WHERE {where}", predicate=False).args["where"] == tree.args.get("where"):
            return PlainSelect(where, _listed_columns(tree))
    return None


def _listed_columns(tree: exp.Select) -> tuple[str, ...] | None:
    has_more = any(part for key, part in tree.args.items() if key not in ("expressions", "from_", "where"))
    are_names = all(map(_is_name, tree.expressions))
    return tuple(each.name for each in tree.expressions) if are_names and not has_more else None


def _is_name(node: exp.Expr) -> bool:
    return (
        not any(node.args.values()) if isinstance(node, exp.Star) else isinstance(node, exp.Column) and not node.table
    )
