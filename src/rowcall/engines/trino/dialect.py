"""Trino's SQL."""

from rowcall.plan.server import ServerDialect


class TrinoDialect(ServerDialect):
    name = "trino"

    def string(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"
