"""MinIO, which speaks S3."""

import os
from contextlib import contextmanager
from urllib.request import urlopen

from tests.servers.process import free_port, program, running, scratch, tool_folder


class MinIO:
    key, secret, region = "dqadmin", "n0t/sh0wn+either", "us-east-1"

    def __init__(self, port):
        from pyarrow.fs import S3FileSystem

        self.port, self.endpoint = port, f"http://127.0.0.1:{port}"
        login = {"access_key": self.key, "secret_key": self.secret, "region": self.region}
        self.filesystem = S3FileSystem(endpoint_override=self.endpoint, allow_bucket_creation=True, **login)

    @property
    def environment(self):
        """What points a client at this server and at no other."""
        return {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_REGION": self.region,
            "AWS_ACCESS_KEY_ID": self.key,
            "AWS_SECRET_ACCESS_KEY": self.secret,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def new_bucket(self):
        name = f"b{os.urandom(6).hex()}"
        self.filesystem.create_dir(name)
        return f"s3://{name}"


@contextmanager
def minio():
    binary = program("minio", tool_folder("minio") / "bin")
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    server = MinIO(free_port())
    with scratch() as folder:
        command = [binary, "server", "data", "--address", f"127.0.0.1:{server.port}", "--certs-dir", "certs"]
        env = {"MINIO_ROOT_USER": server.key, "MINIO_ROOT_PASSWORD": server.secret, "HOME": str(folder)}
        env |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}

        def ready():
            urlopen(f"{server.endpoint}/minio/health/cluster", timeout=5).close()

        with running(command, folder, ready, env=os.environ | env) as server.process:
            yield server
