"""ClickHouse's SQL."""

from rowcall.plan.server import ServerDialect


class ClickHouseDialect(ServerDialect):
    name, quote_mark = "clickhouse", "`"

    def quote(self, identifier: str) -> str:
        return super().quote(identifier.replace("\\", "\\\\"))

    def string(self, text: str) -> str:
        return "'" + text.replace("\\", "\\\\").replace("'", "''").replace("\0", "\\0") + "'"
