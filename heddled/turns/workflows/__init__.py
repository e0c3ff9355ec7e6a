"""A workflow is another `decide` over the same log: its steps make calls, as a model would."""
