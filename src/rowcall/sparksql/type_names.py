"""The names of Spark's simple types."""

from rowcall.plan import types
from rowcall.plan.types import SMALLINT, TINYINT

NAMES = {
    "boolean": types.BOOLEAN, "tinyint": TINYINT, "byte": TINYINT, "smallint": SMALLINT, "short": SMALLINT,
    "int": types.INT, "integer": types.INT, "bigint": types.BIGINT, "long": types.BIGINT, "float": types.FLOAT,
    "real": types.FLOAT, "double": types.DOUBLE, "string": types.TEXT, "binary": types.BINARY, "date": types.DATE,
    "timestamp": types.TIMESTAMP, "timestamp_ltz": types.TIMESTAMP, "timestamp_ntz": types.TIMESTAMP,
}  # fmt: skip
# In a query every timestamp is in UTC. A stored one has a zone unless its type says otherwise.
STORED_NAMES = NAMES | {"timestamp": types.ZONED_TIMESTAMP, "timestamp_ltz": types.ZONED_TIMESTAMP}
