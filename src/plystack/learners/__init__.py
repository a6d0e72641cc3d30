"""The catalog of learners, and how each is fitted and frozen."""
