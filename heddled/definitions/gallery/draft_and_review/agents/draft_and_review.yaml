name: draft_and_review
description: One assistant drafts a reply to a customer, and another sends it back until it is right.

adapters:
  channels: [webchat, webhook]

steps:
  - id: draft
    ask: reply_writer
    message: "Write a reply to this customer: {input}"
    check:
      by: reply_reviewer
      criteria: >-
        It deals with all that the customer raised. It promises no refund, discount or date.
        It closes with "Kind regards".
      tries: 3
