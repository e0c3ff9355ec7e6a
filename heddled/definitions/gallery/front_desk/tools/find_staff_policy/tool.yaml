name: find_staff_policy
description: Look up our policy on holiday, the payslip, being sick or expenses.
input:
  type: object
  properties:
    topic: {type: string, enum: [holiday, payslip, sick, expenses]}
  required: [topic]

type: lookup
config:
  key: topic
  # Made-up policies. Replace them with your own.
  table:
    holiday: You have 25 days a year. Ask your manager two weeks ahead.
    payslip: It is sent on the 25th of each month.
    sick: Tell your manager before nine.
    expenses: Hand in the receipt within a month.
