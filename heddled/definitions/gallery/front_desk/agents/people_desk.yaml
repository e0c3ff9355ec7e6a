name: people_desk
description: Answers questions about leave, pay, salary, illness and expenses.
model: mock/echo
instructions: ./people_desk.md

adapters:
  channels: [webchat]
  tools: [find_staff_policy]
