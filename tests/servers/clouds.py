"""Emulators of Google Cloud Storage and of Azure Storage.

Each gives clients a loopback address and a login (or none), so that no client looks for the real service.
"""

import base64
import hmac
import json
import os
import socket
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote, urlencode
from urllib.request import Request, urlopen

import pytest

from tests.servers.process import free_port, program, running, scratch, tool_folder

MARKS = [pytest.mark.server, pytest.mark.heavy, pytest.mark.xdist_group("clouds")]
CLOUDS = [pytest.param(name, marks=MARKS) for name in ("gcs", "azurite")]
CLOUD_BUCKETS = [pytest.param(name, marks=MARKS) for name in ("gcs_bucket", "azurite_bucket")]


class Gcs:
    def __init__(self):
        self.port = free_port()

    def environment(self, port=None):
        return {"STORAGE_EMULATOR_HOST": f"http://127.0.0.1:{port or self.port}"}

    def new_bucket(self):
        name = f"b{os.urandom(6).hex()}"
        body, headers = json.dumps({"name": name}).encode(), {"Content-Type": "application/json"}
        urlopen(Request(f"http://127.0.0.1:{self.port}/storage/v1/b?project=test", body, headers)).close()
        return f"gs://{name}"


class Azurite:
    account, key = "quality", base64.b64encode(b"this key is shown in no output..").decode()

    def __init__(self):
        self.port = free_port()

    def environment(self, port=None, login=None):
        endpoint = f"http://127.0.0.1:{port or self.port}/{self.account}"
        login = login or f"AccountName={self.account};AccountKey={self.key}"
        return {"AZURE_STORAGE_CONNECTION_STRING": f"{login};BlobEndpoint={endpoint};"}

    def new_bucket(self):
        from pyarrow import fs

        name, host = f"b{os.urandom(6).hex()}", f"127.0.0.1:{self.port}"
        place = {"blob_storage_authority": host, "blob_storage_scheme": "http"}
        place |= {"dfs_storage_authority": host, "dfs_storage_scheme": "http"}
        fs.AzureFileSystem(self.account, account_key=self.key, **place).create_dir(name)
        return f"abfss://{name}@{self.account}.dfs.core.windows.net"

    def sas_token(self, permissions):
        """A token for the whole account."""
        fields = {"sp": permissions, "ss": "b", "srt": "sco", "st": "", "se": "2099-01-01T00:00:00Z"}
        fields |= {"sip": "", "spr": "", "sv": "2019-12-12"}
        signed = hmac.digest(
            base64.b64decode(self.key), "\n".join([self.account, *fields.values(), ""]).encode(), "sha256"
        )
        return urlencode({name: value for name, value in fields.items() if value} | {"sig": base64.b64encode(signed)})


@contextmanager
def gcs():
    server = Gcs()
    # By itself it serves one connection at a time, and PyArrow keeps several open.
    start = "import http.server as h; h.HTTPServer = h.ThreadingHTTPServer; import gcp_storage_emulator.__main__"
    python = Path(program("gcp-storage-emulator", tool_folder("gcs") / "bin")).with_name("python")
    command = [python, "-c", f"{start} as m; m.main()", "start", "-H", "127.0.0.1", "-M", "-q"]
    with _running(server, [*command, "--port", str(server.port)], {}):
        yield server


@contextmanager
def azurite():
    server, tools = Azurite(), tool_folder("azurite") / "bin"
    command = [program("azurite-blob", tools), "--blobHost", "127.0.0.1", "--blobPort", str(server.port)]
    command += ["--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent"]
    env = {"AZURITE_ACCOUNTS": f"{server.account}:{server.key}", "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}
    # Azure's client now and then misses the end of one of Azurite's answers, and waits until the connection closes.
    close = "(await import('diagnostics_channel')).subscribe('http.server.request.start', "
    close += "({response}) => { response.shouldKeepAlive = false })"
    env["NODE_OPTIONS"] = f"--import data:text/javascript,{quote(close)}"
    with _running(server, command, env):
        yield server


@contextmanager
def _running(server, command, env):
    def ready():
        socket.create_connection(("127.0.0.1", server.port), timeout=5).close()

    with scratch() as folder, running(command, folder, ready, env=os.environ | env) as server.process:
        yield
