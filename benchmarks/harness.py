"""Times whole processes in turn, after a warm-up, and prints the medians as rows of a Markdown table."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).parent
WORK = Path(os.environ.get("ROWCALL_BENCH_DIR", HERE / ".work"))
ROWCALL = [str(Path(sys.executable).with_name("rowcall"))]
HEADER = "| work | rowcall | peers (how many times as long they take) |\n|---|---|---|"

# pandera takes much longer to start where pandas is installed, so only the benchmark of pandas frames has it.
_PEERS = {
    "pandera": ["pandera[polars]"],
    "pandera-pandas": ["pandera[polars,pandas]", "pyarrow"],
    "reladiff": ["reladiff", "psycopg2-binary"],
    "sliceline": ["sliceline[optimized]"],
    "soda": ["soda-duckdb", "soda-postgres"],
}
_ENVIRONMENT = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"} | {
    "SODA_CORE_TELEMETRY_ENABLED": "false",
    "OTEL_SDK_DISABLED": "true",
}


def peer(name, script, *args):
    """The command for a script of `peers/`, in that peer's own environment."""
    home = WORK / name
    if not (home / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([home / "bin/pip", "install", "--quiet", *_PEERS[name]], check=True)
        (home / "ready").touch()
    return [home / "bin/python", HERE / "peers" / script, *args]


def query(*statements):
    """The command for hand-written DuckDB SQL: what a user with no tool would run."""
    return [sys.executable, "-c", f"import duckdb; print(len(duckdb.execute({';'.join(statements)!r}).fetchall()))"]


def measure(command, exits=(0,)):
    """The seconds and the peak megabytes of one run. A command that times itself prints `seconds: N`."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=_ENVIRONMENT, text=True)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if os.waitstatus_to_exitcode(status) not in exits:
        sys.exit(f"{command} ended with {os.waitstatus_to_exitcode(status)}:\n{output[-2000:]}")
    _, mark, own = output.rpartition("seconds: ")
    return float(own.split()[0]) if mark else seconds, usage.ru_maxrss * 1024 / 1e6


def race(title, ours, peers=(), exits=(0,), repeats=5, before=lambda: None, same_exits=False):
    """`exits` are the statuses that rowcall may end with, and with `same_exits` the peers too.

    `before` is called ahead of each of rowcall's runs.
    """
    commands = {"rowcall": ours, **dict(peers)}
    runs = {name: [] for name in commands}
    for _ in range(1 + int(os.environ.get("ROWCALL_BENCH_REPEATS", repeats))):
        before()
        for name, command in commands.items():
            runs[name].append(measure(command, exits if name == "rowcall" or same_exits else (0,)))
    timed = {name: each[1:] or each for name, each in runs.items()}
    found = {name: (statistics.median(s for s, _ in each), max(mb for _, mb in each)) for name, each in timed.items()}
    seconds, megabytes = found.pop("rowcall")
    others = "; ".join(f"{name} {s:.2f} s, {mb:,.0f} MB (**{s / seconds:.2f}x**)" for name, (s, mb) in found.items())
    print(f"| {title} | {seconds:.2f} s, {megabytes:,.0f} MB | {others} |", flush=True)
    return seconds
