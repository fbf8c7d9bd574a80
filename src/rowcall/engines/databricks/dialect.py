"""Databricks's SQL."""

from rowcall.plan.server import ServerDialect


class DatabricksDialect(ServerDialect):
    name = "databricks"
    quote_mark = "`"

    def string(self, text: str) -> str:
        """The server replaces `${name}`, even inside quotes."""
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("${", "$\\u007B") + "'"
