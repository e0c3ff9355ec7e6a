name: announce_report
description: Say that the report is ready.
input:
  file: string

# To tell your team as well, make this an email: type: email
type: text
config:
  text: "The report is ready: {file}. It is also on this workflow's Files tab."
