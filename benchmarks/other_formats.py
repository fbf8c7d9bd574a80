"""The lineitem suite on ORC and on JSON lines."""

import subprocess
import sys

from benchmarks import data
from benchmarks.harness import HERE, ROWCALL, WORK, peer, race

_CHECK = [*ROWCALL, "check", HERE / "lineitem.yaml", "--data"]
_TO_ORC = """
import duckdb, pyarrow.orc, sys
pyarrow.orc.write_table(duckdb.read_parquet(sys.argv[1]).to_arrow_table(), sys.argv[2], compression="zstd")
"""


def orc():
    """It should take at most 1.4 times as long as pandera takes on Parquet."""
    if not (source := WORK / "lineitem.orc").exists():
        subprocess.run([sys.executable, "-c", _TO_ORC, data.lineitem(), source], check=True)
    pandera = peer("pandera", "pandera_verify.py", data.lineitem())
    race("lineitem, ORC", [*_CHECK, source], {"pandera on Parquet": pandera})


def json_lines():
    source = data.made("lineitem.jsonl", f"from '{data.lineitem()}' limit 2000000", "format json")
    polars = peer("pandera", "polars_load.py", source)
    race("2 million rows of lineitem, JSON lines", [*_CHECK, source], {"Polars, only loading them": polars})
