"""Gathers the checks of a contract's objects, and decides which source each object is checked on."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from rowcall.base.errors import SuiteError
from rowcall.base.options import FrozenMap
from rowcall.base.wording import listing, show
from rowcall.kinds.core.check import Check, Kind
from rowcall.sources.source import Source
from rowcall.suite.imported_rules import ImportedSuite, Unchecked, Unrunnable, find_ref
from rowcall.suite.odcs.elsewhere import Computed, MapEntries, OtherObject
from rowcall.suite.odcs.model import Node, Section, line_at, list_of, text_of
from rowcall.suite.odcs.physical_types import physical_type_checks
from rowcall.suite.odcs.properties import Properties, misplaced_keys
from rowcall.suite.odcs.quality import quality_checks
from rowcall.suite.odcs.relationships import Relationships
from rowcall.suite.odcs.servers import Server, Servers
from rowcall.suite.odcs.service_levels import ServiceLevels
from rowcall.suite.odcs.variables import fill_variables
from rowcall.suite.suite import Suite


class UncheckedObject(Unchecked, listed=False):
    """An object that was given no source."""


class Contract:
    def __init__(self, keys: Section, folder: str) -> None:
        self.keys, self.servers = keys, Servers(keys, folder)
        self.minor_version = int([*keys["apiVersion"].split("."), 1][1])
        if self.minor_version >= 2:
            fill_variables([keys.get("schema"), keys.get("slaProperties")])
        self.objects = [Node(each) for each in list_of(keys, "schema")]
        if not self.objects:
            raise SuiteError('the contract has no object under "schema"', keys)
        names = [each.name for each in self.objects]
        if repeated := next((at for at, name in enumerate(names) if name in names[:at]), None):
            raise SuiteError(f"two objects are named {show(names[repeated])}", self.objects[repeated].keys)
        self.levels = ServiceLevels(keys, self.objects)

    def checks(self, root: Node, sources: Mapping[str, Source]) -> tuple[Check, ...]:
        """The checks of one object."""
        properties = Properties(root, self.minor_version)
        checks = [*properties.of_object(), *self._rules([*properties.nodes, root], properties, sources)]
        for node in root.computed():
            checks += self._computed_checks(node, root, sources)
        checks += [*physical_type_checks(root, sources.get(root.name)), *self.levels.checks(root)]
        nothing = Check(Unrunnable("it has no property and no rule"), name=root.name, line=line_at(root.keys, "name"))
        promised = frozenset(str(name).casefold() for node in properties.nodes for name in (node.path, node.steps[-1]))
        return tuple(check.replace(promised=promised, exact_names=True) for check in checks) or (nothing,)

    def _rules(self, nodes: list[Node], properties: Properties, sources: Mapping[str, Source]) -> Iterator[Check]:
        """The checks of these nodes, apart from their columns' types."""
        root = properties.root
        relationships = Relationships(root, self.objects, sources)
        for node in nodes:
            yield from properties.of_property(node) if node.steps else ()
            yield from misplaced_keys(node.keys, node.path or root.name)
            yield from quality_checks(node, root)
            yield from relationships.checks(node)
            if entries := node.entries():
                inner = Properties(entries, self.minor_version)
                for check in (*inner.of_keys(), *self._rules(inner.nodes, inner, sources)):
                    yield _wrapped(check, f"{node.path}.{check.title}", partial(MapEntries, node.path, *node.sql()))

    def _computed_checks(self, node: Node, root: Node, sources: Mapping[str, Source]) -> Iterator[Check]:
        # The standard does not say which dialect computes it, so its exact type is not known: each value is judged.
        keys = {**node.keys, "semanticType": "column", "physicalType": "text" if node.type == "date" else ""}
        alone = Properties(Node({"name": root.name, "properties": [keys]}), 0)
        kind = partial(Computed, node.path, text_of(node.keys, "transformLogic"))
        type, *key = alone.of_object()
        yield _wrapped(type.replace(line=line_at(node.keys, "name")), f"{node.path}: {node.keys['semanticType']}", kind)
        for check in (*key, *self._rules(alone.nodes, alone, sources)):
            yield _wrapped(check, check.title, kind)

    def on_server(self, name: str) -> Callable[[Suite], Suite]:
        return partial(self.bind, server=self.servers.named(name))

    def bind(self, suite: Suite, server: Server | None = None) -> Suite:
        """Check the data as one object, and each other object on its ref or beside the data. One with neither warns."""
        given = suite.data or Source()
        has_data = bool(given.path or given.url or given.frame or given.catalog)
        if server and (has_data or given.query):
            raise SuiteError("--server and --data both say where the data is: give only one")
        server = server or (None if has_data else self.servers.default())
        sources = {
            each.name: source
            for each in self.objects
            if (source := find_ref(suite.refs, *each.all_names) or _implied_source(given, each, server))
        }
        main = self._main_object(given, sources)
        data = self._with_options(self._main_source(given, main.physical_name, sources.get(main.name)), main)
        others = FrozenMap({**suite.refs, **{key: source for key, source in sources.items() if key != main.name}})
        tables = FrozenMap({**others, main.name: data})
        # A query may call an object by its physical name.
        aliases = {each.physical_name: tables[each.name] for each in self.objects if each.name in tables}
        tables = FrozenMap({**aliases, **tables})
        others = FrozenMap(
            {key: value for key, value in tables.items() if key not in main.all_names[:2] or key in others}
        )
        checks = [
            *self.checks(main, tables),
            *misplaced_keys(self.keys, "the contract", ("slaProperties",)),
            *self.levels.without_object(),
        ]
        for each in self.objects:
            checks += self._other_object_checks(each, tables) if each is not main else ()
        assert isinstance(suite, ImportedSuite)
        reason = "" if data.has_location else self.servers.why_no_data()
        return suite.replace(
            data=data if data != Source() else None, checks=tuple(checks), refs=others, no_data_reason=reason
        )

    def _with_options(self, source: Source, root: Node) -> Source:
        return source.over(Source.from_option(Properties(root, self.minor_version).source_options()))

    def _main_object(self, given: Source, sources: Mapping[str, Source]) -> Node:
        """The object that the data is: the one that its table or path names, or else the only one without a source."""
        parts = reversed(re.split(r"[/\\]", given.path or ""))
        words = [given.table, given.table.rpartition(".")[2]] if given.table else [p.partition(".")[0] for p in parts]
        for word in words:
            for each in self.objects:
                if word.casefold() in (name.casefold() for name in each.all_names):
                    return each
        unmatched = [each for each in self.objects if each.name not in sources]
        if len(self.objects) == 1 or not (given.table or given.path or given.frame or given.query or unmatched):
            return self.objects[0]
        if len(unmatched) == 1 and not given.table:
            return unmatched[0]
        names = listing(each.name for each in self.objects)
        raise SuiteError(f"the contract describes {names}: say which one the data is, with --table NAME")

    def _main_source(self, given: Source, physical: str, known: Source | None) -> Source:
        """The source of the main object. For files and frames, `table` only chose the object, so it is dropped."""
        if given.path or given.frame:
            return given.replace(table=None)
        if given.url:
            named = any(given.table == each.name for each in self.objects)
            return given.replace(table=physical) if named or not (given.table or given.query) else given
        return given.replace(table=None).over(known) if known else given

    def _other_object_checks(self, root: Node, tables: Mapping[str, Source]) -> Iterator[Check]:
        name = root.name
        if name not in tables:
            reason = f"the object {name} was not checked: pass --ref {name}=SOURCE"
            yield Check(UncheckedObject(reason), name=name, line=line_at(root.keys, "name"))
            return
        checks = self.checks(root, tables)
        types = FrozenMap(checks[0].kind.column_types())
        source = self._with_options(tables[name], root).replace(expected_types=types)
        for check in checks:
            title = check.title if check.title.startswith(f"{name}:") else f"{name}.{check.title}"
            yield _wrapped(check, title, lambda inner: OtherObject(source, inner, tables))


def _implied_source(given: Source, root: Node, server: Server | None) -> Source | None:
    """The object's table in the data's database, or else its data on the server."""
    if given.url and not (given.table or given.query):
        return given.replace(table=root.physical_name)
    return given.replace(table=None, query=None).over(server.source(root.physical_name)) if server else None


def _wrapped(check: Check, title: str, kind: Callable[[Check], Kind]) -> Check:
    """The check inside a kind that runs it elsewhere. One that has nothing to run is only renamed."""
    if isinstance(check.kind, Unrunnable):
        return check.replace(name=title)
    return Check(kind(check), title, check.severity, line=check.line, exact_names=True)
