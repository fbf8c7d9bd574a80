"""Trino, with the catalogs `memory`, `tpch` and `iceberg`."""

import importlib.util
import math
from contextlib import contextmanager
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pyarrow as pa

from tests.servers.databases import Database
from tests.servers.process import Absent, free_port, program, running, scratch, tool_folder

# Anyone may do anything, except that `guest` may read no table called `private`.
RULES = """{"tables": [
    {"user": "guest", "table": "private", "privileges": []},
    {"privileges": ["SELECT", "INSERT", "DELETE", "UPDATE", "OWNERSHIP", "GRANT_SELECT"]}
]}"""


class Trino(Database):
    """It takes any user, with no password. `warehouse` is the folder that holds the Iceberg catalog's tables."""

    scheme = jdbc_scheme = "trino"
    database = "memory/default"

    def __init__(self, port, warehouse):
        self.port, self.warehouse = port, warehouse

    @property
    def url(self):
        return f"trino://{self.user}@127.0.0.1:{self.port}/{self.database}"

    @property
    def jdbc_url(self):
        return f"jdbc:trino://127.0.0.1:{self.port}/{self.database}?user={self.user}"

    def connect(self):
        from trino.dbapi import connect

        catalog, schema = self.database.split("/")
        return connect(host="127.0.0.1", port=self.port, user=self.user, catalog=catalog, schema=schema, timezone="UTC")

    def run(self, *statements):
        """The rows of the last statement. A statement ends only when its rows have been fetched."""
        with self.connect() as connection:
            return [list(map(tuple, connection.cursor().execute(each).fetchall())) for each in statements][-1]

    def load(self, name, table, primary_key=()):
        types = [self.type_name(field.type) for field in table.schema]
        columns = ", ".join(f"{self.quote(name)} {type}" for name, type in zip(table.column_names, types, strict=True))
        values = ([self.literal(value, column.type) for value in column.to_pylist()] for column in table.columns)
        rows = [f"ROW({', '.join(row)})" for row in zip(*values, strict=True)]
        quoted = self.quote(name)
        inserts = [f"INSERT INTO {quoted} VALUES {', '.join(rows[at : at + 500])}" for at in range(0, len(rows), 500)]
        self.run(f"DROP TABLE IF EXISTS {quoted}", f"CREATE TABLE {quoted} ({columns})", *inserts)
        return f"{self.url}#{name}"

    def type_name(self, type, is_key=False):
        if pa.types.is_map(type):
            return f"MAP({self.type_name(type.key_type)}, {self.type_name(type.item_type)})"
        if pa.types.is_struct(type):
            return f"ROW({', '.join(f'{self.quote(field.name)} {self.type_name(field.type)}' for field in type)})"
        if pa.types.is_nested(type):
            return f"ARRAY({self.type_name(type.value_type)})"
        return super().type_name(type)

    type_names = {  # noqa: RUF012
        "string": "VARCHAR",
        "null": "VARCHAR",
        "float": "REAL",
        "binary": "VARBINARY",
        "time64": "TIME(6)",
        "timestamp": "TIMESTAMP(6)",
        "zoned": "TIMESTAMP(6) WITH TIME ZONE",
    }

    def literal(self, value, type):
        match value:
            case None:
                text = "NULL"
            case str():
                return "'" + value.replace("'", "''") + "'"
            case bytes():
                return f"X'{value.hex()}'"
            case dict():
                text = f"ROW({', '.join(self.literal(value[field.name], field.type) for field in type)})"
            case list() if pa.types.is_map(type):
                pairs = (f"({self.literal(k, type.key_type)}, {self.literal(v, type.item_type)})" for k, v in value)
                text = f"map_from_entries(ARRAY[{', '.join(pairs)}])" if value else "MAP()"
            case list():
                text = f"ARRAY[{', '.join(self.literal(item, type.value_type) for item in value)}]"
            case datetime() if value.tzinfo:
                text = f"'{value.astimezone(UTC).replace(tzinfo=None)} UTC'"
            case float() if not math.isfinite(value):
                text = f"'{Decimal(value)}'"
            case Decimal():
                text = f"'{value:f}'"
            case bool() | int() | float() | date() | time():
                text = f"'{value}'"
        return f"CAST({text} AS {self.type_name(type)})"


@contextmanager
def trino(jit="-XX:TieredStopAtLevel=1"):
    """Its zone is unusual, so that a reader which leans on it is found out. The default `jit` starts quickly."""
    java, home = program("java"), tool_folder("trino") / "opt/trino-server"
    if not home.exists() or not importlib.util.find_spec("trino"):
        raise Absent("Trino or its client is not installed")
    with scratch() as folder:
        server = Trino(free_port(), folder / "warehouse")
        settings = {
            "config": [
                *("coordinator=true", "node-scheduler.include-coordinator=true", "node.environment=test"),
                *("node.bind-ip=127.0.0.1", "node.internal-address=127.0.0.1", f"http-server.http.port={server.port}"),
                *(f"discovery.uri=http://127.0.0.1:{server.port}", "web-ui.enabled=false"),
                *(f"plugin.dir={folder}/plugin", "http-server.log.enabled=false"),
            ],
            "access-control": ["access-control.name=file", f"security.config-file={folder}/rules.json"],
            "catalog/memory": ["connector.name=memory", "memory.max-data-per-node=1GB"],
            "catalog/tpch": ["connector.name=tpch", "tpch.column-naming=STANDARD", "tpch.double-type-mapping=DECIMAL"],
            "catalog/iceberg": [
                *("connector.name=iceberg", "iceberg.catalog.type=TESTING_FILE_METASTORE"),
                f"hive.metastore.catalog.dir={server.warehouse.as_uri()}",
            ],
        }
        for made in ("etc/catalog", "plugin", "warehouse"):
            (folder / made).mkdir(parents=True)
        for name, lines in settings.items():
            (folder / f"etc/{name}.properties").write_text("\n".join(lines))
        (folder / "rules.json").write_text(RULES)
        for plugin in ("memory", "tpch", "iceberg"):
            (folder / "plugin" / plugin).symlink_to(home / "plugin" / plugin)
        options = ["-Xmx3g", jit, "-Duser.timezone=Asia/Kolkata"]
        options += ["-Djdk.attach.allowAttachSelf=true", "-Dconfig=etc/config.properties"]
        command = [java, *options, "-cp", f"{home}/lib/*", "io.trino.server.TrinoServer"]
        with running(command, folder, lambda: server.run("SELECT count(*) FROM tpch.tiny.region")) as server.process:
            yield server
