"""BigQuery's SQL."""

import re

from rowcall.plan.server import ServerDialect


class BigQueryDialect(ServerDialect):
    name = "bigquery"

    def quote(self, identifier: str) -> str:
        return f"`{_escaped(identifier)}`"

    def string(self, text: str) -> str:
        return f"'{_escaped(text)}'"


def _escaped(text: str) -> str:
    return re.sub(r"[\\'`;\0-\x1f]", lambda found: f"\\x{ord(found[0]):02x}", text)
