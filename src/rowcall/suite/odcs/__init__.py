"""Reads a contract of the Open Data Contract Standard, version 3, as a suite."""

import re
from collections.abc import Mapping
from typing import Any

from rowcall.base.errors import SuiteError
from rowcall.base.wording import show
from rowcall.suite.imported_rules import ImportedSuite
from rowcall.suite.odcs.model import text_of
from rowcall.suite.odcs.objects import Contract
from rowcall.suite.suite import Suite


def read_contract(keys: Mapping[str, Any], name: str, folder: str) -> Suite:
    """A suite with the first object's checks. The run replaces them once it knows which object the data is."""
    version, kind = text_of(keys, "apiVersion") or "", text_of(keys, "kind") or "DataContract"
    if not re.fullmatch(r"[vV]?3(\.\d+){0,2}", version) or kind.lower() != "datacontract":
        found = f"{show(kind)} of {show(version)}"
        raise SuiteError(f'rowcall reads a "DataContract" of apiVersion v3, and this is a {found}', keys)
    contract = Contract(keys, folder)
    # Read every object now, so that a mistake in any of them is reported with its line.
    first, *_ = (contract.checks(each, {}) for each in contract.objects)
    return ImportedSuite(name, checks=first, translate=contract.bind, on_server=contract.on_server)
