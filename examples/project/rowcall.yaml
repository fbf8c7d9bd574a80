# The tea shop's tables as a project. Try: rowcall check --date 2026-03-06
suites: checks
history: .rowcall
connections:
  shop: ../shop
environments:
  dev: {alerts: []}
alerts:
  - {webhook: "${SLACK_SALES}", owner: sales, severity: error}
