"""The checks that a database's own constraints give: its keys, its foreign keys and its NOT NULL columns.

They are errors, and they are written even if the data breaks them today, since many databases do not enforce them.
"""

from collections.abc import Iterator, Sequence

from rowcall.jobs.profile.table import Survey
from rowcall.jobs.suggest.candidate import Candidate
from rowcall.kinds.core.run import Run
from rowcall.sources.databases import shared_connection
from rowcall.sources.databases.catalog import Declared, Key
from rowcall.sources.source import Source


def declared_rules(run: Run, survey: Survey) -> list[Candidate]:
    source = run.source
    if not (source.url and source.table) or source.table.startswith("("):
        return []
    database = shared_connection(run.engine, source)
    with database.explained():
        table = database.find(source.table)
        declared = Declared(database.keys(table), database.not_null(table))
    return list(_candidates(declared, survey, source, schema=table[0]))


def with_declared(own: Sequence[Candidate], learnt: Sequence[Candidate]) -> list[Candidate]:
    """The candidates, with the declared constraints in place of those that were learnt about the same thing."""
    kept = [each for each in learnt if not any(_replaces(one, each) for one in own)]
    at = sum(each.rule in ("schema", "rows") for each in kept)
    return [*kept[:at], *own, *kept[at:]]


def _candidates(declared: Declared, survey: Survey, source: Source, schema: str | None) -> Iterator[Candidate]:
    present = {column.name: column for column in survey.columns}
    keys = [key for key in declared.keys if present.keys() >= set(key.columns)]
    primary = next((key.columns for key in keys if key.kind == "PRIMARY KEY"), ())
    for key in sorted(keys, key=lambda key: ("PRIMARY KEY", "UNIQUE", "FOREIGN KEY").index(key.kind)):
        # A key with a null in it is not tested, so there may be nothing to judge.
        may_be_empty = not survey.rows or not {*primary, *declared.not_null} >= set(key.columns)
        options: dict[str, object] = {"columns": key.columns, "allow_empty": may_be_empty or None}
        if key.kind == "PRIMARY KEY":
            yield Candidate("key", "primary_key", options, "the declared primary key")
        elif key.kind == "UNIQUE":
            yield Candidate("declared unique", "unique", options, "declared unique")
        else:
            to_columns = key.parent_columns if key.parent_columns != key.columns else None
            options |= {"to": _parent(key, source, schema), "to_columns": to_columns}
            yield Candidate("foreign key", "references", options, "a declared foreign key")
    for name in declared.not_null:
        # NOT NULL lets NaN through, which `not_null` counts as missing.
        if name in present and name not in primary and not present[name].missing:
            options = {"column": name, "allow_empty": not survey.rows or None}
            yield Candidate("complete", "not_null", options, "declared NOT NULL")


def _parent(key: Key, source: Source, schema: str | None) -> str:
    """The table that a foreign key points to, named without the database's URL."""
    assert key.parent
    parts = filter(None, [key.parent[0] or (source.connection and schema), key.parent[1]])
    name = ".".join(f'"{part}"' if "." in part else part for part in parts)
    return f"{source.connection.name}#{name}" if source.connection else name


def _replaces(declared: Candidate, learnt: Candidate) -> bool:
    columns = declared.options.get("columns") or (declared.options["column"],)
    if learnt.rule == "complete":
        return declared.rule in ("key", "complete") and learnt.options["column"] in columns
    if learnt.rule in ("key", "duplicates") and declared.rule == "key":
        return True
    return learnt.kind == declared.kind == "unique" and set(learnt.options["columns"]) == set(columns)
