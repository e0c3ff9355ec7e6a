"""The story of a turn.

`inbox` accepts a message. `runner` then goes round one loop: `fold` makes a state of the log,
`decide` names the next step, `advance` commits the intent, and `perform` does it.
"""
