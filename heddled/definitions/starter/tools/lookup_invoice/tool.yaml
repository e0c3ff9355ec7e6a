name: lookup_invoice
# An assistant chooses an action by its description, so say which question it answers.
description: Look up an invoice by its number, to see whether it is paid, its amount and when it is due.
input:
  invoice_number: string

type: lookup
config:
  key: invoice_number
  # Made-up invoices. For your own, replace the table with a spreadsheet: file: ./invoices.xlsx
  table:
    F-2229: {customer: Example Bakery, status: paid, amount_eur: 120, due_date: 2027-01-08}
    F-2230: {customer: Sample Cycles, status: paid, amount_eur: 89.5, due_date: 2027-01-15}
    F-2231: {customer: Demo Logistics, status: unpaid, amount_eur: 249, due_date: 2027-02-01}
    F-2232: {customer: Example Bakery, status: overdue, amount_eur: 1180, due_date: 2026-12-18}
