"""Users' SQL in a database's own dialect, which rowcall cannot parse. It is only ever sent inside brackets."""

import re

from rowcall.base.errors import CheckError

_PLAIN_TEXT = r"'[^'\\]*'"
# Where these occur, servers disagree about which characters are inside quotes or comments.
_UNCLEAR = r"""[\\$"`\[#]|--|/\*|//"""
_NOT_CODE = r"""(?s)'(?:[^'\\]|\\.)*'|'[^']*'|"[^"]*"|`[^`]*`|--[^\n]*|/\*.*?\*/"""


def one_statement(sql: str, is_query: bool) -> str:
    """The text without a final semicolon. Raises CheckError if it could end the query around it and start another."""
    text = re.sub(r";\s*$", "", sql.strip())
    if ";" in text and ("'''" in text or re.search(f";|{_UNCLEAR}", re.sub(_PLAIN_TEXT, "", text))):
        raise CheckError('native SQL must be one statement: it may have a ";" only inside plain quoted text')
    code, depth = re.sub(_NOT_CODE, " ", text), 0
    for bracket in re.findall(r"[()]", code):
        if (depth := depth + (1 if bracket == "(" else -1)) < 0:
            break
    if depth:
        raise CheckError("the brackets in the SQL do not match")
    if is_query and not re.match(r"(?i)[\s(]*(select|with|values|from|table)\b", code):
        raise CheckError("the SQL must be one read-only query, such as SELECT … FROM dataset")
    return text


def with_dataset(query: str, rows: str) -> str:
    """The query, with `dataset` defined as the query `rows`."""
    if not re.search(r"(?i)\bdataset\b", query):
        return query
    # The definition joins the query's own WITH, because on MariaDB an inner WITH cannot see an outer one.
    own = re.match(r"(?i)(?:\s|--[^\n]*\n)*with\s+(?:recursive\s+)?", query)
    if own and not re.search(r"(?i)\bdataset\s+as\s*\(", query):
        return f"SELECT * FROM ({own[0]}dataset AS ({rows}), {query[own.end() :]}\n) n"
    return f"WITH dataset AS ({rows}) SELECT * FROM ({query}\n) n"
