name: invoice_reader
description: Takes the supplier, the number and the total from an invoice.
model: mock/echo
instructions: ./invoice_reader.md

adapters:
  channels: [webchat]
