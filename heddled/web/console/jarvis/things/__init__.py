"""What Jarvis has made: looking inside it, taking it, and throwing it away."""
