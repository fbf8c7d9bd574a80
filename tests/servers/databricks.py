"""A stand-in for Databricks. It speaks the connector's protocol, and Spark's Thrift server runs the SQL."""

import json
import os
import time
from contextlib import closing, contextmanager

import pyarrow as pa

from tests.servers import web

PATH = "/sql/1.0/warehouses/abc"
_TYPES = {
    "BOOLEAN": pa.bool_(), "INT": pa.int32(), "BIGINT": pa.int64(), "DOUBLE": pa.float64(), "BINARY": pa.binary(),
    "DATE": pa.date32(), "TIMESTAMP": pa.timestamp("us", "Etc/UTC"), "STRING": pa.string(),
}  # fmt: skip


class Warehouse:
    """Its capitalised methods are the protocol's. A query that contains `slow` runs until it is cancelled."""

    scheme, token = "databricks", "n0t-shown"

    def __init__(self, server, thrift):
        from databricks.sql.thrift_api.TCLIService import ttypes

        self.server, self.thrift, self.t = server, thrift, ttypes
        self.ok = ttypes.TStatus(ttypes.TStatusCode.SUCCESS_STATUS)
        self.sessions, self.statements, self.slow, self.cancelled = [], [], None, False
        self.host = f"127.0.0.1:{server.server_port}"
        self.url = f"databricks://token:{self.token}@{self.host}?http_path={PATH}&schema=default"

    def load(self, name, table):
        self.thrift.load(name, table)
        return f"{self.url}#{name}"

    def OpenSession(self, request):
        self.sessions.append(request)
        self.cancelled, version = False, self.t.TProtocolVersion.SPARK_CLI_SERVICE_PROTOCOL_V7
        session = self.t.TSessionHandle(self.t.THandleIdentifier(os.urandom(16), b""), version)
        return self.t.TOpenSessionResp(self.ok, version, session, canUseMultipleCatalogs=True)

    def ExecuteStatement(self, request):
        t, states = self.t, self.t.TOperationState
        self.statements.append(request.statement)
        handle = t.TOperationHandle(t.THandleIdentifier(os.urandom(16), b""), t.TOperationType.EXECUTE_STATEMENT, True)
        if self.slow and self.slow in request.statement:
            return t.TExecuteStatementResp(self.ok, handle)
        try:
            results = self._results(request.statement)
        except Exception as error:
            failed = t.TGetOperationStatusResp(self.ok, states.ERROR_STATE, displayMessage=str(error))
            results = t.TSparkDirectResults(failed)
        return t.TExecuteStatementResp(self.ok, handle, results)

    def _results(self, sql):
        t = self.t
        with closing(self.thrift.connect()) as connection, closing(connection.cursor()) as cursor:
            cursor.execute(sql)
            rows, described = cursor.fetchall(), cursor.description
        kinds = [pa.decimal128(*each[4:6]) if each[1] == "DECIMAL" else _TYPES[each[1]] for each in described]
        columns = [pa.array([row[i] for row in rows], kind) for i, kind in enumerate(kinds)]
        batch = pa.record_batch(columns, [each[0] for each in described])
        schema = t.TTableSchema([self._column(*each[:2], *each[4:6]) for each in described])
        arrow = {
            "resultFormat": t.TSparkRowSetType.ARROW_BASED_SET,
            "arrowSchema": batch.schema.serialize().to_pybytes(),
        }
        batches = [t.TSparkArrowBatch(batch.serialize().to_pybytes(), len(rows))]
        return t.TSparkDirectResults(
            t.TGetOperationStatusResp(self.ok, t.TOperationState.FINISHED_STATE),
            t.TGetResultSetMetadataResp(self.ok, schema, lz4Compressed=False, **arrow),
            t.TFetchResultsResp(self.ok, False, t.TRowSet(0, [], arrowBatches=batches)),
            t.TCloseOperationResp(self.ok),
        )

    def _column(self, name, kind, precision, scale):
        t = self.t
        sizes = {"precision": t.TTypeQualifierValue(precision or 0), "scale": t.TTypeQualifierValue(scale or 0)}
        entry = t.TPrimitiveTypeEntry(t.TTypeId._NAMES_TO_VALUES[f"{kind}_TYPE"], t.TTypeQualifiers(sizes))
        return t.TColumnDesc(name, t.TTypeDesc([t.TTypeEntry(entry)]), 0)

    def GetOperationStatus(self, request):
        time.sleep(0.05)
        states = self.t.TOperationState
        return self.t.TGetOperationStatusResp(self.ok, states.CLOSED_STATE if self.cancelled else states.RUNNING_STATE)

    def CancelOperation(self, request):
        self.cancelled = True
        return self.t.TCancelOperationResp(self.ok)

    def CloseOperation(self, request):
        return self.t.TCloseOperationResp(self.ok)

    def CloseSession(self, request):
        return self.t.TCloseSessionResp(self.ok)


class Handler(web.Handler):
    def do_GET(self):
        """Says where a service principal gets its token."""
        addresses = dict.fromkeys(("authorization_endpoint", "token_endpoint"), f"{self.server.url}/token")
        self.answer(200, json.dumps(addresses | {"oidc_endpoint": f"{self.server.url}/oidc"}).encode())

    def do_POST(self):
        from databricks.sql.thrift_api.TCLIService import TCLIService
        from thrift.protocol.TBinaryProtocol import TBinaryProtocol
        from thrift.transport.TTransport import TMemoryBuffer

        warehouse, body, reply = self.server.warehouse, self.body(), TMemoryBuffer()
        if self.path == "/token":
            token = {"access_token": warehouse.token, "token_type": "Bearer", "expires_in": 3600}
            return self.answer(200, json.dumps(token).encode())
        if self.path != PATH or self.headers["Authorization"] != f"Bearer {warehouse.token}":
            return self.answer(401, headers={"x-thriftserver-error-message": "Invalid access token"})
        TCLIService.Processor(warehouse).process(TBinaryProtocol(TMemoryBuffer(body)), TBinaryProtocol(reply))
        return self.answer(200, reply.getvalue())


@contextmanager
def databricks(thrift, certificate):
    with web.serving(Handler, None, "https", certificate) as server:
        server.socket.do_handshake_on_connect = False  # or a client that is interrupted in one would block the rest
        server.warehouse = Warehouse(server, thrift)
        yield server.warehouse
