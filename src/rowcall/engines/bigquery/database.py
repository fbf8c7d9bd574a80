"""BigQuery, through its makers' client."""

import base64
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import Any

from rowcall.base.errors import SourceError, require
from rowcall.engines.bigquery.dialect import BigQueryDialect
from rowcall.engines.warehouse import Warehouse, connection_failure
from rowcall.plan import types
from rowcall.sources.databases.base import (
    APPLICATION,
    BATCH_BYTES,
    LABEL,
    Batch,
    Field,
    Name,
    Relation,
    StatementRefused,
    arrow_batch,
    number_type,
)
from rowcall.sources.databases.catalog import Key
from rowcall.sources.databases.tls import is_on
from rowcall.sources.source import Source

# Whatever is not here, such as JSON, a geography, an array or a struct, is text.
_TYPES = {
    "INTEGER": types.BIGINT, "FLOAT": types.DOUBLE, "BOOLEAN": types.BOOLEAN, "BYTES": types.BINARY, "DATE": types.DATE,
    "TIME": types.TIME, "DATETIME": types.TIMESTAMP, "TIMESTAMP": types.ZONED_TIMESTAMP,
    "NUMERIC": types.decimal(38, 9),
}  # fmt: skip
_OPTIONS = (
    "location", "billing_project_id", "maximum_bytes_billed", "priority", "labels", "use_query_cache", "api_endpoint",
    "credentials_path", "credentials_base64", "access_token", "arraysize", "list_tables_page_size",
)  # fmt: skip
_SCOPES = ("https://www.googleapis.com/auth/cloud-platform", "https://www.googleapis.com/auth/drive.readonly")
_PATIENCE = 60  # the seconds for which a request is tried again
_ALIAS = "rc_source"  # a table's name would hide a column that has the same name


