"""The same file gives the same answers from a remote place as from local disk."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rowcall.sources import storage
from tests.conformance.meanings import CASES
from tests.servers.clouds import MARKS

S3 = pytest.param("bucket", marks=pytest.mark.server)


def root_of(request, place):
    found = request.getfixturevalue(place)
    return getattr(found, "url", found)


@pytest.mark.parametrize(
    ("place", "case"),
    [pytest.param("bucket", case, marks=pytest.mark.server) for case in CASES]
    + [(place, case) for start, place in enumerate(["webhdfs", "https"]) for case in CASES[start::4]]
    + [pytest.param(f"{cloud}_bucket", case, marks=MARKS) for cloud in ("gcs", "azurite") for case in CASES[::8]],
    ids=str,
)
def test_meaning(place, case, cli, request):
    location = f"{root_of(request, place)}/{case.file}"
    with storage.writing(location) as path:
        Path(path).write_bytes((cli.folder / case.write(cli.folder)).read_bytes())
    case.verify(cli, location=location)


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
@pytest.mark.parametrize("place", [S3, "https"])
def test_no_output_holds_a_key(place, name, cli, request):
    root = root_of(request, place)
    if place == "https":
        secret, location = "f00dfeed", f"{root}/{name}?Expires=1&X-Goog-Signature=f00d/f00dfeed"
    else:
        minio = request.getfixturevalue("minio")
        secret, location = minio.secret[4:], root.replace("s3://", f"s3a://{minio.key}:{minio.secret}@") + f"/{name}"
    with storage.writing(location) as path:
        Path(path).write_text("a,b\n1,2\n3\n4,5\n") if name == "t.csv" else pq.write_table(
            pa.table({"a": [1, 4]}), path
        )
    checks = f"[in_range: {{column: a, below: 2}}, references: {{column: a, to: '{location}'}}]"
    (cli.folder / "suite.yaml").write_text(f"data: '{location}'\nchecks: {checks}")
    reports = [word for kind in ("html", "json", "md", "xml", "ipynb") for word in ("--report", f"out/report.{kind}")]
    runs = [
        cli("check", "suite.yaml", *reports, "--history", "out/history", "--failed-rows", "out/failed.csv"),
        cli("profile", location, "--report", "out/profile.html", "--json"),
        cli("suggest", location),
        cli("compare", location, location, "--report", "out/compare.html", "--json"),
    ]
    assert [run.status for run in runs[:3]] == [1, 0, 0], [run.output for run in runs]
    outputs = {path.name: path.read_text("latin-1") for path in (cli.folder / "out").rglob("*") if path.is_file()}
    outputs |= {f"command {i}": run.output for i, run in enumerate(runs)}
    assert [place for place, text in outputs.items() if secret in text] == []
