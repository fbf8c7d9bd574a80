"""The 19 lineitem checks in Soda Core 4 on DuckDB. Prints the number that failed."""

import pathlib
import sys
import tempfile

import duckdb
from soda_core.contracts import verify_contract_locally
from soda_duckdb import DuckDBDataSource

CONTRACT = """
dataset: db/main/t
columns:
  - {name: l_orderkey, checks: [missing: ]}
  - {name: l_partkey, checks: [missing: ]}
  - {name: l_suppkey, checks: [missing: ]}
  - {name: l_shipdate, checks: [missing: ]}
  - {name: l_comment, checks: [missing: , invalid: {valid_max_length: 44}]}
  - name: l_quantity
    checks:
      - invalid: {valid_min: 1, valid_max: 50}
      - aggregate: {function: avg, threshold: {must_be_between: {greater_than_or_equal: 25, less_than_or_equal: 26}}}
  - {name: l_discount, checks: [invalid: {valid_min: 0, valid_max: 0.1}]}
  - {name: l_extendedprice, checks: [invalid: {valid_min: 0}]}
  - {name: l_returnflag, checks: [invalid: {valid_values: [A, N, R]}]}
  - {name: l_linestatus, checks: [invalid: {valid_values: [F, O]}]}
  - {name: l_shipmode, checks: [invalid: {valid_format: {name: mode, regex: '^[A-Z ]+$'}}]}
checks:
  - row_count:
  - duplicate: {columns: [l_orderkey, l_linenumber]}
  - failed_rows: {expression: l_shipdate > l_receiptdate}
  - metric: {qualifier: sd, expression: stddev_pop(l_extendedprice), threshold: {must_be_greater_than: 0}}
  - metric: {qualifier: nd, expression: count(distinct l_suppkey), threshold: {must_be_greater_than_or_equal: 1000}}
  - metric: {qualifier: md, expression: median(l_extendedprice), threshold: {must_be_between: {greater_than_or_equal: 30000, less_than_or_equal: 40000}}}
"""
con = duckdb.connect()
con.execute(f"create view t as from '{sys.argv[1]}'")
with tempfile.TemporaryDirectory() as folder:
    path = pathlib.Path(folder, "c.yml")
    path.write_text(CONTRACT)
    result = verify_contract_locally(
        data_sources=[DuckDBDataSource.from_existing_cursor(con, "db")], contract_file_path=str(path)
    )
assert result.number_of_checks == 19, result.get_errors_str()
print(result.number_of_checks - result.number_of_checks_passed)
