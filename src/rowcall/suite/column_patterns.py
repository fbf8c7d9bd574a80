"""A check whose column is a pattern, such as `not_null: "*_id"`, stands for one check of each matching column."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase

from rowcall.base.errors import CheckError
from rowcall.base.options import is_required, options_of
from rowcall.kinds.core.check import Check, map_parts
from rowcall.plan.table import Table


def expanded(checks: Iterable[Check], table: Table) -> tuple[Check, ...]:
    """A pattern that matches no column stays as it is, so that its check is in error."""
    return tuple(each for check in checks for each in _for_each_column(check, table))


def is_pattern(name: str) -> bool:
    return "*" in name or "?" in name


def _for_each_column(check: Check, table: Table) -> Iterator[Check]:
    kind = check.kind
    if check.exact_names:
        yield check
    elif not (names := _matches(check, table)):
        # Inside `any_of`, a pattern holds only if it holds for every column, as a list of columns does.
        yield map_parts(check, lambda part: Check.from_option(expanded([part], table)))
    else:
        for name in names:
            column = {"column": name} if "column" in vars(kind) else {"columns": (name,)}
            yield check.replace(kind=kind.replace(**column), name=check.name and f"{check.name} ({name})")


def _matches(check: Check, table: Table) -> list[str]:
    """`*` is any text and `?` is one character, in either case. A column that really has such a name wins."""
    if len(names := check.kind.column_names) != 1 or not is_pattern(pattern := names[0]):
        return []
    options = options_of(type(check.kind))
    if "column" not in options and not ("columns" in options and is_required(options["columns"][0])):
        return []
    with suppress(CheckError):
        table.column(pattern)
        return []
    glob = pattern.casefold().replace("[", "[[]")
    return [name for name in table.names if fnmatchcase(name.casefold(), glob)]
