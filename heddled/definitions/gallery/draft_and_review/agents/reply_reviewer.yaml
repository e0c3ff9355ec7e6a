name: reply_reviewer
description: Checks a draft against what was asked of it.
model: mock/echo
instructions: ./reply_reviewer.md

adapters:
  channels: [webchat]
