adapters:
  channels:
  - webchat
  - webhook
  tools:
  - find_supplier
  - pay
instructions: ./payables.md
model: mock/echo
name: payables
policies:
- requires_approval: true
  tool: pay
  when:
    amount_eur:
      above: 100
- budget:
    max_eur_per_day: 500
  once_per:
  - invoice
  tool: pay
- redact:
  - iban
  tool: '*'
triggers:
- message: What is due?
  schedule: 0 8 * * 1
workspace: true
