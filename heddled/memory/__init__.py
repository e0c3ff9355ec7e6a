"""What an assistant keeps between conversations: notes, and finding what was said before."""
