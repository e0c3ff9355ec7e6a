name: reception
description: Takes the questions that no other desk covers.
model: mock/echo
instructions: ./reception.md

adapters:
  channels: [webchat]
