"""SeaweedFS, for its Iceberg REST catalog and the S3 storage behind that."""

import os
import socket
import subprocess
from contextlib import contextmanager

from tests.servers.process import free_port, program, running, scratch, tool_folder

KEY, SECRET = "lakeadmin", "n0t-sh0wn-either"


@contextmanager
def rest_catalog():
    """Gives the catalog's settings for PyIceberg. Never use `weed mini`, which listens on every interface."""
    weed = program("weed", tool_folder("seaweedfs") / "bin")
    ports = {
        f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    ports["s3.port.iceberg"] = free_port()
    with scratch() as folder:
        command = [weed, "server", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]
        command += ["-s3", "-master.volumeSizeLimitMB=16", "-volume.max=50", "-volume.preStopSeconds=0"]
        command += [f"-{name}={port}" for name, port in ports.items()]
        env = {"PATH": os.environ["PATH"], "HOME": str(folder)}
        env |= {"AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET}
        settings = {
            "type": "rest",
            "uri": f"http://127.0.0.1:{ports['s3.port.iceberg']}",
            "prefix": "lake",
            "rest.sigv4-enabled": "true",
            "rest.signing-name": "s3",
            "rest.signing-region": "us-east-1",
            "client.access-key-id": KEY,
            "client.secret-access-key": SECRET,
            "client.region": "us-east-1",
            "s3.endpoint": f"http://127.0.0.1:{ports['s3.port']}",
            "s3.resolve-region": "false",
        }

        def ready():
            socket.create_connection(("127.0.0.1", ports["s3.port.iceberg"])).close()

        with running(command, folder, ready, stop=subprocess.Popen.kill, env=env):
            shell = [weed, "shell", f"-master=127.0.0.1:{ports['master.port']}.{ports['master.port.grpc']}"]
            create = b"s3tables.bucket -create -name lake -account 000000000000\n"
            subprocess.run(shell, input=create, env=env, cwd=folder, check=True, capture_output=True, timeout=120)
            yield settings
