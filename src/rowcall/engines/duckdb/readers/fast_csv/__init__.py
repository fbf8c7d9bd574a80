"""A fast reader for large CSV files whose lines are all regular. It is only a shortcut: DuckDB's parser and the SQL of
type inference define the results, and take over whenever this reader meets something that it does not handle.

- `blocks` cuts a file into blocks of lines and finds their fields, with NumPy.
- `convert` turns the fields into Arrow arrays, and `digits` parses numbers and dates for it.
- `total_rows` picks out the lines that may be rows of totals.
- `block_table` does all that on several threads, and streams the arrays into DuckDB.
- `pushdown` rewrites a run's aggregates to use the converted columns, and computes them.
- `odd_values` has the rewrites for a column in which some values could not be converted.

`make bench ARGS=csv_readers` compares it with DuckDB's and Polars' readers.
"""
