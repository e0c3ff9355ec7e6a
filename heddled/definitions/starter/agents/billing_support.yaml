name: billing_support
description: Says whether an invoice is paid, and arranges refunds once you approve them.
model: mock/echo  # the stand-in, which needs no key; a real one looks like anthropic/claude-sonnet-4-6
instructions: ./billing_support.md

adapters:
  channels: [webchat, webhook]  # Try it in the console, and other systems
  tools:
    - lookup_invoice
    - issue_refund

# Heddled enforces these itself, whatever the model is told or talked into.
policies:
  - tool: issue_refund
    requires_approval: true
    approval_reason: A refund sends money back to a customer.
