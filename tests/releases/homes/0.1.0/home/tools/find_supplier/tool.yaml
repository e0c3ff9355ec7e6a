config:
  column: name
  file: suppliers.csv
  key: name
description: Does find_supplier.
input:
  name: string
name: find_supplier
type: lookup
