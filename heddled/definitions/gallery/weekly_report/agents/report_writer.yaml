name: report_writer
description: Writes one section of a report from the week's notes.
model: mock/echo
instructions: ./report_writer.md

adapters:
  channels: [webchat]
