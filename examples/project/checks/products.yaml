data: shop/products.csv
owner: catalogue
include: common.yaml
checks:
  - primary_key: sku
  - in_range: {column: price, above: 0, labels: [money]}
