# The first message is also the one that the gallery suggests.
tests:
  - name: A known supplier is paid once approved
    agent: invoice_inbox
    turns:
      - message: Invoice INV-2041 from Example Paper, for €480.00.
        calls:
          - tool: ask_invoice_reader
            arguments:
              message: |-
                Read this invoice:

                Invoice INV-2041 from Example Paper, for €480.00.

                Answer with nothing but JSON that fits this schema:
                {"type": "object", "properties": {"supplier": {"type": "string"}, "invoice_number": {"type": "string"}, "amount_eur": {"type": "number"}}, "required": ["supplier", "invoice_number", "amount_eur"]}
            result: "{\"supplier\": \"Example Paper\", \"invoice_number\": \"INV-2041\", \"amount_eur\": 480}"
          - tool: find_inbox_supplier
            arguments:
              supplier: Example Paper
            result:
              found: true
              value:
                name: Example Paper
                account: EXAMPLE-1001
          - tool: pay_inbox_invoice
            arguments:
              supplier: Example Paper
              account: EXAMPLE-1001
              invoice_number: INV-2041
              amount_eur: 480
            approval: approved
            result:
              text: "Paid €480 to Example Paper for invoice INV-2041. This is an example: no money moved."
        reply: "Paid €480 to Example Paper for invoice INV-2041. This is an example: no money moved."
        checks:
          - contains: Example Paper

  - name: An unknown supplier is set aside
    agent: invoice_inbox
    turns:
      - message: Invoice A-77 from Unheard Trading, for €95.00.
        calls:
          - tool: ask_invoice_reader
            arguments:
              message: |-
                Read this invoice:

                Invoice A-77 from Unheard Trading, for €95.00.

                Answer with nothing but JSON that fits this schema:
                {"type": "object", "properties": {"supplier": {"type": "string"}, "invoice_number": {"type": "string"}, "amount_eur": {"type": "number"}}, "required": ["supplier", "invoice_number", "amount_eur"]}
            result: "{\"supplier\": \"Unheard Trading\", \"invoice_number\": \"A-77\", \"amount_eur\": 95}"
          - tool: find_inbox_supplier
            arguments:
              supplier: Unheard Trading
            result:
              found: false
              value: null
              suggestions: []
          - tool: set_invoice_aside
            arguments:
              supplier: Unheard Trading
              invoice_number: A-77
            result:
              text: "Invoice A-77 was not paid: its supplier, Unheard Trading, is not on your list."
        reply: "Invoice A-77 was not paid: its supplier, Unheard Trading, is not on your list."
        checks:
          - contains: not paid