class BigQuery(Warehouse):
    dialect = BigQueryDialect()
    unnamed_column = r"f\d+_"

    def open(self) -> None:
        self.library, options = require("google.cloud.bigquery", "bigquery"), self.address.options
        self.errors = require("google.api_core.exceptions", "bigquery")
        self.refuse_other_options(_OPTIONS)
        self.credentials, project = self._login()
        self.project = self.address.host or project
        if not self.project:
            raise SourceError(f"{self.address.shown} needs a project, as in bigquery://PROJECT/DATASET")
        self.endpoint = options.get("api_endpoint") or os.environ.get("BIGQUERY_EMULATOR_HOST")
        self.client = self.library.Client(
            options.get("billing_project_id") or self.project,
            self.credentials,
            location=options.get("location"),
            client_options={"api_endpoint": self.endpoint},
            default_query_job_config=self._job_settings(),
        )
        self.patience = {
            "retry": self.library.DEFAULT_RETRY.with_deadline(min(self.address.timeout or _PATIENCE, _PATIENCE))
        }
        self.job: Any = None
        self.tables: dict[Name, Any] = {}

    def _login(self) -> tuple[Any, str | None]:
        """The credentials, and the project that they belong to."""
        options = self.address.options
        if "access_token" in options:
            return require("google.oauth2.credentials", "bigquery").Credentials(options["access_token"]), None
        if options.keys().isdisjoint(["credentials_path", "credentials_base64"]):
            return require("google.auth", "bigquery").default(_SCOPES)  # type: ignore[no-any-return]
        keys = require("google.oauth2.service_account", "bigquery").Credentials
        if path := options.get("credentials_path"):
            found = keys.from_service_account_file(os.path.expanduser(path), scopes=_SCOPES)
        else:
            found = keys.from_service_account_info(
                json.loads(base64.b64decode(options["credentials_base64"])), scopes=_SCOPES
            )
        return found, found.project_id

    def _job_settings(self) -> Any:
        options = self.address.options
        labels = dict(re.findall(r"([^\s:,]+)\s*:\s*([^\s,]*)", options.get("labels", "")))
        settings = self.library.QueryJobConfig(labels={"application": APPLICATION} | labels)
        settings.use_query_cache = is_on(options.get("use_query_cache", "true"))
        settings.priority = options.get("priority", "INTERACTIVE")
        if self.address.database:
            settings.default_dataset = self._dataset(None)
        if self.address.timeout:
            settings.job_timeout_ms = self.server_timeout * 1000
        if "maximum_bytes_billed" in options:
            settings.maximum_bytes_billed = int(options["maximum_bytes_billed"])
        return settings

    def close(self) -> None:
        with suppress(Exception):
            self.client.close()

    def cancel(self) -> None:
        self.job.cancel(retry=None, timeout=5)

    def reason(self, error: Exception) -> str:
        error = getattr(error, "cause", None) or error  # the last failure, after the retries
        if type(error).__name__ == "RefreshError":
            return "the login was refused: the token or key is wrong, or has expired"
        if isinstance(error, self.errors.GoogleAPICallError):
            return str(error.errors[0].get("message", error.message) if error.errors else error.message)
        return connection_failure(error) if type(error).__module__.startswith("requests") else super().reason(error)

    def is_statement_error(self, error: Exception) -> bool:
        reasons = [each.get("reason") for each in getattr(error, "errors", ())]
        return isinstance(error, self.errors.NotFound) or "invalidQuery" in reasons

    def _result(self, sql: str) -> Any:
        """A job that fails is not run again, since each one is billed."""
        if ";" in sql:
            self._described(sql)
        self.job = self.client.query(LABEL + sql, job_retry=None, **self.patience)
        if self.stopped:  # before the job had a name
            self.cancel()
        return self.job.result(job_retry=None, **self.patience)

    def rows(self, sql: str) -> Sequence[Sequence[Any]]:
        return [row.values() for row in self._result(sql)]

    def batches(self, relation: Relation, fields: Sequence[Field], clauses: str = "") -> Iterator[Batch]:
        """Large results come through the Storage Read API, if the user may use it."""
        rows = self._result(self.copy_query(relation, fields, clauses))
        storage = require("google.cloud.bigquery_storage", "bigquery").BigQueryReadClient
        parts = rows.to_arrow_iterable(None if self.endpoint else storage(credentials=self.credentials))
        try:
            first = next(parts, None)
        except self.errors.PermissionDenied:
            parts = self.job.result(job_retry=None, **self.patience).to_arrow_iterable()
            first = next(parts, None)
        for table in _gathered(chain([first] if first else [], parts)):
            yield arrow_batch(table, fields)

    def _dataset(self, schema: str | None) -> Any:
        if not (name := schema or self.address.database):
            raise self.errors.NotFound("the dataset is not named: write bigquery://PROJECT/DATASET, or #DATASET.TABLE")
        project, _, dataset = name.rpartition(".")
        return self.library.DatasetReference(project or self.project, dataset)

    def _table(self, table: Name) -> Any:
        """A table's description, which costs no query."""
        if table not in self.tables:
            self.tables[table] = self.client.get_table(self._dataset(table[0]).table(table[1]), **self.patience)
        return self.tables[table]

    def qualified(self, table: Name) -> str:
        dataset = self._dataset(table[0])
        return ".".join(map(self.quote, [dataset.project, dataset.dataset_id, table[1]])) + f" AS {_ALIAS}"

    def relation(self, source: Source) -> Relation:
        found = super().relation(source)
        return found if found.table else found._replace(sql=found.sql.removesuffix("q") + _ALIAS)

    def listed_tables(self, schema: str | None, views: bool) -> list[str]:
        """Reading a table takes no right to list its dataset."""
        with suppress(*[self.errors.Forbidden] * views):
            found = self.client.list_tables(self._dataset(schema), **self.patience)
            return [table.table_id for table in found if views or "VIEW" not in table.table_type]
        return []

    def keys(self, table: Name) -> list[Key]:
        if not (declared := self._table(table).table_constraints):
            return []
        keys = [Key("PRIMARY KEY", tuple(declared.primary_key.columns))] if declared.primary_key else []
        for key in declared.foreign_keys or ():
            parent, pairs = key.referenced_table, key.column_references
            schema = f"{parent.project}.{parent.dataset_id}"
            name = None if self._dataset(schema) == self._dataset(table[0]) else schema, parent.table_id
            own, theirs = zip(*((pair.referencing_column, pair.referenced_column) for pair in pairs), strict=True)
            keys.append(Key("FOREIGN KEY", own, name, theirs))
        return keys

    def not_null(self, table: Name) -> list[str]:
        return [column.name for column in self._table(table).schema if column.mode == "REQUIRED"]

    @cached_property
    def _now(self) -> int:
        [(now,)] = self.rows("SELECT UNIX_MICROS(CURRENT_TIMESTAMP())")
        return int(now)

    def as_of(self, table: Name) -> str | None:
        """Rows that were streamed in just now may be in no version yet. A row access policy forbids time travel."""
        described = self._table(table)
        if described.table_type != "TABLE" or described.streaming_buffer:
            return None
        clause = f"FOR SYSTEM_TIME AS OF TIMESTAMP_MICROS({self._now})"
        self._described(f"SELECT 1 FROM {self.qualified(table)} {clause}")
        return clause

    def _described(self, sql: str) -> Any:
        """The columns of a query, from a free dry run. BigQuery would run a script too, and that can write."""
        job = self.client.query(LABEL + sql, self.library.QueryJobConfig(dry_run=True), **self.patience)
        if job.statement_type != "SELECT":
            raise StatementRefused(self.address.shown, "expected one SELECT, but found several statements")
        return job.schema

    def fields(self, relation: Relation) -> list[Field]:
        with suppress(self.errors.NotFound):  # such as a wildcard table, or a view of INFORMATION_SCHEMA
            if relation.table:
                table = self._table(relation.table)
                return [self._field(column, table.table_type == "TABLE") for column in table.schema]
        return list(map(self._field, self._described(f"SELECT * FROM {relation.sql}")))

    def _field(self, column: Any, is_stored: bool = False) -> Field:
        name, native = column.name, "ARRAY" if column.mode == "REPEATED" else column.field_type
        if native == "STRING" and (not is_stored or column.to_api_repr().get("collation")):
            native = "COLLATED"
        if native.endswith("NUMERIC") and 0 < (column.precision or 0) <= 38:
            return Field(name, types.decimal(column.precision, column.scale or 0), native=native)
        if native != "BIGNUMERIC":
            return Field(name, _TYPES.get(native, types.TEXT), native=native)
        parts = (f"REGEXP_EXTRACT(CAST({self.quote(name)} AS STRING), r'{part}')" for part in (r"\d+", r"\.(\d+)"))
        probes = tuple(f"IFNULL(MAX(LENGTH({part})), 0)" for part in parts)
        return Field(name, types.decimal(38, 0), probes, number_type, native)

    def select_item(self, field: Field) -> str:
        """DuckDB cannot read Arrow's decimals of 256 bits."""
        column = super().select_item(field)
        return f"CAST({column} AS STRING)" if field.native == "BIGNUMERIC" else column


def _gathered(parts: Iterable[Any]) -> Iterator[Any]:
    """Small record batches, as tables of a few megabytes."""
    import pyarrow as pa

    waiting, size = [], 0
    for part in parts:
        waiting.append(part)
        size += part.nbytes
        if size > BATCH_BYTES:
            yield pa.Table.from_batches(waiting)
            waiting, size = [], 0
    if waiting:
        yield pa.Table.from_batches(waiting)
