"""Rewrites a DQDL file, a data contract or a job JSON as an ordinary suite."""

import os
import re
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from rowcall.base import secrets
from rowcall.base.errors import SuiteError
from rowcall.base.options import FrozenMap
from rowcall.base.suite_checksum import with_checksum
from rowcall.kinds.core.check import KINDS, Check, every_check
from rowcall.sources import storage
from rowcall.sources.source import Source
from rowcall.sources.vendors import vendor_of
from rowcall.suite import variables
from rowcall.suite.find_project import find_project
from rowcall.suite.imported_rules import ImportedSuite, Unchecked, Unrunnable
from rowcall.suite.load import is_inline, parse_suite, read_suite_bytes
from rowcall.suite.odcs.elsewhere import OtherObject
from rowcall.suite.odcs.objects import UncheckedObject
from rowcall.suite.odcs.physical_types import PhysicalTypes
from rowcall.suite.suite import Suite, possible_connection, typed_path, with_sources
from rowcall.suite.write import write_suite

# Until the suite is written, each `${NAME}` is encoded as `$‹hex›`, so that it is neither filled in nor escaped.
_MARK = "$‹"
_ENCODED_VARIABLE = re.compile(r"\$‹(\w+)›")
_REFUSALS = {
    "dynamic": "a suite has no last(): use anomaly",
    "selected_rows": "a suite has no query of passing rows: write its condition as satisfies",
    "dataset_match": "a suite has no share of matching rows: use same_as",
    "own_references": "a suite cannot look a key of several columns up in its own data",
}


class Converted(NamedTuple):
    text: str
    checks: int
    notes: list[str]  # what the suite leaves out or does differently; its heading has them too
    inputs: list[str]


def convert(
    location: str, data: str | None = None, refs: Mapping[str, str] = {}, table: str | None = None, folder: str = ""
) -> Converted:
    """The suite, with paths relative to `folder`. Raises `NotConvertible` for rules that a suite cannot express."""
    file = None if is_inline(location) else location
    suite, label = _read(location, file), file or "the suite"
    source = Source.from_option(_encode_variables(data)).over(suite.data) if data else suite.data
    given = Source(table=table).over(source)
    sources = FrozenMap({name: Source.from_option(_encode_variables(ref)) for name, ref in refs.items()})
    suite = suite.replace(data=given, refs=sources, history="given when it runs").resolved().replace(history=None)

    others = [check for check in suite.checks if isinstance(check.kind, OtherObject | UncheckedObject)]
    if others and not table:
        raise SuiteError(
            f"{label}:{others[0].line}: a suite is about one table, and the contract describes several."
            " Convert each with --table NAME"
        )
    prose = [check for check in suite.checks if type(check.kind) is Unchecked]
    checks = [check for check in suite.checks if not isinstance(check.kind, OtherObject | Unchecked | PhysicalTypes)]
    refusals = [
        f"{label}:{check.line}: {check.title}: {why}" for check in (*checks, *suite.metrics) if (why := _refusal(check))
    ]
    if refusals:
        raise NotConvertible(refusals)

    notes = [f"Left out, line {check.line}: {vars(check.kind)['reason']}" for check in prose]
    notes += ["The contract's other objects need suites of their own."] * bool(others)
    has_types = any(isinstance(check.kind, PhysicalTypes) for check in suite.checks)
    notes += ["A suite does not compare physicalType with the database's own types."] * has_types
    notes += ["A suite sends StatsD more figures than the job did."] * bool(suite.statsd)
    inputs = [source for source in (suite.data, *suite.refs.values()) if source]
    relative = partial(_relative_to, folder)
    converted = Suite(
        suite.name,
        relative(suite.data) if suite.data and suite.data != Source() else None,
        tuple(with_sources(check, relative) for check in checks),
        suite.metrics,
        refs=FrozenMap({name: relative(source) for name, source in suite.refs.items()}),
        statsd=suite.statsd,
    )
    heading = "\n".join([f"Converted by rowcall from {storage.file_name(file) if file else 'a job'}.", *notes])
    text = with_checksum(_decode_variables(write_suite(converted, heading=heading)))
    return Converted(text, len(checks), notes, [*filter(None, [file, *(each.file_location for each in inputs)])])


class NotConvertible(SuiteError):
    """Lists the rules that a suite cannot express, each with its line and the reason."""

    def __init__(self, reasons: list[str]) -> None:
        super().__init__("; ".join(reasons))
        self.reasons = [secrets.redact(reason) for reason in reasons]


def _read(location: str, file: str | None) -> Suite:
    text = read_suite_bytes(location)
    is_job = text.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{") and b"apiVersion" not in text
    if is_job:
        text = _encode_variables(text.decode(errors="surrogateescape")).encode(errors="surrogateescape")
    suite = parse_suite(text, file)
    if not isinstance(suite, ImportedSuite) and not (suite.statsd and suite.statsd.only_job_figures):
        raise SuiteError(f"{file or 'this'} is a suite already")
    for check in suite.checks:
        _refuse_credentials(vars(check.kind).get("registry") or "")
    return suite


def _encode_variables(text: str) -> str:
    """Encode each variable as a single word, whatever its default holds."""
    return "".join(
        each.replace("${", "$${") if isinstance(each, str) else f"{_MARK}{each.written.encode().hex()}›"
        for each in variables.split(text, strict=False)
    )


def _decode_variables(text: str) -> str:
    """Decode the variables in the written YAML. The writer has put each in single quotes, so quotes are doubled."""
    return _ENCODED_VARIABLE.sub(lambda match: bytes.fromhex(match[1]).decode().replace("'", "''"), text)


def _refusal(check: Check) -> str | None:
    for kind in (part.kind for part in every_check([check])):
        if isinstance(kind, Unrunnable):
            return kind.reason
        if kind.kind not in KINDS:
            return _REFUSALS.get(kind.kind, "a suite has no check for this rule")
    return None


def _relative_to(folder: str, source: Source) -> Source:
    _refuse_credentials(source.url or source.path or "")
    if (name := possible_connection(source)) and (project := find_project()) and name in project.connection_names:
        return source.replace(path=typed_path(source))
    path = source.file_location
    if source.path and source.path.startswith(os.path.join(source.folder, _MARK)):  # it may be an absolute path
        return source.replace(path=source.path[source.path.index(_MARK) :])
    if not path or "://" in path or os.path.isabs(path):
        return source
    path = os.path.abspath(path) if "://" in folder else os.path.relpath(path, os.path.realpath(folder))
    return source.replace(url=f"{vendor_of(source.url).name}:///{path}") if source.url else source.replace(path=path)


def _default(match: re.Match[str]) -> str:
    """An encoded variable's default. Without one it is "0", which is valid as a host, a port and a password."""
    return bytes.fromhex(match[1]).decode()[:-1].partition(":-")[2] or "0"


def _refuse_credentials(location: str) -> None:
    """A credential may reach the suite only as a variable that has no default."""
    shown, credentials = secrets.parse_location(_ENCODED_VARIABLE.sub(_default, location))
    if any(re.sub(r"[\w.-]+=0|[0:&;]", "", each) for each in credentials):
        raise SuiteError(f"{shown} may hold a credential: write ${{NAME}} in its place, in quotes")
