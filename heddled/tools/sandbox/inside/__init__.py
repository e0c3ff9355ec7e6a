"""What runs within the sandbox. It is sent there as text, and uses only the standard library."""
