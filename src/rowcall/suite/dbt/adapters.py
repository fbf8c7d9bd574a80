"""Turns the target of a dbt profile into a connection."""

import base64
import json
import os
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple
from urllib.parse import quote

from rowcall.base.errors import SuiteError
from rowcall.base.secrets import is_secret_name
from rowcall.base.wording import listing, show
from rowcall.suite.dbt.profile import Target
from rowcall.suite.dbt.settings import is_true

_ENV_VAR = re.compile(
    r"""\{\{-?\s*env_var\(\s*['"]([A-Za-z_]\w*)['"]\s*(?:,\s*(?:'([^'{}]*)'|"([^"{}]*)"|(\d+))\s*)?\)"""
    r"\s*(?:\|\s*(?:int|string|as_number|as_text|as_bool|as_native)\s*)?-?\}\}"
)
# The settings of DuckDB that change no answer.
_HARMLESS = r"memory_limit|max_memory|threads|(max_)?temp_directory(_size)?|preserve_insertion_order|enable_.*|s3_.*"


class Adapter(NamedTuple):
    """Each text lists a key of the profile, with the other names that dbt takes for it."""

    scheme: str
    host: str = "host"
    path: tuple[str, ...] = ()
    password: str = "password pass"
    same: str = ""  # the keys that the URL has as options of the same name
    renamed: Mapping[str, str] = {}  # further options of the URL
    refused: Mapping[str, str] = {}  # for each key, a pattern of the values that rowcall can honour
    name_parts: int = 2  # of a table's name
    fold: Callable[[str], str] = str  # what the database does to a name that has no quotes
    text_type: str | None = None  # what dbt casts text to


_MYSQL = Adapter("mysql", "server host", ("schema database",), same="unix_socket charset", refused={"collation": ""})
_ADAPTERS = {
    "bigquery": Adapter(
        "bigquery", "project database", ("dataset schema",), "", "location maximum_bytes_billed",
        {"billing_project_id": "execution_project", "credentials_path": "keyfile", "access_token": "token"},
        {"impersonate_service_account": "", "refresh_token": ""}, 3, text_type="string",
    ),
    "clickhouse": Adapter(
        "clickhouse", path=("schema",), same="secure verify client_cert client_cert_key",
        refused={"driver": "http", "port": "(?!9000$|9440$).*", "custom_settings": ""},
    ),
    "databricks": Adapter(
        "databricks", password="token", same="http_path schema client_id client_secret",
        renamed={"catalog": "catalog database"}, refused={"session_properties": ""}, name_parts=3, text_type="string",
    ),
    "duckdb": Adapter("duckdb", "path", name_parts=3, text_type="text"),
    "mariadb": _MYSQL._replace(scheme="mariadb"),
    "mysql": _MYSQL,
    "oracle": Adapter(
        "oracle+oracledb", same="protocol", renamed={"service_name": "service database"},
        refused={"tns_name": "", "connection_string": ""}, fold=str.upper,
    ),
    "postgres": Adapter(
        "postgresql", path=("dbname database",), same="sslmode sslcert sslkey sslrootcert connect_timeout",
        fold=str.lower, text_type="text",
    ),
    "snowflake": Adapter(
        "snowflake", "host account", ("database", "schema"), "password",
        "account warehouse role authenticator token private_key protocol proxy_host proxy_port",
        {"private_key_file": "private_key_path", "private_key_file_pwd": "private_key_passphrase"},
        {"oauth_client_id": ""}, 3, str.upper, "text",
    ),
    "spark": Adapter(
        "impala", path=("schema",), same="use_ssl kerberos_service_name",
        refused={"method": "thrift", "auth": "(?i)none|ldap|custom", "server_side_parameters": ""}, text_type="string",
    ),
    "sqlite": Adapter("sqlite"),
    "sqlserver": Adapter(
        "mssql+mssqlpython", "server host", ("database",), "password PWD pass",
        refused={"authentication": "(?i)sql", "windows_login": "(?i)false"},
    ),
    "trino": Adapter(
        "trino", path=("database catalog", "schema"), same="http_scheme session_properties http_headers roles",
        renamed={"access_token": "jwt_token", "verify": "cert", "cert": "client_certificate",
                 "key": "client_private_key"},
        refused={"method": "none|ldap|jwt|certificate", "impersonation_user": ""}, name_parts=3, fold=str.lower,
        text_type="varchar",
    ),
}  # fmt: skip


def adapter_of(target: Target) -> Adapter:
    if (name := str(target.get("type"))) not in _ADAPTERS:
        known = listing(_ADAPTERS, "and", len(_ADAPTERS))
        raise SuiteError(f"{target} has the type {show(name)}, which rowcall cannot connect to. It knows {known}")
    adapter = _ADAPTERS[name]
    for key, allowed in adapter.refused.items():
        if (value := target.get(key)) and not re.fullmatch(allowed, str(value)):
            raise SuiteError(f'rowcall cannot connect with the "{key}" of {target}. Add a target that does without it')
    for setting in target.keys.get("settings") or ():
        if not re.fullmatch(_HARMLESS, str(setting)):
            raise SuiteError(f"{target} sets {setting}, which could change a test's answer. rowcall cannot set it")
    return adapter


