"""ClickHouse's engine behind a stand-in for its HTTP interface. No package has a recent enough server."""

import importlib.util
import json
import os
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

import pyarrow as pa
import pyarrow.parquet as pq

from tests.servers.databases import Database
from tests.servers.process import Absent, free_port, running, scratch


class ClickHouse(Database):
    scheme, mark = "clickhouse", "`"

    def __init__(self, port, folder):
        self.port, self.folder = port, folder

    def run(self, *statements, database=Database.database):
        import clickhouse_connect

        login = {"username": self.user, "password": self.password, "autogenerate_session_id": False}
        with closing(clickhouse_connect.get_client(host="127.0.0.1", port=self.port, database=database, **login)) as c:
            for statement in statements:
                rows = c.query(statement).result_rows if statement.startswith("SELECT") else c.command(statement)
        return rows if isinstance(rows, list) else []

    def quote(self, name):
        return super().quote(name.replace("\\", "\\\\"))

    def load(self, name, table, primary_key=()):
        path = self.folder / f"{os.urandom(6).hex()}.parquet"
        pq.write_table(table, path, coerce_timestamps="us")
        return self.load_parquet(name, path)

    def load_parquet(self, name, path):
        columns = ", ".join(f"{self.quote(field.name)} {self.type_name(field.type)}" for field in pq.read_schema(path))
        self.run(
            f"CREATE OR REPLACE TABLE {self.quote(name)} ({columns}) ENGINE = MergeTree ORDER BY tuple()",
            f"INSERT INTO {self.quote(name)} SELECT * FROM file('{path}')",
        )
        return f"{self.url}#{name}"

    def type_name(self, type, is_key=False):
        if pa.types.is_list(type):
            return f"Array({self.type_name(type.value_type)})"
        if pa.types.is_struct(type):
            return f"Tuple({', '.join(f'{self.quote(f.name)} {self.type_name(f.type)}' for f in type)})"
        if pa.types.is_decimal(type):
            return f"Nullable(Decimal({type.precision}, {type.scale}))"
        if pa.types.is_integer(type):
            return f"Nullable({'U' * pa.types.is_unsigned_integer(type)}Int{type.bit_width})"
        names = {"bool": "Bool", "float": "Float32", "double": "Float64", "date32": "Date32"}
        names["timestamp"] = "DateTime64(6, 'Asia/Kolkata')"
        return f"Nullable({names.get(str(type).partition('[')[0], 'String')})"

    def url_with_profile(self, **settings):
        """The URL for a new user who has those settings on the server."""
        user = f"{self.user}{os.urandom(4).hex()}"
        urlopen(f"http://127.0.0.1:{self.port}/profile?{urlencode({'user': user, **settings})}").close()
        return self.url.replace(self.user, user, 1)

    def queries(self):
        """The requests since this was last called."""
        with urlopen(f"http://127.0.0.1:{self.port}/queries") as response:
            return json.load(response)


@contextmanager
def clickhouse():
    for library in ("chdb", "clickhouse_connect"):
        if not importlib.util.find_spec(library):
            raise Absent(f"{library} is not installed")
    with scratch() as folder:
        server = ClickHouse(free_port(), folder)
        script = Path(__file__).with_name("clickhouse_http.py")
        command = [sys.executable, "-P", script, str(server.port), server.user, server.password]

        def ready():
            server.run(f"CREATE DATABASE {server.database}", database=None)

        zone = os.environ | {"TZ": "America/St_Johns"}  # so that a reader which leans on it is found out
        with running(command, folder, ready, subprocess.Popen.kill, env=zone) as server.process:
            yield server
