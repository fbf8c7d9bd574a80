data: orders.csv
checks:
  - row_count: {at_least: 100}
  - primary_key: order_id
  - not_null: [customer_id, placed_at]
  - in_range: {column: amount, above: 0}
  - in_set: {column: status, values: [new, paid, sent]}
  - has_format: {column: email, format: email, severity: warn}
  - satisfies: {predicate: sent_at >= placed_at, where: status = 'sent'}
  - references: {column: customer_id, to: customers.csv, to_column: id}
  - mean: {column: amount, at_least: 20, at_most: 80, by: country}
metrics:
  - median: amount
