"""Splits a location into the parts that may be shown and its secrets.

A part is shown only when it is known to be safe: a plain path, a host, a user name, an option from a list. The rest is
secret, and so is all of a location that cannot be parsed. Nothing is remembered between calls: whoever turns a
library's error into rowcall's passes the secrets of that one source to `redact`.
"""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

HIDDEN = "***"
UNPARSED = "<not shown: this is no plain path or URL, so it may hold a password>"

_LONGEST = 20_000  # characters; a longer location is not parsed
_LONGEST_CUT = 200  # the most characters that a message keeps of text that it cuts short
_WEB = ("http", "https")
_NO_PASSWORDS = ("hdfs", "webhdfs", "swebhdfs", "viewfs", "ofs")  # after `HOST:PORT/`, an `@` is part of the path
_STORES = ("s3", "s3a", "s3n", "gs", "gcs", "abfs", "abfss", "az", "wasb", "wasbs", "dbfs", "oss", *_NO_PASSWORDS)

_SCHEME = r"(?i)jdbc:bigquery://https://[\w./-]+(?::\d+)?(?=;)|jdbc:(?:[\w-]+:){1,3}//|[a-z][\w+.-]*://"
_DATABASE_FILE = r"(?i)(?:sqlite3?|duckdb)(?:\+\w+)?:///|jdbc:(?:sqlite|duckdb):(?:file:)?"
_USER = r"[\w.@+%$\\*-]*"
_HOST = r"(?:\[[\w:.%]+\]|[\w.%\\*-]*)(?::\d{0,5})?"
_HOSTS = rf"{_HOST}(?:,{_HOST})*"
_DATABASE = r"(?:/[\w$%./ -]*)?"
_TABLE = r"(?:#[^@=;]*)?"
_ORACLE_PLACE = (
    rf"(?:(?:\w+:)?//)?{_HOSTS}(?::\w+)?{_DATABASE}(?::\w+)?"
    r"|(?i:\s*\((?:description|address|protocol|host|port|connect_data|service_name|sid|server)(?:_list)?"
    r"\s*=\s*+[\w.-]*+|\s*\))++"
)
_PLACEHOLDER = r"\{date(?::[^{}@=;]*)?\}"
_DATA_FILE = r"(?i)\.(csv|tsv|txt|jsonl?|parquet|avro|orc|xlsx|gz|zst|bz2|zip|html|md|xml|ya?ml|db|sqlite)$"

# The options whose values may be shown, in lower case and without `_`, `-` and `.`.
_SAFE_OPTIONS = frozenset(
    """
    user username uid host hostaddr port portnumber server servername instancename unixsocket database databasename
    dbname schema currentschema searchpath options catalog warehouse role account servicename sid projectid
    defaultdataset location region driver dsn mode immutable cache uri charset characterencoding useunicode
    clientencoding timezone servertimezone applicationname connecttimeout logintimeout sockettimeout timeout
    targetsessionattrs targetservertype applicationintent preparethreshold zerodatetimebehavior ssl usessl requiressl
    sslmode sslconnection sslrootcert sslcert sslca sslfactory sslverifycert sslverifyidentity serversslcert secure
    encrypt verify trustservercertificate hostnameincertificate channelbinding gssencmode allowpublickeyretrieval
    auth authmechanism authentication authenticator integratedsecurity trustedconnection principal transportmode
    httppath protocol oauthtype oauthpvtkeypath credentialspath
    httpscheme source connectionname privatekeyfile profile authtype warehouseid clusterid conncatalog connschema
    billingprojectid maximumbytesbilled priority usequerycache
    """.split()  # noqa: SIM905
)
_SAFE_VALUE = r"[\w.,/@+%~\\ *-]*|\{[\w. ]*\}|-c(?:%20| )?search_path(?:=|%3D)[\w,]+"
_SECRET_NAME = (
    r"(?i)passw|passphrase|pwd|secret|token|credential|webhook|signature|(access|api|private|pvt|account)_?key"
    r"|(^|_)(pw|pass|sas)$"
)


class Redacted(NamedTuple):
    shown: str
    secrets: tuple[str, ...] = ()


