name: invoice_inbox
description: Reads an invoice, checks the supplier, and pays it once you approve.

adapters:
  channels: [webchat, webhook]  # to feed it from a mailbox or a folder, add a trigger

steps:
  - id: read
    ask: invoice_reader
    message: "Read this invoice:\n\n{input}"
    output: {supplier: string, invoice_number: string, amount_eur: number}
  - id: supplier
    run: find_inbox_supplier
    with: {supplier: "{read.supplier}"}
  - id: set_aside
    when: {supplier.found: {is: false}}
    run: set_invoice_aside
    with: {supplier: "{read.supplier}", invoice_number: "{read.invoice_number}"}
  - id: pay
    needs: [supplier]
    when: {supplier.found: {is: true}}
    run: pay_inbox_invoice
    with:
      # The account comes from your own list, never from what an invoice says.
      supplier: "{supplier.value.name}"
      account: "{supplier.value.account}"
      invoice_number: "{read.invoice_number}"
      amount_eur: "{read.amount_eur}"

policies:
  - tool: pay_inbox_invoice
    requires_approval: true
    approval_reason: It sends money to a supplier.
  - tool: pay_inbox_invoice
    once_per: [supplier, invoice_number]
