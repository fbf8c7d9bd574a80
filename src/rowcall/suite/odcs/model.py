"""The objects and properties of a contract."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from rowcall.base.errors import SuiteError
from rowcall.base.options import convert, refuse_unknown
from rowcall.base.wording import show
from rowcall.sparksql.quoting import backquoted
from rowcall.suite.yaml_tree import line_of

Section = Mapping[str, Any]
ITEM = None  # among a node's steps, it stands for the items of a list


class Node(NamedTuple):
    """An object, a property or an array's items, and the steps that lead to its values."""

    keys: Section
    steps: tuple[str | None, ...] = ()
    logical_path: tuple[str, ...] = ()  # the same path in the contract's names, where `steps` has the data's

    @property
    def name(self) -> str:
        return self.all_names[0]

    @property
    def physical_name(self) -> str:
        return self.all_names[1]

    @property
    def all_names(self) -> list[str]:
        """Its name in the contract, its name in the data, and its id if it has one."""
        if not (name := text_of(self.keys, "name")):
            raise SuiteError('each object and property needs a "name"', self.keys)
        return [name, *filter(None, [text_of(self.keys, "physicalName") or name, text_of(self.keys, "id")])]

    @property
    def path(self) -> str:
        return "".join("[]" if step is ITEM else f".{step}" for step in self.steps)[1:]

    @property
    def in_list(self) -> bool:
        return ITEM in self.steps

    @property
    def type(self) -> str:
        return str(self.keys.get("logicalType") or ("map" if self.keys.get("map") else "")).lower()

    @property
    def options(self) -> Section:
        return mapping_of(self.keys, "logicalTypeOptions")

    def sql(self) -> tuple[str, str]:
        """The SQL for its value, and for the relation that has one row for each such value."""
        value, rows = "", "dataset"
        for step in self.steps:
            if step is ITEM:
                value, rows = "item", f"(select explode({value}) as item from {rows})"
            else:
                value += "." * bool(value) + backquoted(step)
        return value, rows

    def child(self, keys: Section) -> "Node":
        child = Node(keys)
        return Node(keys, (*self.steps, child.physical_name), (*self.logical_path, child.name))

    def children_named(self, names: list[str]) -> list["Node"]:
        """A name that the contract does not describe is taken to be a field of the data."""
        described = {name: child for child in self.children() for name in child.logical_path[-1:]}
        return [described.get(name) or self.child({"name": name}) for name in names]

    def children(self) -> list["Node"]:
        """What the data stores inside it, apart from the entries of a map."""
        children = [
            self.child(each) for each in list_of(self.keys, "properties") if self.steps or not _is_computed(each)
        ]
        if self.steps and (items := mapping_of(self.keys, "items")):
            children.append(Node(items, (*self.steps, ITEM), self.logical_path))
        return children

    def computed(self) -> list["Node"]:
        """An object's measures and computed dimensions, which need not be columns of the data."""
        return [self.child(each) for each in list_of(self.keys, "properties") if _is_computed(each)]

    def entries(self) -> "Node | None":
        """A map's entries, as an object with the properties `key` and `value`."""
        if not self.steps or not (sides := mapping_of(self.keys, "map")):
            return None
        refuse_unknown(sides, ("key", "value"), "key of a map")
        properties = [{**mapping_of(sides, side), "name": side, "physicalName": side} for side in ("key", "value")]
        return Node({"name": self.path, "properties": properties})

    def walk(self) -> Iterator["Node"]:
        """Every node inside it, in the contract's order."""
        for child in self.children():
            yield child
            yield from child.walk()


def _is_computed(keys: Section) -> bool:
    refuse_unknown(
        [role := text_of(keys, "semanticType") or "column"], ("column", "dimension", "measure"), "semanticType"
    )
    return role == "measure" or (role == "dimension" and bool(keys.get("transformLogic")))


def line_at(keys: Section, key: str) -> int:
    return line_of(_key(keys, key)) or line_of(keys) or 1


def text_of(keys: Section, key: str) -> str | None:
    return convert(keys.get(key), str | None, _key(keys, key))  # type: ignore[no-any-return]


def is_set(keys: Section, key: str) -> bool:
    """Whether a flag is true. Raises SuiteError if its value is not a boolean."""
    return bool(convert(keys.get(key), bool | None, _key(keys, key)))


def mapping_of(keys: Section, key: str) -> Section:
    if not isinstance(value := keys.get(key) or {}, Mapping):
        raise SuiteError(f'"{key}" must be a mapping, not {show(value)}', _key(keys, key))
    return value


def list_of(keys: Section, key: str) -> list[Section]:
    value = keys.get(key) or []
    if not isinstance(value, list) or not all(isinstance(each, Mapping) for each in value):
        raise SuiteError(f'"{key}" must be a list of mappings, each after a dash', _key(keys, key))
    return value


def texts_of(keys: Section, key: str) -> list[str]:
    """A list of scalars. A single scalar counts as a list of one."""
    value = keys.get(key)
    items = value if isinstance(value, list) else [] if value is None else [value]
    if not all(isinstance(each, str) for each in items):
        raise SuiteError(f'"{key}" must be a list of plain values')
    return items


def is_null(value: str) -> bool:
    """Whether a scalar is YAML's null. The parser leaves each scalar as text."""
    return getattr(value, "unquoted", False) and value in ("null", "Null", "NULL", "~", "")


def _key(keys: Section, key: str) -> str:
    """The parsed key that equals `key`. It knows its line number, so an error can point at it."""
    return next((each for each in keys if each == key), key)
