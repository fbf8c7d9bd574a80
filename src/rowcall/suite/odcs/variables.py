"""`${NAME}` and `${NAME:-default}` in a contract."""

import os
from typing import Any

from rowcall.base.errors import SuiteError
from rowcall.base.secrets import is_secret_name
from rowcall.suite import variables
from rowcall.suite.yaml_tree import Text

QUALIFIERS = ("schema", "dataset", "project", "catalog", "database")
TABLE_PLACEHOLDERS = ("object", "table", "model")
COLUMN_PLACEHOLDERS = ("property", "column", "field")
_PLACEHOLDERS = (*QUALIFIERS, *TABLE_PLACEHOLDERS, *COLUMN_PLACEHOLDERS)
# No check depends on these, so their variables may be unset.
_DESCRIPTIVE_KEYS = (
    "description", "businessName", "transformDescription", "transformSourceObjects", "examples", "tags", "context",
    "customProperties", "authoritativeDefinitions", "implementation", "synonyms", "label",
)  # fmt: skip


def filled(text: str, place: object) -> str:
    """The text with its variables filled in. Placeholders such as `${object}` stay. An error points at `place`."""

    def value(piece: str | variables.Variable) -> str:
        if isinstance(piece, str) or piece.name in _PLACEHOLDERS:
            return piece if isinstance(piece, str) else piece.written
        if is_secret_name(piece.name):
            raise SuiteError(f"a contract may not read {piece.name}, since results could show that secret", place)
        if not (found := os.environ.get(piece.name)) and piece.default is None:
            raise SuiteError(f"the environment variable {piece.name} is not set, or is empty", place)
        return found or "".join(map(value, piece.default or ()))

    return "".join(map(value, variables.split(text, strict=False)))


def fill_variables(node: Any) -> Any:
    """Fill in the variables of a part of a contract, in place. Text that aliases share is filled in only once."""
    if isinstance(node, dict | list):
        for key, item in list(node.items() if isinstance(node, dict) else enumerate(node)):
            is_descriptive = key in _DESCRIPTIVE_KEYS or (key == "transformLogic" and "semanticType" not in node)
            node[key] = item if is_descriptive else fill_variables(item)
    elif isinstance(node, Text) and "${" in node and node.template is None:
        text = Text(filled(node, node))
        text.line, text.template = node.line, node
        return text
    return node
