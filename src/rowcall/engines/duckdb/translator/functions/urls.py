"""The parts of a URL, as Java's URI class finds them. It follows RFC 2396, and also allows letters outside ASCII."""

import re

from rowcall.base.wording import show
from rowcall.engines.duckdb.translator.functions.registry import Family, a_text
from rowcall.engines.duckdb.translator.quoting import quote, refusal
from rowcall.engines.duckdb.translator.values import Value, fill, make
from rowcall.plan.types import TEXT
from rowcall.sparksql.errors import Unsupported


def _char(marks: str) -> str:
    return rf"(?:[\w!.~'()*$&+,;={marks}-]|%[0-9a-fA-F]{{2}}|[^\x00-\x{{a0}}\p{{Z}}])"


_SCHEME = "[a-zA-Z][a-zA-Z0-9+.-]*:"
_ANY = _char(r"/?:@\[\]")
_PATH = f"/{_char(':@/')}*"
_QUERY = rf"(?:\?{_ANY}*)?"
_ROOTED = f"(?://{_char(':@')}*(?:{_PATH})?|{_PATH}){_QUERY}"
_OPAQUE = _char(r"?:@\[\]") + f"{_ANY}*"
_RELATIVE = f"(?:{_char('@')}+(?:{_PATH})?)?{_QUERY}"
_VALID = f"(?:{_SCHEME}(?:{_ROOTED}|{_OPAQUE})|{_ROOTED}|{_RELATIVE})(?:#{_ANY}*)?"
_START = f"^(?:{_SCHEME})?"
_BYTE = r"0*(?:1?\d?\d|2[0-4]\d|25[0-5])"
_LABEL_END = "(?:[a-zA-Z0-9-]*[a-zA-Z0-9])?"
_LABEL = f"[a-zA-Z0-9]{_LABEL_END}"
_HOST = rf"(?:{_BYTE}\.){{3}}{_BYTE}|(?:(?:{_LABEL}\.)+[a-zA-Z]{_LABEL_END}|{_LABEL})\.?"
_SERVER = rf"{_START}//([^/?#@]*@)?({_HOST})(?::(\d*))?(?:[/?#]|$)"


def _found(pattern: str, group: int = 1) -> str:
    return f"nullif(regexp_extract($0, {quote(pattern)}, {group}), '')"


def _of_server(group: int) -> str:
    """An authority that is not a host and a port, such as `my_host`, is valid but has no parts."""
    return f"CASE WHEN TRY_CAST(coalesce({_found(_SERVER, 3)}, '0') AS INTEGER) >= 0 THEN {_found(_SERVER, group)} END"


def _unless_opaque(sql: str) -> str:
    """A URL such as `mailto:ann@example.com` has neither a path nor a query."""
    return f"CASE WHEN NOT regexp_matches($0, '^{_SCHEME}[^/]') THEN {sql} END"


_PARTS = {
    "PROTOCOL": f"rtrim({_found(f'^({_SCHEME})')}, ':')",
    "AUTHORITY": _found(f"{_START}//([^/?#]*)"),
    "HOST": _of_server(2),
    "USERINFO": f"rtrim({_of_server(1)}, '@')",
    "PATH": _unless_opaque(f"regexp_extract($0, '{_START}(?://[^/?#]*)?([^?#]*)', 1)"),
    "FILE": _unless_opaque(f"regexp_extract($0, '{_START}(?://[^/?#]*)?([^#]*)', 1)"),
    "QUERY": _unless_opaque(f"substr({_found('^[^?#]*([?][^#]*)')}, 2)"),
    "REF": f"substr({_found('(#.*)')}, 2)",
}


@Family("Text").define("parse_url try_parse_url", a_text, a_text, a_text, optional=1)
def _parse_url(url: Value, part: Value, key: Value | None = None) -> Value:
    name = part.constant("a part of a URL")
    wanted = _PARTS.get(name, "CAST(NULL AS VARCHAR)") if not key or name == "QUERY" else "CAST(NULL AS VARCHAR)"
    if key:
        if not re.fullmatch(r"[\w-]+", key.constant("a key of a URL's query")):
            raise Unsupported(f"the key {show(key.literal)} of a URL's query")
        wanted = fill(f"substr({_found(f'(?:&|^){key.literal}(=[^&]*)')}, 2)", wanted)
    template = (
        f"CASE WHEN regexp_matches($0, '{_START}//[^/?#]*[[]') THEN {refusal('parse_url() of an IPv6 address')} "
        f"WHEN regexp_full_match($0, {quote(_VALID)}) AND NOT regexp_matches($0, '{_START}//$') THEN {wanted} END"
    )
    return make(TEXT, template, url)
