"""Azure's Blob Storage and Data Lake Storage, through PyArrow's file system."""

import os
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from pyarrow import fs

from rowcall.sources.storage.arrow import ArrowStorage

_URL = re.compile(
    r"\w+://(?P<container>[\w$.-]+)(?:@(?P<account>[\w-]+)(?:\.(?:dfs|blob)\.(?P<suffix>[\w.-]+))?)?(?P<path>/.*)?",
    re.DOTALL,
)
_CONNECTION_STRING = "AZURE_STORAGE_CONNECTION_STRING"
# For each part of a connection string, the variables that may give it: the Azure CLI's, and then deltalake's.
_VARIABLES = {
    "accountname": ("AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_ACCOUNT_NAME"),
    "accountkey": ("AZURE_STORAGE_KEY", "AZURE_STORAGE_ACCOUNT_KEY"),
    "sharedaccesssignature": ("AZURE_STORAGE_SAS_TOKEN",),
}


class AzureStorage(ArrowStorage):
    def locate(self, location: str) -> tuple[Any, str]:
        if re.search("[?&]sig=", location):
            raise OSError("the address holds a SAS token: put that in AZURE_STORAGE_SAS_TOKEN")
        url = _URL.fullmatch(location)
        if not url or re.search(r"\.(dfs|blob)\.", url["container"]):
            raise OSError("expected abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/PATH or az://CONTAINER/PATH")
        system = _azure(**connection_options(url["account"], url["suffix"], os.environ))
        return system, url["container"] + (url["path"] or "").rstrip("/")

    def upload(self, path: str, location: str) -> None:
        """PyArrow empties a blob before it writes to it, so the upload goes to a hidden name."""
        system, target = self.locate(location)
        with self.draft_beside(location) as draft:
            super().upload(path, draft)
            try:
                system.move(self.locate(draft)[1], target)
            except NotImplementedError:  # only an account with a hierarchical namespace can rename
                system.copy_file(self.locate(draft)[1], target)
                self.remove(draft)


def connection_options(account: str | None, suffix: str | None, environment: Mapping[str, str]) -> dict[str, str]:
    """PyArrow's options for the account and the domain that an address names, if it does.

    Settings that name one account are never used for another. With no key or token, Azure's library finds a login.
    """
    given = _settings(environment)
    if account and given.get("accountname", account).lower() != account.lower():
        given = {}
    if not (account := account or given.get("accountname")):
        raise OSError(
            "the address names no account: set AZURE_STORAGE_ACCOUNT, or write abfss://CONTAINER@ACCOUNT/PATH"
        )
    options = {"account_name": account.lower()}
    if key := given.get("accountkey"):
        if not re.fullmatch(r"[A-Za-z0-9+/]+={0,2}", key) or len(key) % 4:
            raise OSError("the account key is not in Base64, as Azure gives it")
        options["account_key"] = key
    elif token := given.get("sharedaccesssignature"):
        options["sas_token"] = "?" + token.removeprefix("?")
    domain = suffix or given.get("endpointsuffix", "core.windows.net")
    scheme, authority = "https", f".blob.{domain}"
    if endpoint := given.get("blobendpoint"):
        # PyArrow puts the account before an authority that starts with a dot, and after any other.
        name = re.escape(account)
        if not (found := re.fullmatch(rf"(?i)(https?)://(?:([^/]+)/{name}|{name}(\.[^/]+))/?", endpoint)):
            raise OSError(
                f"BlobEndpoint in {_CONNECTION_STRING} must be https://ACCOUNT.DOMAIN or https://HOST/ACCOUNT"
            )
        scheme, authority = found[1].lower(), found[2] or found[3]
    options |= {"blob_storage_scheme": scheme, "blob_storage_authority": authority}
    return options | {"dfs_storage_scheme": scheme, "dfs_storage_authority": authority.replace(".blob.", ".dfs.")}


def _settings(environment: Mapping[str, str]) -> dict[str, str]:
    """The parts of the connection string, by their names in lower case. Without one, the variables give them."""
    if not (text := environment.get(_CONNECTION_STRING, "").strip()):
        pairs = ((part, environment.get(name, "")) for part, names in _VARIABLES.items() for name in reversed(names))
        return {part: value.strip() for part, value in pairs if value.strip()}
    parts = (part.partition("=") for part in text.split(";"))
    found = {name.strip().lower(): value.strip() for name, _, value in parts if value.strip()}
    if endpoint := re.match(r"\w+://(?:[^/]+/([\w-]+)|([\w-]+)\.)", found.get("blobendpoint", "")):
        found.setdefault("accountname", endpoint[1] or endpoint[2])
    if "accountname" not in found:
        raise OSError(f"{_CONNECTION_STRING} has neither AccountName nor BlobEndpoint")
    return found


@cache
def _azure(**options: str) -> Any:
    return fs.AzureFileSystem(**options)
