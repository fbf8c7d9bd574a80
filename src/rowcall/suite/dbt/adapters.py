"""Turns the target of a dbt profile into a connection."""

import base64
import json
import os
import re
from collections.abc import Mapping
from urllib.parse import quote

from rowcall.base.errors import SuiteError
from rowcall.base.secrets import is_secret_name
from rowcall.base.wording import listing, show
from rowcall.sources.dbt_adapter import Adapter
from rowcall.sources.vendors import dbt_adapters
from rowcall.suite.dbt.profile import Target

_ENV_VAR = re.compile(
    r"""\{\{-?\s*env_var\(\s*['"]([A-Za-z_]\w*)['"]\s*(?:,\s*(?:'([^'{}]*)'|"([^"{}]*)"|(\d+))\s*)?\)"""
    r"\s*(?:\|\s*(?:int|string|as_number|as_text|as_bool|as_native)\s*)?-?\}\}"
)


def adapter_of(target: Target) -> Adapter:
    adapters = dbt_adapters()
    if (name := str(target.get("type"))) not in adapters:
        known = listing(sorted(adapters), "and", len(adapters))
        raise SuiteError(f"{target} has the type {show(name)}, which rowcall cannot connect to. It knows {known}")
    adapter = adapters[name]
    for key, allowed in adapter.refused.items():
        if (value := target.get(key)) and not re.fullmatch(allowed, str(value)):
            raise SuiteError(f'rowcall cannot connect with the "{key}" of {target}. Add a target that does without it')
    for setting in target.keys.get("settings") or ():
        if not re.fullmatch(adapter.harmless_settings, str(setting)):
            raise SuiteError(f"{target} sets {setting}, which could change a test's answer. rowcall cannot set it")
    return adapter


class Connector:
    """Makes the options of a connection, with the profile's values in them."""

    def __init__(self, target: Target, folder: str) -> None:
        self.target, self.folder, self.adapter = target, folder, adapter_of(target)

    def options(self) -> dict[str, str]:
        adapter = self.adapter
        if adapter.file:
            if not (path := str(adapter.file(self.target.get) or "")) or re.match(r":memory:|\w{2,}:", path):
                raise SuiteError(f"{self.target} needs the path of a local database file")
            return {"url": f"{adapter.scheme}:///{self.place(path)}"}
        if (host := self.text(adapter.host, in_url=True) or adapter.default_host) is None:
            raise SuiteError(f'{self.target} needs "{adapter.host.split()[0]}"')
        host = f"[{host.replace('%3A', ':')}]" if host.count("%3A") > 1 else host.replace("%3A", ":")
        port = self.text("port", in_url=True) or adapter.default_port
        path = "/".join(filter(None, (self.text(keys, in_url=True) for keys in adapter.path)))
        keys = {key: key for key in adapter.same.split()} | dict(adapter.renamed)
        options = {name: self.text(key, in_url=True) for name, key in keys.items()}
        options |= {name: quote(value, safe="") for name, value in adapter.further(self.target.get).items()}
        query = "&".join(f"{name}={value}" for name, value in options.items() if value)
        url = f"{adapter.scheme}://{host}{f':{port}' if port else ''}/{path}{f'?{query}' if query else ''}"
        login = {"user": self.text("user username UID"), "password": self.text(adapter.password)}
        return {"url": url} | {key: value for key, value in login.items() if value}

    def text(self, keys: str, in_url: bool = False) -> str:
        value = self.target.get(keys)
        value = "" if value is None else json.dumps(value, default=str) if isinstance(value, Mapping) else str(value)
        if keys == self.adapter.in_base64 and value:
            value = base64.b64encode(value.encode()).decode()
        return quote(value, safe="") if in_url else value

    def place(self, path: str) -> str:
        """dbt takes a relative path from the folder that it is run in, which is usually the project's."""
        return os.path.join(self.folder, os.path.expanduser(path))


class FileConnector(Connector):
    """Makes options for a `rowcall.yaml` in the folder `output`. A variable stays one, and so does each secret."""

    def __init__(self, target: Target, folder: str, output: str) -> None:
        super().__init__(target, folder)
        self.output = output
        self.new_variables: dict[str, str] = {}  # for each, the value that it needs, in words

    def text(self, keys: str, in_url: bool = False) -> str:
        if not (key := self.target.key_of(keys)):
            return ""
        written = str(self.target.keys[key])
        is_secret = is_secret_name(key) or key in ("pass", "http_headers", self.adapter.in_base64)
        is_secret = is_secret and key != "private_key_path"
        literal, whole = _ENV_VAR.sub("", written), _ENV_VAR.fullmatch(written)
        is_worked_out = "{" in literal
        is_encoded = key == self.adapter.in_base64
        if (is_secret and not whole) or is_encoded or (is_worked_out and "DBT_ENV_SECRET_" in written):
            name = "ROWCALL_PASSWORD" if keys == self.adapter.password else f"ROWCALL_{key.upper()}"
            self.new_variables[name] = f'the "{key}" of {self.target}' + ", in base 64" * is_encoded
            return f"${{{name}}}"
        if is_worked_out:
            return super().text(keys, in_url).replace("${", "$${")
        pieces, at = [], 0
        for found in _ENV_VAR.finditer(written):
            default = None if is_secret else next((each for each in found.groups()[1:] if each is not None), None)
            pieces += [quote(written[at : found.start()], safe="") if in_url else written[at : found.start()]]
            pieces += [f"${{{found[1]}}}" if default is None else f"${{{found[1]}:-{default}}}"]
            at = found.end()
        return "".join(pieces) + (quote(written[at:], safe="") if in_url else written[at:])

    def place(self, path: str) -> str:
        return path if os.path.isabs(path) else os.path.relpath(super().place(path), self.output)
