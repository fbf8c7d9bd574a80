"""What is asked over TLS does not go on without it."""

import pytest

from rowcall.base.errors import RowcallError
from rowcall.base.http import Unanswered, exchange
from rowcall.sources import storage
from tests.servers.services import Scripted, scripted
from tests.servers.web import WebHdfsHandler, serving


@pytest.fixture(autouse=True)
def trusted(certificate, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))


def test_https(certificate):
    with scripted({"/t.csv": "a\n1\n"}) as plain, serving(Scripted, None, "https", certificate) as safe:
        safe.posted, safe.pages = [], {"/t.csv": "a\n2\n"}
        safe.pages |= {
            f"/{name}": (302, "", {"Location": f"{to.url}/t.csv"}) for name, to in [("a", safe), ("b", plain)]
        }
        with storage.open_file(f"{safe.url}/a") as file:
            assert file.read() == b"a\n2\n"
        with pytest.raises(RowcallError, match="without TLS"):
            storage.open_file(f"{safe.url}/b")
        with pytest.raises(Unanswered, match="without TLS"):
            exchange(f"{safe.url}/b", {}, 5)
    assert plain.requests == []


def test_a_data_node_without_tls(certificate, tmp_path):
    with (
        serving(WebHdfsHandler, tmp_path, "swebhdfs", certificate) as server,
        pytest.raises(RowcallError, match="without TLS"),
        storage.writing(f"{server.url}/t.csv"),
    ):
        pass
