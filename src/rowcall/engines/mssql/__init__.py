"""SQL Server: its URLs."""

from rowcall.sources.database_urls import Address, parse_hosts
from rowcall.sources.databases.jdbc import make_address, parts, properties
from rowcall.sources.databases.tls import is_on, unmet
from rowcall.sources.vendors import Vendor


def _parse_jdbc(rest: str) -> Address:
    """Microsoft's Python driver has the TLS options of its Java driver, which encrypts unless it is told not to."""
    place, given = parts(r"//([^;]*)(.*)", rest, "jdbc:sqlserver://HOST:PORT;databaseName=NAME")
    found = properties(given)
    [(server, port), *_] = parse_hosts(place or found.get("servername", "")) or [("localhost", None)]
    host, _, instance = server.partition("\\")
    instance = instance or found.get("instancename", "")
    [(_, port)] = parse_hosts(f":{port or found.get('portnumber') or found.get('port') or ''}")
    encrypt = found.get("encrypt", "true").strip().lower()
    tls = {
        "Encrypt": "strict" if encrypt == "strict" else "yes" if is_on(encrypt) and encrypt != "optional" else "no",
        "TrustServerCertificate": "yes" if found.get("trustservercertificate", "").strip().lower() == "true" else "no",
        "HostNameInCertificate": found.get("hostnameincertificate"),
    }
    if encrypt == "strict":  # in any other mode the driver ignores it
        tls["ServerCertificate"] = found.get("servercertificate")
    return make_address(
        "mssql+mssqlpython",
        ((f"{host}\\{instance}" if instance and not port else host, port),),
        found.get("databasename") or found.get("database"),
        found,
        **tls,
    ).replace(unmet=unmet(found, tls))


VENDORS = [
    Vendor(
        "mssql",
        client=f"{__name__}.database:SQLServer",
        type_dialect="tsql",
        package="mssql-python 'sqlalchemy>=2.1'",
        port=1433,
        jdbc_parsers={"sqlserver": _parse_jdbc},
        jdbc_drivers=("com.microsoft.sqlserver.jdbc.SQLServerDriver",),
    )
]
