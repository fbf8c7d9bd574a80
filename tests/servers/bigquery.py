"""A stand-in for BigQuery's REST interface. ZetaSQL, Google's own analyzer, resolves and evaluates each query."""

import base64
import importlib.util
import json
import os
import re
import threading
import time
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import cache
from unittest import mock
from urllib.parse import parse_qsl, unquote, urlsplit

import pyarrow as pa

from tests.servers import web
from tests.servers.databases import Database
from tests.servers.process import Absent

_REST_NAMES = {"INT64": "INTEGER", "DOUBLE": "FLOAT", "BOOL": "BOOLEAN", "STRUCT": "RECORD"}
_TABLE = r"`(\w+)`\.`(\w+)`\.`([^`]+)`( AS \w+)?( FOR SYSTEM_TIME AS OF TIMESTAMP_MICROS\((\d+)\))?"
_PAGE = 1000
_QUIET = {"NO_GCE_CHECK": "true", "GOOGLE_SDK_EXPERIMENTAL_PYTHON_REGIONAL_ACCESS_BOUNDARY_LOOKUP_ENABLED": "false"}


class BigQuery(Database):
    """`jobs` holds each job that was sent. A query that contains `slow` runs until it is cancelled."""

    scheme, mark, token = "bigquery", "`", "n0t-shown"
    type_names = {  # noqa: RUF012
        **dict.fromkeys(("string", "null"), "STRING"),
        **dict.fromkeys(("float", "double"), "FLOAT64"),
        **dict(binary="BYTES", time64="TIME", timestamp="DATETIME", zoned="TIMESTAMP"),  # noqa: C408
    }

    def __init__(self, port):
        self.port, self.jobs, self.lock = port, {}, threading.Lock()
        self.versions, self.described = {}, {}  # for each table: (time, contents) pairs, and more of its description
        self.slow, self.forbidden = None, set()

    @property
    def url(self):
        return f"bigquery://shop/dq?access_token={self.token}&api_endpoint=http://127.0.0.1:{self.port}"

    def run(self, *statements):
        return [self.evaluate(each)[1] for each in statements][-1]

    def define(self, name, query, **described):
        """Gives a table a new version, which has the rows of a query."""
        with self.lock:
            contents = _zetasql().evaluate(query, {})
        self.versions.setdefault(name, []).append((time.time_ns() // 1000, contents))
        self.described[name] = {"schema": {"fields": _fields(contents)}} | described
        return f"{self.url}#{name}"

    def load(self, name, table, primary_key=()):
        values = ([self.literal(value, column.type) for value in column.to_pylist()] for column in table.columns)
        rows = ", ".join(f"STRUCT({', '.join(row)})" for row in zip(*values, strict=True))
        query = f"SELECT * FROM UNNEST(ARRAY<{self.type_name(pa.struct(table.schema))}>[{rows}])"
        self.define(
            name, query, **{"tableConstraints": {"primaryKey": {"columns": primary_key}}} if primary_key else {}
        )
        for column, field in zip(self.described[name]["schema"]["fields"], table.schema, strict=True):
            if pa.types.is_decimal(field.type):
                column |= {"precision": field.type.precision, "scale": field.type.scale}
        return f"{self.url}#{name}"

    def type_name(self, type, is_key=False):
        if pa.types.is_struct(type):
            return f"STRUCT<{', '.join(f'{self.quote(field.name)} {self.type_name(field.type)}' for field in type)}>"
        if pa.types.is_nested(type):
            return f"ARRAY<{self.type_name(type.value_type)}>"
        if pa.types.is_decimal(type):
            return "NUMERIC" if type.scale <= 9 and type.precision - type.scale <= 29 else "BIGNUMERIC"
        if pa.types.is_integer(type):
            return "NUMERIC" if type == pa.uint64() else "INT64"
        return super().type_name(type)

    def quote(self, name):
        return "`" + name.replace("\\", "\\\\").replace("`", "\\`").replace("\n", "\\n") + "`"

    def literal(self, value, type):
        match value:
            case str():
                return json.dumps(value, ensure_ascii=False)
            case bytes():
                return f"FROM_HEX('{value.hex()}')"
            case dict():
                return f"STRUCT({', '.join(self.literal(value[field.name], field.type) for field in type)})"
            case list():
                return f"{self.type_name(type)}[{', '.join(self.literal(item, type.value_type) for item in value)}]"
        text = f"{value:f}" if isinstance(value, Decimal) else str(value)
        return f"CAST({'NULL' if value is None else repr(text)} AS {self.type_name(type)})"

    def evaluate(self, sql):
        """The columns and rows of a query, as the REST interface writes them."""
        tables = {}

        def version(found):
            known = self.versions.get(found[3], ()) if found.group(1, 2) == ("shop", "dq") else ()
            if found[3] in self.forbidden:
                raise Refused(
                    403, "accessDenied", f"Access Denied: Table shop:dq.{found[3]}: no permission to query it"
                )
            if not (earlier := [each for each in known if not found[6] or each[0] <= int(found[6])]):
                raise Refused(404, "notFound", f"Not found: Table {found[1]}:{found[2]}.{found[3]}")
            made, contents = earlier[-1]
            tables[f"version_{made}"] = contents
            return f"version_{made}{found[4] or ''}"

        with self.lock:
            result = _zetasql().evaluate(re.sub(_TABLE, version, sql), tables)
        columns = result.prepared.columns
        rows = [zip(row.cell, columns, strict=True) for row in result.content.table_data.row]
        return _fields(result), [{"f": [{"v": _value(cell, column.type)} for cell, column in row]} for row in rows]


class Refused(Exception):
    """An HTTP status, BigQuery's word for the reason, and a message."""


class _ZetaSql:
    """The library is WebAssembly, which compiles in half the time if it is not optimised."""

    def __init__(self):
        import wasmtime
        from zetasql import api, core, types
        from zetasql.core.local_service import local_service_pb2

        compiling = wasmtime.Config()
        compiling.cache, compiling.cranelift_opt_level = True, "none"
        with mock.patch("zetasql.core.wasm_client.Config", lambda: compiling):
            self.service = core.ZetaSqlLocalService.get_instance()
        language = types.LanguageOptions.maximum_features()
        language.product_mode = types.ProductMode.PRODUCT_EXTERNAL
        language.enabled_language_features.append(types.LanguageFeature.FEATURE_COLLATION_SUPPORT)
        functions = types.ZetaSQLBuiltinFunctionOptions(language_options=language)
        self.functions = api.CatalogBuilder("c").with_builtin_functions(functions).build().to_proto()
        self.options = types.AnalyzerOptions(language_options=language, default_timezone="UTC").to_proto()
        self.messages, self.error, self.catalogs = local_service_pb2, core.ServerError, {}

    def evaluate(self, sql, tables):
        """`tables` has, for each name, the result of an earlier query."""
        request = self.messages.EvaluateQueryRequest(
            sql=sql, options=self.options, registered_catalog_id=self.catalog(tables)
        )
        return self.call("EvaluateQuery", request, self.messages.EvaluateQueryResponse)

    def catalog(self, tables):
        """Each set of tables is registered once, since parsing their rows takes far longer than a query."""
        if (key := frozenset(tables)) not in self.catalogs:
            request = self.messages.RegisterCatalogRequest(simple_catalog=self.functions)
            for name, result in tables.items():
                columns = [{"name": each.name, "type": each.type} for each in result.prepared.columns]
                request.simple_catalog.table.add(name=name, column=columns)
                request.table_content[name].CopyFrom(result.content)
            self.catalogs[key] = self.call("RegisterCatalog", request, self.messages.RegisterResponse).registered_id
        return self.catalogs[key]

    def call(self, name, request, response):
        try:
            return self.service.wasm_client.call_grpc_func(f"ZetaSqlLocalService_{name}", request, response)
        except self.error as error:
            raise Refused(400, "invalidQuery", str(error)) from None


_zetasql = cache(_ZetaSql)


def _fields(result):
    return [_field(column.name or f"f{i}_", column.type) for i, column in enumerate(result.prepared.columns)]


def _field(name, type):
    kind = type.DESCRIPTOR.fields_by_name["type_kind"].enum_type.values_by_number[type.type_kind].name[len("TYPE_") :]
    if kind == "ARRAY":
        return _field(name, type.array_type.element_type) | {"mode": "REPEATED"}
    fields = [
        _field(each.field_name or f"_field_{i}", each.field_type) for i, each in enumerate(type.struct_type.field)
    ]
    return {"name": name, "type": _REST_NAMES.get(kind, kind), "mode": "NULLABLE", "fields": fields}


def _value(cell, type):
    if not (kind := cell.WhichOneof("value")):
        return [] if type.HasField("array_type") else None
    value = getattr(cell, kind)
    match kind.removesuffix("_value"):
        case "array":
            return [{"v": _value(each, type.array_type.element_type)} for each in value.element]
        case "struct":
            members = zip(value.field, type.struct_type.field, strict=True)
            return {"f": [{"v": _value(each, member.field_type)} for each, member in members]}
        case "numeric" | "bignumeric" as name:
            digits, scale = int.from_bytes(value, "little", signed=True), 9 if name == "numeric" else 38
            return re.sub(r"\.?0*$", "", f"{Decimal(f'{digits}E-{scale}'):f}") or "0"
        case "bytes":
            return base64.b64encode(value).decode()
        case "date":
            return str(date(1970, 1, 1) + timedelta(value))
        case "datetime":
            parts = _bit_fields(value.bit_field_datetime_seconds, 14, 4, 5, 5, 6, 6)
            return datetime(*parts, value.nanos // 1000).isoformat()
        case "time":
            *parts, nanos = _bit_fields(value, 5, 6, 6, 30)
            return datetime(1, 1, 1, *parts, nanos // 1000, UTC).time().isoformat()
        case "timestamp":
            return str(value.seconds * 10**6 + value.nanos // 1000)
        case "bool":
            return str(value).lower()
    return str(value)


def _bit_fields(packed, *widths):
    return [packed >> sum(widths[i + 1 :]) & (1 << width) - 1 for i, width in enumerate(widths)]


class Handler(web.Handler):
    def respond(self):
        service, url = self.server.service, urlsplit(self.path)
        path, body = [unquote(part) for part in url.path.split("/")], self.body()
        try:
            if url.path == "/token":
                reply = {"access_token": service.token, "expires_in": 3600}
            elif self.headers["Authorization"] != f"Bearer {service.token}":
                raise Refused(401, "authError", "Request had invalid authentication credentials.")
            else:
                reply = self.reply(service, path[5:], dict(parse_qsl(url.query)), json.loads(body or "{}"))
            self.answer(200, json.dumps(reply).encode())
        except Refused as refusal:
            status, reason, message = refusal.args
            error = {"code": status, "message": message, "errors": [{"reason": reason, "message": message}]}
            self.answer(status, json.dumps({"error": error}).encode())

    do_GET = do_POST = respond

    def reply(self, service, path, options, body):
        match path:
            case ["jobs"]:
                return self.start(service, body)
            case ["jobs", name, *cancel] if name in service.jobs:
                job = service.jobs[name]["job"]
                if cancel:
                    job["status"] = {"state": "DONE", "errorResult": {"reason": "stopped", "message": "Job cancelled"}}
                return {"job": job} if cancel else job
            case ["queries", name]:
                found, start = service.jobs[name], int(options.get("pageToken", 0))
                if found["job"]["status"]["state"] != "DONE":
                    time.sleep(0.05)
                    return {"jobReference": found["job"]["jobReference"], "jobComplete": False}
                end = start + min(int(options.get("maxResults", _PAGE)), _PAGE)
                page = {"rows": found["rows"][start:end]} | (
                    {"pageToken": str(end)} if end < len(found["rows"]) else {}
                )
                whole = {"schema": {"fields": found["fields"]}, "totalRows": str(len(found["rows"]))}
                return {"jobReference": found["job"]["jobReference"], "jobComplete": True} | whole | page
            case ["datasets", "dq", "tables"]:
                return {"tables": [self.table(service, name) for name in service.versions]}
            case ["datasets", "dq", "tables", name] if name in service.versions:
                return self.table(service, name)
        raise Refused(404, "notFound", f"Not found: {'/'.join(path)}")

    def table(self, service, name):
        reference = {"projectId": "shop", "datasetId": "dq", "tableId": name}
        return {"tableReference": reference, "type": "TABLE"} | service.described[name]

    def start(self, service, job):
        sql, reference = job["configuration"]["query"]["query"], job["jobReference"]
        found = service.jobs[reference["jobId"]] = {"job": job, "sql": sql, "fields": [], "rows": []}
        job["status"], is_script = {"state": "DONE"}, "; DROP " in sql
        if job["configuration"].get("dryRun"):
            described = {"statementType": "SCRIPT"} if is_script else {"schema": {"fields": service.evaluate(sql)[0]}}
            return job | {"statistics": {"query": {"statementType": "SELECT"} | described}}
        assert not is_script, "BigQuery would have run these statements"
        try:
            found["fields"], found["rows"] = service.evaluate(sql)
        except Refused as refusal:
            error = {"reason": refusal.args[1], "message": refusal.args[2]}
            job["status"] |= {"errorResult": error, "errors": [error]}
        if service.slow and service.slow in sql:
            job["status"] = {"state": "RUNNING"}
        job["configuration"]["query"]["destinationTable"] = {"projectId": "shop", "datasetId": "_r", "tableId": "r"}
        return job


@contextmanager
def bigquery():
    if not importlib.util.find_spec("zetasql"):
        raise Absent("zetasql is not installed")
    with mock.patch.dict(os.environ, _QUIET), web.serving(Handler, None, "http") as server:
        server.service = BigQuery(server.server_port)
        yield server.service
