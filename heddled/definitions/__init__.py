"""Files to frozen values. Nothing in this room executes what it reads."""
