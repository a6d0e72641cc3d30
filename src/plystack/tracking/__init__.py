"""MLflow: the store, its registry, and what a run logs. No other package imports MLflow."""
