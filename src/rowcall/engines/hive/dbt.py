"""Spark's Thrift server in a dbt profile."""

from rowcall.sources.dbt_adapter import Adapter

ADAPTERS = {
    "spark": Adapter(
        "impala",
        default_port="10001",
        path=("schema",),
        same="use_ssl",
        further=lambda get: {"auth_mechanism": "PLAIN"},
        refused={"method": "thrift", "auth": "(?i)none|ldap|custom", "server_side_parameters": ""},
        text_type="string",
    )
}