def parse_location(location: str) -> Redacted:
    """A path, a URL or whatever was typed in the place of one."""
    if not re.search("[:@=;\n]", location):
        return Redacted(location)
    if len(location) > _LONGEST:
        return Redacted(UNPARSED, (location,))
    text = location.strip()
    if start := re.match(_DATABASE_FILE, text):
        found = _database_file(text[start.end() :])
    elif start := re.match(r"(?i)jdbc:oracle:\w+:", text):
        found = _oracle(text[start.end() :])
    elif start := re.match(r"(?i)file://", text):
        found = _path(text[start.end() :])
    elif start := re.match(_SCHEME, text):
        scheme, rest = start[0].removesuffix("://").lower(), text[start.end() :]
        found = _file_url(scheme, rest) if scheme in _WEB + _STORES else _database_url(rest)
    elif start := re.match(r"(?i)jdbc:\w+:", text):
        found = _database_url(text[start.end() :])
    else:
        return _path(location) or Redacted(UNPARSED, (location,))
    if found is None:
        return Redacted(start[0] + HIDDEN, (text[start.end() :],))
    return Redacted(start[0] + found.shown, found.secrets) if found.secrets else Redacted(location)


def redact_url(location: str) -> str:
    """A location as messages and results give it."""
    return parse_location(location).shown


def is_secret_name(name: str) -> bool:
    """Whether the name of a variable or a setting says that it holds a secret."""
    return bool(re.search(_SECRET_NAME, name))


def redact(text: str, secrets: Iterable[str | None] = ()) -> str:
    """Text that a library or a server wrote, without these secrets, and without the login and query of any URL.

    A library may decode or escape a secret, cut it short, or quote one piece of it, so all of those are hidden.
    """
    if spellings := {each for secret in secrets if secret for each in _spellings(secret)}:
        longest_first = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
        text = re.sub(rf"(?:(?<![^\W_])|(?<=%[0-9A-Fa-f]{{2}}))(?:{longest_first})(?![^\W_])", HIDDEN, text)
    if "://" in text:
        text = re.sub(r"(?i)(\bhttps?://)[^\s/@]{1,2000}(?=@)", rf"\1{HIDDEN}", text)
        text = re.sub(r"(://[^\s/:\[]{0,200}:)(?!\d+[/;?][^@]{0,2000}=)\S{1,2000}(?=@)", rf"\1{HIDDEN}", text)
        query = rf"(?i)(\bhttps?://[^\s?]{{1,2000}}\?|\b(?:{'|'.join(_STORES)})://[^\s?]{{1,2000}}\?(?=[\w.-]+=))"
        text = re.sub(rf"{query}\S*[^\s:,.)\"']", rf"\1{HIDDEN}", text)
    return text


def _spellings(secret: str) -> set[str]:
    from urllib.parse import quote, unquote, unquote_plus

    whole = {secret, unquote(secret), unquote_plus(secret), " ".join(secret.split()), repr(secret)[1:-1]}
    whole |= {quote(each, safe="", errors="replace") for each in whole}
    pieces = {piece for each in whole for piece in re.split(r"""[\s/@:?#&;=,{}\[\]"']+""", each)}
    pieces |= {piece.lower() for piece in pieces}  # as when it is taken for a host name
    whole |= {secret[:length] + "…" for length in range(2, min(len(secret), _LONGEST_CUT))}
    return {each for each in whole | pieces if each.strip("* ")}


def _path(path: str) -> Redacted | None:
    """A path is safe to show if it exists, or if the part that does not has only plain names and `key=value`."""
    if os.path.lexists(path):
        return Redacted(path)
    path_alone = re.sub(r"^(?:[A-Za-z]:(?=\\)|(?:dbfs|file):(?=/))", "", re.sub(_PLACEHOLDER, "0", path))
    names = re.split(r"[/\\]", re.sub(r"(?<=\d\d):(?=\d\d(?!\d))", "", path_alone))
    may_hold_at = bool(re.search(_DATA_FILE, path))  # unlike Oracle's `user/password@host`
    for index, name in enumerate(names):
        key, mark, value = name.partition("=")
        is_plain = not re.search("[:;\n]" if may_hold_at else "[:;\n@]", name) and not (
            mark and (not re.fullmatch(r"[\w*-]+", key) or "=" in value or is_secret_name(key))
        )
        if not is_plain and not os.path.isdir("/".join(path.split("/")[: index + 1])):
            return None
    return Redacted(path)


def _database_file(rest: str) -> Redacted | None:
    path, mark, options = rest.partition("?")
    return _joined(Redacted(path) if path == ":memory:" else _path(path), _options(mark + options))


