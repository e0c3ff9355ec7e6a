"""Claims jobs and runs them. It is handed its handlers and knows nothing of what they do."""
