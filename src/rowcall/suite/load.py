"""Finds suite files, and hands each to the reader of its format."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rowcall.base.errors import SuiteError
from rowcall.base.options import build, options_of, refuse_unknown
from rowcall.base.secrets import HIDDEN, UNPARSED, redact, redact_url
from rowcall.kinds.core.check import Check
from rowcall.sources import storage
from rowcall.suite import yaml_tree
from rowcall.suite.find_project import dbt_file, project_of
from rowcall.suite.suite import Suite, as_list, map_checks, validated

if TYPE_CHECKING:
    from rowcall.suite.includes import Includes

_EXTENSIONS = (".yaml", ".yml", ".dqdl")
_JOB_KEYS = {"inputDataLocation", "dataFormat", "appName", "schemaRepoUrl", "customQ1"}


def suite_files(location: str) -> list[str]:
    """The YAML and DQDL files below a folder, apart from hidden ones. Any other location is itself the suite."""
    if is_inline(location) or not os.path.isdir(location):
        return [location]
    paths = [file.path for file in storage.find(location) if file.path.lower().endswith(_EXTENSIONS)]
    if not (paths := [path for path in paths if "/." not in "/" + os.path.relpath(path, location)]):
        raise SuiteError(f"there is no {', '.join(_EXTENSIONS[:-1])} or {_EXTENSIONS[-1]} file in {location}")
    return paths


def is_inline(location: str) -> bool:
    return location.lstrip().startswith("{")


def load_suite(location: str | os.PathLike[str], env: str | None = None) -> Suite:
    """Read a suite, a DQDL file, a data contract or a job JSON. The JSON may stand in place of a path.

    A project's suite gets its connections, history and alerts, as they are in the environment `env`.
    """
    if dbt_file(location := os.path.expanduser(location)):
        raise SuiteError(f"{location} is a dbt project, which has a suite for each table: run it with check_project")
    suite = read_suite(location)
    project = project_of(location, env) if suite.file else None
    return project.connect(project.adopt(suite)) if project else suite


def read_suite(location: str) -> Suite:
    """The suite as its file has it, without anything from a project."""
    return parse_suite(read_suite_bytes(location), None if is_inline(location) else location)


def read_suite_bytes(location: str) -> bytes:
    """Reads one byte more than a suite may have, so that the parser can refuse a file that is too large."""
    if is_inline(location):
        return location.encode(errors="replace")
    with storage.open_file(location) as file:
        return file.read(yaml_tree.MOST_BYTES + 1)


def name_of_suite(file: str | None) -> str:
    """The file's name without its extension, and without the credentials that a URL may hold."""
    shown = redact_url(file or "").removeprefix(UNPARSED)
    base = os.path.basename(shown.partition("?")[0] if shown != file else shown).removeprefix(HIDDEN)
    return os.path.splitext(base)[0].removesuffix(".odcs") or "suite"


def parse_suite(text: bytes, file: str | None, included_by: "Includes | None" = None) -> Suite:
    """The suite that a file's bytes hold. Errors name the file and the line."""
    folder, base = os.path.split(file or "")
    name = name_of_suite(file)
    try:
        if base.lower().endswith(".dqdl"):
            from rowcall.suite.dqdl import read_dqdl

            return read_dqdl(text, name, folder).replace(file=file)
        keys = yaml_tree.parse(text)
        if included_by and isinstance(keys, list):
            keys = yaml_tree.MappingNode(checks=keys)
        return _from_tree(keys, name, file, included_by).replace(file=file)
    except SuiteError as error:
        where = ":".join(map(str, filter(None, [redact_url(file or "the suite"), yaml_tree.line_of(error.key)])))
        raise SuiteError(f"{where}: {error}") from None


def _read_included(file: str, includes: "Includes") -> Suite:
    suite = parse_suite(read_suite_bytes(file), file, includes)
    if type(suite) is not Suite:
        raise SuiteError(f"{redact_url(file)} is not a rowcall suite. To make one of it, run: rowcall convert")
    return suite


def _from_tree(keys: Any, name: str, file: str | None, included_by: "Includes | None") -> Suite:
    folder = os.path.dirname(file or "")
    if not isinstance(keys, dict):
        raise SuiteError('a suite is a mapping with "data" and "checks"' + (", and this is empty" * (not keys)), keys)
    if "apiVersion" in keys:
        from rowcall.suite.odcs import read_contract

        return read_contract(keys, name, folder)
    if _JOB_KEYS & keys.keys():
        from rowcall.suite.profiler_job import read_job

        return read_job(keys, name, folder)
    secrets = tuple(yaml_tree.exposed_secrets(yaml_tree.fill_variables(keys)))
    try:
        refuse_unknown(keys, [*options_of(Suite), "include"], "suite key")
        included: list[Suite] = []
        if any(isinstance(each, dict) and "include" in each for each in (keys, *as_list(keys.get("checks")))):
            from rowcall.suite.includes import Includes

            keys, included = (included_by or Includes(_read_included, file)).merged(keys, folder)
        suite = _native_suite(keys, included, name, folder)
    except SuiteError as error:
        raise SuiteError(redact(str(error), secrets), error.key) from None
    if not secrets:
        return suite
    return map_checks(suite, lambda check: _redact_name(check, secrets)).replace(secrets=suite.secrets + secrets)


def _redact_name(check: Check, secrets: Sequence[str]) -> Check:
    """A check's default name quotes its SQL, which may hold a secret."""
    title = redact(check.title, secrets)
    return check if title == check.title else check.replace(name=title)


def _native_suite(keys: Mapping[str, Any], included: Sequence[Suite], name: str, folder: str) -> Suite:
    files = tuple(dict.fromkeys(file for each in included for file in (each.file, *each.other_files) if file))
    secrets = tuple(dict.fromkeys(secret for each in included for secret in each.secrets))
    lists = {key: validated(keys.get(key) or (), key == "checks", folder) for key in ("checks", "metrics")}
    others = {key: value for key, value in keys.items() if key not in lists}
    if "statsd" in others and others["statsd"] is None:
        others["statsd"] = True
    try:
        return build(Suite, {"name": name} | others, folder, **lists, other_files=files, secrets=secrets)
    except SuiteError as error:
        error.key = error.key if yaml_tree.line_of(error.key) else next((key for key in keys if key in lists), keys)
        raise
