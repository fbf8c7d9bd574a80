"""A small input, the checks to run on it, and the right result."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq


@dataclass(frozen=True)
class Case:
    name: str
    file: str
    content: str | bytes | pa.Table
    checks: Sequence[str]
    exit: int
    results: Sequence[Mapping[str, Any]] = ()  # fields of the first checks, in order
    rows: int | None = None
    source: str = ""  # more source options, as YAML
    suite: str = ""  # more suite keys, as YAML
    flags: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    says: Sequence[str] = ()
    never: Sequence[str] = ()

    def __str__(self):
        return self.name

    def write(self, folder):
        """The data, as a file in the folder."""
        if isinstance(self.content, pa.Table):
            pq.write_table(self.content, folder / self.file)
        else:
            (folder / self.file).write_bytes(self.content.encode() if isinstance(self.content, str) else self.content)
        return self.file

    def verify(self, cli, flags=(), location=None):
        """Run it with the `cli` fixture, on its file or else on a location that holds the same data."""
        checks = "".join(f"  - {check}\n" for check in self.checks)
        data = f"data: {{path: {json.dumps(location or self.write(cli.folder))}, {self.source}}}"
        (cli.folder / "suite.yaml").write_text(f"{data}\n{self.suite}\nchecks:\n{checks}", encoding="utf-8")
        run = cli("check", "suite.yaml", "--json", *self.flags, *flags, env=self.env)
        assert run.status == self.exit, run.output
        assert [text for text in self.says if text not in run.output] == []
        assert [text for text in self.never if text in run.output] == []
        if self.rows is not None:
            assert run.json["rows"] == self.rows
        if self.results:
            assert len(run.json["checks"]) >= len(self.results)
            for got, wanted in zip(run.json["checks"], self.results, strict=False):
                assert same(got, wanted), (got, wanted)


def same(got, wanted):
    """Whether `got` holds `wanted`: floats within 1e-9, mappings as a subset."""
    if isinstance(wanted, Mapping):
        return isinstance(got, Mapping) and all(key in got and same(got[key], item) for key, item in wanted.items())
    if isinstance(wanted, float) and isinstance(got, int | float):
        return math.isclose(got, wanted, rel_tol=1e-9, abs_tol=1e-12)
    return got == wanted
