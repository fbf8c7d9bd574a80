"""How a dbt profile describes one kind of database. A folder of `engines` lists its `ADAPTERS` in a `dbt.py`."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

Lookup = Callable[[str], Any]  # gives the value of a key of the profile, or None


class Adapter(NamedTuple):
    """A text such as `password pass` is a key of the profile, and the other names that dbt takes for it."""

    scheme: str
    host: str = "host"
    default_host: str | None = None  # None if the profile must give one
    default_port: str = ""  # where dbt's is not the database's own
    path: tuple[str, ...] = ()
    password: str = "password pass"
    same: str = ""  # the keys that the URL has as options of the same name
    renamed: Mapping[str, str] = {}  # further options of the URL, each with its key
    in_base64: str = ""  # the key whose value the URL has in base 64
    further: Callable[[Lookup], Mapping[str, str]] = lambda get: {}  # options that are worked out, and hold no secret
    file: Callable[[Lookup], Any] | None = None  # the path, if the database is a file
    refused: Mapping[str, str] = {}  # for each key, a pattern of the values that rowcall can honour
    harmless_settings: str = ""  # a pattern of the names under `settings` that change no answer
    name_parts: int = 2  # of a table's name
    fold: Callable[[str], str] = str  # what the database does to a name that has no quotes
    text_type: str | None = None  # what dbt casts text to
