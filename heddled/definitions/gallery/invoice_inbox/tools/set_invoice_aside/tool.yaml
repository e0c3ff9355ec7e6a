name: set_invoice_aside
description: Say that an invoice needs a person, because its supplier is not on the list.
input:
  supplier: string
  invoice_number: string

# To tell your bookkeeper as well, make this an email: type: email
type: text
config:
  text: "Invoice {invoice_number} was not paid: its supplier, {supplier}, is not on your list."
