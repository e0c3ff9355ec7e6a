"""An agent with `steps`: fixed work across assistants and actions."""
