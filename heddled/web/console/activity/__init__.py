"""Activity: finding a conversation, reading what happened in it, and stepping in."""
