name: report_planner
description: Sorts a week's notes into the topics of a report.
model: mock/echo
instructions: ./report_planner.md

adapters:
  channels: [webchat]
