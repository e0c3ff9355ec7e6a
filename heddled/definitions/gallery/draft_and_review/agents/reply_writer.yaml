name: reply_writer
description: Drafts a reply to a customer's message.
model: mock/echo
instructions: ./reply_writer.md

adapters:
  channels: [webchat]
