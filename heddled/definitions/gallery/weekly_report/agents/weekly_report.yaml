name: weekly_report
description: Turns the week's notes into a Word document, with a section for each topic.
workspace: true  # the folder that the report is saved in

adapters:
  channels: [webchat, webhook]

steps:
  - id: plan
    ask: report_planner
    message: "List the topics of these notes:\n\n{input}"
    output:
      type: object
      properties:
        topics: {type: array, items: {type: string}, minItems: 1, maxItems: 8}
      required: [topics]
  - id: sections
    ask: report_writer
    for_each: "{plan.topics}"
    message: "Write the section on this topic: {item}\n\nThe week's notes:\n{input}"
  - id: save
    run: write_file
    with:
      path: weekly-report.docx
      content: "# Weekly report\n\n{sections}"
  - id: announce
    run: announce_report
    with: {file: "{save.path}"}
