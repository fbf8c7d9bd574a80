"""Compares a server's answers with the embedded engine's."""

import rowcall as rc
from tests.laws.tables import assert_same

NOW = "2026-02-01T12:00:00"


def entries(result):
    """What must not depend on where the work is done."""
    return [
        (each.name, each.status, each.tested, each.failed, each.skipped, each.value, each.details.get("groups"))
        for each in (*result.checks, *result.metrics)
    ]


def same_as_copy(source, checks, **options):
    """The result, once it is shown to equal that of a copy of the table."""
    options.setdefault("now", NOW)
    result = rc.check(source, checks, **options)
    assert_same(entries(result), entries(rc.check(source, checks, **options | {"engine": "duckdb"})))
    return result
