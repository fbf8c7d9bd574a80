checks:
  - row_count: {at_least: 1}
  - not_null: "*"
