"""The JSON Schema of suite files and of `rowcall.yaml`, for editors. It is made from the kinds themselves."""

import inspect
from collections.abc import Mapping

from rowcall.base.jsonschema import SCALAR, Schema, describe, describe_record
from rowcall.base.options import is_required, options_of
from rowcall.kinds.core.bounds import BOUND_NAMES
from rowcall.kinds.core.check import KINDS, Check, Kind, aliases, option_names
from rowcall.sources.source import Source
from rowcall.suite.project import Environment, Project
from rowcall.suite.suite import Suite
from rowcall.tracking.strategies import STRATEGIES


def json_schema() -> Schema:
    suite, project, files = describe_record(Suite), _project_schema(), describe(tuple[str, ...])
    kinds = {name: _kind_schema(cls) for name, cls in sorted(KINDS.items())} | {"include": files}
    item = {
        "type": "object",
        "properties": kinds,
        "additionalProperties": False,
        "minProperties": 1,
        "maxProperties": 1,
    }
    bare = [name for name, cls in sorted(KINDS.items()) if not any(is_required(f) for f, _ in options_of(cls).values())]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "rowcall suite or project",
        **suite,
        "properties": suite["properties"] | {"include": files} | project["properties"],
        # A file that has any key of a project has only those.
        "if": {"anyOf": [{"required": [key]} for key in project["properties"] if key not in suite["properties"]]},
        "then": {"propertyNames": {"enum": list(project["properties"])}},
        "$defs": {"check": {"anyOf": [item, {"enum": bare}]}, "anomaly": _anomaly_schema()},
    }


def _project_schema() -> Schema:
    """The records keep connections as they were written, until one is used. Here each is described as a source."""
    project, environment = describe_record(Project), describe_record(Environment)
    for schema in (project, environment):
        schema["properties"]["connections"] = describe(Mapping[str, Source])
    environments = {"type": "object", "additionalProperties": {"anyOf": [environment, {"type": "null"}]}}
    project["properties"] |= {"suites": describe(tuple[str, ...]), "environments": environments}
    return project


def _kind_schema(cls: type[Kind]) -> Schema:
    own = {name: describe(of) for name, (_, of) in options_of(cls).items() if name != "bounds"}
    if "column" in own:
        own["column"] = describe(tuple[str, ...])
    common = {name: describe(of) for name, (_, of) in options_of(Check).items()} | {
        "anomaly": {"$ref": "#/$defs/anomaly"}
    }
    known = common | dict.fromkeys(BOUND_NAMES, SCALAR) | own
    properties = {name: known[name] for name in option_names(cls)}
    properties |= {alias: own[name] for alias, name in aliases(cls).items()}
    required = [
        {"anyOf": [{"required": [each]} for each in (name, *(a for a, n in aliases(cls).items() if n == name))]}
        for name, (field, _) in options_of(cls).items()
        if is_required(field) and name != "bounds"
    ]
    mapping = {"type": "object", "properties": properties, "additionalProperties": False}
    first = [{"allOf": [schema, {"not": {"type": "object"}}]} for schema in list(own.values())[:1]]
    forms = [mapping | {"allOf": required}] if required else [mapping, {"type": "null"}]
    return {"description": inspect.getdoc(cls), "anyOf": [*forms, *first]}


def _anomaly_schema() -> Schema:
    tuned = [describe_record(cls) for cls in STRATEGIES.values()]
    for name, schema in zip(STRATEGIES, tuned, strict=True):
        schema["properties"]["strategy"] = {"const": name}
    return {"anyOf": [{"enum": list(STRATEGIES)}, *tuned]}
