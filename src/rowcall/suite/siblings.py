"""`to: customers` in `references` finds a name under `refs`, and then a table beside the suite's own."""

import os
import re
from contextlib import suppress

from rowcall.base.errors import SourceError
from rowcall.kinds.core.check import Check, map_parts
from rowcall.kinds.keys import References
from rowcall.sources import storage
from rowcall.sources.files import has_data_extension
from rowcall.sources.source import Connection, Source
from rowcall.suite.suite import Suite, map_checks, typed_path

# The options that hold for every table of a database or a folder.
_SHARED = ("url", "user", "password", "driver", "timeout", "copy_limit", "catalog", "folder", "timezone", "encoding")


def with_siblings(suite: Suite, own_data: Source | None) -> Suite:
    """The suite with those names resolved. If a run checks a file in place of `own_data`, look beside both."""

    def resolved(check: Check) -> Check:
        kind = check.kind
        if isinstance(kind, References) and (found := _named_table(kind, suite, own_data)):
            return check.replace(kind=kind.replace(to=kind.to.replace(path=None, folder="").over(found)))
        return map_parts(check, resolved)

    return map_checks(suite, resolved)


def _named_table(kind: References, suite: Suite, own_data: Source | None) -> Source | None:
    name = typed_path(kind.to)
    if kind.to.connection or not re.fullmatch(r"[^/*?{]+", name) or has_data_extension(name):
        return None
    if name in suite.refs:
        return suite.refs[name]
    if os.path.exists(kind.to.path or ""):
        return None
    for data in filter(None, dict.fromkeys([suite.data, own_data])):
        if sibling := _sibling(data, name):
            is_itself = (sibling.path, sibling.table) == (data.path, data.table)
            return None if is_itself and kind.to_columns in ((), kind.columns) else sibling  # that could never fail
    return None


def _sibling(data: Source, name: str) -> Source | None:
    shared = Source(**{key: value for key, value in vars(data).items() if key in _SHARED})
    if not isinstance(shared.timezone, str):  # zones by column are for the data's own columns
        shared = shared.replace(timezone=None)
    if not data.path:
        schema = "." not in name and re.match(r"[^(]*\.", data.table or "")
        table = (schema[0] if schema else "") + name
        return shared.replace(table=table, connection=data.connection) if data.url or data.table else None
    # The table's own file or folder is the last part of the path before any date, glob or partition.
    folder, mark, own = re.split(r"/(?=[^/]*[{*=])", data.path)[0].rstrip("/").rpartition("/")
    with suppress(SourceError):  # the check says so itself when it finds no data
        if path := _table_at(f"{folder}{mark}{name}", ending="".join(own.partition(".")[1:])):
            return shared.replace(path=path, connection=_connection_of(path, data))
    return None


def _table_at(stem: str, ending: str) -> str | None:
    """The file with that ending, or else the folder, or else the only data file with another ending."""
    if path := next((path for path in dict.fromkeys([stem + ending, stem]) if storage.find(path)), None):
        return path
    names = [storage.file_name(file.path) for file in storage.find(f"{stem}.*") if has_data_extension(file.path)]
    return "".join(stem.rpartition("/")[:2]) + names[0] if len(names) == 1 else None


def _connection_of(path: str, data: Source) -> Connection | None:
    """The data's connection, if the path lies in it too."""
    if not (data.connection and data.path):
        return None
    root = data.path.removesuffix(data.connection.rest)
    return data.connection._replace(rest=path.removeprefix(root)) if path.startswith(f"{root}/") else None
