"""Pure verdicts on calls."""
