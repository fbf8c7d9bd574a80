"""Turns each test of a manifest, and each source's freshness, into a check of one table."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from rowcall.base.errors import SuiteError
from rowcall.kinds.core.check import Check
from rowcall.kinds.core.dbt_sql import COUNT
from rowcall.kinds.dbt import DbtTest
from rowcall.suite.dbt.generic_tests import NeedsSql, Options, known_tests
from rowcall.suite.dbt.macros import Overrides
from rowcall.suite.dbt.manifest import Manifest, Node
from rowcall.suite.dbt.settings import is_true, variable

_JINJA = r"\{[{%#]|^\s*(env_var|ref|var|source|doc)\s*\("  # dbt works out such a call even with no braces
_REFERENCE = r"\s*(\{\{)?\s*(ref|source)\([^(){}]*\)\s*(\}\})?\s*"
_UNITS = {"minute": "m", "hour": "h", "day": "d"}


class Tests:
    def __init__(self, manifest: Manifest, text_type: str | None) -> None:
        self.manifest, self.overrides, self.known = manifest, Overrides(manifest), known_tests(text_type)
        self.flags = manifest.setting("flags") or {}
        options = variable("WARN_ERROR_OPTIONS") or self.flags.get("warn_error_options") or {}
        as_errors = options if isinstance(options, str) else options.get("error") or options.get("include")
        excused = "" if isinstance(options, str) else [options.get(key) for key in ("warn", "exclude", "silence")]
        is_listed = bool(re.search(r"\*|\ball\b|LogTestResult", str(as_errors))) and "LogTestResult" not in str(excused)
        self.warn_error = is_listed or is_true(variable("WARN_ERROR") or self.flags.get("warn_error"))

    def __iter__(self) -> Iterator[tuple[Node | None, Check]]:
        """Each check, with the model, seed, snapshot or source whose suite it belongs to."""
        adapter = self.manifest.metadata.get("adapter_type")
        for name in ("get_test_sql", "materialization_test_default", f"materialization_test_{adapter}"):
            if self.overrides.by_project(name):
                raise SuiteError(f"the dbt project has its own {name}, so only dbt can tell what its tests mean")
        for _, node in sorted(self.manifest.nodes.items()):
            if not node.get("config", {}).get("enabled", True):
                continue
            if node["resource_type"] == "test":
                yield self._test(node)
            elif node["resource_type"] == "source" and (check := self._freshness(node)):
                yield node, check

    def _test(self, test: Node) -> tuple[Node | None, Check]:
        config = test["config"]
        parents = [self.manifest.nodes[each] for each in test["depends_on"]["nodes"] if each in self.manifest.nodes]
        tested = self._tested(test, parents)
        options: Options = {"test": "sql", "query": (test.get("compiled_code") or "").strip() or None}
        with suppress(NeedsSql):
            options = self._as_known_test(test, tested, parents)
        if options["test"] == "sql" and not options["query"]:
            options["problem"] = "it runs as its compiled SQL, and the manifest has none. Run: dbt compile"
        if config.get("sql_header") and self.flags.get("require_sql_header_in_test_configs"):
            options["problem"] = "it has a sql_header, and rowcall runs no statement but a query"
        if options["test"] == "sql" and test.get("column_name"):
            options["columns"] = (test["column_name"],)
        options |= {key: str(config[key]) for key in ("warn_if", "error_if", "fail_calc") if config.get(key)}
        others = tuple(dict.fromkeys(suite_name(each) for each in parents if each is not tested))
        kind = DbtTest(**options, limit=config.get("limit"), warn_error=self.warn_error, depends_on=others)
        severity: Any = "warn" if str(config.get("severity")).lower() == "warn" else "error"
        if self.warn_error and severity == "warn":
            kind, severity = kind.replace(error_if=kind.warn_if), "error"
        tags = tuple(dict.fromkeys(tag for each in (test, *parents) for tag in each.get("tags", ())))
        description = test.get("description") or None
        return tested, Check(kind, test["name"], severity, labels=tags, description=description)

    def _tested(self, test: Node, parents: list[Node]) -> Node | None:
        """A singular test goes with the first table that it reads."""
        if attached := self.manifest.nodes.get(test.get("attached_node") or ""):
            return attached
        names = re.findall(r"""['"]([^'"]*)['"]""", test.get("test_metadata", {}).get("kwargs", {}).get("model", ""))
        sources = (each for each in parents if [each.get("source_name"), each["name"]] == names)
        return next(sources, None) or next((each for each in parents if each.get("relation_name")), None)

    def _as_known_test(self, test: Node, tested: Node | None, parents: list[Node]) -> Options:
        metadata, config = test.get("test_metadata") or {}, test["config"]
        package = metadata.get("namespace") or "dbt"
        make = self.known.get(f"{package}.{metadata.get('name')}")
        if not (make and tested) or self.overrides.changes(test, package):
            raise NeedsSql
        # An ephemeral model has no table. With dbt's --defer, the compiled SQL reads other tables than the manifest's.
        compiled = test.get("compiled_code")
        if not all((name := each.get("relation_name")) and name in (compiled or name) for each in parents):
            raise NeedsSql
        arguments = {key: value for key, value in metadata["kwargs"].items() if key != "model"}
        others = [each for each in parents if each is not tested]
        if re.fullmatch(_REFERENCE, str(arguments.get("to"))):
            arguments["to"] = (others.pop() if others else tested)["relation_name"]
        # These may name the columns of the test's own query, which rowcall has only for dbt's four tests.
        calculations = " ".join(
            str(config.get(key) or "").replace(COUNT, "") for key in ("fail_calc", "warn_if", "error_if")
        )
        if others or _has_jinja([arguments, config.get("where")]) or (package != "dbt" and "(" in calculations):
            raise NeedsSql
        try:
            options = make(**arguments)
        except TypeError:  # an argument that rowcall does not know, or a value of another type
            raise NeedsSql from None
        filters = [each for each in (config.get("where"), options.get("where")) if each]
        return options | {
            "where": " and ".join(f"({each})" for each in filters) if filters[1:] else "".join(filters) or None
        }

    def _freshness(self, source: Node) -> Check | None:
        freshness = source.get("freshness") or {}
        limits = {key: freshness.get(key) or {} for key in ("warn_after", "error_after")}
        options: Options = {
            key: f"{limit['count']}{_UNITS[limit['period']]}"
            for key, limit in limits.items()
            if limit.get("count") is not None and limit.get("period")
        }
        if not options:
            return None
        column, query = source.get("loaded_at_field"), source.get("loaded_at_query")
        if query:
            query = re.sub(r"\{\{\s*this\s*\}\}", lambda _: source["relation_name"], query.strip())
        if self.overrides.by_project("collect_freshness_custom_sql" if query else "collect_freshness"):
            options["problem"] = "the project has its own macro for freshness. Run: dbt source freshness"
        elif not (query or column) or _has_jinja(query):
            options["problem"] = "rowcall needs a loaded_at_field, or a loaded_at_query with no Jinja but {{ this }}"
        options |= {"query": query} if query else {"columns": (column or "",), "where": freshness.get("filter")}
        name = f"source_freshness_{source['source_name']}_{source['name']}"
        kind = DbtTest("freshness", **options, warn_error=self.warn_error)
        return Check(kind, name, labels=tuple(source.get("tags", ())))


def suite_name(node: Node) -> str:
    """As dbt's `--select` names it."""
    name = ".".join(filter(None, [node.get("source_name"), node["name"]]))
    return name if node.get("version") in (None, node.get("latest_version")) else f"{name}.v{node['version']}"


def _has_jinja(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_jinja, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and bool(re.search(_JINJA, value))
