"""PostgreSQL: its URLs, and their options as libpq and the Java driver name them."""

import re
from urllib.parse import unquote_plus

from rowcall.base.options import FrozenMap
from rowcall.sources.database_urls import Address, parse_url
from rowcall.sources.databases.jdbc import without_login
from rowcall.sources.databases.tls import NOT_IN_JAVA, bare, is_on, refuse_unmet, unmet
from rowcall.sources.vendors import JdbcSession, Vendor

# JDBC's name for each option of libpq.
_OPTIONS = {
    "sslmode": "sslmode", "sslrootcert": "sslrootcert", "sslcert": "sslcert", "sslkey": "sslkey",
    "sslpassword": "sslpassword", "options": "options", "application_name": "ApplicationName",
    "connect_timeout": "connectTimeout", "channel_binding": "channelBinding", "gssencmode": "gssEncMode",
    "require_auth": "requireAuth", "sslnegotiation": "sslNegotiation",
}  # fmt: skip


def _parse_jdbc(rest: str) -> Address:
    address = parse_url(
        f"postgresql:{rest if rest.startswith('//') else '//localhost/' + rest.lstrip('/')}", unquote_plus
    )
    given = {name.lower(): value for name, value in address.options.items()}
    options = FrozenMap({name: given[java.lower()] for name, java in _OPTIONS.items() if java.lower() in given})
    if is_on(given.get("ssl")):
        options.setdefault("sslmode", "verify-full")
    if schema := given.get("currentschema"):
        setting = "-csearch_path=" + re.sub(r"([ \\])", r"\\\1", schema)
        options["options"] = f"{options.get('options', '')} {setting}".strip()
    met = ["ssl", "sslResponseTimeout", *_OPTIONS.values()]
    if given.get("sslfactory", "").endswith((".NonValidatingFactory", ".LibPQFactory")):
        met.append("sslfactory")
    return address.replace(options=options, unmet=unmet(address.options, met))


def _jdbc_url(address: Address, url: str, driver: str) -> str:
    """The Java driver ignores options that it does not know, so those about safety are refused here."""
    is_jdbc = url.lower().startswith("jdbc:")
    given = parse_url(url[5:]).options if is_jdbc and "://" in url else address.options
    names = {bare(name): java for own, java in _OPTIONS.items() for name in (own, java)}
    options = {names.get(bare(key), key): value for key, value in given.items()}
    if not is_jdbc:
        refuse_unmet(address, unmet(given, ["ssl", *_OPTIONS]), NOT_IN_JAVA)
        if options.get("sslmode") == "require" and "sslrootcert" in options:  # as libpq takes it
            options["sslmode"] = "verify-ca"
    return without_login("postgresql", address, options)


_TYPES = """
    SELECT attname, replace(format_type(atttypid, atttypmod), 'timestamp w', 'timestamp(6) w') FROM pg_attribute
    JOIN pg_class c ON c.oid = attrelid JOIN pg_namespace n ON n.oid = relnamespace
    WHERE attnum > 0 AND NOT attisdropped AND relname = {table}
    AND (nspname = {schema} OR {schema} = current_schema AND pg_table_is_visible(c.oid))
"""
VENDORS = [
    Vendor(
        "postgresql",
        aliases=("postgres",),
        client=f"{__name__}.database:Postgres",
        runs_one_statement=True,
        port=5432,
        environment={"host": "PGHOST", "port": "PGPORT", "database": "PGDATABASE"},
        jdbc_parsers={"postgresql": _parse_jdbc},
        jdbc_drivers=("org.postgresql.Driver",),
        jdbc_url=_jdbc_url,
        jdbc_session=JdbcSession("psycopg", "TEXT", "SET TRANSACTION READ ONLY; SET TIME ZONE 'UTC'"),
        type_dialect="postgres",
        types_query=_TYPES,
    )
]
