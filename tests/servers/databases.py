"""PostgreSQL, MariaDB, SQLite and Spark's Thrift server, each able to run statements and to load an Arrow table."""

import getpass
import glob
import importlib.util
import json
import os
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from tests.servers.process import Absent, free_port, program, running, scratch


class Database:
    """`url` is the SQLAlchemy style of address and `jdbc_url` the other. Both hold the login."""

    user, password, database = "dq", "n0t-shown", "dq"
    scheme = jdbc_scheme = ""
    mark, placeholder = '"', "%s"
    type_names = {}  # noqa: RUF012

    def __init__(self, port):
        self.port = port

    @property
    def url(self):
        return f"{self.scheme}://{self.user}:{self.password}@127.0.0.1:{self.port}/{self.database}"

    @property
    def jdbc_url(self):
        place = f"jdbc:{self.jdbc_scheme}://127.0.0.1:{self.port}/{self.database}"
        return f"{place}?user={self.user}&password={self.password}"

    def connect(self):
        """A connection that commits each statement."""
        raise NotImplementedError

    def run(self, *statements):
        """The rows of the last statement."""
        with closing(self.connect()) as connection:
            cursor = connection.cursor()
            for statement in statements:
                cursor.execute(statement)
            return list(cursor.fetchall()) if cursor.description else []

    def quote(self, name):
        return self.mark + name.replace(self.mark, self.mark * 2) + self.mark

    def create(self, name, schema, primary_key=()):
        """Replace a table by an empty one."""
        columns = [f"{self.quote(f.name)} {self.type_name(f.type, f.name in primary_key)}" for f in schema]
        key = [f"PRIMARY KEY ({', '.join(map(self.quote, primary_key))})"] if primary_key else []
        table = self.quote(name)
        self.run(f"DROP TABLE IF EXISTS {table}", f"CREATE TABLE {table} ({', '.join(columns + key)})")

    def load(self, name, table, primary_key=()):
        """Replace a table by an Arrow table's rows, and give its address."""
        self.create(name, table.schema, primary_key)
        rows = list(zip(*([self.value(v) for v in column.to_pylist()] for column in table.columns), strict=True))
        with closing(self.connect()) as connection:
            cursor = connection.cursor()
            cursor.execute("BEGIN")
            places = ", ".join([self.placeholder] * table.num_columns)
            cursor.executemany(f"INSERT INTO {self.quote(name)} VALUES ({places})", rows)
            cursor.execute("COMMIT")
        return f"{self.url}#{name}"

    def type_name(self, type, is_key=False):
        if pa.types.is_decimal(type):
            return f"DECIMAL({type.precision}, {type.scale})"
        if pa.types.is_integer(type):
            bits = type.bit_width + pa.types.is_unsigned_integer(type)
            return "INTEGER" if bits <= 32 else "BIGINT" if bits <= 64 else "DECIMAL(20, 0)"
        if pa.types.is_timestamp(type):
            return self.type_names["zoned" if type.tz else "timestamp"]
        name = str(type).partition("[")[0].removeprefix("large_").removesuffix("_view")
        common = {"bool": "BOOLEAN", "double": "DOUBLE PRECISION", "date32": "DATE", "string": "TEXT", "null": "TEXT"}
        return (common | self.type_names)["json" if pa.types.is_nested(type) else name]

    def value(self, value):
        return json.dumps(value, default=str) if isinstance(value, dict | list) else value


class Postgres(Database):
    scheme = jdbc_scheme = "postgresql"
    type_names = dict(float="REAL", binary="BYTEA", time64="TIME", timestamp="TIMESTAMP", zoned="TIMESTAMPTZ")  # noqa: C408, RUF012

    def connect(self):
        import psycopg

        return psycopg.connect(self.url, autocommit=True)

    def type_name(self, type, is_key=False):
        if pa.types.is_list(type) and not pa.types.is_nested(type.value_type):
            return f"{self.type_name(type.value_type)}[]"
        return "JSON" if pa.types.is_nested(type) else super().type_name(type)

    def value(self, value):
        flat = isinstance(value, list) and not any(isinstance(item, dict | list | tuple) for item in value)
        return value if flat else super().value(value)


class MariaDB(Database):
    """Its default collation ignores case, accents and trailing spaces."""

    scheme = jdbc_scheme = "mysql"
    mark = "`"
    type_names = dict(float="FLOAT", binary="BLOB", time64="TIME(6)", timestamp="DATETIME(6)", zoned="DATETIME(6)")  # noqa: C408, RUF012

    def connect(self):
        import pymysql

        login = {"user": self.user, "password": self.password, "database": self.database}
        return pymysql.connect(host="127.0.0.1", port=self.port, autocommit=True, **login)

    def type_name(self, type, is_key=False):
        name = "JSON" if pa.types.is_nested(type) else super().type_name(type)
        return "VARCHAR(255)" if is_key and name == "TEXT" else name

    def value(self, value):
        return value.astimezone(UTC) if isinstance(value, datetime) and value.tzinfo else super().value(value)


