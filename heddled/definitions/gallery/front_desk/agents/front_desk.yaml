name: front_desk
description: One place for colleagues to ask, which passes each question to the right assistant.
model: mock/echo  # chooses the way when no command or keyword does

adapters:
  channels: [webchat, webhook]

steps:
  - id: desk
    route:
      - {to: it_desk, command: /it, keywords: [laptop, password, printer, wifi]}
      - {to: people_desk, command: /people, keywords: [holiday, payslip, sick]}
    otherwise: reception
