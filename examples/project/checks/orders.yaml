data: shop/orders/{date}.csv
owner: sales
description: One file for each day, exported at midnight
include: common.yaml
checks:
  - primary_key: order_id
  - in_range: {column: amount, above: 0, labels: [money]}
  - in_set: {column: payment, values: [card, paypal, invoice], severity: warn}
  - references:
      column: sku
      to: products
      owner: catalogue
      description: Add the product to the catalogue
