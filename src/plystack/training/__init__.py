"""From an audited table and settings to a model and its honest assessment. No files, no tracking."""
