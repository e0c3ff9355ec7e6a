"""Making and changing definition files, for the console and the command line alike."""