def _file_url(scheme: str, rest: str) -> Redacted | None:
    """`[LOGIN@]HOST/PATH[?QUERY]`. A key's secret may hold `/`, and a path may hold `@`."""
    authority = re.split(r"[/?#]", rest)[0]
    has_password = ":" in re.sub(r"\[[\w:.%]+\]", "", authority)
    if scheme in _NO_PASSWORDS and re.fullmatch(_HOSTS, authority.partition("@")[2] or authority):
        has_password = False
    end = (rest if has_password else authority).rfind("@")
    login, place = rest[: max(end, 0)], rest[end + 1 :]
    if re.search(r"[?;][\w.-]+=", login):  # the `@` may be in a query, and what follows it part of a signature
        return None
    query = re.search(r"[?#]|;(?=[\w.-]+=)" if scheme in _WEB else r"[?;](?=[\w.-]+=)", place)
    place, secret = (place[: query.end()], place[query.end() :]) if query else (place, "")
    host = re.sub(_PLACEHOLDER, "0", re.split(r"[/?#;]", place)[0])
    if not re.fullmatch(_HOSTS, host) or (scheme in _WEB and re.search(r":[^/:]*@", place)):
        return None
    shown_login = Redacted("") if end < 0 else _hidden(login, after="@") if scheme in _WEB else _login(login)
    return _joined(shown_login, Redacted(place), _hidden(secret))


def _database_url(rest: str) -> Redacted | None:
    """`[LOGIN@]HOSTS[/DATABASE][OPTIONS]`. The options start at `?`, at `;`, or as in Db2 at `:`."""
    db2 = re.match(r"[\w.-]+(?::\d+)?/\w+(:)\w+=", rest)
    start = db2 or re.search(r"([?;])(?: *[\w.-][\w. -]{0,60}=|(?<=\?)[\w.-]+&|$)", rest)
    head, options = (rest[: start.start(1)], rest[start.start(1) :]) if start else (rest, "")
    login, mark, place = head.rpartition("@")
    if not re.fullmatch(_HOSTS + _DATABASE + _TABLE, place):
        return None
    return _joined(_login(login) if mark else Redacted(""), Redacted(place), _options(options))


def _oracle(rest: str) -> Redacted | None:
    """`[USER/PASSWORD]@PLACE[?OPTIONS]`."""
    start = re.search(r"\?[\w.-]+=", rest)
    head, options = (rest[: start.start()], rest[start.start() :]) if start else (rest, "")
    login, mark, place = head.rpartition("@")
    if not mark or not re.fullmatch(f"(?:{_ORACLE_PLACE}){_TABLE}", place):
        return None
    return _joined(_login(login, "/"), Redacted(place), _options(options))


def _login(login: str, between: str = ":") -> Redacted | None:
    user, mark, password = login.partition(between)
    if not re.fullmatch(_USER, user) or ("=" in password and is_secret_name(password.rpartition("=")[0])):
        return None  # as in `host:5432/db password=a@b`
    return _hidden(password, user + mark, "@")


def _options(text: str) -> Redacted | None:
    """`?a=1&b=2` or `;a=1;b={x;y}`. A secret runs up to the next safe option, since it may hold the separator."""
    separator = "&" if text.startswith("?") else ";"
    pair = rf"""(?s)(.)([^={separator}]*)(=?)( *\{{(?:[^}}]|\}}\}})*+\}}?[^{separator}]*|"[^"]*"?[^{separator}]*|"""
    parts: list[list[str]] = []  # each is what is shown, and the secret after it
    has_login = False
    for mark, name, equals, value in re.findall(rf"{pair}[^{separator}]*)", text):
        bare = re.sub(r"[\s_.-]", "", name).lower()
        # Any other `@` may be the end of a password that holds `?`, and then nothing before it is what it seems.
        has_login = has_login or is_secret_name(name)
        if "@" in name + value and not (has_login or re.search("user|uid|principal|email", bare)):
            return None
        if bare in _SAFE_OPTIONS and re.fullmatch(_SAFE_VALUE + f"|(?:{_SAFE_VALUE}){_TABLE}", value):
            parts.append([mark + name + equals + value, ""])
        elif parts and parts[-1][1] and name + equals:
            parts[-1][1] += mark + name + equals + value
        elif equals and re.fullmatch(r"[\w. -]+", name):
            parts.append([mark + name + equals, value])
        else:
            parts.append([mark, name + equals + value])
    return _joined(*(_hidden(secret, shown) for shown, secret in parts))


def _hidden(secret: str, before: str = "", after: str = "") -> Redacted:
    return Redacted(before + HIDDEN + after, (secret,)) if secret else Redacted(before + after)


def _joined(*parts: Redacted | None) -> Redacted | None:
    known = [part for part in parts if part is not None]
    if len(known) < len(parts):
        return None
    return Redacted("".join(part.shown for part in known), tuple(each for part in known for each in part.secrets))
