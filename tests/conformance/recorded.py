"""Answers recorded from Deequ 2.0.21. A line's `rowcall` key is the same question in rowcall's words."""

import gzip
import json
from pathlib import Path

from tests.conftest import shared_file

OWN = Path(__file__).parent / "reference"
TABLES = ["edge", "empty", "customers", "planes", "airports"]


def recorded(table):
    """The table's Parquet file and its lines. The last three tables are other people's, and may be absent."""
    if (OWN / f"{table}.parquet").exists():
        data, text = OWN / f"{table}.parquet", gzip.decompress((OWN / f"{table}.metrics.jsonl.gz").read_bytes())
    else:
        data, text = (
            shared_file(f"reference/{table}.parquet"),
            shared_file(f"reference/{table}.metrics.jsonl").read_bytes(),
        )
    return data, [json.loads(line) for line in text.split(b"\n") if line]
