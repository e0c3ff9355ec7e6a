# The first message is also the one that the gallery suggests.
tests:
  - name: A keyword decides the way
    agent: front_desk
    turns:
      - message: What should I do about a forgotten password?
        calls:
          - tool: ask_it_desk
            arguments:
              message: What should I do about a forgotten password?
            result: "Here is what I found for password: Choose Forgot password on the sign-in page. The link works for an hour."
        reply: "Here is what I found for password: Choose Forgot password on the sign-in page. The link works for an hour."
        checks:
          - contains: Forgot password

  - name: A command decides the way
    agent: front_desk
    turns:
      - message: /people What is the policy on expenses?
        calls:
          - tool: ask_people_desk
            arguments:
              message: What is the policy on expenses?
            result: "Here is what I found for expenses: Hand in the receipt within a month."
        reply: "Here is what I found for expenses: Hand in the receipt within a month."
        checks:
          - contains: receipt
