"""fakesnow, a stand-in for Snowflake. It speaks the protocol, but DuckDB runs the SQL, so it proves no dialect."""

import importlib.util
import os
import socket
from contextlib import contextmanager
from unittest import mock

import pyarrow as pa

from tests.servers.databases import Database
from tests.servers.process import Absent, free_port, running, scratch, tool_folder

QUIET = {"SNOWFLAKE_DISABLE_PLATFORM_DETECTION": "true", "AWS_EC2_METADATA_DISABLED": "true"}
# fakesnow sends a null timestamp as the start of 1970, so the nulls are put back.
SERVE = """
import sys, fakesnow.arrow, pyarrow as pa, uvicorn

def with_nulls(values, convert=fakesnow.arrow.timestamp_to_sf_struct):
    made = convert(values)
    return pa.StructArray.from_arrays(made.flatten(), fields=list(made.type), mask=made.field(0).is_null())

fakesnow.arrow.timestamp_to_sf_struct = with_nulls
uvicorn.run("fakesnow.server:app", host="127.0.0.1", port=int(sys.argv[1]))
"""


class Snowflake(Database):
    scheme, database = "snowflake", "DQ/PUBLIC"
    type_names = dict(float="FLOAT", binary="BINARY", time64="TIME", timestamp="TIMESTAMP_NTZ", zoned="TIMESTAMP_TZ")  # noqa: C408, RUF012

    @property
    def url(self):
        return f"{super().url}?account=test&protocol=http"

    def connect(self):
        from snowflake.connector import connect

        place = {"host": "127.0.0.1", "port": self.port, "protocol": "http", "account": "test"}
        quiet = {"platform_detection_timeout_seconds": 0.0, "session_parameters": {"CLIENT_TELEMETRY_ENABLED": False}}
        return connect(user=self.user, password=self.password, database="DQ", schema="PUBLIC", **place, **quiet)

    def type_name(self, type, is_key=False):
        return "VARIANT" if pa.types.is_nested(type) else super().type_name(type)

    def value(self, value):
        return str(value) if isinstance(value, float) else super().value(value)


@contextmanager
def snowflake():
    python = tool_folder("fakesnow") / "bin/python"
    if not python.exists() or not importlib.util.find_spec("snowflake"):
        raise Absent("fakesnow or Snowflake's connector is not installed")
    port = free_port()
    command = [python, "-I", "-c", SERVE, str(port)]
    with (
        scratch() as folder,
        mock.patch.dict(os.environ, QUIET),
        running(command, folder, lambda: socket.create_connection(("127.0.0.1", port)).close()),
    ):
        yield Snowflake(port)
