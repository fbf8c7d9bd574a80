"""Makes each benchmark's data, once. Each is made in a process of its own, so that this one stays small."""

import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

from benchmarks.harness import HERE, WORK, query


def lineitem(format="parquet", scale=1, parts=None):
    """TPC-H lineitem: 6,001,215 rows at scale 1."""
    return tpch("lineitem", format, scale, parts)


def tpch(table, format="parquet", scale=1, parts=None):
    folder = WORK / f"tpch-{format}-{scale}-{parts or 1}"
    if not (path := folder / (table if parts else f"{table}.{format}")).exists():
        command = [Path(sys.executable).with_name("tpchgen-cli"), format, "-s", str(scale), "--tables", table]
        subprocess.run([*command, "--output-dir", folder, *([f"--parts={parts}"] if parts else [])], check=True)
    return path


def made(name, select, options=""):
    """A file, or a folder, with a query's rows."""
    path = WORK / name
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        copy = f"copy ({select}) to '{path}' {f'({options})' if options else ''}"
        subprocess.run(
            query("select setseed(0.5)", "set partitioned_write_max_open_files = 50", copy),
            check=True,
            stdout=subprocess.DEVNULL,
        )
    return path


def suite(name, *checks, keys=""):
    path = WORK / f"{name}.yaml"
    path.write_text(f"{keys}\nchecks:\n" + "".join(f"  - {check}\n" for check in checks))
    return path


def faulty_lineitem():
    """Shuffled, with some repeated keys and some bad values."""
    return made(
        "faulty.parquet",
        f"""select * replace (
            if(hash(l_orderkey) % 9973 = 0, 1, l_linenumber) as l_linenumber,
            if(hash(l_orderkey, l_partkey) % 20011 = 1, -l_quantity, l_quantity) as l_quantity,
            if(hash(l_orderkey, l_partkey) % 20011 = 2, null, l_suppkey) as l_suppkey,
            if(hash(l_orderkey, l_partkey) % 20011 = 3, 'X', l_returnflag) as l_returnflag,
            if(hash(l_orderkey, l_partkey) % 20011 = 4, lower(l_shipmode), l_shipmode) as l_shipmode)
        from '{lineitem()}' order by hash(l_orderkey, l_linenumber)""",
    )


def events(format="parquet"):
    """Three million rows unlike lineitem: text and UUID keys, a skewed column, a null-heavy one, floats."""
    return made(
        f"events.{format}",
        """select uuid()::text as id, 'user-' || (hash(n) % 1000000) as account,
            'p' || floor(1 / (random() + 1e-4)) as page,
            if(random() < 0.95, null, round(random() * 500, 2)) as amount, random() * 1000 as latency,
            'u' || n || '@example.com' as email, timestamp '2026-01-01' + to_seconds(n) as at
        from range(3000000) t(n)""",
    )


def million(format):
    """The first million events, but in xlsx a tenth of those."""
    if format in ("parquet", "csv", "csv.gz", "json"):
        return made(f"million.{format}", f"from '{events()}' limit 1000000")
    if not (path := WORK / f"million.{format}").exists():
        subprocess.run([sys.executable, HERE / "formats.py", million("parquet"), path], check=True)
    return path


def nested():
    return made(
        "nested.jsonl",
        """select n as id, {'city': 'c' || n % 500, 'geo': {'lat': random() * 180 - 90}} as address,
            list_transform(range(n % 4), lambda i: {'id': i, 'name': 'n' || i}) as friends, md5(n::text) as note
        from range(1000000) t(n)""",
        "format json",
    )


def wide(columns, format, rows):
    values = ", ".join(f"(hash(n, {i}) % 1000)::int as c{i}" for i in range(columns))
    return made(f"wide-{columns}-by-{rows}.{format}", f"select {values} from range({rows}) t(n)")


def small_files():
    return made(
        "small-files",
        "select n as id, n % 97 as v, n // 100 as part from range(1000000) t(n)",
        "format parquet, partition_by part",
    )


def dated(name, hours):
    """A year of folders, `YYYY/MM/DD` or `YYYY/MM/DD/HH`, with 500 rows in each."""
    home = WORK / name
    if not home.exists():
        select = f"""select n // 500 as slot, (hash(n) % 200)::bigint as identifier, random() * 6 as latency,
            ['Success', 'Failure', 'Not_full_data'][1 + n % 3] as response from range({365 * hours * 500}) t(n)"""
        for folder in made(f"{name}-flat", select, "format parquet, partition_by slot").iterdir():
            start = datetime(2025, 1, 1) + timedelta(hours=int(folder.name.partition("=")[2]) * 24 // hours)
            place = home / start.strftime("%Y/%m/%d/%H" if hours > 1 else "%Y/%m/%d")
            place.parent.mkdir(parents=True, exist_ok=True)
            folder.rename(place)
    return home
