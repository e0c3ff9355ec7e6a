name: pay_inbox_invoice
description: Pay a supplier's invoice.
input:
  supplier: string
  account: string
  invoice_number: string
  amount_eur: number
read_only: false  # it stands for a change, so Heddled never repeats it after a crash

# This example only writes a sentence. A real one would call your bank or your books: type: http
type: text
config:
  text: "Paid €{amount_eur} to {supplier} for invoice {invoice_number}. This is an example: no money moved."
