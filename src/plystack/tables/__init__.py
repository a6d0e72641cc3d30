"""Tables of tests: reading, auditing, and mapping to arrays."""
