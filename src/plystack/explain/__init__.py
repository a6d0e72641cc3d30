"""Interventional Shapley values of a whole frozen model."""