class Connector:
    """Makes the options of a connection, with the profile's values in them."""

    def __init__(self, target: Target, folder: str) -> None:
        self.target, self.folder, self.adapter = target, folder, adapter_of(target)

    def options(self) -> dict[str, str]:
        adapter = self.adapter
        if adapter.scheme in ("duckdb", "sqlite"):
            return {"url": f"{adapter.scheme}:///{self._database_file()}"}
        if not (host := self.text(adapter.host, in_url=True)) and adapter.scheme not in ("bigquery", "clickhouse"):
            raise SuiteError(f'{self.target} needs "{adapter.host.split()[0]}"')
        host = f"[{host.replace('%3A', ':')}]" if host.count("%3A") > 1 else host.replace("%3A", ":")
        port = self.text("port", in_url=True) or {"impala": "10001"}.get(adapter.scheme)
        path = "/".join(filter(None, (self.text(keys, in_url=True) for keys in adapter.path)))
        keys = {key: key for key in adapter.same.split()} | dict(adapter.renamed)
        options = {name: self.text(key, in_url=True) for name, key in keys.items()} | self._further_options()
        query = "&".join(f"{name}={value}" for name, value in options.items() if value)
        url = f"{adapter.scheme}://{host}{f':{port}' if port else ''}/{path}{f'?{query}' if query else ''}"
        login = {"user": self.text("user username UID"), "password": self.text(adapter.password)}
        return {"url": url} | {key: value for key, value in login.items() if value}

    def text(self, keys: str, in_url: bool = False) -> str:
        value = self.target.get(keys)
        value = "" if value is None else json.dumps(value, default=str) if isinstance(value, Mapping) else str(value)
        if keys == "keyfile_json" and value:
            value = base64.b64encode(value.encode()).decode()
        return quote(value, safe="") if in_url else value

    def place(self, path: str) -> str:
        """dbt takes a relative path from the folder that it is run in, which is usually the project's."""
        return os.path.join(self.folder, os.path.expanduser(path))

    def _database_file(self) -> str:
        files = self.target.get("schemas_and_paths")
        path = str((files.get("main") if isinstance(files, Mapping) else self.target.get("path")) or "")
        if not path or re.match(r":memory:|\w{2,}:", path):
            raise SuiteError(f"{self.target} needs the path of a local database file, which rowcall can open after dbt")
        return self.place(path)

    def _further_options(self) -> dict[str, str]:
        match self.adapter.scheme:
            case "postgresql":
                settings = {key: self.target.get(key) for key in ("role", "search_path")}
                spaced = {key: re.sub(r"([ \\])", r"\\\1", str(value)) for key, value in settings.items() if value}
                return {"options": quote(" ".join(f"-c {key}={value}" for key, value in spaced.items()), safe="")}
            case "bigquery":
                return {"credentials_base64": self.text("keyfile_json", in_url=True)}
            case "impala":
                return {"auth_mechanism": "PLAIN"}
            case "mssql+mssqlpython":
                encrypts = self.target.get("encrypt") is None or is_true(self.target.get("encrypt"))
                trusts = is_true(self.target.get("trust_cert TrustServerCertificate"))
                return {"Encrypt": "yes" if encrypts else "no", "TrustServerCertificate": "yes" if trusts else "no"}
        return {}


class FileConnector(Connector):
    """Makes options for a `rowcall.yaml` in the folder `output`. A variable stays one, and so does each secret."""

    def __init__(self, target: Target, folder: str, output: str) -> None:
        super().__init__(target, folder)
        self.output = output
        self.new_variables: dict[str, str] = {}  # for each, the key of the profile whose value it needs

    def text(self, keys: str, in_url: bool = False) -> str:
        if not (key := self.target.key_of(keys)):
            return ""
        written = str(self.target.keys[key])
        is_secret = is_secret_name(key) or key in ("pass", "keyfile_json", "http_headers")
        is_secret = is_secret and key != "private_key_path"
        literal, whole = _ENV_VAR.sub("", written), _ENV_VAR.fullmatch(written)
        is_worked_out = "{" in literal
        if (is_secret and not whole) or (is_worked_out and "DBT_ENV_SECRET_" in written):
            name = "ROWCALL_PASSWORD" if keys == self.adapter.password else f"ROWCALL_{key.upper()}"
            self.new_variables[name] = key
            return f"${{{name}}}"
        if is_worked_out:
            return super().text(keys, in_url).replace("${", "$${")
        pieces, at = [], 0
        for found in _ENV_VAR.finditer(written):
            default = None if is_secret else next((each for each in found.groups()[1:] if each is not None), None)
            pieces += [quote(written[at : found.start()], safe="") if in_url else written[at : found.start()]]
            pieces += [f"${{{found[1]}}}" if default is None else f"${{{found[1]}:-{default}}}"]
            at = found.end()
        return "".join(pieces) + (quote(written[at:], safe="") if in_url else written[at:])

    def place(self, path: str) -> str:
        return path if os.path.isabs(path) else os.path.relpath(super().place(path), self.output)
