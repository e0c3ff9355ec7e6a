"""What an agent's rules say of a call, and each rule in words. Pure."""
