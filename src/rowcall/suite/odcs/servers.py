"""Where a contract's `servers` say that its data is."""

import os
import re
from urllib.parse import quote

from rowcall.base.errors import SuiteError
from rowcall.base.options import refuse_unknown
from rowcall.base.wording import listing, show
from rowcall.sources import storage
from rowcall.sources.source import Source
from rowcall.suite.odcs.model import Section, list_of, text_of
from rowcall.suite.odcs.variables import filled

_OBJECT = re.compile(r"\$?\{(object|model|table)\}")
_FILE_TYPES = ("local", "s3", "gcs", "azure")
_SYNONYMS = {"postgresql": "postgres", "mariadb": "mysql", "mssql": "sqlserver"}
# For each type of database, its URL with the server's keys in braces. `address` is the host with any port.
_URLS = {
    "postgres": "postgresql://{address}/{database}",
    "mysql": "mysql://{address}/{database}",
    "clickhouse": "clickhouse://{address}/{database}",
    "trino": "trino://{address}/{catalog}/{schema}",
    "snowflake": "snowflake://{account}/{database}/{schema}",
    "bigquery": "bigquery://{project}/{dataset}",
    "databricks": "databricks://{address}?catalog={catalog}&schema={schema}",
    "hive": "jdbc:hive2://{address}/{database}",
    "impala": "impala://{address}/{database}",
    "sqlserver": "mssql+mssqlpython://{address}/{database}",
    "oracle": "oracle+oracledb://{address}/?service_name={serviceName}",
    "db2": "db2+ibm_db://{address}/{database}",
}


class Server:
    """One item of `servers`. Its variables are filled in only as they are needed, so those of others may be unset."""

    def __init__(self, keys: Section, folder: str) -> None:
        self.keys, self.folder = keys, folder
        type = (text_of(keys, "type") or "").lower()
        self.type, self.name = _SYNONYMS.get(type, type), text_of(keys, "server") or text_of(keys, "id") or type

    @property
    def is_local(self) -> bool:
        """Whether reading it contacts no other machine."""
        return self.type in ("local", "duckdb") and not re.search("://|^jdbc:|^md:", self._text(self._path_key))

    def source(self, table: str) -> Source:
        """The data of the object that has that physical name."""
        if self.type in _FILE_TYPES:
            return self._files(table)
        if self.type == "duckdb":
            path, folder = self._located(self._required("database"))
            options = {"url": f"duckdb:///{path}"}
        elif self.type in _URLS:
            options, folder = {"url": self._url(), **self._login()}, ""
        else:
            raise self._error(f"has the type {show(self.type)}, which rowcall cannot read. Name the data with --data")
        schema = "{schema}" not in _URLS.get(self.type, "") and self._text("schema")
        return Source.from_option({**options, "table": f"{schema}.{table}" if schema else table}, folder)

    @property
    def _path_key(self) -> str:
        return {"local": "path", "duckdb": "database"}.get(self.type, "location")

    def _files(self, table: str) -> Source:
        path, folder = _OBJECT.sub(lambda _: table, self._required(self._path_key)), ""
        if self.is_local:
            path, folder = self._located(path)
        elif "://" not in path:
            raise self._error(f'needs a URL as its "{self._path_key}", not {show(path)}')
        endpoint = self._text("endpointUrl").rstrip("/")
        used = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL") or ""
        if endpoint and endpoint != used.rstrip("/"):
            raise self._error('has an "endpointUrl": set AWS_ENDPOINT_URL_S3 to it, so that it may be sent your keys')
        options = {key: self._text(key) for key in ("format", "delimiter", "encoding")}
        options["format"] = options["format"].lower()
        if options["delimiter"] in ("new_line", "array"):  # how JSON is laid out, which the reader sees for itself
            del options["delimiter"]
        return Source.from_option({"path": path, **{key: value for key, value in options.items() if value}}, folder)

    def _located(self, path: str) -> tuple[str, str]:
        """The path, and the folder that it starts from: the contract's, or else the working folder."""
        if os.path.isabs(path) or os.path.realpath(self.folder) == os.path.realpath("") or not storage.find(path):
            return path, self.folder
        if storage.find(beside := os.path.join(self.folder, path)) and os.path.abspath(beside) != os.path.abspath(path):
            raise self._error(f"could mean {path} or {beside}, since both exist. Name one with --data")
        return path, ""

    def _url(self) -> str:
        def part(match: re.Match[str]) -> str:
            return self._address() if match[1] == "address" else quote(self._required(match[1]), safe="")

        url = re.sub(r"\{(\w+)\}", part, _URLS[self.type])
        warehouse = self.type == "snowflake" and self._text("warehouse")
        return f"{url}?warehouse={quote(warehouse, safe='')}" if warehouse else url

    def _address(self) -> str:
        if self.type == "databricks" and not self._text("host"):  # Databricks' own settings have it
            return ""
        host, port = self._required("host").removeprefix("https://").rstrip("/"), self._text("port")
        address = f"{host}:{port}" if port else host
        if not re.fullmatch(r"([\w.-]+|\[[0-9A-Fa-f:]+\])(:[0-9]{1,5})?", address):
            raise self._error('needs a plain name or address as its "host", and a number as its "port"')
        return address

    def _login(self) -> dict[str, str]:
        """A contract holds no login. These variables are the ones that datacontract-cli reads."""
        names = {"user": "USERNAME", "password": "PASSWORD"}
        login = {key: os.environ.get(f"DATACONTRACT_{self.type.upper()}_{name}") for key, name in names.items()}
        return {key: value for key, value in login.items() if value}

    def _text(self, key: str) -> str:
        return filled(text_of(self.keys, key) or "", self.keys)

    def _required(self, key: str) -> str:
        if not (value := self._text(key)):
            raise self._error(f'needs a "{key}"')
        return value

    def _error(self, problem: str) -> SuiteError:
        return SuiteError(f"the contract's server {show(self.name)} {problem}", self.keys)


class Servers:
    def __init__(self, contract: Section, folder: str) -> None:
        self.contract, self.folder = contract, folder

    @property
    def _all(self) -> list[Server]:
        return [Server(each, self.folder) for each in list_of(self.contract, "servers")]

    def named(self, name: str) -> Server:
        if not (servers := self._all):
            raise SuiteError('the contract lists no "servers": name the data with --data')
        refuse_unknown([name], [each.name for each in servers], "server")
        first, *more = (each for each in servers if each.name == name)
        if more:
            raise SuiteError(f"the contract has several servers named {show(name)}")
        return first

    def default(self) -> Server | None:
        """The only server of the type `local`, or else the only DuckDB file. No other is read unless it is named."""
        for type in ("local", "duckdb"):
            if found := [each for each in self._all if each.type == type]:
                return found[0] if len(found) == 1 and found[0].is_local else None
        return None

    def why_no_data(self) -> str:
        if not (names := [each.name for each in self._all]):
            return 'the contract lists no "servers", so it names no source: pass --data'
        return f"say which data to check: pass --data, or --server with {listing(names, 'or')}"
