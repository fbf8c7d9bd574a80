"""Which of dbt's macros a project has replaced. rowcall's own version of a test must not stand in for those."""

from collections.abc import Iterator

from rowcall.suite.dbt.manifest import Manifest, Node

# They decide what every generic test reads, and a test's own dependencies do not list them.
_RELATIONS = ("ref", "source")


class Overrides:
    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        searched = {name for rule in manifest.project.get("dispatch") or () for name in rule["search_order"]}
        self._first = {manifest.name, *searched}  # the packages whose macros are found before a test's own
        self._packages: dict[str, set[str]] = {}  # for each macro, without an adapter's prefix, those that have it
        for macro in manifest.macros.values():
            self._packages.setdefault(_base_name(macro), set()).add(macro["package_name"])
        self._known: dict[tuple[str, ...], bool] = {}

    def by_project(self, name: str) -> bool:
        """Whether the project, or a package that it searches first, has its own version of a macro of dbt's."""
        return bool(self._packages.get(name, set()) & self._first - {"dbt"})

    def by_anyone(self, name: str) -> bool:
        """The same, or else the adapter has."""
        adapter = f"dbt_{self._manifest.metadata.get('adapter_type')}"
        return self.by_project(name) or adapter in self._packages.get(name, ())

    def changes(self, test: Node, package: str) -> bool:
        """Whether a generic test of that package may mean something else here."""
        name, used = f"test_{test['test_metadata']['name']}", test["depends_on"].get("macros", [])
        key = (package, name, test["package_name"], *used)
        if key not in self._known:
            others = {*self._first, test["package_name"]}
            macros = list(self._reached(used, set()))
            self._known[key] = (
                (self.by_anyone(name) and package == "dbt")
                or self.by_anyone("get_where_subquery")
                or any(self._packages.get(each, set()) & others for each in _RELATIONS)
                or any(each["name"] == name and each["package_name"] != package for each in macros)
                or any(self._is_replaced(each, others - {package, "dbt"}) for each in macros)
            )  # fmt: skip
        return self._known[key]

    def _is_replaced(self, macro: Node, others: set[str]) -> bool:
        return bool(self._packages[_base_name(macro)] & others)

    def _reached(self, ids: list[str], seen: set[str]) -> Iterator[Node]:
        for each in ids:
            if each not in seen and (macro := self._manifest.macros.get(each)):
                seen.add(each)
                yield macro
                yield from self._reached(macro["depends_on"]["macros"], seen)


def _base_name(macro: Node) -> str:
    return str(macro["name"]).partition("__")[2] or macro["name"]
