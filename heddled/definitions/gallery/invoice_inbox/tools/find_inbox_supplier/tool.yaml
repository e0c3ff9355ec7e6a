name: find_inbox_supplier
description: Look up a supplier by name, for the account that we pay them on.
input:
  supplier: string

type: lookup
config:
  key: supplier
  # Made-up suppliers. For your own, replace the table with a spreadsheet: file: ./suppliers.xlsx
  table:
    Example Paper: {name: Example Paper, account: EXAMPLE-1001}
    Sample Cleaning: {name: Sample Cleaning, account: EXAMPLE-1002}
    Demo Couriers: {name: Demo Couriers, account: EXAMPLE-1003}
