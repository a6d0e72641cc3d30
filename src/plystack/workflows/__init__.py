"""What a command or a pipeline stage does."""
