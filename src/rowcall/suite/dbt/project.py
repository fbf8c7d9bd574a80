"""A dbt project as a rowcall project: a suite for each table that has tests."""

import os
import re
from collections import Counter
from typing import NamedTuple

from rowcall.base.errors import SuiteError
from rowcall.kinds.core.check import Check
from rowcall.kinds.core.dbt_sql import NAME, unquoted
from rowcall.sources.dbt_adapter import Adapter
from rowcall.sources.source import Source
from rowcall.suite.dbt.adapters import Connector, adapter_of
from rowcall.suite.dbt.manifest import Manifest, Node
from rowcall.suite.dbt.profile import Target, find_target
from rowcall.suite.dbt.settings import read_yaml, rendered, secret_values, variable
from rowcall.suite.dbt.tests import Tests, suite_name
from rowcall.suite.project import Project
from rowcall.suite.suite import Suite

CONNECTION = "dbt"


class DbtProject(NamedTuple):
    file: str
    target: Target
    suites: tuple[Suite, ...]

    def connected(self) -> Project:
        """Each target is an environment, so that it has a history of its own."""
        connection = Connector(self.target, os.path.abspath(os.path.dirname(self.file))).options()
        name = re.sub(r"^-|[^A-Za-z0-9_-]", "_", self.target.name)
        suites = tuple(suite.replace(secrets=secret_values()) for suite in self.suites)
        return Project(
            suites, connections={CONNECTION: connection}, environments={name: None}, env=name, file=self.file
        )


def read_dbt_project(file: str, target_name: str | None = None) -> DbtProject:
    """`file` is its `dbt_project.yml`."""
    keys = read_yaml(file)
    if not (profile := variable("PROFILE") or rendered(keys.get("profile"), f'"profile" in {file}')):
        raise SuiteError(f'{file} needs a "profile"')
    target = find_target(os.path.dirname(file), str(profile), target_name)
    adapter = adapter_of(target)
    try:
        manifest = Manifest(file, keys)
        manifest.refuse_stale(target)
        suites = _suites(manifest, adapter, (manifest.file, target.file))
    except (AttributeError, LookupError, OSError, TypeError) as error:
        problem = f"{type(error).__name__}: {error}"
        raise SuiteError(f"{file} or its manifest is not as dbt writes it ({problem}). Run: dbt compile") from error
    if not suites:
        raise SuiteError(f"{manifest.file} has no data test, and no source with freshness")
    return DbtProject(file, target, suites)


def _suites(manifest: Manifest, adapter: Adapter, files: tuple[str, ...]) -> tuple[Suite, ...]:
    checks: dict[str, list[Check]] = {}
    for node, check in Tests(manifest, adapter.text_type):
        checks.setdefault(node["unique_id"] if node else "", []).append(check)
    nodes = {id: manifest.nodes.get(id) or {"name": manifest.name, "package_name": "tests"} for id in checks}
    uses = Counter(suite_name(node).casefold() for node in nodes.values())
    suites = []
    for id, node in nodes.items():
        name = suite_name(node)
        if uses[name.casefold()] > 1 and node["package_name"] != manifest.name:
            name = f"{node['package_name']}.{name}"
        meta = node.get("meta") or node.get("config", {}).get("meta") or {}
        owner = meta.get("owner") if isinstance(meta.get("owner"), str) else None
        suites.append(Suite(name, _source(node, adapter), tuple(checks[id]), owner=owner, other_files=files))
    return tuple(sorted(suites, key=lambda suite: suite.name))


def _source(node: Node, adapter: Adapter) -> Source:
    """Tests that have no table of their own, such as an ephemeral model's, run beside a query of one row."""
    relation = node.get("relation_name") or ""
    parts = [unquoted(each) if each[0] in '"`' else adapter.fold(each) for each in re.findall(NAME, relation)]
    if not re.fullmatch(rf"{NAME}(\.{NAME})+", relation) or re.search(r'["`#@=;]', "".join(parts)):
        return Source(CONNECTION, query=f"select * from {relation}" if relation else "select 1 as one")
    table = ".".join(each if re.fullmatch(r"[\w$-]+", each) else f'"{each}"' for each in parts[-adapter.name_parts :])
    return Source(f"{CONNECTION}#{table}")
