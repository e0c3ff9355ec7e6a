name: issue_refund
description: Refund an amount in euros to the customer of an invoice.
input:
  invoice_number: string
  amount_eur: number
read_only: false  # it stands for a change, so Heddled never repeats it after a crash

# This example only writes a sentence. A real one would call your payment service: type: http
type: text
config:
  text: "Refunded €{amount_eur} on invoice {invoice_number}. This is an example: no money moved."
