"""Turns DuckDB's errors into rowcall's."""

import re

import duckdb

from rowcall.base.errors import EngineError, OutOfMemory, QueryError, RowcallError, SourceError

# An error that has passed through an Arrow stream, into DuckDB or out of it, can be recognised only by its message.
_STREAM_IO_ERROR = r"IO Error: |Invalid Input Error: (arrow_scan|reading the stream).*: IOError: "
_OF_A_READER = r"CSV Error|CSV file|Parquet|(?i:in|from|of|read) file |arrow_scan|reading the stream"
_ON_SPARK = "Run it with --engine spark."
_EXPLANATIONS = {
    r"""column "(.*?)(?:#\d+)?" must appear in the GROUP BY""": r'"\1" must be in GROUP BY, or inside an aggregate',
    r"(WHERE|HAVING|GROUP BY) clause cannot contain window": "a window function is not allowed in WHERE, ON, "
    "GROUP BY or HAVING. Use QUALIFY, or a subquery",
    r"cannot contain window|cannot be nested": "a window function inside another function of rows needs a subquery",
    r"GROUP BY clause cannot contain aggregates": "an aggregate is not allowed in GROUP BY",
    r"More than one row returned": "a subquery that stands for a value gave more than one row",
    r"Map keys must be unique": "a map in the SQL has the same key twice",
    r"Map keys can ?not be NULL": "a map in the SQL has a null key",
    r"(?i)overflow|out of range": "a decimal, a date or an interval in the SQL overflows, which is not supported on "
    f"the embedded engine. {_ON_SPARK}",
    r"(?i)utf-?8|unicode": f"bytes that are not UTF-8 cannot be text on the embedded engine. {_ON_SPARK}",
}


def rowcall_error(error: Exception, users_sql: str = "") -> RowcallError:
    """Only an error that a check can cause is a QueryError. `users_sql` is what the query holds of users' SQL."""
    message = first_line(error)
    if isinstance(error, duckdb.OutOfMemoryException) or str(error).startswith("Out of Memory Error"):
        return OutOfMemory(f"out of memory or of temporary space ({message}). Raise --memory")
    if isinstance(error, duckdb.ConnectionException | duckdb.PermissionException):
        return EngineError(message)
    is_unreadable = isinstance(error, duckdb.IOException | duckdb.FatalException | duckdb.SerializationException)
    if is_unreadable or re.match(_STREAM_IO_ERROR, str(error)):
        return SourceError("No space left on device" if "No space left" in message else message)
    if not users_sql or re.search(_OF_A_READER, message):
        return QueryError(message)
    # The translator's own messages come from error(), or from the casts of `with_failing_casts`.
    own = message.removeprefix("Could not convert string '").removesuffix("' to BOOL")
    quoted = "'" + own.replace("'", "''") + "'"
    is_own = f"error({quoted})" in users_sql or f"CAST({quoted} AS BOOLEAN)" in users_sql
    return QueryError(own if is_own else _in_users_terms(message))


def first_line(error: BaseException) -> str:
    """DuckDB's message, without the SQL that it quotes."""
    return re.sub(r"^[A-Za-z ]*Error: ", "", str(error).partition("\n")[0])


def _in_users_terms(message: str) -> str:
    """DuckDB's own message is about the translated SQL, which the user never wrote. So none of it is passed on."""
    for pattern, explanation in _EXPLANATIONS.items():
        if found := re.search(pattern, message):
            return found.expand(explanation)
    return "the embedded engine cannot run this SQL. If Spark accepts it, run it with --engine spark."
