"""Snowflake's SQL."""

from rowcall.plan.server import ServerDialect


class SnowflakeDialect(ServerDialect):
    name = "snowflake"

    def string(self, text: str) -> str:
        return "'" + text.replace("\\", "\\\\").replace("'", "''").replace("\0", "\\x00") + "'"
