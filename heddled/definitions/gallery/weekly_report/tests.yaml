# The first message is also the one that the gallery suggests.
tests:
  - name: A section for each topic, saved for Word
    agent: weekly_report
    turns:
      - message: Sales rose 8% to €41,200. Two new colleagues started. The warehouse move is a week late.
        calls:
          - tool: ask_report_planner
            step: 1
            arguments:
              message: |-
                List the topics of these notes:

                Sales rose 8% to €41,200. Two new colleagues started. The warehouse move is a week late.

                Answer with nothing but JSON that fits this schema:
                {"type": "object", "properties": {"topics": {"type": "array", "items": {"type": "string"}, "minItems": 1, "maxItems": 8}}, "required": ["topics"]}
            result: "{\"topics\": [\"Sales rose 8% to €41,200\", \"Two new colleagues started\", \"The warehouse move is a week late\"]}"
          - tool: ask_report_writer
            step: 2
            arguments:
              message: |-
                Write the section on this topic: Sales rose 8% to €41,200

                The week's notes:
                Sales rose 8% to €41,200. Two new colleagues started. The warehouse move is a week late.
            result: "This is a placeholder from the stand-in model, which cannot write. It was asked: Write the section on this topic: Sales rose 8% to €41,200"
          - tool: ask_report_writer
            step: 2
            arguments:
              message: |-
                Write the section on this topic: Two new colleagues started

                The week's notes:
                Sales rose 8% to €41,200. Two new colleagues started. The warehouse move is a week late.
            result: "This is a placeholder from the stand-in model, which cannot write. It was asked: Write the section on this topic: Two new colleagues started"
          - tool: ask_report_writer
            step: 2
            arguments:
              message: |-
                Write the section on this topic: The warehouse move is a week late

                The week's notes:
                Sales rose 8% to €41,200. Two new colleagues started. The warehouse move is a week late.
            result: "This is a placeholder from the stand-in model, which cannot write. It was asked: Write the section on this topic: The warehouse move is a week late"
          - tool: write_file
            step: 3
            arguments:
              path: weekly-report.docx
              content: |-
                # Weekly report

                This is a placeholder from the stand-in model, which cannot write. It was asked: Write the section on this topic: Sales rose 8% to €41,200

                This is a placeholder from the stand-in model, which cannot write. It was asked: Write the section on this topic: Two new colleagues started

                This is a placeholder from the stand-in model, which cannot write. It was asked: Write the section on this topic: The warehouse move is a week late
            result:
              path: weekly-report.docx
          - tool: announce_report
            step: 4
            arguments:
              file: weekly-report.docx
            result:
              text: "The report is ready: weekly-report.docx. It is also on this workflow's Files tab."
        reply: "The report is ready: weekly-report.docx. It is also on this workflow's Files tab."
        checks:
          - contains: weekly-report.docx
