"""What `heddled` does in the Docker image, before it runs the command that was asked for."""