class SQLite(Database):
    placeholder = "?"
    type_names = MariaDB.type_names | {"json": "TEXT"}

    def __init__(self, path):
        self.path = path

    @property
    def url(self):
        return f"sqlite:///{self.path}"

    @property
    def jdbc_url(self):
        return f"jdbc:sqlite:{self.path}"

    def connect(self):
        return sqlite3.connect(self.path, isolation_level=None)

    def value(self, value):
        return str(value) if isinstance(value, Decimal | date | time) else super().value(value)


class Thrift(Database):
    """It speaks the Hive protocol, and runs Spark SQL."""

    scheme, database, mark = "impala", "default", "`"

    def __init__(self, port, folder):
        self.port, self.folder = port, folder

    @property
    def url(self):
        return f"{super().url}?auth_mechanism=PLAIN"

    @property
    def jdbc_url(self):
        return f"jdbc:hive2://127.0.0.1:{self.port}/{self.database};user={self.user};password={self.password}"

    def connect(self):
        from impala.dbapi import connect

        return connect(host="127.0.0.1", port=self.port, auth_mechanism="PLAIN", user=self.user, password=self.password)

    def load(self, name, table, primary_key=()):
        path = self.folder / f"{os.urandom(6).hex()}.parquet"
        pq.write_table(table, path, coerce_timestamps="us")
        quoted = self.quote(name)
        create = f"CREATE TABLE {quoted} USING parquet LOCATION '{path}'"
        self.run(f"DROP TABLE IF EXISTS {quoted}", create, "SELECT 1")  # the driver cannot fetch a CREATE's result
        return f"{self.url}#{name}"


@contextmanager
def postgres(*settings):
    """Its zone and its ways of printing values are unusual, so that a reader which leans on them is found out."""
    initdb = program("initdb", *sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True))
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    server = Postgres(free_port())
    with scratch(user) as folder:
        (folder / "password").write_text(server.password)
        login = ["-U", server.user, "--pwfile=password", "-A", "scram-sha-256"]
        setup = [initdb, "-D", "data", *login, "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(setup, cwd=folder, user=user, check=True, capture_output=True)
        unusual = ["timezone=Asia/Kolkata", "bytea_output=escape", "extra_float_digits=0"]
        options = [f"--{setting}" for setting in ("fsync=off", *unusual, *settings)]
        command = [Path(initdb).resolve().with_name("postgres"), "-D", "data", "-h", "127.0.0.1", "-k", ""]
        first = Postgres(server.port)
        first.database = "postgres"

        def ready():
            first.run(f"CREATE DATABASE {server.database}")

        def stop(process):
            process.send_signal(signal.SIGINT)

        with running([*command, "-p", str(server.port), *options], folder, ready, stop, user=user) as server.process:
            yield server


@contextmanager
def mariadb(*settings):
    install, daemon = program("mariadb-install-db"), program("mariadbd")
    server = MariaDB(free_port())
    with scratch() as folder:
        common = ["--no-defaults", f"--user={getpass.getuser()}", f"--datadir={folder}/data"]
        common += ["--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0"]
        subprocess.run([install, *common, "--skip-test-db"], check=True, capture_output=True)
        grant = f"GRANT ALL ON *.* TO {server.user}@'127.0.0.1' IDENTIFIED BY '{server.password}' WITH GRANT OPTION"
        (folder / "init.sql").write_text(f"CREATE DATABASE {server.database};\n{grant};\n")
        place = ["--bind-address=127.0.0.1", f"--port={server.port}", f"--socket={folder}/socket"]
        options = ["--skip-name-resolve", "--character-set-server=utf8mb4", "--default-time-zone=+05:30"]
        command = [daemon, *common, *place, *options, *settings, f"--init-file={folder}/init.sql"]
        with running(command, folder, lambda: server.run("SELECT 1")) as server.process:
            yield server


@contextmanager
def thrift(cores=1, memory="1g", jit="-XX:TieredStopAtLevel=1"):
    program("java")
    for library in ("pyspark", "impala"):
        if not importlib.util.find_spec(library):
            raise Absent(f"{library} is not installed")
    home = Path(importlib.util.find_spec("pyspark").origin).parent
    port = free_port()
    with scratch() as folder:
        settings = ["ui.enabled=false", f"sql.shuffle.partitions={cores}", "sql.session.timeZone=UTC"]
        settings += ["sql.catalogImplementation=in-memory", f"driver.extraJavaOptions={jit}"]
        command = [home / "bin/spark-submit", "--master", f"local[{cores}]", "--driver-memory", memory]
        command += [word for setting in settings for word in ("--conf", f"spark.{setting}")]
        command += ["--class", "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2", "spark-internal"]
        command += ["--hiveconf", "hive.server2.thrift.bind.host=127.0.0.1"]
        command += ["--hiveconf", f"hive.server2.thrift.port={port}"]
        env = {"SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable, "TZ": "UTC"}
        with running(
            command, folder, lambda: socket.create_connection(("127.0.0.1", port)).close(), env=os.environ | env
        ):
            yield Thrift(port, folder)
