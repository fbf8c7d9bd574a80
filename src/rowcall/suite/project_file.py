"""Writes `rowcall.yaml` for a source, or adds the source's connection to the one that exists."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from rowcall.base.errors import RowcallError, SuiteError
from rowcall.base.secrets import HIDDEN, redact_url
from rowcall.sources import storage
from rowcall.sources.databases.address import address_of
from rowcall.sources.source import Source
from rowcall.sources.vendors import database_file
from rowcall.suite import yaml_tree
from rowcall.suite.find_project import PROJECT_FILE, load_project
from rowcall.suite.portable import portable, variables_in, with_variables
from rowcall.suite.project import Project
from rowcall.suite.suite import USUAL_HISTORY
from rowcall.suite.write import write_entry

_LOGIN = ("path", "url", "user", "password", "driver", "timeout", "copy_limit")
_NEW_FILE = f"""\
# A rowcall project. Run it with: rowcall check
suites: checks
history: {USUAL_HISTORY}
"""


def login_of(source: Source) -> dict[str, Any]:
    """The options that say where a source is and how to reach it. They belong to its connection."""
    return {key: value for key in _LOGIN if (value := getattr(source, key, None)) is not None}


class ProjectFile:
    """The working folder's project, with a connection for a source. Nothing is written before `save`."""

    def __init__(self, source: Source, env: str | None) -> None:
        exists = os.path.lexists(PROJECT_FILE)
        self.is_new = not exists
        self.project = load_project(PROJECT_FILE, env) if exists else Project(("checks",), file=PROJECT_FILE)
        shown = portable(_with_password_apart(source), "")
        assert shown
        known = next((name for name in self.project.connection_names if self._leads_to(name, source, shown)), None)
        self.connection = known or _unused(_name_for(source), self.project.connection_names)
        self.variables: list[str] = []
        self._content = b""
        if known:
            return
        text = _NEW_FILE
        if exists:
            with storage.open_file(PROJECT_FILE) as file:
                text = file.read().decode(errors="surrogateescape")
        options = login_of(shown)
        entry = with_variables(
            write_entry(self.connection, options if len(options) > 1 else next(iter(options.values()))), shown
        )
        for variable in variables_in(shown):
            # A second database has a password of its own.
            own = f"{variable}_{self.connection.upper().replace('-', '_')}" if variable in text else variable
            entry = entry.replace(f"${{{variable}}}", f"${{{own}}}")
            self.variables.append(own)
        self._content = _with_connection(text, self.connection, entry)

    def save(self) -> bool:
        """Whether there was anything to write."""
        if self._content:
            with storage.writing(PROJECT_FILE) as draft, open(draft, "wb") as file:
                file.write(self._content)
        if self.is_new and not os.path.lexists(USUAL_HISTORY):  # it will hold values from the data
            with storage.writing(f"{USUAL_HISTORY}/.gitignore") as draft, open(draft, "wb") as file:
                file.write(b"*\n!.gitignore\n")
        return bool(self._content)

    def _leads_to(self, name: str, source: Source, shown: Source) -> bool:
        """Whether a connection is that database or folder. Its password's variable need not be set."""
        written = self.project.connections.get(name)
        location = written.get("url") or written.get("path") if isinstance(written, Mapping) else written
        with suppress(RowcallError):
            alone = self.project.replace(connections={name: location or ""})
            return _place(alone.resolve(Source(path=name))) == _place(source)
        return bool(shown.url and "://" in shown.url and location == shown.url)


def _place(source: Source) -> object:
    if file := source.file_location:
        return os.path.realpath(file) if storage.is_local(file) else file.rstrip("/")
    address = address_of(source)
    return address.scheme, address.hosts, address.database, address.options


def _with_password_apart(source: Source) -> Source:
    """As an option of its own, a password needs no escapes, so its variable can hold it as it is."""
    if not source.url or (hidden := redact_url(source.url)) == source.url:
        return source
    mark = re.escape(HIDDEN)
    url = re.sub(rf"(?i):{mark}(?=@)|(?<=[?&;])password={mark}[&;]|[?&;]password={mark}$", "", hidden)
    with suppress(RowcallError):
        if HIDDEN not in url and _place(apart := source.replace(url=url)) == _place(source):
            return apart.replace(password=address_of(source).password)
    return source


def _name_for(source: Source) -> str:
    """The name of the database or the folder, unless that cannot be told from a secret."""
    if source.path:
        name = os.path.abspath(source.path) if storage.is_local(source.path) else str(source).partition("?")[0]
    elif file := database_file(source.url or ""):
        name = os.path.splitext(file)[0]
    else:
        name = address_of(source).database or ""
        name = name if name in str(source) else ""
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", os.path.basename(name.rstrip("/"))).strip("_-") or "data"
    is_other_folder = source.path and os.path.isdir(name) and _place(Source(path=name)) != _place(source)
    return f"{name}_tables" if is_other_folder else name


def _unused(name: str, taken: list[str]) -> str:
    return next(each for each in (name, *(f"{name}_{n}" for n in range(2, len(taken) + 3))) if each not in taken)


def _with_connection(text: str, name: str, entry: str) -> bytes:
    """The file with one more line or two. It is edited as text, so that its comments and layout stay."""
    newline = "\r\n" if "\r\n" in text else "\n"
    found = re.search(r"(?m)^\ufeff?connections:[ \t]*(?:#.*)?\r?\n(?=(?:\s*(?:#.*)?\n)*( *))", text)
    indent = (found and found[1]) or "  "
    lines = "".join(f"{indent}{line}{newline}" for line in entry.splitlines())
    if found:
        new = text[: found.end()] + lines + text[found.end() :]
    else:
        new = f"{text}{newline * (not text.endswith(chr(10)))}connections:{newline}{lines}"
    content = new.encode(errors="surrogateescape")
    with suppress(RowcallError, LookupError, TypeError):
        after, before = yaml_tree.parse(content), yaml_tree.parse(text.encode(errors="surrogateescape")) or {}
        del after["connections"][name]
        if after == before | {"connections": before.get("connections") or {}}:
            return content
    raise SuiteError(f'add this under "connections" in {PROJECT_FILE}, and run init again: {" ".join(entry.split())}')
