"""BigQuery: its URLs."""

import base64

from rowcall.base.errors import SourceError
from rowcall.sources.database_urls import Address
from rowcall.sources.databases.jdbc import make_address, properties
from rowcall.sources.databases.tls import unmet
from rowcall.sources.vendors import Vendor


def _parse_jdbc(rest: str) -> Address:
    found = properties(rest.partition(";")[2])
    if "projectid" not in found:
        raise SourceError("expected ;ProjectId=NAME")
    key = found.get("oauthpvtkey") or found.get("oauthpvtkeypath") or ""
    inline = '"' in key
    return make_address(
        "bigquery",
        ((found["projectid"], None),),
        found.get("defaultdataset"),
        {},
        credentials_path=None if inline else key,
        credentials_base64=base64.b64encode(f"{{{key}}}".encode()).decode() if inline else None,
        location=found.get("location"),
    ).replace(unmet=unmet(found))


VENDORS = [
    Vendor(
        "bigquery",
        client=f"{__name__}.database:BigQuery",
        type_dialect="bigquery",
        copy_limit=10_000_000,
        jdbc_parsers={"bigquery": _parse_jdbc},
    )
]
